// Package halves converts the floats of package half, and has their functions that work on bits.
package halves

import "github.com/cugo/cugo/half"

// Half is the floats of 16 bits.
type Half interface {
	half.Float16 | half.BFloat16
	Float32() float32
}

// Small is the floats of 8 and 16 bits.
type Small interface {
	half.Float16 | half.BFloat16 | half.E4M3 | half.E5M2
	Float32() float32
}

// Widen is exact.
//
//cugo:elementwise
func Widen[T Small](x T) float32 { return x.Float32() }

// Narrow returns the nearest T.
//
//cugo:elementwise
func Narrow[T Small](x float32) T {
	var out [1]T
	half.Encode(out[:], []float32{x})
	return out[0]
}

// NarrowOnce returns the nearest T, which may not be that of the nearest float32.
//
//cugo:elementwise
func NarrowOnce[T Small](x float64) T { return half.From[T](x) }

const sign = 1 << 15

func bitsOf[T Half](x T) uint16 {
	if x, ok := any(x).(half.Float16); ok {
		return x.Bits
	}
	return any(x).(half.BFloat16).Bits
}

func fromBits[T Half](bits uint16) T {
	if x, ok := any(half.Float16{Bits: bits}).(T); ok {
		return x
	}
	return any(half.BFloat16{Bits: bits}).(T)
}

// Widening may change the sign of a NaN, so the next five do not go through float32.

// Positive returns x.
//
//cugo:elementwise
func Positive[T Half](x T) T { return x }

// Negative returns -x.
//
//cugo:elementwise
func Negative[T Half](x T) T { return fromBits[T](bitsOf(x) ^ sign) }

// Abs returns the absolute value.
//
//cugo:elementwise
func Abs[T Half](x T) T { return fromBits[T](bitsOf(x) &^ sign) }

// Copysign returns x with the sign of y.
//
//cugo:elementwise
func Copysign[T Half](x, y T) T { return fromBits[T](bitsOf(x)&^sign | bitsOf(y)&sign) }

// Signbit reports whether the sign is set.
//
//cugo:elementwise
func Signbit[T Half](x T) bool { return bitsOf(x)&sign != 0 }

// Nextafter returns the T that follows x in the direction of y, or y if they are equal.
//
//cugo:elementwise
func Nextafter[T Half](x, y T) T {
	switch from, to := x.Float32(), y.Float32(); {
	case from == to:
		return y
	case !(from < to || from > to):
		return fromBits[T](sign - 1) // NaN
	case from == 0:
		return Copysign(fromBits[T](1), y)
	case (to > from) == (from > 0):
		return fromBits[T](bitsOf(x) + 1)
	}
	return fromBits[T](bitsOf(x) - 1)
}
