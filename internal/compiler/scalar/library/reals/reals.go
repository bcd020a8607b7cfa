// Package reals has the functions that integers and floats compute alike.
package reals

// Number is the types that have registers of their own size.
type Number interface {
	int32 | int64 | uint32 | uint64 | float32 | float64
}

// Add returns x + y.
//
//cugo:elementwise
func Add[T Number](x, y T) T { return x + y }

// Subtract returns x - y.
//
//cugo:elementwise
func Subtract[T Number](x, y T) T { return x - y }

// Multiply returns x × y.
//
//cugo:elementwise
func Multiply[T Number](x, y T) T { return x * y }

// Square returns x × x.
//
//cugo:elementwise
func Square[T Number](x T) T { return x * x }

// Negative returns -x.
//
//cugo:elementwise
func Negative[T Number](x T) T { return -x }

// Positive returns x.
//
//cugo:elementwise
func Positive[T Number](x T) T { return x }

// Conj returns x.
//
//cugo:elementwise
func Conj[T Number](x T) T { return x }

// Imag returns 0.
//
//cugo:elementwise
func Imag[T Number](T) T { return 0 }

// Maximum returns the greater, or NaN if either is.
//
//cugo:elementwise
func Maximum[T Number](x, y T) T { return max(x, y) }

// Minimum returns the lesser, or NaN if either is.
//
//cugo:elementwise
func Minimum[T Number](x, y T) T { return min(x, y) }

// Equal reports whether x == y.
//
//cugo:elementwise
func Equal[T Number](x, y T) bool { return x == y }

// NotEqual reports whether x != y.
//
//cugo:elementwise
func NotEqual[T Number](x, y T) bool { return x != y }

// Less reports whether x < y.
//
//cugo:elementwise
func Less[T Number](x, y T) bool { return x < y }

// LessEqual reports whether x <= y.
//
//cugo:elementwise
func LessEqual[T Number](x, y T) bool { return x <= y }

// Greater reports whether x > y.
//
//cugo:elementwise
func Greater[T Number](x, y T) bool { return x > y }

// GreaterEqual reports whether x >= y.
//
//cugo:elementwise
func GreaterEqual[T Number](x, y T) bool { return x >= y }

// Real returns x.
//
//cugo:elementwise
func Real[T Number](x T) T { return x }

// Clip returns the number in [low, high] that is nearest to x. It is high if low is above that.
//
//cugo:elementwise
func Clip[T Number](x, low, high T) T { return min(max(x, low), high) }

// Sign returns -1, 0 or 1, and NaN for NaN.
//
//cugo:elementwise
func Sign[T Number](x T) T {
	switch one := T(1); {
	case x > 0:
		return one
	case x < 0:
		return -one
	}
	return x + 0 // The sum of -0 and 0 is 0.
}
