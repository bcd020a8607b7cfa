package gpu

// The product of these two values of float32 is π/2 to 46 bits, so an FMA can add it in full.
const halfPiFactor, halfPiCofactor = 0x1.aee9d6p0, 0x1.ddcb02p-1

// plusQuarters returns y + n × π/2, for n from 0 to 2.
func plusQuarters(y, n float32) float32 { return FMA(n*halfPiFactor, halfPiCofactor, y) }

// Asin returns the arcsine of x within 2.5 ulps. It is NaN if |x| > 1.
func Asin(x float32) float32 {
	y, folded := asinFolded(Abs(x))
	if folded {
		y = plusQuarters(-2*y, 1)
	}
	return Copysign(y, x)
}

// Acos returns the arccosine of x within 2 ulps. It is NaN if |x| > 1.
func Acos(x float32) float32 {
	y, folded := asinFolded(Abs(x))
	y = Copysign(y, x)
	r := plusQuarters(-y, 1)
	if folded {
		if r = 2 * y; x < 0 {
			r = plusQuarters(r, 2)
		}
	}
	return r
}

// asinFolded returns the arcsine of a if that is at most 0.57. Otherwise it returns that
// of √((1 - a)/2), which is half the arccosine of a.
func asinFolded(a float32) (y float32, folded bool) {
	if folded = a > 0.57; folded {
		a = sqrtModerate(FMA(a, -0.5, 0.5))
	}
	s := a * a
	p := FMA(0.05253905, s, 0.017567229)
	p = FMA(p, s, 0.046915114)
	p = FMA(p, s, 0.07482965)
	p = FMA(p, s, 0.16667075)
	return FMA(p*s, a, a), folded
}

// Atan returns the arctangent of x within 2.5 ulps.
func Atan(x float32) float32 {
	a := Abs(x)
	steep := a > 1
	if steep {
		a = reciprocal(a)
	}
	y := atanReduced(a)
	if steep {
		y = plusQuarters(-y, 1)
	}
	return Copysign(y, x)
}

// Atan2 returns the angle of the point (x, y) within 2 ulps, from -π to π.
// It has the special cases of [math.Atan2].
func Atan2(y, x float32) float32 {
	rise, run := Abs(y), Abs(x)
	steep := rise > run
	if steep {
		rise, run = run, rise
	}
	if rise == run { // Neither 0/0 nor Inf/Inf may become NaN.
		rise, run = 1, 1
		if x == 0 {
			rise = 0
		}
	}
	// The angle is measured from the nearest axis.
	angle, axis := Copysign(atanReduced(rise/run), x), 1-Copysign(1, x)
	if steep {
		angle, axis = -angle, 1
	}
	return Copysign(plusQuarters(angle, axis), y)
}

// atanReduced returns the arctangent of a, for a from 0 to 1.
func atanReduced(a float32) float32 {
	s := a * a
	p := FMA(0.0029203598, s, -0.01636652)
	p = FMA(p, s, 0.043209426)
	p = FMA(p, s, -0.075519934)
	p = FMA(p, s, 0.10665893)
	p = FMA(p, s, -0.14211024)
	p = FMA(p, s, 0.19993769)
	p = FMA(p, s, -0.33333153)
	return FMA(p*s, a, a)
}
