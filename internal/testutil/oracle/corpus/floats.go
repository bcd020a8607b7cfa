package corpus

import (
	"math"

	"github.com/cugo/cugo/half"
)

type floatResults[T float] struct {
	Add, Sub, Mul, Quo, Neg, Min, Max, Min3 T
	// An optimizer that takes floats for real numbers gets these wrong.
	Identities      [12]T
	Compared        comparisons
	NotLess, IsSelf bool
	Converted       conversions
}

//cugo:kernel
//cugo:nofuse
//cugo:instance Float32s=floats[float32]
//cugo:instance Float64s=floats[float64]
func floats[T float](out []floatResults[T], in []pair[T]) {
	r, a, b := mine(out, in)
	r.Add, r.Sub, r.Mul, r.Quo, r.Neg = a+b, a-b, a*b, a/b, -a
	r.Min, r.Max, r.Min3 = min(a, b), max(a, b), min(a, 0, b)
	var zero T
	same := a
	r.Identities = [...]T{a + 0, 0 - a, a * 0, a - same, a / same, a / 3, a / 4, a * 0.1, a + 1 + 2, -zero, 1 / -zero, max(-zero, zero)}
	r.Compared, r.NotLess, r.IsSelf = compare(a, b), !(a < b), a == same

	// Go leaves the result to the implementation if the integer cannot hold the value.
	c := &r.Converted
	c.Float32, c.Float64 = float32(a), float64(a)
	if a > -129 && a < 128 {
		c.Int8 = int8(a)
	}
	if a > -1 && a < 256 {
		c.Uint8 = uint8(a)
	}
	if a >= -0x1p15 && a < 0x1p15 {
		c.Int16 = int16(a)
	}
	if a >= 0 && a < 0x1p16 {
		c.Uint16 = uint16(a)
	}
	if a >= -0x1p31 && a < 0x1p31 {
		c.Int32 = int32(a)
	}
	if a >= 0 && a < 0x1p32 {
		c.Uint32 = uint32(a)
	}
	if a >= -0x1p63 && a < 0x1p63 {
		c.Int, c.Int64 = int(a), int64(a)
	}
	if a >= 0 && a < 0x1p64 {
		c.Uint, c.Uint64, c.Uintptr = uint(a), uint64(a), uintptr(a)
	}
}

// rounded may fuse, but a conversion rounds the product first.
//
//cugo:kernel
//cugo:instance Rounded32=rounded[float32]
//cugo:instance Rounded64=rounded[float64]
func rounded[T float](out [][3]T, in []pair[T]) {
	r, a, b := mine(out, in)
	product := T(a * b)
	*r = [3]T{T(a*b) + a, b - T(a*a), T(a*b) - product}
}

type complexResults[T complex64 | complex128] struct {
	Add, Sub, Mul, Quo, Neg, Scaled T
	Eq, Ne                          bool
	Narrow                          complex64
	Wide                            complex128
	Real, Imag                      float64
	Swapped                         complex128
}

//cugo:kernel
//cugo:nofuse
//cugo:instance Complex64s=complexes[complex64]
//cugo:instance Complex128s=complexes[complex128]
func complexes[T complex64 | complex128](out []complexResults[T], in []pair[T]) {
	r, a, b := mine(out, in)
	wide := complex128(a)
	*r = complexResults[T]{
		a + b, a - b, a * b, a / b, -a, a * (0.1 + 2i), a == b, a != b,
		complex64(a), wide, real(wide), imag(wide), complex(imag(wide), real(wide)),
	}
}

type halfResults[T half.Float] struct {
	Rounded, RoundedProduct float32
	Encoded                 [2]float32
	Bits                    T
	Same                    bool
}

//cugo:kernel
//cugo:nofuse
//cugo:instance Float16s=halves[half.Float16]
//cugo:instance BFloat16s=halves[half.BFloat16]
//cugo:instance E4M3s=halves[half.E4M3]
//cugo:instance E5M2s=halves[half.E5M2]
func halves[T half.Float](out []halfResults[T], in []pair[float64]) {
	r, a, b := mine(out, in)
	x := half.From[T](a)
	r.Rounded, r.RoundedProduct = x.Float32(), half.From[T](float64(x.Float32()*float32(b))).Float32()
	var both [2]T
	half.Encode(both[:], []float32{float32(a), float32(b)})
	r.Encoded = [2]float32{both[0].Float32(), both[1].Float32()}
	if !math.IsNaN(a) && !math.IsNaN(b) {
		r.Bits, r.Same = x, x == both[1]
	}
}
