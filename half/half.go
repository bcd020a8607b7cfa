// Package half has the 16- and 8-bit floats that GPUs compute with, as storage types.
//
// Each type is a struct, so that a Go number is not mistaken for one and Go's
// arithmetic does not compile. Its field Bits is the encoding: Float16{Bits: 0x3c00}
// is 1, the zero value is 0, and == compares encodings. To compute on the host, take
// the value's Float32.
//
// [From] converts a number, and [Encode] and [Decode] convert slices. They round to
// the nearest value, and a tie to the even one. What is too large becomes an
// infinity in 16 bits and, as on a GPU, the largest finite value in 8.
package half

import (
	"math"
	"strconv"
)

// Float16 is IEEE 754's binary16, CUDA's __half. Its largest value is 65504.
type Float16 struct {
	_    [0]float16Only
	Bits uint16
}

// BFloat16 is the upper half of a float32, CUDA's __nv_bfloat16.
type BFloat16 struct {
	_    [0]bfloat16Only
	Bits uint16
}

// E4M3 is CUDA's __nv_fp8_e4m3. It has no infinities, and its largest value is 448.
type E4M3 struct {
	_    [0]e4m3Only
	Bits uint8
}

// E5M2 is CUDA's __nv_fp8_e5m2. Its largest value is 57344.
type E5M2 struct {
	_    [0]e5m2Only
	Bits uint8
}

// These take no space. Without them, Go would convert one format to another of its
// size by keeping the bits.
type (
	float16Only  struct{}
	bfloat16Only struct{}
	e4m3Only     struct{}
	e5m2Only     struct{}
)

// Float is any of the four.
type Float interface {
	Float16 | BFloat16 | E4M3 | E5M2
	Float32() float32
}

// From returns the T that is nearest to x. It rounds once.
func From[T Float](x float64) T {
	// Rounding to an odd float32 keeps all that the second rounding looks at.
	near := float32(x)
	if bits := math.Float32bits(near); bits&1 == 0 {
		if math.Abs(float64(near)) > math.Abs(x) {
			near = math.Float32frombits(bits - 1)
		} else if math.Abs(float64(near)) < math.Abs(x) {
			near = math.Float32frombits(bits + 1)
		}
	}
	var out [1]T
	Encode(out[:], []float32{near})
	return out[0]
}

// Float32 returns the value, exactly.
func (x Float16) Float32() float32 {
	const rebias = (127 - 15) << 23
	bits := uint32(x.Bits&0x7fff)<<13 + rebias
	switch x.Bits & 0x7c00 {
	case 0:
		bits = math.Float32bits(float32(x.Bits&0x3ff) * 0x1p-24)
	case 0x7c00:
		bits += rebias
	}
	return math.Float32frombits(uint32(x.Bits>>15)<<31 | bits)
}

// Float32 returns the value, exactly.
func (x BFloat16) Float32() float32 { return math.Float32frombits(uint32(x.Bits) << 16) }

// Float32 returns the value, exactly.
func (x E4M3) Float32() float32 {
	if x.Bits&0x7f == 0x7f {
		return float32(math.NaN())
	}
	return Float16{Bits: uint16(x.Bits&0x80)<<8 | uint16(x.Bits&0x7f)<<7}.Float32() * 0x1p8
}

// Float32 returns the value, exactly.
func (x E5M2) Float32() float32 { return Float16{Bits: uint16(x.Bits) << 8}.Float32() }

func format(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }

func (x Float16) String() string { return format(x.Float32()) }

func (x BFloat16) String() string { return format(x.Float32()) }

func (x E4M3) String() string { return format(x.Float32()) }

func (x E5M2) String() string { return format(x.Float32()) }
