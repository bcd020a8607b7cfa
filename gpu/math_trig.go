package gpu

import "math"

// Sin returns the sine of x within 2 ulps, for any finite x. It is NaN for an infinity.
// Above 2**17 in magnitude it takes a few times as long.
func Sin(x float32) float32 { return sinQuadrant(reduceAngle(x)) }

// Cos returns the cosine of x within 2 ulps, and is otherwise like [Sin].
func Cos(x float32) float32 {
	r, quadrant := reduceAngle(x)
	return sinQuadrant(r, quadrant+1)
}

// Sincos returns [Sin] and [Cos] of x, for little more than the cost of one.
func Sincos(x float32) (sin, cos float32) {
	r, quadrant := reduceAngle(x)
	return sinQuadrant(r, quadrant), sinQuadrant(r, quadrant+1)
}

// Tan returns the tangent of x within 4.5 ulps, and is otherwise like [Sin].
func Tan(x float32) float32 {
	r, quadrant := reduceAngle(x)
	s := r * r
	p := FMA(0.0045012673, s, -1.5672212e-4)
	p = FMA(p, s, 0.0110233845)
	p = FMA(p, s, 0.021212997)
	p = FMA(p, s, 0.054072518)
	p = FMA(p, s, 0.13332562)
	p = FMA(p, s, 0.33333352)
	y := FMA(p, r*s, r)
	if quadrant&1 != 0 {
		y = reciprocal(-y)
	}
	return y
}

// sinQuadrant returns the sine of r + quadrant × π/2, for |r| up to 0.795.
func sinQuadrant(r float32, quadrant int32) float32 {
	s := r * r
	p := FMA(-1.9507471e-4, s, 0.008332104)
	p = FMA(p, s, -0.16666654)
	y := FMA(p, FMA(r, s, 0), r) // Adding 0 there keeps the sign of -0.

	q := FMA(2.4429422e-5, s, -0.0013887294)
	q = FMA(q, s, 0.041666646)
	q = FMA(q, s, -0.5)
	if cos := FMA(q, s, 1); quadrant&1 != 0 {
		y = cos
	}
	if quadrant&2 != 0 {
		y = -y
	}
	return y
}

// reduceAngle returns r and quadrant such that x is r + quadrant × π/2, apart from whole turns.
// The magnitude of r is at most a little over π/4.
func reduceAngle(x float32) (r float32, quadrant int32) {
	if Abs(x) > 0x1p17 {
		return reduceLargeAngle(x)
	}
	n, quadrant := roundProduct(x, 2/math.Pi)
	// These are the first 72 bits of π/2.
	r = FMA(n, -0x1.921fb4p0, x)
	r = FMA(n, -0x1.4442d0p-24, r)
	return FMA(n, -0x1.846988p-48, r), quadrant
}

// reduceLargeAngle is [reduceAngle] above 2**17, by Payne and Hanek's method. It multiplies x's
// mantissa by 96 bits of 2/π. The earlier bits give whole turns, and the later ones nothing.
func reduceLargeAngle(x float32) (r float32, quadrant int32) {
	bits := math.Float32bits(x)
	mantissa := uint64(bits&(1<<mantissaBits-1) | 1<<mantissaBits)
	skip := bits&infinityBits>>mantissaBits - (exponentBias + 17)

	// The words hold 2/π, with the point after their first 8 bits.
	var a, b, c uint64 = 0x00a2f9836e4e4415, 0x29fc2757d1f534dd, 0xc0db6295993c4390
	if skip >= 64 {
		a, b, c = b, c, 0x41fe5163abdebbc5
	}
	skip %= 64
	a, b = a<<skip|b>>1>>(63-skip), b<<skip|c>>1>>(63-skip)
	turns := mantissa*a + mantissa*(b>>32)>>32 // in units of 2**-64
	if x < 0 {
		turns = -turns
	}
	rest := int64(turns<<2) >> 2 // from the nearest quarter
	high := float32(rest)
	low := float32(rest - int64(high))

	const unitHigh = 0x1.921fb6p-62
	const unitLow = 2*math.Pi/(1<<64) - unitHigh
	r = FMA(high, unitHigh, FMA(high, unitLow, low*unitHigh))
	return FMA(x, 0, r), int32((turns - uint64(rest)) >> 62) // An infinity times 0 is NaN.
}
