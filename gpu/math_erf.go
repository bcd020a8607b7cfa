package gpu

// Erf returns the error function of x within 2 ulps.
func Erf(x float32) float32 {
	a := Abs(x)
	s := a * a
	p := FMA(7.806903e-5, s, -7.997853e-4) // erf(a)/a - 1, up to 1
	p = FMA(p, s, 0.005187162)
	p = FMA(p, s, -0.026853347)
	p = FMA(p, s, 0.11283579)
	p = FMA(p, s, -0.37612626)
	p = FMA(p, s, 0.12837917)
	y := FMA(p, a, a)

	t := a - 1
	q := FMA(-0.0016708013, t, 0.013057148) // log₂ erfc(a) from 1 to 4, and ever less beyond
	q = FMA(q, t, -0.059225854)
	q = FMA(q, t, -1.216503)
	q = FMA(q, t, -3.807215)
	q = FMA(q, t, -2.6684167)
	if a >= 1 {
		y = 1 - FastExp2(q)
	}
	return Copysign(y, x)
}

// Erfc returns 1 - [Erf](x) within 4 ulps, even where that is tiny.
func Erfc(x float32) float32 {
	a := Abs(x)
	if a > 10.1 { // The result is 0 or 2 from here on.
		a = 10.1
	}
	// g = (1 + 2a) × e**a² × erfc(a) stays between 1 and 1.3, and is 1 + q*p.
	q := float32(a * reciprocal(a+2))
	t := q - 0.5
	p := FMA(-0.20627144, t, -0.213519)
	p = FMA(p, t, 0.27438116)
	p = FMA(p, t, 0.4155891)
	p = FMA(p, t, -0.46554723)
	p = FMA(p, t, -0.63451326)
	p = FMA(p, t, 1.6296866)
	p = FMA(p, t, -1.478969)
	p = FMA(p, t, 0.5539568)

	// Divide g by 1 + 2a, and correct that by the residual.
	r := reciprocal(FMA(a, 2, 1))
	y := FMA(q*p, r, r)
	y = FMA(FMA(q, p, FMA(-2*a, y, 1)-y), r, y)

	square := a * a
	m, n := expOfSum(-square, FMA(-a, a, square))
	y = float32(y * m * powerOfTwo(n+64) * 0x1p-64)
	if x < 0 {
		y = 2 - y
	}
	return y
}

// Erfinv returns the inverse error function of x within 4 ulps.
// It is ±Inf for ±1, and NaN if |x| > 1.
func Erfinv(x float32) float32 {
	// The result over x is smooth in w = -log₂(1 - x²), which is at most 23 if |x| < 1.
	w := -FastLog2(FMA(-x, x, 1))
	if w > 8 {
		return erfinvTail(x, w)
	}
	p := FMA(-2.6777847e-10, w, 9.968396e-9)
	p = FMA(p, w, -1.2809858e-7)
	p = FMA(p, w, 2.7341716e-7)
	p = FMA(p, w, 7.818174e-6)
	p = FMA(p, w, -3.106171e-5)
	p = FMA(p, w, -7.7522156e-4)
	p = FMA(p, w, 0.0055471826)
	p = FMA(p, w, 0.16082007)
	p = FMA(p, w, -0.11377309)
	return Copysign(FMA(p, x, x), x)
}

func erfinvTail(x, w float32) float32 {
	if Abs(x) == 1 {
		return x * w
	}
	t := sqrtModerate(w) - 3.75
	p := FMA(-2.8410637e-5, t, -4.1553605e-5)
	p = FMA(p, t, 4.184165e-4)
	p = FMA(p, t, -0.0010452324)
	p = FMA(p, t, 0.0018452301)
	p = FMA(p, t, -0.0030799615)
	p = FMA(p, t, 0.004916285)
	p = FMA(p, t, 0.8356163)
	return x * FMA(p, t, 2.9553893)
}
