// Package floats has the functions of floats. Those of float32 are package gpu's.
package floats

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// Float is the floats that have registers of their own size.
type Float interface{ float32 | float64 }

func isSingle[T Float]() bool {
	_, ok := any(T(0)).(float32)
	return ok
}

// either calls the function for x's type.
func either[T Float](x T, single func(float32) float32, double func(float64) float64) T {
	if isSingle[T]() {
		return T(single(float32(x)))
	}
	return T(double(float64(x)))
}

// either2 is [either] for two operands.
func either2[T Float](x, y T, single func(x, y float32) float32, double func(x, y float64) float64) T {
	if isSingle[T]() {
		return T(single(float32(x), float32(y)))
	}
	return T(double(float64(x), float64(y)))
}

// Abs returns the absolute value.
//
//cugo:elementwise
func Abs[T Float](x T) T { return either(x, gpu.Abs, math.Abs) }

// Floor rounds down.
//
//cugo:elementwise
func Floor[T Float](x T) T { return either(x, gpu.Floor, math.Floor) }

// Ceil rounds up.
//
//cugo:elementwise
func Ceil[T Float](x T) T { return either(x, gpu.Ceil, math.Ceil) }

// Trunc rounds towards 0.
//
//cugo:elementwise
func Trunc[T Float](x T) T { return either(x, gpu.Trunc, math.Trunc) }

// Round returns the nearest integer, and of two the even one.
//
//cugo:elementwise
func Round[T Float](x T) T { return either(x, gpu.RoundToEven, math.RoundToEven) }

// Copysign returns x with the sign of y.
//
//cugo:elementwise
func Copysign[T Float](x, y T) T { return either2(x, y, gpu.Copysign, math.Copysign) }

// Isnan reports whether x is not a number.
//
//cugo:elementwise
func Isnan[T Float](x T) bool { return math.IsNaN(float64(x)) }

// Isinf reports whether x is an infinity.
//
//cugo:elementwise
func Isinf[T Float](x T) bool { return Abs(x) == T(math.Inf(1)) }

// Isfinite reports whether x is neither an infinity nor NaN.
//
//cugo:elementwise
func Isfinite[T Float](x T) bool { return Abs(x) < T(math.Inf(1)) }

// Signbit reports whether the sign is set, as it may also be in 0 and NaN.
//
//cugo:elementwise
func Signbit[T Float](x T) bool {
	if isSingle[T]() {
		return gpu.Signbit(float32(x))
	}
	return math.Signbit(float64(x))
}

// Nextafter returns the float that follows x in the direction of y, or y if they are equal.
//
//cugo:elementwise
func Nextafter[T Float](x, y T) T {
	if x == y {
		return y
	}
	return either2(x, y, gpu.Nextafter, math.Nextafter)
}
