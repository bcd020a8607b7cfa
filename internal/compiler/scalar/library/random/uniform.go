package random

import (
	"math/bits"

	"github.com/cugo/cugo/half"
)

// Half is the floats of 16 bits.
type Half interface {
	half.Float16 | half.BFloat16
	Float32() float32
}

// A fraction has as many bits as its type can hold just below 1, so none is rounded up to 1.
func fraction32(word uint32) float32 { return float32(word>>8) * 0x1p-24 }
func fraction64(word uint64) float64 { return float64(word>>11) * 0x1p-53 }

// Uniform32 returns a multiple of 2⁻²⁴ in [0, 1).
//
//cugo:elementwise
func Uniform32(seed, counter uint64, index int64) float32 {
	return fraction32(bits32(seed, counter, index))
}

// Uniform64 returns a multiple of 2⁻⁵³ in [0, 1).
//
//cugo:elementwise
func Uniform64(seed, counter uint64, index int64) float64 {
	return fraction64(join(bits64(seed, counter, index)))
}

// UniformHalf returns a multiple of 2⁻¹¹ in [0, 1), or for a BFloat16 one of 2⁻⁸.
//
//cugo:elementwise
func UniformHalf[T Half](seed, counter uint64, index int64) T {
	var out [1]T
	kept := uint32(0xffe0_0000)
	if _, ok := any(out[0]).(half.BFloat16); ok {
		kept = 0xff00_0000
	}
	half.Encode(out[:], []float32{fraction32(bits32(seed, counter, index) & kept)})
	return out[0]
}

// UniformComplex64 returns two parts like [Uniform32].
//
//cugo:elementwise
func UniformComplex64(seed, counter uint64, index int64) complex64 {
	re, im := bits64(seed, counter, index)
	return complex(fraction32(re), fraction32(im))
}

// UniformComplex128 returns two parts like [Uniform64].
//
//cugo:elementwise
func UniformComplex128(seed, counter uint64, index int64) complex128 {
	re, im := bits128(seed, counter, index)
	return complex(fraction64(re), fraction64(im))
}

// Integer32 returns a number in [low, high), or any if those are equal.
// It scales 64 bits, so no chance is off by more than 2⁻³² of itself.
//
//cugo:elementwise
func Integer32[T int32 | uint32](seed, counter uint64, index int64, low, high T) T {
	offset, _ := bits.Mul64(join(bits64(seed, counter, index)), uint64(uint32(high-low-1))+1)
	return low + T(offset)
}

// Integer64 is like [Integer32], and scales 128 bits.
//
//cugo:elementwise
func Integer64[T int64 | uint64](seed, counter uint64, index int64, low, high T) T {
	fine, coarse := bits128(seed, counter, index)
	offset, rest := bits.Mul64(coarse, uint64(high-low))
	more, _ := bits.Mul64(fine, uint64(high-low))
	offset += choose[uint64](rest+more < rest, 0, 1)
	return low + T(choose(low == high, offset, coarse))
}
