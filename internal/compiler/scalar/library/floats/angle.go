package floats

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// Sin returns the sine.
//
//cugo:elementwise
func Sin[T Float](x T) T { return either(x, gpu.Sin, math.Sin) }

// Cos returns the cosine.
//
//cugo:elementwise
func Cos[T Float](x T) T { return either(x, gpu.Cos, math.Cos) }

// Tan returns the tangent.
//
//cugo:elementwise
func Tan[T Float](x T) T { return either(x, gpu.Tan, tan) }

// Asin returns the inverse sine.
//
//cugo:elementwise
func Asin[T Float](x T) T { return either(x, gpu.Asin, asin) }

// Acos returns the inverse cosine.
//
//cugo:elementwise
func Acos[T Float](x T) T { return either(x, gpu.Acos, acos) }

// Atan returns the inverse tangent.
//
//cugo:elementwise
func Atan[T Float](x T) T { return either(x, gpu.Atan, math.Atan) }

// Sinh returns the hyperbolic sine.
//
//cugo:elementwise
func Sinh[T Float](x T) T { return either(x, gpu.Sinh, sinh) }

// Cosh returns the hyperbolic cosine.
//
//cugo:elementwise
func Cosh[T Float](x T) T { return either(x, gpu.Cosh, cosh) }

// Tanh returns the hyperbolic tangent.
//
//cugo:elementwise
func Tanh[T Float](x T) T { return either(x, gpu.Tanh, math.Tanh) }

// Asinh returns the inverse hyperbolic sine.
//
//cugo:elementwise
func Asinh[T Float](x T) T { return either(x, gpu.Asinh, math.Asinh) }

// Acosh returns the inverse hyperbolic cosine.
//
//cugo:elementwise
func Acosh[T Float](x T) T { return either(x, gpu.Acosh, math.Acosh) }

// Atanh returns the inverse hyperbolic tangent.
//
//cugo:elementwise
func Atanh[T Float](x T) T { return either(x, gpu.Atanh, math.Atanh) }

// Atan2 returns the angle of the point (x, y).
//
//cugo:elementwise
func Atan2[T Float](y, x T) T { return either2(y, x, gpu.Atan2, atan2) }

// atan2 keeps the sign of y where y/x underflows, which [math.Atan2] does not.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// tan keeps its digits near the poles, where [math.Tan] loses them.
func tan(x float64) float64 {
	sin, cos := math.Sincos(x)
	return sin / cos
}

// asin and acos keep their digits near 1, where package math loses them.
func asin(x float64) float64 { return math.Atan(x / math.Sqrt((1-x)*(1+x))) }
func acos(x float64) float64 { return 2 * math.Atan(math.Sqrt((1-x)/(1+x))) }

// Hyperbolic returns the hyperbolic sine and cosine, each divided by scale so that it overflows later.
func Hyperbolic(x float64) (sinh, cosh, scale float64) {
	size := math.Abs(x)
	large := size > 700
	if large {
		size /= 2
	}
	t := math.Expm1(size)
	e := t + 1
	if large {
		return math.Copysign(e/2, x), e / 2, e
	}
	return math.Copysign((t+t/e)/2, x), (e + 1/e) / 2, 1
}

func sinh(x float64) float64 {
	y, _, scale := Hyperbolic(x)
	return y * scale
}

func cosh(x float64) float64 {
	_, y, scale := Hyperbolic(x)
	return y * scale
}
