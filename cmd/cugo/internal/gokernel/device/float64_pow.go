package device

import "math"

// Pow is [math.Pow].
//
//cugo:replaces math.Pow
func Pow(x, y float64) float64 {
	logHigh, logLow := logAsSum(math.Abs(x))
	high := float64(y * logHigh)
	m, n := expOfSum(high, math.FMA(y, logLow, math.FMA(y, logHigh, -high)))
	r := finishExp(high, m, n)
	if isPositiveNormal(x) && finite(y) && y != 1 {
		return r
	}
	return powSpecial(x, y, r)
}

// expOfSum is [expParts] for the sum of high and a tiny low, and is more accurate.
func expOfSum(high, low float64) (m float64, n int32) {
	whole, n := roundProduct(high, math.Log2E)
	r, rLow := math.FMA(whole, -ln2High, high), math.FMA(whole, -ln2Low, low)
	head, tail := 1+r, float64(expTail(r)*(r*r))
	return head + (math.FMA(rLow, head+tail, (1-head)+r) + tail), n
}

// powSpecial returns x**y, given an r that is |x|**y if both are finite and x is not 0.
func powSpecial(x, y, r float64) float64 {
	a := math.Abs(x)
	switch {
	case y == 1:
		return x
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case a == 0 || !finite(a) || !finite(y):
		switch {
		case a == 1:
			r = 1
		case (a > 1) == (y > 0):
			r = math.Inf(1)
		default:
			r = 0
		}
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	}
	if odd := math.Abs(math.FMA(-2, math.Trunc(0.5*y), y)) == 1; odd {
		return math.Copysign(r, x)
	}
	return r
}
