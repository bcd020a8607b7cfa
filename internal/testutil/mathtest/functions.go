// Package mathtest holds the maths functions of package gpu to their error bounds. The same
// table serves the tests on the CPU, in package gpu, and the ones here on a device.
package mathtest

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// A Func is a function under test. Most ignore y.
type Func = func(x, y float32) float32

// Each calls visit for every function, in a fixed order. It can run in a kernel.
// A function with two results is listed once for each.
func Each(visit func(name string, f Func)) {
	unary := func(name string, f func(float32) float32) {
		visit(name, func(x, _ float32) float32 { return f(x) })
	}
	predicate := func(name string, f func(float32) bool) {
		unary(name, func(x float32) float32 { return float32(count(f(x))) })
	}
	unary("Exp", gpu.Exp)
	unary("Exp2", gpu.Exp2)
	unary("Expm1", gpu.Expm1)
	unary("Log", gpu.Log)
	unary("Log2", gpu.Log2)
	unary("Log10", gpu.Log10)
	unary("Log1p", gpu.Log1p)
	unary("Sin", gpu.Sin)
	unary("Cos", gpu.Cos)
	unary("Tan", gpu.Tan)
	unary("Asin", gpu.Asin)
	unary("Acos", gpu.Acos)
	unary("Atan", gpu.Atan)
	unary("Sinh", gpu.Sinh)
	unary("Cosh", gpu.Cosh)
	unary("Tanh", gpu.Tanh)
	unary("Asinh", gpu.Asinh)
	unary("Acosh", gpu.Acosh)
	unary("Atanh", gpu.Atanh)
	unary("Erf", gpu.Erf)
	unary("Erfc", gpu.Erfc)
	unary("Erfinv", gpu.Erfinv)
	unary("Gamma", gpu.Gamma)
	unary("Sqrt", gpu.Sqrt)
	unary("Rsqrt", gpu.Rsqrt)
	unary("Cbrt", gpu.Cbrt)
	unary("Abs", gpu.Abs)
	unary("Floor", gpu.Floor)
	unary("Ceil", gpu.Ceil)
	unary("Trunc", gpu.Trunc)
	unary("Round", gpu.Round)
	unary("RoundToEven", gpu.RoundToEven)
	unary("FastExp", gpu.FastExp)
	unary("FastExp2", gpu.FastExp2)
	unary("FastLog", gpu.FastLog)
	unary("FastLog2", gpu.FastLog2)
	unary("FastSin", gpu.FastSin)
	unary("FastCos", gpu.FastCos)
	unary("FastTanh", gpu.FastTanh)
	unary("FastSqrt", gpu.FastSqrt)
	unary("FastRsqrt", gpu.FastRsqrt)
	visit("Pow", gpu.Pow)
	visit("Atan2", gpu.Atan2)
	visit("Hypot", gpu.Hypot)
	visit("Mod", gpu.Mod)
	visit("Copysign", gpu.Copysign)
	visit("Nextafter", gpu.Nextafter)
	visit("FastPow", gpu.FastPow)
	visit("FastDiv", gpu.FastDiv)
	unary("Sincos.sin", func(x float32) float32 { sin, _ := gpu.Sincos(x); return sin })
	unary("Sincos.cos", func(x float32) float32 { _, cos := gpu.Sincos(x); return cos })
	unary("Lgamma", func(x float32) float32 { lgamma, _ := gpu.Lgamma(x); return lgamma })
	unary("Lgamma.sign", func(x float32) float32 { _, sign := gpu.Lgamma(x); return float32(sign) })
	unary("Frexp", func(x float32) float32 { frac, _ := gpu.Frexp(x); return frac })
	unary("Frexp.exp", func(x float32) float32 { _, exp := gpu.Frexp(x); return float32(exp) })
	visit("Ldexp", func(x, y float32) float32 { return gpu.Ldexp(x, exponent(y)) })
	visit("FMA", func(x, y float32) float32 { return gpu.FMA(x, y, -float32(x*y)) })
	visit("IsInf", func(x, y float32) float32 { return float32(count(gpu.IsInf(x, exponent(y)%2))) })
	predicate("IsNaN", gpu.IsNaN)
	predicate("Signbit", gpu.Signbit)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// exponent makes an integer of y's bits. It is mostly small, and otherwise at an end of int's range.
func exponent(y float32) int {
	switch {
	case y > math.MaxFloat32:
		return math.MaxInt
	case y < -math.MaxFloat32:
		return math.MinInt
	case gpu.IsNaN(y):
		return 0
	}
	return int(int32(math.Float32bits(y)) % 301)
}
