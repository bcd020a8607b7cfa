package gpu

import "math"

// standIns are what the CPU computes in place of the hardware's approximations.
// Tests replace them with ones that are as wrong as PTX allows.
var standIns = struct {
	Exp2, Log2, Recip, Sqrt, Rsqrt, Sin, Cos, Tanh func(float64) float64
}{
	Exp2:  math.Exp2,
	Log2:  func(x float64) float64 { return math.Log(x) * math.Log2E },
	Recip: func(x float64) float64 { return 1 / x },
	Sqrt:  math.Sqrt,
	Rsqrt: func(x float64) float64 { return 1 / math.Sqrt(x) },
	Sin:   math.Sin,
	Cos:   math.Cos,
	Tanh:  math.Tanh,
}

// flushed returns f(x) as an instruction with .ftz does, for which subnormal numbers are zero.
func flushed(f func(float64) float64, x float32) float32 {
	flush := func(x float32) float32 {
		if Abs(x) < smallestNormal {
			return Copysign(0, x)
		}
		return x
	}
	return flush(float32(f(float64(flush(x)))))
}

// FastExp2 returns 2**x in one instruction, within 2.5 ulps. A subnormal result becomes 0.
func FastExp2(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("ex2.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Exp2, x)
}

// FastExp returns e**x in two instructions, within 3 + 1.25|x| ulps. A subnormal result becomes 0.
func FastExp(x float32) float32 { return FastExp2(x * math.Log2E) }

// FastLog2 returns the binary logarithm of x in one instruction. The error is at most 2**-22
// times the result's magnitude or 1, whichever is greater. A subnormal x counts as 0.
func FastLog2(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("lg2.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Log2, x)
}

// FastLog returns the natural logarithm of x in two instructions. The error is at most 2**-21
// times the result's magnitude or 1, whichever is greater. A subnormal x counts as 0.
func FastLog(x float32) float32 { return FastLog2(x) * math.Ln2 }

// FastPow returns x**y for a positive finite x in three instructions, as 2**(y × log₂ x).
// The error is at most 5 + 4|y| × max(1, |log₂ x|) ulps. Subnormal numbers count as 0.
func FastPow(x, y float32) float32 { return FastExp2(y * FastLog2(x)) }

// FastSin returns the sine of x in two instructions. The error is at most 2**-20 for |x| up
// to 2π, and 2**-14.7 up to 100π. Beyond that it has no bound.
func FastSin(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("sin.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Sin, x)
}

// FastCos returns the cosine of x in two instructions, with the error of [FastSin].
func FastCos(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("cos.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Cos, x)
}

// FastTanh returns the hyperbolic tangent of x in one instruction. The error is at most 2**-11
// times the result's magnitude.
func FastTanh(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("tanh.approx.f32 $0, $1;", x)
	}
	return float32(standIns.Tanh(float64(x)))
}

// FastDiv returns x/y in two instructions, within 3.5 ulps if |y| is from 2**-126 to 2**126.
// A smaller y counts as 0, and a larger one as infinite.
func FastDiv(x, y float32) float32 { return x * reciprocal(y) }

// FastSqrt returns the square root of x in one instruction, within 2 ulps.
// A subnormal x counts as 0.
func FastSqrt(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("sqrt.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Sqrt, x)
}

// FastRsqrt is [Rsqrt] in one instruction, within 2.2 ulps. A subnormal x counts as 0.
func FastRsqrt(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("rsqrt.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Rsqrt, x)
}

// reciprocal returns 1/x within 1.5 ulps. Subnormal numbers count as 0.
func reciprocal(x float32) float32 {
	if OnDevice() {
		return PureAsm[float32]("rcp.approx.ftz.f32 $0, $1;", x)
	}
	return flushed(standIns.Recip, x)
}
