package corpus

import "math"

// The results that have a bound in ulps build on functions that Go has assembly for, or that the
// compiler replaces. The special and the complex functions are tested beside the compiler, since
// their PTX is too large to commit.

type exactResults struct {
	Abs, Ceil, Copysign, Dim, FMA, Floor, Frexp, Inf, Ldexp, Logb, Max, Min, Mod, NaN float64
	Whole, Fraction, Nextafter, Pow10, Remainder, Round, RoundToEven, Sqrt, Trunc     float64
	FromBits                                                                          float64
	Nextafter32, FromBits32                                                           float32
	Exponent, Ilogb                                                                   int
	IsInf, IsNaN, Signbit                                                             bool
}

//cugo:kernel
//cugo:nofuse
func exactMath(out []exactResults, in []pair[float64]) {
	r, x, y := mine(out, in)
	n := int(math.Float64bits(y)>>52) - 1023
	r.Abs, r.Ceil, r.Floor, r.Trunc = math.Abs(x), math.Ceil(x), math.Floor(x), math.Trunc(x)
	r.Round, r.RoundToEven, r.Sqrt = math.Round(x), math.RoundToEven(x), math.Sqrt(x)
	r.Copysign, r.Dim, r.Max, r.Min = math.Copysign(x, y), math.Dim(x, y), math.Max(x, y), math.Min(x, y)
	r.FMA, r.Mod, r.Remainder = math.FMA(x, y, -x), math.Mod(x, y), math.Remainder(x, y)
	r.Frexp, r.Exponent = math.Frexp(x)
	r.Whole, r.Fraction = math.Modf(x)
	r.Ldexp, r.Logb, r.Ilogb, r.Pow10 = math.Ldexp(x, n), math.Logb(x), math.Ilogb(x), math.Pow10(n)
	r.Nextafter, r.Nextafter32 = math.Nextafter(x, y), math.Nextafter32(float32(x), float32(y))
	r.Inf, r.NaN, r.IsInf, r.IsNaN, r.Signbit = math.Inf(n), math.NaN(), math.IsInf(x, n), math.IsNaN(x), math.Signbit(x)
	if !r.IsNaN {
		r.FromBits, r.FromBits32 = math.Float64frombits(math.Float64bits(x)^1), math.Float32frombits(math.Float32bits(float32(x))^1)
	}
}

type elementaryResults struct {
	Acos, Asin, Atan, Atan2, Cbrt, Exp2, Expm1, Log1p, Tan, Atanh float64

	Exp, Log, Hypot, Cos, Sin                   float64    `ulps:"2"`
	Sincos                                      [2]float64 `ulps:"2"`
	Log2, Log10, Acosh, Asinh, Cosh, Sinh, Tanh float64    `ulps:"4"`
	Pow                                         float64    `ulps:"1000"` // Go's own multiplies the error of Log by up to 350.
}

//cugo:kernel
//cugo:nofuse
func elementaryMath(out []elementaryResults, in []pair[float64]) {
	r, x, y := mine(out, in)
	r.Acos, r.Asin, r.Atan, r.Atan2 = math.Acos(x), math.Asin(x), math.Atan(x), math.Atan2(x, y)
	r.Cos, r.Sin, r.Tan = math.Cos(x), math.Sin(x), math.Tan(x)
	r.Sincos[0], r.Sincos[1] = math.Sincos(x)
	r.Acosh, r.Asinh, r.Atanh = math.Acosh(x), math.Asinh(x), math.Atanh(x)
	r.Cosh, r.Sinh, r.Tanh = math.Cosh(x), math.Sinh(x), math.Tanh(x)
	r.Exp, r.Exp2, r.Expm1 = math.Exp(x), math.Exp2(x), math.Expm1(x)
	r.Log, r.Log2, r.Log10, r.Log1p = math.Log(x), math.Log2(x), math.Log10(x), math.Log1p(x)
	r.Cbrt, r.Hypot, r.Pow = math.Cbrt(x), math.Hypot(x, y), math.Pow(x, y)
}
