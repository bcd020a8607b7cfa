package gpu

import "math"

// Sinh returns the hyperbolic sine of x within 6.5 ulps.
func Sinh(x float32) float32 {
	a := Abs(x)
	s := a * a
	p := FMA(2.0372945e-4, s, 0.008330273)
	p = FMA(p, s, 0.16666716)
	y := FMA(p*s, a, a)
	if half := expScaled(a, -1); a >= 1 {
		y = FMA(reciprocal(half), -0.25, half)
	}
	return Copysign(y, x)
}

// Cosh returns the hyperbolic cosine of x within 4 ulps.
func Cosh(x float32) float32 {
	half := expScaled(Abs(x), -1)
	return FMA(reciprocal(half), 0.25, half)
}

// Tanh returns the hyperbolic tangent of x within 3.5 ulps.
func Tanh(x float32) float32 {
	a := Abs(x)
	s := a * a
	p := FMA(-0.0051405127, s, 0.020094374)
	p = FMA(p, s, -0.05355997)
	p = FMA(p, s, 0.13329132)
	p = FMA(p, s, -0.3333319)
	y := FMA(p*s, a, a)
	if a >= 0.7 {
		y = FMA(reciprocal(FastExp2(a*(2*math.Log2E))+1), -2, 1)
	}
	return Copysign(y, x)
}

// Above this, √(x² ± 1) rounds to x, and the square is not yet near overflow.
const hugeHyperbolic = 0x1p32

// Asinh returns the inverse hyperbolic sine of x within 3 ulps.
func Asinh(x float32) float32 {
	// It is ln(1 + a + a²/(1 + √(a² + 1))), or ln 2a.
	a, k := Abs(x), float32(1)
	if a < hugeHyperbolic {
		a, k = FMA(a, a*reciprocal(1+FastSqrt(FMA(a, a, 1))), a), 0
	}
	return Copysign(log1pScaled(a, k), x)
}

// Acosh returns the inverse hyperbolic cosine of x within 3 ulps. It is NaN if x < 1.
func Acosh(x float32) float32 {
	// It is ln(1 + t + √(x² - 1)), or ln 2x.
	t, k := float32(x)-1, float32(1)
	if t < hugeHyperbolic {
		t, k = t+sqrtModerate(FMA(t, x, t)), 0
	}
	y := log1pScaled(t, k)
	if x < 1 {
		y = NaN()
	}
	return y
}

// Atanh returns the inverse hyperbolic tangent of x within 3 ulps.
// It is ±Inf for ±1, and NaN if |x| > 1.
func Atanh(x float32) float32 {
	// It is ½ ln(1 + 2a + 2a²/(1 - a)).
	a := Abs(x)
	y := 0.5 * log1pScaled(FMA(2*a, a*reciprocal(1-a), 2*a), 0)
	if a > 1 {
		y = NaN()
	}
	return Copysign(y, x)
}
