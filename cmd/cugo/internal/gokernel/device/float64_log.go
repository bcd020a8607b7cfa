package device

import "math"

// The product of ln2Short and any exponent is exact.
const (
	ln2Short = 0x1.62e42fefa38p-1
	ln2Rest  = math.Ln2 - ln2Short
)

// Log is [math.Log].
//
//cugo:replaces math.Log
func Log(x float64) float64 {
	u, uLow, e := reduceLog(x)
	s := u * u
	p := math.FMA(4.515378452639865e-06, s, 1.8693911936327202e-05)
	p = math.FMA(p, s, 8.878693334737533e-05)
	p = math.FMA(p, s, 0.00043402731616093345)
	p = math.FMA(p, s, 0.0022321428704811567)
	p = math.FMA(p, s, 0.012499999999817591)
	p = math.FMA(p, s, 0.08333333333333418)
	high := math.FMA(e, ln2Short, u)
	low := math.FMA(e, ln2Short, -high) + u
	y := high + (low + math.FMA(e, ln2Rest, math.FMA(p*s, u, uLow)))
	if x, _ = normalized(x); !isPositiveNormal(x) {
		switch y = x; {
		case x == 0:
			y = math.Inf(-1)
		case x < 0:
			y = math.NaN()
		}
	}
	return y
}

func isPositiveNormal(x float64) bool { return upperWord(x)-1<<20 < 0x7fe<<20 }

// normalized returns x × 2**-shift, which is not subnormal, and shift.
func normalized(x float64) (scaled float64, shift int32) {
	if upperWord(x) < 1<<20 {
		return x * (1 << mantissaBits), -mantissaBits
	}
	return x, 0
}

// reduceLog writes x as (1 + f) × 2**e, with 1 + f between √½ and √2. It returns e and
// u = 2f/(2 + f), with a low part. Then ln(1 + f) is u + u³/12 + u⁵/80 + ….
func reduceLog(x float64) (u, uLow, e float64) {
	x, shift := normalized(x)
	const sqrtHalf = 0x3fe6a09e // its upper word
	n := int32(upperWord(x)-sqrtHalf) >> 20
	f := timesPowerOfTwo(x, -n) - 1
	r := reciprocal(math.FMA(f, 0.5, 1))
	u = float64(f * r)
	return u, r * math.FMA(-0.5*u, f, f-u), float64(n + shift)
}

// reciprocal returns 1/x for a moderate x. One step triples the 20 bits that the hardware gives.
func reciprocal(x float64) float64 {
	r := PureAsm[float64]("rcp.approx.ftz.f64 $0, $1;", x)
	e := math.FMA(-x, r, 1)
	return math.FMA(math.FMA(e, e, e), r, r)
}

// logAsSum returns the logarithm of a positive finite x as a sum, right to about 64 bits.
func logAsSum(x float64) (high, low float64) {
	u, uLow, e := reduceLog(x)
	s := u * u
	cube := u * s
	cubeLow := math.FMA(u, math.FMA(u, u, -s), math.FMA(u, s, -cube))
	p := math.FMA(1.0068322010240922e-06, s, 4.045645983352408e-06)
	p = math.FMA(p, s, 1.8782665091451487e-05)
	p = math.FMA(p, s, 8.877824377928916e-05)
	p = math.FMA(p, s, 0.0004340277836013649)
	p = math.FMA(p, s, 0.0022321428570388252)
	p = math.FMA(p, s, 0.012500000000000707)

	const twelfth = 0x1.5555555555555p-4
	series := math.FMA(cube, twelfth, u)
	slope := math.FMA(math.FMA(s, 1.0/16, 0.25), s, 1)
	low = math.FMA(cube, twelfth, u-series) + math.FMA(uLow, slope, cubeLow*twelfth)
	high = math.FMA(e, ln2Short, series)
	low += math.FMA(e, ln2Short, -high) + series
	low = math.FMA(cube, math.FMA(p, s, 1.0/12-twelfth), math.FMA(e, ln2Rest, low))
	sum := high + low
	return sum, low - (sum - high)
}
