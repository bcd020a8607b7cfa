package gpu

import "math"

// Sqrt returns the square root of x, correctly rounded. It is NaN if x < 0.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Rsqrt returns 1/√x within 2.2 ulps. It is ±Inf for ±0, and NaN if x < 0.
func Rsqrt(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("rsqrt.approx.f32 $0, $1;", x)
	}
	return float32(standIns.Rsqrt(float64(x)))
}

// sqrtModerate is nearly [Sqrt] without its branches, for an x that is 0, negative, or finite
// and at least 2**-100. It takes one step of Newton's method.
func sqrtModerate(x float32) float32 {
	r := FastRsqrt(float32(x) + smallestNormal)
	root := x * r
	return FMA(FMA(-root, root, x), 0.5*r, root)
}

// Cbrt returns the cube root of x within 1 ulp.
func Cbrt(x float32) float32 {
	a, factor := Abs(x), float32(1)
	if a < 0x1p-60 { // The residual would underflow.
		a, factor = a*0x1p72, 0x1p-24
	}
	root := FastExp2(FastLog2(a) * (1.0 / 3))
	if square := root * root; isPositiveFinite(a) {
		root = FMA(FMA(-square, root, a)*reciprocal(square), 1.0/3, root)
	}
	return Copysign(root*factor, x)
}

// Hypot returns √(x² + y²) within 1.5 ulps, and overflows only if that does.
// It is +Inf if either is infinite, even if the other is NaN.
func Hypot(x, y float32) float32 {
	size := atLeast(Abs(x), Abs(y))
	in, out := float32(1), float32(1)
	if size > 0x1p50 {
		in, out = 0x1p-100, 0x1p100
	}
	if size < 0x1p-50 {
		in, out = 0x1p100, 0x1p-100
	}
	a, b := x*in, y*in
	r := sqrtModerate(FMA(a, a, b*b)) * out
	if IsInf(x, 0) || IsInf(y, 0) {
		r = Inf(1)
	}
	return r
}
