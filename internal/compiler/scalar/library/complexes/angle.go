package complexes

import (
	"math"

	"github.com/cugo/cugo/internal/compiler/scalar/library/floats"
)

// mirror exchanges the parts. That turns each odd function of a circle into that of a hyperbola.
func mirror(z complex128) complex128 { return complex(imag(z), real(z)) }

// Sin returns the sine.
//
//cugo:elementwise
func Sin(z complex128) complex128 { return mirror(Sinh(mirror(z))) }

// Cos returns the cosine.
//
//cugo:elementwise
func Cos(z complex128) complex128 { return Cosh(complex(-imag(z), real(z))) }

// Tan returns the tangent.
//
//cugo:elementwise
func Tan(z complex128) complex128 { return mirror(Tanh(mirror(z))) }

// Sinh returns the hyperbolic sine.
//
//cugo:elementwise
func Sinh(z complex128) complex128 {
	x, y := real(z), imag(z)
	sinh, cosh, scale := floats.Hyperbolic(x)
	switch {
	case y == 0:
		return complex(sinh*scale, y)
	case !floats.Isfinite(y) && (x == 0 || floats.Isinf(x)):
		return complex(x, math.NaN())
	}
	sin, cos := math.Sincos(y)
	return complex(sinh*cos*scale, cosh*sin*scale)
}

// Cosh returns the hyperbolic cosine.
//
//cugo:elementwise
func Cosh(z complex128) complex128 {
	x, y := real(z), imag(z)
	sinh, cosh, scale := floats.Hyperbolic(x)
	switch {
	case y == 0:
		return complex(cosh*scale, y*math.Copysign(1, x))
	case !floats.Isfinite(y) && x == 0:
		return complex(math.NaN(), 0)
	case !floats.Isfinite(y) && floats.Isinf(x):
		return complex(math.Inf(1), math.NaN())
	}
	sin, cos := math.Sincos(y)
	return complex(cosh*cos*scale, sinh*sin*scale)
}

// Tanh returns the hyperbolic tangent.
//
//cugo:elementwise
func Tanh(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case math.IsNaN(x) && y == 0:
		return z
	case !floats.Isfinite(y) && floats.Isinf(x):
		return complex(math.Copysign(1, x), math.Copysign(0, y))
	case !floats.Isfinite(y) && x == 0:
		return complex(x, math.NaN())
	}
	sinh, cosh, _ := floats.Hyperbolic(x)
	sin, cos := math.Sincos(y)
	if math.Abs(x) > 22 && floats.Isfinite(y) { // The real part has reached ±1, and the square below may overflow.
		return complex(math.Copysign(1, x), 4*sin*cos*math.Exp(-2*math.Abs(x)))
	}
	divisor := sinh*sinh + cos*cos
	return complex(sinh*cosh/divisor, sin*cos/divisor)
}
