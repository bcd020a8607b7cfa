package fp

import (
	"math"
	"math/big"
)

// These return a float64 from which [Format.Round], in the same mode, gives the
// correctly rounded result. The operands are values of the format.

// FMA computes a·b + c.
func (f Format) FMA(a, b, c float64, mode Mode) float64 {
	r := math.FMA(a, b, c)
	if r == 0 && mode == Down {
		r = -math.FMA(-a, b, -c) // Terms that cancel give -0 in this mode only.
	}
	switch {
	case !finite(a) || !finite(b) || !finite(c):
	case f != Double && r != 0:
		return oddSum(float64(a*b), c) // The product is exact.
	case f == Double && mode != Nearest:
		return direct(r, mode, func() int { return signOf(a, b, c, -r) })
	}
	return r
}

// FMA32 computes a·b + c, rounded to nearest.
func FMA32(a, b, c float32) float32 {
	product := float64(float64(a) * float64(b))
	if sum := product + float64(c); !finite(sum) {
		return float32(sum)
	}
	return float32(oddSum(product, float64(c)))
}

// Add computes a + b.
func (f Format) Add(a, b float64, mode Mode) float64 { return f.FMA(a, 1, b, mode) }

// Mul computes a·b.
func (f Format) Mul(a, b float64, mode Mode) float64 {
	r := a * b
	if f != Double || mode == Nearest || !finite(a) || !finite(b) {
		return r
	}
	return direct(r, mode, func() int { return signOf(a, b, 0, -r) })
}

// Div computes a/b. For a narrow format, a float64 has so many more bits that it
// lands on a value of the format, or halfway between two, only if it is exact.
func (f Format) Div(a, b float64, mode Mode) float64 {
	r := a / b
	if f != Double || mode == Nearest || !finite(a) || !finite(b) || b == 0 {
		return r
	}
	return direct(r, mode, func() int { return signOf(-r, b, a, 0) * int(math.Copysign(1, b)) })
}

// Sqrt computes √a, and relies on the same as [Format.Div].
func (f Format) Sqrt(a float64, mode Mode) float64 {
	r := math.Sqrt(a)
	if f != Double || mode == Nearest || !finite(r) {
		return r
	}
	return direct(r, mode, func() int { return signOf(-r, r, a, 0) })
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// oddSum returns a + b with its last bit set if it is inexact, which keeps a
// second rounding from going wrong.
func oddSum(a, b float64) float64 {
	sum := a + b
	part := sum - a
	if lost := (a - (sum - part)) + (b - part); lost != 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// direct corrects r, the nearest float64 to a finite result, for a directed
// mode. excess returns the sign of that result less r.
func direct(r float64, mode Mode, excess func() int) float64 {
	side := -int(math.Copysign(1, r)) // of an overflow
	if finite(r) {
		side = excess()
	}
	if mode == Up && side > 0 || mode == Down && side < 0 || mode == TowardZero && float64(side)*r < 0 {
		return math.Nextafter(r, math.Inf(side))
	}
	return r
}

// signOf returns the exact sign of a·b + c + d.
func signOf(a, b, c, d float64) int {
	const everyBit = 4400 // spans the smallest product and the largest
	x := new(big.Float).SetPrec(everyBit).Mul(big.NewFloat(a), big.NewFloat(b))
	return x.Add(x, big.NewFloat(c)).Add(x, big.NewFloat(d)).Sign()
}
