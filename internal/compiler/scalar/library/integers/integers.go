// Package integers has the functions of integers, which wrap around and never panic.
package integers

// Integer is the integers that have registers of their own size.
type Integer interface {
	int32 | int64 | uint32 | uint64
}

// BitwiseAnd returns x & y.
//
//cugo:elementwise
func BitwiseAnd[T Integer](x, y T) T { return x & y }

// BitwiseOr returns x | y.
//
//cugo:elementwise
func BitwiseOr[T Integer](x, y T) T { return x | y }

// BitwiseXor returns x ^ y.
//
//cugo:elementwise
func BitwiseXor[T Integer](x, y T) T { return x ^ y }

// BitwiseInvert returns ^x.
//
//cugo:elementwise
func BitwiseInvert[T Integer](x T) T { return ^x }

// BitwiseLeftShift returns x << y, where a negative y counts as a large one.
//
//cugo:elementwise
func BitwiseLeftShift[T Integer](x, y T) T { return x << uint64(y) }

// BitwiseRightShift returns x >> y, where a negative y counts as a large one.
//
//cugo:elementwise
func BitwiseRightShift[T Integer](x, y T) T { return x >> uint64(y) }

// Floor returns x.
//
//cugo:elementwise
func Floor[T Integer](x T) T { return x }

// Ceil returns x.
//
//cugo:elementwise
func Ceil[T Integer](x T) T { return x }

// Trunc returns x.
//
//cugo:elementwise
func Trunc[T Integer](x T) T { return x }

// Round returns x.
//
//cugo:elementwise
func Round[T Integer](x T) T { return x }

// Signbit reports whether x is negative.
//
//cugo:elementwise
func Signbit[T Integer](x T) bool { return x < 0 }

// Isnan is false.
//
//cugo:elementwise
func Isnan[T Integer](T) bool { return false }

// Isinf is false.
//
//cugo:elementwise
func Isinf[T Integer](T) bool { return false }

// Isfinite is true.
//
//cugo:elementwise
func Isfinite[T Integer](T) bool { return true }

// Abs returns the absolute value, which for the least number is that number.
//
//cugo:elementwise
func Abs[T Integer](x T) T {
	if x < 0 {
		return -x
	}
	return x
}

// FloorDivide returns x / y rounded down, or 0 if y is 0.
//
//cugo:elementwise
func FloorDivide[T Integer](x, y T) T {
	quotient, _ := divide(x, y)
	return quotient
}

// Remainder returns what [FloorDivide] leaves, which has the sign of y, or 0 if y is 0.
//
//cugo:elementwise
func Remainder[T Integer](x, y T) T {
	_, rest := divide(x, y)
	return rest
}

//cugo:nocheck
func divide[T Integer](x, y T) (quotient, rest T) {
	if y == 0 {
		return 0, 0
	}
	quotient = x / y
	if rest = x - quotient*y; rest != 0 && rest^y < 0 {
		return quotient - 1, rest + y
	}
	return quotient, rest
}

// Reciprocal returns 1 / x without its fraction, or 0 if x is 0.
//
//cugo:elementwise
func Reciprocal[T Integer](x T) T {
	if Abs(x) == 1 {
		return x
	}
	return 0
}

// Pow returns x**y, and for a negative y the power of x's [Reciprocal].
//
//cugo:elementwise
func Pow[T Integer](x, y T) T {
	if y < 0 {
		x, y = Reciprocal(x), 2-y&1
	}
	power := T(1)
	for ; y != 0; x, y = x*x, y>>1 {
		if y&1 != 0 {
			power *= x
		}
	}
	return power
}
