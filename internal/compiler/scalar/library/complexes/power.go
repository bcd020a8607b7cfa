package complexes

import (
	"math"
	"math/bits"

	"github.com/cugo/cugo/internal/compiler/scalar/library/floats"
)

// Sqrt returns the square root whose real part is not negative.
//
//cugo:elementwise
func Sqrt(z complex128) complex128 {
	x, y, e := moderate(real(z), imag(z))
	if math.IsInf(y, 0) {
		return complex(math.Inf(1), y)
	}
	if z == 0 {
		return complex(0, y)
	}
	larger := math.Sqrt((math.Abs(x)+floats.Hypot(x, y))/2) * math.Float64frombits(uint64(1023+int64(e)/2)<<52)
	smaller := math.Abs(imag(z)) / (2 * larger)
	if x < 0 {
		return complex(smaller, math.Copysign(larger, y))
	}
	return complex(larger, math.Copysign(smaller, y))
}

// Exp returns e**z.
//
//cugo:elementwise
func Exp(z complex128) complex128 {
	x, y := real(z), imag(z)
	if math.IsInf(x, 0) && !floats.Isfinite(y) {
		if x < 0 {
			return complex(0, math.Copysign(0, y))
		}
		return complex(x, math.NaN())
	}
	large := x > 709 // Then e**x may overflow, and yet a part may not.
	if large {
		x /= 2
	}
	size, again := math.Exp(x), 1.0
	if large {
		again = size
	}
	if y == 0 {
		return complex(size*again, y)
	}
	sin, cos := math.Sincos(y)
	return complex(size*cos*again, size*sin*again)
}

// Expm1 returns e**z - 1, even where z is near 0.
//
//cugo:elementwise
func Expm1(z complex128) complex128 {
	x, y := real(z), imag(z)
	if !(math.Abs(x) < 1 && math.Abs(y) < 1<<30) {
		return Exp(z) - 1
	}
	t := math.Expm1(x)
	sin, cos := math.Sincos(y)
	versine := 1 - cos
	if cos > 0.5 {
		versine = sin * sin / (1 + cos)
	}
	return complex(t*cos-versine, (t+1)*sin)
}

// logAbs returns the natural logarithm of |x + iy|.
func logAbs(x, y float64) float64 {
	x, y, e := moderate(x, y)
	if size := floats.Hypot(x, y); !(0.75 < size && size < 1.25) {
		return math.FMA(e, math.Ln2, math.Log(size))
	}
	// The sum cancels, so it includes what rounding takes from the squares.
	a, b := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	aa, bb := float64(a*a), float64(b*b)
	head := (aa - 1) + bb
	if bb > 0.25 {
		head = (aa - 0.5) + (bb - 0.5)
	}
	return math.Log1p(head+(math.FMA(a, a, -aa)+math.FMA(b, b, -bb))) / 2
}

// Log returns the natural logarithm, whose imaginary part is in [-π, π].
//
//cugo:elementwise
func Log(z complex128) complex128 {
	return complex(logAbs(real(z), imag(z)), floats.Atan2(imag(z), real(z)))
}

func times(z complex128, factor float64) complex128 { return complex(real(z)*factor, imag(z)*factor) }

// Log2 returns the binary logarithm.
//
//cugo:elementwise
func Log2(z complex128) complex128 { return times(Log(z), math.Log2E) }

// Log10 returns the decimal logarithm.
//
//cugo:elementwise
func Log10(z complex128) complex128 { return times(Log(z), math.Log10E) }

// Log1p returns the natural logarithm of 1 + z, even where z is near 0.
//
//cugo:elementwise
func Log1p(z complex128) complex128 {
	x, y := real(z), imag(z)
	angle := floats.Atan2(y, 1+x)
	if math.Abs(x) < 0.5 && math.Abs(y) < 0.5 {
		return complex(math.Log1p(math.FMA(x, x, math.FMA(y, y, 2*x)))/2, angle)
	}
	return complex(logAbs(1+x, y), angle)
}

// Pow returns z**w. A small integer w takes only products.
//
//cugo:elementwise
func Pow(z, w complex128) complex128 {
	n := math.Abs(real(w))
	switch {
	case w == 0:
		return 1
	case z == 0 && real(w) > 0:
		return 0
	case z == 0:
		return complex(math.NaN(), math.NaN())
	case imag(w) != 0 || n != math.Trunc(n) || n >= 100:
		return Exp(Multiply(w, Log(z)))
	}
	// It starts from z, since a product with 1 would turn an infinite part into NaN.
	power, exponent := z, uint32(n)
	for bit := uint32(1) << uint(bits.Len32(exponent)) >> 2; bit != 0; bit >>= 1 {
		if power = Square(power); exponent&bit != 0 {
			power = Multiply(power, z)
		}
	}
	if real(w) < 0 {
		return Divide(1, power)
	}
	return power
}
