package floats

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// Sqrt returns the square root.
//
//cugo:elementwise
func Sqrt[T Float](x T) T { return either(x, gpu.Sqrt, math.Sqrt) }

// Rsqrt returns 1 / √x.
//
//cugo:elementwise
func Rsqrt[T Float](x T) T { return either(x, gpu.Rsqrt, rsqrt) }

// Hypot returns √(x² + y²), and overflows only if that does.
//
//cugo:elementwise
func Hypot[T Float](x, y T) T { return either2(x, y, gpu.Hypot, hypot) }

// Pow returns x**y.
//
//cugo:elementwise
func Pow[T Float](x, y T) T { return either2(x, y, gpu.Pow, math.Pow) }

// Exp returns e**x.
//
//cugo:elementwise
func Exp[T Float](x T) T { return either(x, gpu.Exp, math.Exp) }

// Expm1 returns e**x - 1.
//
//cugo:elementwise
func Expm1[T Float](x T) T { return either(x, gpu.Expm1, math.Expm1) }

// Log returns the natural logarithm.
//
//cugo:elementwise
func Log[T Float](x T) T { return either(x, gpu.Log, math.Log) }

// Log1p returns the natural logarithm of 1 + x.
//
//cugo:elementwise
func Log1p[T Float](x T) T { return either(x, gpu.Log1p, math.Log1p) }

// Log2 returns the binary logarithm.
//
//cugo:elementwise
func Log2[T Float](x T) T { return either(x, gpu.Log2, log2) }

// Log10 returns the decimal logarithm.
//
//cugo:elementwise
func Log10[T Float](x T) T { return either(x, gpu.Log10, log10) }

// Sigmoid returns 1 / (1 + e**-x).
//
//cugo:elementwise
func Sigmoid[T Float](x T) T { return 1 / (1 + Exp(-x)) }

// Erf returns the error function.
//
//cugo:elementwise
func Erf[T Float](x T) T { return either(x, gpu.Erf, math.Erf) }

// Erfc returns 1 - erf x.
//
//cugo:elementwise
func Erfc[T Float](x T) T { return either(x, gpu.Erfc, math.Erfc) }

// Logaddexp returns log(e**x + e**y), and overflows only if that does.
//
//cugo:elementwise
func Logaddexp[T Float](x, y T) T {
	gap := Abs(x - y)
	if x == y { // They may be infinite.
		gap = 0
	}
	return max(x, y) + Log1p(Exp(-gap))
}

func rsqrt(x float64) float64 { return 1 / math.Sqrt(x) }

// hypot needs no division, unlike [math.Hypot], and is exact for small integers.
func hypot(x, y float64) float64 {
	in, out := 1.0, 1.0
	if size := math.Abs(x) + math.Abs(y); size > 0x1p500 {
		in, out = 0x1p-600, 0x1p600
	} else if size < 0x1p-500 {
		in, out = 0x1p600, 0x1p-600
	}
	a, b := x*in, y*in
	r := math.Sqrt(math.FMA(a, a, b*b)) * out
	if Isinf(x) || Isinf(y) {
		r = math.Inf(1)
	}
	return r
}

// splitLog returns l and e such that the natural logarithm of x is l + e ln 2, with l as small as it can be.
func splitLog(x float64) (l, e float64) {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = 2*fraction, exponent-1
	}
	return math.Log(fraction), float64(exponent)
}

// log2 keeps its digits just above 1, where [math.Log2] loses them.
func log2(x float64) float64 {
	l, e := splitLog(x)
	return math.FMA(l, math.Log2E, e)
}

// log10 is exact for powers of ten, which [math.Log10] is not.
func log10(x float64) float64 {
	const high = 0x1.34413509f6p-2 // the first bits of log10(2), whose product with e is exact
	l, e := splitLog(x)
	return math.FMA(e, high, math.FMA(l, math.Log10E, e*(math.Ln2/math.Ln10-high)))
}
