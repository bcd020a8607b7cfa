package gpu

import "math"

const (
	log10EHigh   = 0x1.bcb7b2p-2
	log10ELow    = math.Log10E - log10EHigh
	sqrtHalfBits = 0x3f3504f3
)

// Log returns the natural logarithm of x within 1 ulp. It is -Inf for 0, and NaN if x < 0.
func Log(x float32) float32 {
	f, e := reduceLog(x)
	return logOrSpecial(x, FMA(e, math.Ln2, FMA(f, logTail(f), f)))
}

// Log2 returns the binary logarithm of x within 1.5 ulps, and exactly for a power of two.
// It has the special cases of [Log].
func Log2(x float32) float32 {
	f, e := reduceLog(x)
	return logOrSpecial(x, e+FMA(f, log2EHigh, f*FMA(logTail(f), log2EHigh, log2ELow)))
}

// Log10 returns the decimal logarithm of x within 2 ulps. It has the special cases of [Log].
func Log10(x float32) float32 {
	f, e := reduceLog(x)
	return logOrSpecial(x, FMA(e, math.Ln2/math.Ln10, FMA(f, log10EHigh, f*FMA(logTail(f), log10EHigh, log10ELow))))
}

// Log1p returns the natural logarithm of 1 + x within 1.5 ulps, even where x is near 0.
// It is -Inf for -1, and NaN if x < -1.
func Log1p(x float32) float32 {
	y := log1pScaled(x, 0)
	if x == 0 {
		y = x
	}
	return y
}

// log1pScaled returns the natural logarithm of (1 + x) × 2**k.
func log1pScaled(x, k float32) float32 {
	x = float32(x)
	sum := 1 + x
	// With s = 2**-e, f is x*s + (s - 1), which loses none of x's bits as the sum did.
	// The detour through 4s keeps s from being subnormal.
	exponent := logExponent(sum)
	fourS := math.Float32frombits(math.Float32bits(4) - exponent)
	f := math.Float32frombits(math.Float32bits(x)-exponent) + FMA(fourS, 0.25, -1)
	e := FMA(float32(int32(exponent)), 1.0/(1<<mantissaBits), k)
	y := FMA(e, math.Ln2, FMA(f, logTail(f), f))
	if !isPositiveFinite(sum) {
		y = FastLog2(sum)
	}
	return y
}

// logExponent returns what to subtract from the bits of x to bring it between √½ and √2.
func logExponent(x float32) uint32 {
	return (math.Float32bits(x) - sqrtHalfBits) &^ (1<<mantissaBits - 1)
}

// normalized returns x × 2**-e, which is not subnormal, and e.
func normalized(x float32) (scaled, e float32) {
	if x < smallestNormal {
		return x * (1 << mantissaBits), -mantissaBits
	}
	return x, 0
}

// reduceLog returns f and e such that a positive finite x is (1 + f) × 2**e, with 1 + f between
// √½ and √2.
func reduceLog(x float32) (f, e float32) {
	x, e = normalized(x)
	exponent := logExponent(x)
	return math.Float32frombits(math.Float32bits(x)-exponent) - 1, FMA(float32(int32(exponent)), 1.0/(1<<mantissaBits), e)
}

// logOrSpecial returns y if x is positive and finite. The logarithms of the other numbers are the
// same in any base, and the hardware knows them.
func logOrSpecial(x, y float32) float32 {
	if x, _ = normalized(x); !isPositiveFinite(x) {
		y = FastLog2(x)
	}
	return y
}

// logTail returns ln(1 + f)/f - 1, for 1 + f between √½ and √2.
func logTail(f float32) float32 {
	p := FMA(-0.0762317, f, 0.12914729)
	p = FMA(p, f, -0.132475)
	p = FMA(p, f, 0.14180596)
	p = FMA(p, f, -0.1660843)
	p = FMA(p, f, 0.20002013)
	p = FMA(p, f, -0.2500161)
	p = FMA(p, f, 0.33333325)
	p = FMA(p, f, -0.49999988)
	return p * f
}

// logAsSum returns the natural logarithm of a positive finite x as a sum, right to about 34 bits.
// With u = 2f/(2 + f), ln(1 + f) is u + u³/12 + u⁵/80 + …, and the first two terms need low parts.
func logAsSum(x float32) (high, low float32) {
	f, e := reduceLog(x)
	r := reciprocal(FMA(f, 0.5, 1))
	u := float32(f * r)
	uLow := r * FMA(-0.5*u, f, f-u)

	square := u * u
	cube := u * square
	cubeLow := FMA(u, FMA(u, u, -square), FMA(u, square, -cube))
	p := FMA(4.5741233e-4, square, 0.0022302417)
	p = FMA(p, square, 0.012500048)
	const twelfth = 0x1.555556p-4
	low = FMA(uLow, FMA(square, 0.25, 1), FMA(cube, FMA(p, square, 1.0/12-twelfth), cubeLow*twelfth))
	series := FMA(cube, twelfth, u)
	low += FMA(cube, twelfth, u-series)

	const ln2Short = 0x1.62e4p-1 // Its product with e is exact.
	high = FMA(e, ln2Short, series)
	low += FMA(e, ln2Short, -high) + series
	low = FMA(e, math.Ln2-ln2Short, low)
	sum := high + low
	return sum, low - (sum - high)
}
