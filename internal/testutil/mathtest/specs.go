package mathtest

import "math"

// A Spec says what a function must return.
type Spec struct {
	want func(x, y float64) float64
	// Bound is the largest error, as the function's doc comment gives it. For 0, the result
	// must be correctly rounded.
	Bound float64
	// unit returns the unit of the bound, if that is not an ulp of the result.
	unit func(x, y, want float64) float64
	// within says which arguments the bound is for, if not all.
	within func(x, y, want float64) bool
	// fast exempts the function from being correctly rounded at zeros and infinities.
	fast   bool
	Binary bool
}

func one(want func(float64) float64, bound float64) Spec {
	return Spec{want: func(x, _ float64) float64 { return want(x) }, Bound: bound}
}

func two(want func(x, y float64) float64, bound float64) Spec {
	return Spec{want: want, Bound: bound, Binary: true}
}

func (s Spec) in(unit func(x, y, want float64) float64) Spec {
	s.unit = unit
	return s
}

func (s Spec) where(within func(x, y, want float64) bool) Spec {
	s.within = within
	return s
}

func (s Spec) fastWhere(within func(x, y, want float64) bool) Spec {
	s.fast = true
	return s.where(within)
}

// Specs has an entry for each name that [Each] gives.
var Specs = map[string]Spec{
	"Exp":   one(math.Exp, 3.5),
	"Exp2":  one(math.Exp2, 2.5),
	"Expm1": one(math.Expm1, 2),
	"Log":   one(math.Log, 1),
	"Log2":  one(math.Log2, 1.5),
	"Log10": one(math.Log10, 2),
	"Log1p": one(math.Log1p, 1.5),
	"Pow":   two(math.Pow, 1.5),

	"Sin":        one(math.Sin, 2),
	"Cos":        one(math.Cos, 2),
	"Sincos.sin": one(math.Sin, 2),
	"Sincos.cos": one(math.Cos, 2),
	"Tan":        one(math.Tan, 4.5),
	"Asin":       one(math.Asin, 2.5),
	"Acos":       one(math.Acos, 2),
	"Atan":       one(math.Atan, 2.5),
	"Atan2":      two(math.Atan2, 2),

	"Sinh":  one(math.Sinh, 6.5),
	"Cosh":  one(math.Cosh, 4),
	"Tanh":  one(math.Tanh, 3.5),
	"Asinh": one(math.Asinh, 3),
	"Acosh": one(math.Acosh, 3),
	"Atanh": one(math.Atanh, 3),

	"Erf":         one(math.Erf, 2),
	"Erfc":        one(math.Erfc, 4),
	"Erfinv":      one(math.Erfinv, 4),
	"Gamma":       one(math.Gamma, 5),
	"Lgamma":      one(func(x float64) float64 { lgamma, _ := math.Lgamma(x); return lgamma }, 5).in(lgammaUnit),
	"Lgamma.sign": one(func(x float64) float64 { _, sign := math.Lgamma(x); return float64(sign) }, 0),

	"Sqrt":  one(math.Sqrt, 0),
	"Rsqrt": one(rsqrt, 2.2),
	"Cbrt":  one(math.Cbrt, 1),
	"Hypot": two(math.Hypot, 1.5),

	"Abs":         one(math.Abs, 0),
	"Floor":       one(math.Floor, 0),
	"Ceil":        one(math.Ceil, 0),
	"Trunc":       one(math.Trunc, 0),
	"Round":       one(math.Round, 0),
	"RoundToEven": one(math.RoundToEven, 0),
	"Mod":         two(math.Mod, 0),
	"Copysign":    two(math.Copysign, 0),
	"Nextafter":   two(func(x, y float64) float64 { return float64(math.Nextafter32(float32(x), float32(y))) }, 0),
	"Frexp":       one(func(x float64) float64 { frac, _ := math.Frexp(x); return frac }, 0),
	"Frexp.exp":   one(func(x float64) float64 { _, exp := math.Frexp(x); return float64(exp) }, 0),
	"Ldexp":       two(func(x, y float64) float64 { return math.Ldexp(x, min(max(exponent(float32(y)), -999), 999)) }, 0),
	"FMA":         two(func(x, y float64) float64 { return x*y - float64(float32(x*y)) }, 0),
	"IsInf":       two(func(x, y float64) float64 { return float64(count(math.IsInf(x, exponent(float32(y))%2))) }, 0),
	"IsNaN":       one(func(x float64) float64 { return float64(count(math.IsNaN(x))) }, 0),
	"Signbit":     one(func(x float64) float64 { return float64(count(math.Signbit(x))) }, 0),

	"FastExp2":  one(math.Exp2, 2.5).fastWhere(normalResult),
	"FastExp":   one(math.Exp, 1).in(fastExpUnit).fastWhere(normalResult),
	"FastLog2":  one(math.Log2, 0x1p-22).in(resultOrOne).fastWhere(normalArgument),
	"FastLog":   one(math.Log, 0x1p-21).in(resultOrOne).fastWhere(normalArgument),
	"FastPow":   two(math.Pow, 1).in(fastPowUnit).fastWhere(fastPowDomain),
	"FastSin":   one(math.Sin, 1).in(fastAngleUnit).fastWhere(fastAngleDomain),
	"FastCos":   one(math.Cos, 1).in(fastAngleUnit).fastWhere(fastAngleDomain),
	"FastTanh":  one(math.Tanh, 0x1p-11).in(func(_, _, want float64) float64 { return math.Abs(want) }),
	"FastDiv":   two(func(x, y float64) float64 { return x / y }, 3.5).fastWhere(fastDivDomain),
	"FastSqrt":  one(math.Sqrt, 2).fastWhere(normalArgument),
	"FastRsqrt": one(rsqrt, 2.2).fastWhere(normalArgument),
}

func rsqrt(x float64) float64 { return 1 / math.Sqrt(x) }

func lgammaUnit(x, _, want float64) float64 {
	if x < 0 {
		return Ulp(max(math.Abs(want), 1))
	}
	return Ulp(want)
}

func resultOrOne(_, _, want float64) float64 { return max(math.Abs(want), 1) }

func fastExpUnit(x, _, want float64) float64 { return (3 + 1.25*math.Abs(x)) * Ulp(want) }

func fastPowUnit(x, y, want float64) float64 {
	return (5 + 4*math.Abs(y)*max(1, math.Abs(math.Log2(x)))) * Ulp(want)
}

func fastAngleUnit(x, _, _ float64) float64 {
	if math.Abs(x) <= 2*math.Pi {
		return math.Exp2(-20)
	}
	return math.Exp2(-14.7)
}

// nearlySubnormal leaves a margin, since an error can carry a result below the smallest normal number.
func nearlySubnormal(x float64) bool { return x != 0 && math.Abs(x) < 0x1.01p-126 }

func normalResult(_, _, want float64) bool { return !nearlySubnormal(want) }

func normalArgument(x, _, _ float64) bool { return !nearlySubnormal(x) }

func fastPowDomain(x, y, want float64) bool {
	return x >= 0x1p-126 && x <= math.MaxFloat32 && math.Abs(y) <= 1000 && !nearlySubnormal(want)
}

func fastAngleDomain(x, _, _ float64) bool { return math.Abs(x) <= 100*math.Pi || math.IsInf(x, 0) }

func fastDivDomain(_, y, _ float64) bool { return math.Abs(y) >= 0x1p-126 && math.Abs(y) < 0x1.ffp125 }

// Ulp returns the distance between the values of float32 around x.
func Ulp(x float64) float64 {
	const exponentField = 0x7ff << 52
	binade := math.Float64frombits(math.Float64bits(x) & exponentField)
	return min(max(binade, 0x1p-126), 0x1p127) * 0x1p-23
}

// Error returns the error of a result, in the unit of the bound.
// It is infinite if the result had to be exact, or has the wrong sign.
func (s Spec) Error(x32, y32, got32 float32) float64 {
	x, y, got := float64(x32), float64(y32), float64(got32)
	want := s.want(x, y)
	if s.within != nil && !s.within(x, y, want) {
		return 0
	}
	rounded := float64(float32(want))
	if math.Float64bits(got) == math.Float64bits(rounded) && (s.Bound == 0 || got == want) || math.IsNaN(got) && math.IsNaN(want) {
		return 0
	}
	special := func(v float64) bool { return v == 0 || math.IsInf(v, 0) }
	exact := !s.fast && (special(x) || special(want) || s.Binary && special(y))
	signMatters := s.unit == nil || exact
	if s.Bound == 0 || exact && got != rounded || math.IsNaN(got) || math.IsNaN(want) || signMatters && math.Signbit(got) != math.Signbit(want) {
		return math.Inf(1)
	}
	// An infinity counts as the number after the greatest.
	got, want = min(max(got, -0x1p128), 0x1p128), min(max(want, -0x1p128), 0x1p128)
	if s.unit != nil && got != want {
		return math.Abs(got-want) / s.unit(x, y, want)
	}
	return math.Abs(got-want) / Ulp(want)
}
