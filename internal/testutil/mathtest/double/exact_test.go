package double

import (
	"math"
	"math/big"
)

// The exact functions sum their series with so many bits that the error does not count.
const precision = 256

func exact(x float64) *big.Float { return big.NewFloat(x).SetPrec(precision) }

func add(x, y *big.Float) *big.Float { return new(big.Float).Add(x, y) }
func sub(x, y *big.Float) *big.Float { return new(big.Float).Sub(x, y) }
func mul(x, y *big.Float) *big.Float { return new(big.Float).Mul(x, y) }
func quo(x, y *big.Float) *big.Float { return new(big.Float).Quo(x, y) }

// series adds terms from the first. Term k is the one before it times x, and times ratio(k).
func series(first, x *big.Float, ratio func(k float64) (above, below float64)) *big.Float {
	sum, term := first, first
	for k := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); k++ {
		above, below := ratio(k)
		term = quo(mul(mul(term, x), exact(above)), exact(below))
		sum = add(sum, term)
	}
	return sum
}

// oddSeries returns x + sign x³/3 + x⁵/5 + …, which is the arctangent for a sign of -1,
// and the hyperbolic one for 1.
func oddSeries(x *big.Float, sign float64) *big.Float {
	return series(x, mul(x, x), func(k float64) (float64, float64) { return sign * (2*k - 1), 2*k + 1 })
}

func inverse(n float64) *big.Float { return quo(exact(1).SetPrec(1400), exact(n)) }

var (
	pi  = mul(exact(4), add(oddSeries(inverse(2), -1), oddSeries(inverse(3), -1)))
	ln2 = mul(exact(2), oddSeries(inverse(3), 1)).SetPrec(precision)
)

func exactExp(x *big.Float) *big.Float {
	n, _ := quo(x, ln2).Int64()
	m := series(exact(1), sub(x, mul(exact(float64(n)), ln2)), func(k float64) (float64, float64) { return 1, k })
	return m.SetMantExp(m, int(n))
}

func exactLog(x float64) *big.Float {
	m, e := math.Frexp(x)
	if m < 0.75 {
		m, e = 2*m, e-1
	}
	z := quo(exact(m-1), add(exact(m), exact(1)))
	return add(mul(exact(2), oddSeries(z, 1)), mul(exact(float64(e)), ln2))
}

// exactSin returns the sine of x + quarters × π/2.
func exactSin(x, quarters float64) *big.Float {
	turn := mul(pi, exact(2))
	angle := add(exact(x), mul(pi, exact(quarters/2)))
	turns, _ := quo(angle, turn).Int(nil)
	r := sub(angle, mul(turn, new(big.Float).SetInt(turns))).SetPrec(precision)
	return series(r, mul(r, r), func(k float64) (float64, float64) { return -1, 2 * k * (2*k + 1) })
}

func exactTanh(x float64) *big.Float {
	e := exactExp(exact(2 * x))
	return quo(sub(e, exact(1)), add(e, exact(1)))
}

func exactErf(x float64) *big.Float {
	x = min(max(x, -8), 8) // It is already within 2**-95 of ±1, and the series cancels ever more.
	sum := series(exact(x), mul(exact(x), exact(x)), func(k float64) (float64, float64) { return 1 - 2*k, k * (2*k + 1) })
	return quo(mul(exact(2), sum), exact(0).Sqrt(pi))
}
