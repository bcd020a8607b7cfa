package device

import "math"

// DivideComplex returns n / m as Go's runtime does: by Smith's method, with the infinities and
// zeros of the C standard's Annex G where that gives only NaNs.
func DivideComplex(n, m complex128) complex128 {
	a, b, c, d := real(n), imag(n), real(m), imag(m)
	var re, im float64
	if math.Abs(c) >= math.Abs(d) {
		ratio := d / c
		scale := c + ratio*d
		re, im = (a+b*ratio)/scale, (b-a*ratio)/scale
	} else {
		ratio := c / d
		scale := d + ratio*c
		re, im = (a*ratio+b)/scale, (b*ratio-a)/scale
	}
	if !math.IsNaN(re) || !math.IsNaN(im) {
		return complex(re, im)
	}
	inf := math.Inf(1)
	switch {
	case m == 0 && (!math.IsNaN(a) || !math.IsNaN(b)):
		inf = math.Copysign(inf, c)
		re, im = inf*a, inf*b
	case (math.IsInf(a, 0) || math.IsInf(b, 0)) && finite(c) && finite(d):
		a, b = direction(a), direction(b)
		re, im = inf*(a*c+b*d), inf*(b*c-a*d)
	case (math.IsInf(c, 0) || math.IsInf(d, 0)) && finite(a) && finite(b):
		c, d = direction(c), direction(d)
		re, im = 0*(a*c+b*d), 0*(b*c-a*d)
	}
	return complex(re, im)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// direction returns 1 for an infinity and 0 for anything else, with the sign of x.
func direction(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.Copysign(1, x)
	}
	return math.Copysign(0, x)
}

// DecodeRune returns the character at an index of a string, and the index of the next, as range does.
func DecodeRune(s string, i int) (r rune, next int) {
	const invalid = '\uFFFD'
	lead := rune(s[i])
	if lead < 0x80 {
		return lead, i + 1
	}
	size, least := 2, rune(0x80)
	if lead >= 0xF0 {
		size, least = 4, 0x10000
	} else if lead >= 0xE0 {
		size, least = 3, 0x800
	}
	if lead < 0xC0 || lead > 0xF4 || i+size > len(s) {
		return invalid, i + 1
	}
	r = lead & (0x7F >> size)
	for k := 1; k < size; k++ {
		if s[i+k]&0xC0 != 0x80 {
			return invalid, i + 1
		}
		r = r<<6 | rune(s[i+k]&0x3F)
	}
	if r < least || r > 0x10FFFF || 0xD800 <= r && r <= 0xDFFF {
		return invalid, i + 1
	}
	return r, i + size
}

// PureAsm is gpu.PureAsm, which this package cannot import.
func PureAsm[Result any](string, ...any) Result { panic("device: not for the host") }
