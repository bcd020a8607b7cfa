// Package complexes has the functions of complex numbers, with the special cases and the branch
// cuts of the C standard's Annex G.
//
// A function of complex64 that is not here goes through complex128. Where that changes nothing, as
// in a comparison, the compiler leaves the conversions out.
package complexes

import (
	"math"

	"github.com/cugo/cugo/internal/compiler/scalar/library/floats"
)

// Number is either type.
type Number interface{ complex64 | complex128 }

// Complex64 returns re + i im.
//
//cugo:elementwise
func Complex64(re, im float32) complex64 { return complex(re, im) }

// Complex128 returns re + i im.
//
//cugo:elementwise
func Complex128(re, im float64) complex128 { return complex(re, im) }

// Add returns z + w.
//
//cugo:elementwise
func Add[T Number](z, w T) T { return z + w }

// Subtract returns z - w.
//
//cugo:elementwise
func Subtract[T Number](z, w T) T { return z - w }

// product fuses nothing, so that the order of the factors makes no difference.
func product[T floats.Float](a, b, c, d T) (re, im T) {
	return T(a*c) - T(b*d), T(a*d) + T(b*c) //nolint:unconvert // A conversion rounds the product.
}

// Multiply64 returns z × w, and unlike Go's operator does not use float64.
//
//cugo:elementwise
func Multiply64(z, w complex64) complex64 {
	return complex(product(real(z), imag(z), real(w), imag(w)))
}

// Square64 returns z × z.
//
//cugo:elementwise
func Square64(z complex64) complex64 { return Multiply64(z, z) }

// Abs64 returns the absolute value.
//
//cugo:elementwise
func Abs64(z complex64) float32 { return floats.Hypot(real(z), imag(z)) }

// Multiply returns z × w.
//
//cugo:elementwise
func Multiply(z, w complex128) complex128 {
	return complex(product(real(z), imag(z), real(w), imag(w)))
}

// Square returns z × z.
//
//cugo:elementwise
func Square(z complex128) complex128 { return Multiply(z, z) }

// Abs returns the absolute value.
//
//cugo:elementwise
func Abs(z complex128) float64 { return floats.Hypot(real(z), imag(z)) }

// Real returns the real part.
//
//cugo:elementwise
func Real(z complex128) float64 { return real(z) }

// Imag returns the imaginary part.
//
//cugo:elementwise
func Imag(z complex128) float64 { return imag(z) }

// Positive returns z.
//
//cugo:elementwise
func Positive(z complex128) complex128 { return z }

// Negative returns -z.
//
//cugo:elementwise
func Negative(z complex128) complex128 { return complex(-real(z), -imag(z)) }

// Conj returns the conjugate.
//
//cugo:elementwise
func Conj(z complex128) complex128 { return complex(real(z), -imag(z)) }

// Round rounds each part to the nearest integer, and of two the even one.
//
//cugo:elementwise
func Round(z complex128) complex128 { return complex(floats.Round(real(z)), floats.Round(imag(z))) }

// Divide returns z / w by Smith's method. If w is 0, each part is divided by 0.
//
//cugo:elementwise
//cugo:nofuse
func Divide(z, w complex128) complex128 {
	a, b, c, d := real(z), imag(z), real(w), imag(w)
	if w == 0 {
		return complex(a*math.Inf(1), b*math.Inf(1))
	}
	if math.Abs(c) >= math.Abs(d) {
		ratio := d / c
		scale := c + d*ratio
		return complex((a+b*ratio)/scale, (b-a*ratio)/scale)
	}
	ratio := c / d
	scale := d + c*ratio
	return complex((a*ratio+b)/scale, (b*ratio-a)/scale)
}

// Reciprocal returns 1 / z, which for 0 has two NaNs.
//
//cugo:elementwise
//cugo:nofuse
func Reciprocal(z complex128) complex128 {
	x, y := real(z), imag(z)
	if math.Abs(x) >= math.Abs(y) {
		ratio := y / x
		scale := x + y*ratio
		return complex(1/scale, -ratio/scale)
	}
	ratio := x / y
	scale := y + x*ratio
	return complex(ratio/scale, -1/scale)
}

// Sign returns z / |z|, or 0 for 0. If just one part is infinite, that gives the direction.
//
//cugo:elementwise
func Sign(z complex128) complex128 {
	x, y := real(z), imag(z)
	switch {
	case z == 0:
		return 0
	case floats.Isinf(x) && !floats.Isinf(y):
		return complex(math.Copysign(1, x), 0)
	case floats.Isinf(y) && !floats.Isinf(x):
		return complex(0, math.Copysign(1, y))
	}
	x, y, _ = moderate(x, y)
	size := floats.Hypot(x, y)
	return complex(x/size, y/size)
}

// moderate divides two numbers by 2**e, so that their hypotenuse neither overflows nor is subnormal.
func moderate(x, y float64) (_, _, e float64) {
	switch size := math.Abs(x) + math.Abs(y); {
	case size > 0x1p1000:
		return x * 0x1p-2, y * 0x1p-2, 2
	case size < 0x1p-1000:
		return x * 0x1p60, y * 0x1p60, -60
	}
	return x, y, 0
}
