package device

import "math"

// Sin is [math.Sin].
//
//cugo:replaces math.Sin
func Sin(x float64) float64 {
	y := sinQuadrant(reduceAngle(x))
	if x == 0 {
		y = x
	}
	return y
}

// Cos is [math.Cos].
//
//cugo:replaces math.Cos
func Cos(x float64) float64 {
	r, low, quadrant := reduceAngle(x)
	return sinQuadrant(r, low, quadrant+1)
}

// Sincos is [math.Sincos].
//
//cugo:replaces math.Sincos
func Sincos(x float64) (sin, cos float64) {
	r, low, quadrant := reduceAngle(x)
	sin, cos = sinQuadrant(r, low, 0), sinQuadrant(r, low, 1)
	if quadrant&1 != 0 {
		sin, cos = cos, -sin
	}
	if quadrant&2 != 0 {
		sin, cos = -sin, -cos
	}
	if x == 0 {
		sin = x
	}
	return sin, cos
}

// These are the polynomials in r² for (sin r - r)/r³ and (cos r - 1 + r²/2)/r⁴, highest power first.
// Loading a row takes fewer instructions than computing both, or than spelling the numbers out.
var sinCosTails = [2][6]float64{
	{1.5896883889262834e-10, -2.5050759855372393e-08, 2.755731370492187e-06, -0.0001984126982985318, 0.008333333333322486, -0.16666666666666632},
	{-1.135991703674695e-11, 2.0875728990308547e-09, -2.755731439924854e-07, 2.480158728966688e-05, -0.001388888888887447, 0.0416666666666666},
}

// sinQuadrant returns the sine of r + low + quadrant × π/2, for |r| up to π/4 and a tiny low.
func sinQuadrant(r, low float64, quadrant int32) float64 {
	s, cos := r*r, math.FMA(-0.5*r, r, 1)
	head, power, correction := r, r, low*cos
	if quadrant&1 != 0 {
		head, power, correction = cos, s, math.FMA(-r, low, math.FMA(-0.5*r, r, 1-cos))
	}
	tail := &sinCosTails[quadrant&1]
	p := tail[0]
	for i := 1; i < len(tail); i++ {
		p = math.FMA(p, s, tail[i])
	}
	return addToUpperWord(head+math.FMA(p, power*s, correction), uint32(quadrant&2)<<30)
}

// These are the first 159 bits of π/2.
const halfPi1, halfPi2, halfPi3 = 0x1.921fb54442d18p0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e08p-107

// reduceAngle writes x as r + low + quadrant × π/2, apart from whole turns.
func reduceAngle(x float64) (r, low float64, quadrant int32) {
	if math.Abs(x) > 0x1p30 {
		return reduceLargeAngle(x)
	}
	n, quadrant := roundProduct(x, 2/math.Pi)
	first, second := math.FMA(n, -halfPi1, x), float64(n*halfPi2)
	r = first - second
	low = (first - r - second) - math.FMA(n, halfPi2, -second)
	return r, math.FMA(n, -halfPi3, low), quadrant
}

// twoOverPi has the point after its first word.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceLargeAngle is [reduceAngle] above 2**30, by Payne and Hanek's method. It multiplies x's
// mantissa by 192 bits of 2/π. The earlier bits give whole turns, and the later ones nothing.
//
//cugo:nocheck
func reduceLargeAngle(x float64) (r, low float64, quadrant int32) {
	mantissa := math.Float64bits(x)&(1<<mantissaBits-1) | 1<<mantissaBits
	skip := upperWord(x)>>20&0x7ff - (exponentBias + mantissaBits - 62)
	var window [3]uint64
	for i := range uint32(len(window)) {
		window[i] = twoOverPi[skip/64+i]<<(skip%64) | twoOverPi[skip/64+i+1]>>1>>(63-skip%64)
	}
	// The product is upper and lower, in units of 2**-128 turns.
	last := productHigh(mantissa, window[2])
	upper, lower := mantissa*window[0]+productHigh(mantissa, window[1]), mantissa*window[1]+last
	if lower < last {
		upper++
	}
	rest := int64(upper<<2) >> 2 // from the nearest quarter
	quadrant = int32((upper - uint64(rest)) >> 62)

	// Pieces of at most 53 bits convert exactly.
	a, b, c := float64(rest>>9)*(1<<53), float64(upper&511<<44|lower>>20), float64(uint32(lower)&(1<<20-1))
	sum := a + b
	sumLow := math.FMA(c, 0x1p-20, a-sum+b)
	unit := math.FMA(x, 0, math.Copysign(0x1p-106, x)) // An infinity times 0 is NaN.
	sum, sumLow = sum*unit, sumLow*unit
	if x < 0 {
		quadrant = -quadrant
	}
	r = float64(sum * halfPi1)
	return r, math.FMA(sumLow, halfPi1, math.FMA(sum, halfPi2, math.FMA(sum, halfPi1, -r))), quadrant
}

// productHigh returns the upper 64 bits of x*y.
func productHigh(x, y uint64) uint64 {
	xHigh, xLow, yHigh, yLow := x>>32, uint64(uint32(x)), y>>32, uint64(uint32(y))
	first := xHigh*yLow + xLow*yLow>>32
	second := xLow*yHigh + uint64(uint32(first))
	return xHigh*yHigh + first>>32 + second>>32
}
