package expr

import (
	"math"

	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
)

func literal[T Element](x T) *node { return fusion.Const(dtype.Of[T](), fusion.BitsOf(x)) }

func integer(n int) *node { return literal(int64(n)) }

// number returns a constant of a type that can hold x.
func number(t *dtype.Type, x float64) *node { return fusion.Const(t, bitsOf(t, x)) }

// bitsOf encodes x in a type that can hold it. For an integer or a bool, x is not negative.
func bitsOf(t *dtype.Type, x float64) fusion.Bits {
	switch t.Real() { // An imaginary part of 0 has no bits set.
	case dtype.E4M3:
		return fusion.BitsOf(half.From[half.E4M3](x))
	case dtype.E5M2:
		return fusion.BitsOf(half.From[half.E5M2](x))
	case dtype.F16:
		return fusion.BitsOf(half.From[half.Float16](x))
	case dtype.BF16:
		return fusion.BitsOf(half.From[half.BFloat16](x))
	case dtype.F32:
		return fusion.BitsOf(float32(x))
	case dtype.F64:
		return fusion.BitsOf(x)
	}
	return fusion.Bits{uint64(x)}
}

// limits returns the least and the greatest value of an [Ordered] type.
func limits(t *dtype.Type) (least, greatest fusion.Bits) {
	ones := uint64(math.MaxUint64) >> (64 - 8*t.Size)
	switch {
	case isUnsigned(t):
		return fusion.Bits{}, fusion.Bits{ones}
	case isInteger(t):
		return fusion.Bits{ones>>1 + 1}, fusion.Bits{ones >> 1}
	}
	return bitsOf(t, math.Inf(-1)), bitsOf(t, math.Inf(1))
}

// complexOf returns the value of a float, or 0 for an integer.
func complexOf[T Number](x T) complex128 {
	if short, ok := any(x).(interface{ Float32() float32 }); ok {
		return complex(float64(short.Float32()), 0)
	}
	if isInteger(dtype.Of[T]()) {
		return 0
	}
	return dtype.Number(&x)
}
