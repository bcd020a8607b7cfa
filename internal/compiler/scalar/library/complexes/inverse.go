package complexes

import (
	"math"

	"github.com/cugo/cugo/internal/compiler/scalar/library/floats"
)

// isHuge reports whether a part is so large that 1 is nothing beside it, and its square may overflow.
func isHuge(z complex128) bool { return math.Abs(real(z)) > 0x1p500 || math.Abs(imag(z)) > 0x1p500 }

// arc returns the imaginary part of the inverse sine, and √(1 - z) and √(1 + z), from which
// Kahan's "Branch cuts for complex elementary functions" gets the real parts.
func arc(z complex128) (im float64, below, above complex128) {
	x, y := real(z), imag(z)
	below, above = Sqrt(complex(1-x, -y)), Sqrt(complex(1+x, y))
	if isHuge(z) {
		return math.Copysign(logAbs(x, y)+math.Ln2, y), below, above
	}
	return math.Copysign(math.Asinh(real(below)*imag(above)-imag(below)*real(above)), y), below, above
}

// Asin returns the inverse sine.
//
//cugo:elementwise
func Asin(z complex128) complex128 {
	im, below, above := arc(z)
	adjacent := real(Multiply(below, above))
	switch {
	case real(z) == 0:
		adjacent = 1
	case isHuge(z):
		adjacent = math.Abs(imag(z))
	}
	return complex(floats.Atan2(real(z), adjacent), im)
}

// Acos returns the inverse cosine.
//
//cugo:elementwise
func Acos(z complex128) complex128 {
	im, below, above := arc(z)
	opposite, adjacent, factor := real(below), real(above), 2.0
	switch {
	case real(z) == 0:
		opposite, adjacent = 1, 1
	case isHuge(z):
		opposite, adjacent, factor = math.Abs(imag(z)), real(z), 1
	}
	return complex(factor*floats.Atan2(opposite, adjacent), -im)
}

// Acosh returns the inverse hyperbolic cosine.
//
//cugo:elementwise
func Acosh(z complex128) complex128 {
	w := Acos(z)
	return complex(math.Abs(imag(w)), math.Copysign(real(w), imag(z)))
}

// Asinh returns the inverse hyperbolic sine.
//
//cugo:elementwise
func Asinh(z complex128) complex128 { return mirror(Asin(mirror(z))) }

// Atan returns the inverse tangent.
//
//cugo:elementwise
func Atan(z complex128) complex128 { return mirror(Atanh(mirror(z))) }

// Atanh returns the inverse hyperbolic tangent.
//
//cugo:elementwise
func Atanh(z complex128) complex128 {
	x, y := math.Abs(real(z)), imag(z)
	var re, im float64
	switch {
	case x == 0, Isinf(z):
	case isHuge(z):
		size := floats.Hypot(x/2, y/2)
		re = x / 4 / size / size
	case x == 1 && math.Abs(y) < 0x1p-500:
		re = (501*math.Ln2 - math.Log(math.Abs(y)*0x1p500)) / 2
	default:
		re = math.Log1p(4*x/((1-x)*(1-x)+y*y)) / 4
	}
	if im = floats.Atan2(2*y, (1-x)*(1+x)-y*y) / 2; isHuge(z) && !math.IsNaN(y) && (Isinf(z) || !math.IsNaN(x)) {
		im = math.Copysign(math.Pi/2, y)
	}
	return complex(math.Copysign(re, real(z)), im)
}
