package gpu

// Stirling's series serves from this magnitude on.
const stirlingFrom = 3.5

// Gamma returns the gamma function of x within 5 ulps.
// It is ±Inf for ±0, and NaN for a negative integer or -Inf.
func Gamma(x float32) float32 {
	a := Abs(x)
	if x < 0 && x == Trunc(x) {
		return NaN()
	}
	if !(a >= stirlingFrom) {
		above, below := gammaAsQuotient(x)
		return above / below
	}
	a = atMost(a, 50) // The result is 0 or infinite from here on.
	high, low := stirling(a)
	if x > 0 {
		return timesPowerOfTwo(expOfSum(high, low))
	}
	m, n := expOfSum(-high, -low)
	return timesPowerOfTwo(m/(a*sinPiOverPi(x)), n) // Γ(-a) × Γ(a) = π/(a sin πx)
}

// Lgamma returns the natural logarithm of |Γ(x)| within 5 ulps, and the sign of Γ(x) as -1 or +1.
// For a negative x, where the logarithm has many zeros, a result below 1 in magnitude has the
// error of one that is 1. The result is +Inf for 0 or a negative integer, and -Inf for -Inf.
func Lgamma(x float32) (lgamma float32, sign int) {
	switch {
	case !isFinite(x):
		return x, 1
	case x <= 0 && x == Trunc(x):
		return Inf(1), 1
	case Abs(x) >= stirlingFrom:
		return lgammaLarge(x)
	case x >= 1.5:
		return lgammaNearTwo(float32(x) - 2), 1
	case x >= 0.5:
		return 0 - Log1p(inverseGammaTail(float32(x)-1)), 1 // Negation would give -0 at 1.
	}
	_, below := gammaAsQuotient(x)
	return -Log(Abs(below)), signOf(below)
}

func lgammaLarge(x float32) (lgamma float32, sign int) {
	high, low := stirling(Abs(x))
	if x < 0 {
		sine := sinPiOverPi(x)
		logHigh, logLow := logAsSum(Abs(x * sine))
		return -(high + logHigh) - (low + logLow), signOf(sine)
	}
	if isFinite(high) {
		high += low
	}
	return high, 1
}

// lgammaNearTwo returns ln Γ(2 + t), for t from -0.5 to 1.5.
func lgammaNearTwo(t float32) float32 {
	p := FMA(2.2945836e-5, t, -1.5486544e-4)
	p = FMA(p, t, 5.054963e-4)
	p = FMA(p, t, -0.0012288358)
	p = FMA(p, t, 0.0029061504)
	p = FMA(p, t, -0.007380752)
	p = FMA(p, t, 0.020578034)
	p = FMA(p, t, -0.06735247)
	p = FMA(p, t, 0.32246712)
	return t * FMA(p, t, 0.42278433)
}

// gammaAsQuotient returns Γ(x) as above/below for a small |x|, by Γ(x + 1) = x Γ(x).
// Above is 1 unless x > 1.5.
func gammaAsQuotient(x float32) (above, below float32) {
	above, below, x = 1, 1, float32(x)
	for x > 1.5 {
		x--
		above *= x
	}
	for ; x < -0.5; x++ {
		below *= x
	}
	if x < 0.5 {
		below *= x
	} else {
		x--
	}
	return above, Copysign(FMA(below, inverseGammaTail(x), below), below)
}

// inverseGammaTail returns 1/Γ(1 + t) - 1, for |t| up to 0.5.
func inverseGammaTail(t float32) float32 {
	p := FMA(-0.0011162685, t, 0.007109943)
	p = FMA(p, t, -0.0096259415)
	p = FMA(p, t, -0.042181004)
	p = FMA(p, t, 0.16653849)
	p = FMA(p, t, -0.04200344)
	p = FMA(p, t, -0.65587807)
	return t * FMA(p, t, 0.5772157)
}

// stirling returns ln Γ(a) as a sum, for a from 3.5 on.
// It is (a - ½)(ln a - 1) + ½(ln 2π - 1) + 1/12a - ….
func stirling(a float32) (high, low float32) {
	r := reciprocal(a)
	p := FMA(7.197836e-4, r*r, -0.0027749392)
	p = FMA(p, r*r, 0.083333306)
	const constant = 0.41893853320467274178
	const constantHigh = 0x1.acfe3ap-2
	series := FMA(p, r, constant-constantHigh)

	logHigh, logLow := logAsSum(a)
	u, v := a-0.5, logHigh-1
	product := float32(u * v)
	middle := constantHigh + series
	high = product + middle
	low = (product - high + constantHigh) + series
	return high, low + FMA(u, logLow, FMA(u, v, -product))
}

// sinPiOverPi returns sin(πx)/π, for |x| below 2**23.
func sinPiOverPi(x float32) float32 {
	n := RoundToEven(x)
	t := float32(x) - n
	if int32(n)&1 != 0 {
		t = -t
	}
	s := t * t
	p := FMA(0.024715358, s, -0.19044311)
	p = FMA(p, s, 0.81171584)
	p = FMA(p, s, -1.6449333)
	return FMA(p*s, t, t)
}

func signOf(x float32) int {
	if x < 0 {
		return -1
	}
	return 1
}
