package device

import "math"

// Erf is [math.Erf].
//
//cugo:replaces math.Erf
func Erf(x float64) float64 {
	a := math.Abs(x)
	if !(a >= 1) {
		return math.Copysign(erfBelowOne(a), x)
	}
	t := 5.0 // The result is 1 from here on.
	if a < 6 {
		t = a - 1
	}
	// This is ln erfc(1 + t).
	p := math.FMA(-4.945291590168924e-12, t, 1.2109714888223663e-10)
	p = math.FMA(p, t, -1.3366679932514409e-09)
	p = math.FMA(p, t, 8.622394113502469e-09)
	p = math.FMA(p, t, -3.3797007774741465e-08)
	p = math.FMA(p, t, 5.9125814634987186e-08)
	p = math.FMA(p, t, 2.0260125309574913e-07)
	p = math.FMA(p, t, -2.1287223483145773e-06)
	p = math.FMA(p, t, 9.667924178915835e-06)
	p = math.FMA(p, t, -2.7196248865950554e-05)
	p = math.FMA(p, t, 2.6294764295700716e-05)
	p = math.FMA(p, t, 0.00023731707423913688)
	p = math.FMA(p, t, -0.0019779013969345254)
	p = math.FMA(p, t, 0.010033825213056456)
	p = math.FMA(p, t, -0.04156109802900097)
	p = math.FMA(p, t, -0.8431072563591635)
	p = math.FMA(p, t, -2.638967514234783)
	p = math.FMA(p, t, -1.8496055099332482)
	return math.Copysign(1-timesPowerOfTwo(expParts(p)), x)
}

func erfBelowOne(a float64) float64 {
	s := a * a
	p := math.FMA(-7.549051925731731e-10, s, 1.3587258693556297e-08)
	p = math.FMA(p, s, -1.6177685775948356e-07)
	p = math.FMA(p, s, 1.644339690822757e-06)
	p = math.FMA(p, s, -1.4924410587704633e-05)
	p = math.FMA(p, s, 0.00012055277967123015)
	p = math.FMA(p, s, -0.000854832541250906)
	p = math.FMA(p, s, 0.005223977595495589)
	p = math.FMA(p, s, -0.02686617064184376)
	p = math.FMA(p, s, 0.11283791670936469)
	// The two largest terms add exactly where a is near 1. What the products lose joins the others.
	const c1, c0 = -0.3761263890318334, 0.12837916709551256
	q := float64(c1 * s)
	lost := math.FMA(math.FMA(a, a, -s), -0.25, math.FMA(c1, s, -q)) // -0.25 is about the slope in s.
	return math.FMA((c0+q)+math.FMA(p, s*s, lost), a, a)
}
