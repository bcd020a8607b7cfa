package floats

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// Divide returns x / y.
//
//cugo:elementwise
func Divide[T Float](x, y T) T { return x / y }

// Reciprocal returns 1 / x.
//
//cugo:elementwise
func Reciprocal[T Float](x T) T { return 1 / x }

// FloorDivide returns x / y rounded down, as Python's // does. If y is 0, it is x / y.
//
//cugo:elementwise
func FloorDivide[T Float](x, y T) T {
	rest := either2(x, y, gpu.Mod, mod)
	quotient := (x - rest) / y // It is within rounding of an integer.
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient--
	}
	whole := Floor(quotient)
	switch {
	case y == 0:
		return x / y
	case quotient == 0:
		return Copysign(0, x) * Copysign(1, y)
	case quotient-whole > 0.5:
		return whole + 1
	}
	return whole
}

// Remainder returns what [FloorDivide] leaves, which has the sign of y.
//
//cugo:elementwise
func Remainder[T Float](x, y T) T {
	rest := either2(x, y, gpu.Mod, mod)
	switch {
	case rest == 0:
		return Copysign(0, y)
	case (rest < 0) != (y < 0):
		return rest + y
	}
	return rest
}

// mod is [math.Mod] by long division with digits of 52 bits. That has digits of one.
func mod(x, y float64) float64 {
	rest, divisor := math.Abs(x), math.Abs(y)
	if !Isfinite(rest) || !(divisor > 0) {
		return math.NaN()
	}
	if rest < divisor {
		return x
	}
	const base = 1 << 52
	d := divisor
	for d*base < rest {
		d *= base
	}
	for ; d >= divisor; d *= 1.0 / base {
		if rest = math.FMA(-math.Trunc(rest/d), d, rest); rest < 0 { // The quotient was rounded up to an integer.
			rest += float64(d)
		}
	}
	return math.Copysign(rest, x)
}
