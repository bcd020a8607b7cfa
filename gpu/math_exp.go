package gpu

import "math"

// Each pair is a constant rounded to float32, and the remainder.
const (
	log2EHigh = 0x1.715476p0
	log2ELow  = math.Log2E - log2EHigh
	ln2High   = 0x1.62e430p-1
	ln2Low    = math.Ln2 - ln2High
)

// Exp returns e**x within 3.5 ulps.
func Exp(x float32) float32 { return expScaled(x, 0) }

// expScaled returns e**x × 2**k. It takes out as large a power of two as a float32 can hold.
// What is left is a fraction, except where the result is subnormal or overflows.
func expScaled(x, k float32) float32 {
	offset := rounder + exponentBias + k
	sum := atMost(atLeast(FMA(x, log2EHigh, offset), rounder+1), rounder+2*exponentBias)
	rest := FMA(x, log2ELow, FMA(x, log2EHigh, offset-sum))
	return FastExp2(rest) * math.Float32frombits(math.Float32bits(sum)<<mantissaBits)
}

// Exp2 returns 2**x within 2.5 ulps.
func Exp2(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("ex2.approx.f32 $0, $1;", x)
	}
	return float32(standIns.Exp2(float64(x)))
}

// Expm1 returns e**x - 1 within 2 ulps, even where x is near 0.
func Expm1(x float32) float32 {
	r, n := reduceExp(atMost(atLeast(x, -20), 89))
	half := powerOfTwo(n - 1) // 2**n itself may overflow.
	y := 2 * FMA(expm1Reduced(r), half, half-0.5)
	if !(Abs(x) >= 0x1p-25) {
		y = x
	}
	return y
}

// reduceExp returns r and n such that e**x is e**r × 2**n, with |r| at most ½ ln 2.
func reduceExp(x float32) (r float32, n int32) {
	whole, n := roundProduct(x, log2EHigh)
	return FMA(whole, -ln2Low, FMA(whole, -ln2High, x)), n
}

// expm1Reduced returns e**r - 1 for |r| up to ½ ln 2.
func expm1Reduced(r float32) float32 {
	p := FMA(1.9762486e-4, r, 0.0013932327)
	p = FMA(p, r, 0.008333545)
	p = FMA(p, r, 0.041666493)
	p = FMA(p, r, 0.16666666)
	p = FMA(p, r, 0.5)
	return FMA(p, r*r, r)
}

// expOfSum returns m near 1 and n such that e**(high+low) is m × 2**n, for |high| below 170 and
// a tiny low. It is slower than [Exp], and more accurate.
func expOfSum(high, low float32) (m float32, n int32) {
	whole, n := roundProduct(high, log2EHigh)
	r := FMA(whole, -ln2High, high) + FMA(whole, -ln2Low, low)
	return 1 + expm1Reduced(r), n
}

// Pow returns x**y within 1.5 ulps. It has the special cases of [math.Pow].
func Pow(x, y float32) float32 {
	logHigh, logLow := logAsSum(Abs(x))
	high := float32(y * logHigh)
	low := FMA(y, logLow, FMA(y, logHigh, -high))
	if Abs(high) > 150 {
		high, low = Copysign(150, high), 0
	}
	r := timesPowerOfTwo(expOfSum(high, low))
	if isPositiveFinite(x) && isFinite(y) && y != 1 {
		return r
	}
	return powSpecial(x, y, r)
}

// powSpecial returns x**y, given an r that is |x|**y if both are finite and x is not 0.
func powSpecial(x, y, r float32) float32 {
	a := Abs(x)
	switch {
	case y == 1:
		return x
	case y == 0 || x == 1:
		return 1
	case IsNaN(x) || IsNaN(y):
		return NaN()
	case a == 0 || !isFinite(a) || !isFinite(y):
		switch {
		case a == 1:
			r = 1
		case (a > 1) == (y > 0):
			r = Inf(1)
		default:
			r = 0
		}
	case y != Trunc(y):
		return NaN()
	}
	if odd := Abs(FMA(-2, Trunc(0.5*y), y)) == 1; odd {
		return Copysign(r, x)
	}
	return r
}
