package device

import "math"

// The files float64*.go replace those functions of package math that are slow on a GPU, where a
// division is long and branches diverge. They have the same special cases, and are within 1 ulp.
// Their tests are in internal/testutil/mathtest/double.
//
// Each polynomial minimises the largest error of the function's result over the stated range.
// It was fitted to values from mpmath at 200 Chebyshev nodes by Lawson's iteration. Starting from
// the lowest, each coefficient was rounded to float64 and the higher ones were fitted again.

const (
	mantissaBits = 52
	exponentBias = 1023
	ln2High      = 0x1.62e42fefa39efp-1
	ln2Low       = math.Ln2 - ln2High
)

// roundProduct returns the integer nearest to x*y in two forms, without the slow conversions.
// It adds a number whose last place is 1, and reads the low bits of the sum.
func roundProduct(x, y float64) (float64, int32) {
	const rounder = 0x1.8p52
	sum := math.FMA(x, y, rounder)
	return sum - rounder, int32(math.Float64bits(sum))
}

// upperWord returns the sign, the exponent and the first 20 bits of the mantissa.
func upperWord(x float64) uint32 { return uint32(math.Float64bits(x) >> 32) }

// addToUpperWord adds to the bits that [upperWord] returns.
func addToUpperWord(x float64, n uint32) float64 {
	return math.Float64frombits(uint64(upperWord(x)+n)<<32 | uint64(uint32(math.Float64bits(x))))
}

// timesPowerOfTwo returns x × 2**n, if neither that nor x is subnormal or infinite.
func timesPowerOfTwo(x float64, n int32) float64 { return addToUpperWord(x, uint32(n)<<20) }

// Exp is [math.Exp].
//
//cugo:replaces math.Exp
func Exp(x float64) float64 {
	m, n := expParts(x)
	return finishExp(x, m, n)
}

// expParts returns m near 1 and n such that e**x is m × 2**n, for a moderate x.
func expParts(x float64) (m float64, n int32) {
	whole, n := roundProduct(x, math.Log2E)
	r := math.FMA(whole, -ln2Low, math.FMA(whole, -ln2High, x))
	return math.FMA(math.FMA(expTail(r), r, 1), r, 1), n
}

// finishExp returns m × 2**n, unless e**x is far out of range and they mean nothing.
func finishExp(x, m float64, n int32) float64 {
	switch {
	case math.Abs(x) < 708:
		return timesPowerOfTwo(m, n)
	case math.Abs(x) < 746:
		return timesPowerOfTwo(m, n>>1) * timesPowerOfTwo(1, n-n>>1)
	case x < 0:
		return 0
	}
	return x * math.MaxFloat64 // +Inf or NaN
}

// expTail returns (e**r - 1 - r)/r², for |r| up to ½ ln 2.
func expTail(r float64) float64 {
	p := math.FMA(2.5063899561207423e-08, r, 2.7625881303771096e-07)
	p = math.FMA(p, r, 2.7557369959324683e-06)
	p = math.FMA(p, r, 2.4801505626642977e-05)
	p = math.FMA(p, r, 0.00019841269769690226)
	p = math.FMA(p, r, 0.0013888888931378116)
	p = math.FMA(p, r, 0.008333333333360369)
	p = math.FMA(p, r, 0.0416666666665763)
	p = math.FMA(p, r, 0.1666666666666665)
	return math.FMA(p, r, 0.5000000000000006)
}

// Tanh is [math.Tanh].
//
//cugo:replaces math.Tanh
func Tanh(x float64) float64 {
	a := math.Abs(x)
	if a > 20 { // The result is 1 from here on.
		a = 20
	}
	// It is e/(e + 2), where e is e**2a - 1. Both have low parts.
	whole, n := roundProduct(a, 2*math.Log2E)
	r, rLow := math.FMA(whole, -ln2High, 2*a), whole*-ln2Low
	scale := timesPowerOfTwo(1, n)
	head := math.FMA(scale, r, scale-1)
	tail := math.FMA(expTail(r)*r, r, math.FMA(rLow, r, rLow))
	e := math.FMA(scale, tail, head)
	eLow := math.FMA(scale, tail, head-e) + math.FMA(scale, r, scale-1-head)
	d := e + 2
	fromE := d - 2
	dLow := (e - fromE) + (2 - (d - fromE)) + eLow

	inverse := reciprocal(d)
	q := e * inverse
	return math.Copysign(math.FMA(math.FMA(-q, dLow, math.FMA(-q, d, e)+eLow), inverse, q), x)
}
