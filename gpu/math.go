package gpu

import "math"

// The files math*.go hold the functions of float32. None of them uses float64 in a kernel.
//
// An error in ulps is the distance from the exact result, in units of the last place of a
// float32 of that size. The bounds allow for the largest errors that PTX permits in the
// hardware's approximations. Every product is either inside an FMA or may be fused harmlessly.
//
// Each polynomial minimises the largest error of the function's result over the stated range.
// It was fitted to values from mpmath at 500 Chebyshev nodes by Lawson's iteration. Starting from
// the lowest, each coefficient was rounded to float32 and the higher ones were fitted again.

const (
	signBit        = 1 << 31
	infinityBits   = 0xff << mantissaBits
	mantissaBits   = 23
	exponentBias   = 127
	smallestNormal = 0x1p-126
)

// FMA returns x*y + z, rounded once.
func FMA(x, y, z float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("fma.rn.f32 $0, $1, $2, $3;", x, y, z)
	}
	return fmaOnHost(x, y, z)
}

// fmaOnHost adds the product, which is exact in float64, to z. If that sum was rounded to
// halfway between two values of float32, it moves toward the exact sum before it is rounded again.
func fmaOnHost(x, y, z float32) float32 {
	a, b := float64(x)*float64(y), float64(z)
	sum := a + b
	if math.Float64bits(sum)<<36 != 0 {
		return float32(sum)
	}
	fromB := sum - a
	if lost := (a - (sum - fromB)) + (b - fromB); lost < 0 || lost > 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

// Abs returns the absolute value of x.
func Abs(x float32) float32 { return float32(math.Abs(float64(x))) }

// Copysign returns a value with the magnitude of f and the sign of sign.
func Copysign(f, sign float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("copysign.f32 $0, $1, $2;", sign, f)
	}
	return math.Float32frombits(math.Float32bits(f)&^signBit | math.Float32bits(sign)&signBit)
}

// Signbit reports whether x is negative or negative zero.
func Signbit(x float32) bool { return int32(math.Float32bits(x)) < 0 }

// Inf returns positive infinity if sign >= 0, and otherwise negative infinity.
func Inf(sign int) float32 {
	if sign < 0 {
		return math.Float32frombits(signBit | infinityBits)
	}
	return math.Float32frombits(infinityBits)
}

// NaN returns a value that is not a number.
func NaN() float32 { return math.Float32frombits(signBit - 1) }

// IsInf reports whether x is an infinity: the positive one if sign > 0, the negative one if
// sign < 0, and either if sign is 0.
func IsInf(x float32, sign int) bool {
	if sign == 0 {
		return Abs(x) == Inf(1)
	}
	return x == Inf(sign)
}

// IsNaN reports whether x is not a number.
func IsNaN(x float32) bool { return x != x }

// Floor returns the greatest integer that is at most x.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// Ceil returns the least integer that is at least x.
func Ceil(x float32) float32 { return float32(math.Ceil(float64(x))) }

// Trunc returns x without its fraction.
func Trunc(x float32) float32 { return float32(math.Trunc(float64(x))) }

// RoundToEven returns the nearest integer, and of two the even one.
func RoundToEven(x float32) float32 { return float32(math.RoundToEven(float64(x))) }

// Round returns the nearest integer, and of two the one further from zero.
func Round(x float32) float32 {
	const belowHalf = 0.5 - 0x1p-25 // A whole half would carry this very number up to 1.
	return Trunc(float32(x) + Copysign(belowHalf, x))
}

// Mod returns the remainder of x/y, which is exact and has the sign of x. It is NaN if x is
// infinite or y is 0, and x if only y is infinite.
func Mod(x, y float32) float32 {
	rest, divisor := Abs(x), Abs(y)
	if !(isFinite(rest) && divisor > 0) {
		return NaN()
	}
	if rest < divisor {
		return x
	}
	// This is long division with digits of 23 bits.
	const base = 1 << mantissaBits
	d := divisor
	for d*base < rest {
		d *= base
	}
	for ; d >= divisor; d *= 1.0 / base {
		rest = FMA(-Trunc(rest/d), d, rest)
		if rest < 0 { // The quotient was rounded up to an integer.
			rest += float32(d)
		}
	}
	return Copysign(rest, x)
}

// Frexp returns frac and exp such that x is frac × 2**exp, with the magnitude of frac in [½, 1).
// For zero, an infinity or a NaN it returns x and 0.
func Frexp(x float32) (frac float32, exp int) {
	if x == 0 || !isFinite(x) {
		return x, 0
	}
	const half = exponentBias - 1 // the exponent field of ½
	offset := int32(half)
	if Abs(x) < smallestNormal {
		x, offset = x*(1<<mantissaBits), half+mantissaBits
	}
	b := math.Float32bits(x)
	return math.Float32frombits(b&^infinityBits | half<<mantissaBits), int(int32(b&infinityBits>>mantissaBits) - offset)
}

// Ldexp returns frac × 2**exp, correctly rounded.
func Ldexp(frac float32, exp int) float32 {
	frac, own := Frexp(frac)
	n := int32(own) + int32(min(max(exp, -400), 400))
	return timesPowerOfTwo(frac, min(max(n, -200), 200))
}

// Nextafter returns the float32 that follows x in the direction of y, or x if they are equal.
// It is NaN if either is.
func Nextafter(x, y float32) float32 {
	switch {
	case IsNaN(x) || IsNaN(y):
		return NaN()
	case x == y:
		return x
	case x == 0:
		return Copysign(math.SmallestNonzeroFloat32, y)
	case (y > x) == (x > 0):
		return math.Float32frombits(math.Float32bits(x) + 1)
	}
	return math.Float32frombits(math.Float32bits(x) - 1)
}

func isFinite(x float32) bool { return Abs(x) <= math.MaxFloat32 }

// isPositiveFinite takes one comparison: the bits of 0 wrap around.
func isPositiveFinite(x float32) bool { return math.Float32bits(x)-1 < infinityBits-1 }

// powerOfTwo returns 2**n for n from -126 to 127.
func powerOfTwo(n int32) float32 { return math.Float32frombits(uint32(n+exponentBias) << mantissaBits) }

// timesPowerOfTwo returns x × 2**n for n up to ±252. It rounds only once if x is near 1.
func timesPowerOfTwo(x float32, n int32) float32 {
	return x * powerOfTwo(n>>1) * powerOfTwo(n-n>>1)
}

// rounder is a number whose last place is 1. Adding it rounds anything below 2**22 to an
// integer, which can be read from the low bits of the sum.
const rounder = 0x1.8p23

// roundProduct returns the integer nearest to x*y in two forms, without the slow conversions.
func roundProduct(x, y float32) (float32, int32) {
	sum := FMA(x, y, rounder)
	return sum - rounder, int32(math.Float32bits(sum) - math.Float32bits(rounder))
}

// atMost is min(x, limit), but gives the limit for a NaN, and so is one instruction on any GPU.
func atMost(x, limit float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("min.f32 $0, $1, $2;", x, limit)
	}
	if x < limit {
		return x
	}
	return limit
}

// atLeast is to max what [atMost] is to min.
func atLeast(x, limit float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("max.f32 $0, $1, $2;", x, limit)
	}
	if x > limit {
		return x
	}
	return limit
}
