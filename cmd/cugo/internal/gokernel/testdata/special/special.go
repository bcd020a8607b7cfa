// Package special has the functions of math and math/cmplx that the corpus leaves out. Most build
// on some that round in another way in a kernel, so they have a bound in ulps.
package special

import (
	"math"
	"math/cmplx"
)

type specialResults struct {
	Sign                                                              int
	Erf, Erfc, Erfinv, Erfcinv, Gamma, Lgamma, J0, J1, Y0, Y1, Jn, Yn float64 `ulps:"256"`
}

//cugo:kernel
//cugo:nofuse
func specialMath(r *specialResults, x float64, n int) {
	r.Erf, r.Erfc, r.Erfinv, r.Erfcinv, r.Gamma = math.Erf(x), math.Erfc(x), math.Erfinv(x), math.Erfcinv(x), math.Gamma(x)
	r.Lgamma, r.Sign = math.Lgamma(x)
	r.J0, r.J1, r.Jn = math.J0(x), math.J1(x), math.Jn(n, x)
	r.Y0, r.Y1, r.Yn = math.Y0(x), math.Y1(x), math.Yn(n, x)
}

type cmplxResults struct {
	Conj, Inf, NaN complex128
	Phase          float64
	IsInf, IsNaN   bool

	Abs                                   float64    `ulps:"2"`
	Polar                                 [2]float64 `ulps:"2"`
	Rect, Sqrt, Exp, Log, Log10, Pow      complex128 `ulps:"64"`
	Sin, Cos, Tan, Cot, Sinh, Cosh, Tanh  complex128 `ulps:"64"`
	Asin, Acos, Atan, Asinh, Acosh, Atanh complex128 `ulps:"64"`
}

//cugo:kernel
//cugo:nofuse
func complexMath(r *cmplxResults, x, y float64) {
	z := complex(x, y)
	r.Conj, r.Inf, r.NaN, r.IsInf, r.IsNaN = cmplx.Conj(z), cmplx.Inf(), cmplx.NaN(), cmplx.IsInf(z), cmplx.IsNaN(z)
	r.Abs, r.Phase, r.Rect = cmplx.Abs(z), cmplx.Phase(z), cmplx.Rect(x, y)
	r.Polar[0], r.Polar[1] = cmplx.Polar(z)
	r.Sqrt, r.Exp, r.Log, r.Log10, r.Pow = cmplx.Sqrt(z), cmplx.Exp(z), cmplx.Log(z), cmplx.Log10(z), cmplx.Pow(z, 1.5-0.25i)
	r.Sin, r.Cos, r.Tan, r.Cot = cmplx.Sin(z), cmplx.Cos(z), cmplx.Tan(z), cmplx.Cot(z)
	r.Sinh, r.Cosh, r.Tanh = cmplx.Sinh(z), cmplx.Cosh(z), cmplx.Tanh(z)
	r.Asin, r.Acos, r.Atan = cmplx.Asin(z), cmplx.Acos(z), cmplx.Atan(z)
	r.Asinh, r.Acosh, r.Atanh = cmplx.Asinh(z), cmplx.Acosh(z), cmplx.Atanh(z)
}
