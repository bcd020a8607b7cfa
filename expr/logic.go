package expr

// Equal returns x == y.
func Equal[T Comparable](x, y Expr[T]) Expr[bool] { return binary[bool]("equal", x, y) }

// NotEqual returns x != y.
func NotEqual[T Comparable](x, y Expr[T]) Expr[bool] { return binary[bool]("not_equal", x, y) }

// Less returns x < y.
func Less[T Ordered](x, y Expr[T]) Expr[bool] { return binary[bool]("less", x, y) }

// LessEqual returns x <= y.
func LessEqual[T Ordered](x, y Expr[T]) Expr[bool] { return binary[bool]("less_equal", x, y) }

// Greater returns x > y.
func Greater[T Ordered](x, y Expr[T]) Expr[bool] { return binary[bool]("greater", x, y) }

// GreaterEqual returns x >= y.
func GreaterEqual[T Ordered](x, y Expr[T]) Expr[bool] { return binary[bool]("greater_equal", x, y) }

// IsNaN returns whether x, or either part of it, is NaN.
func IsNaN[T Number](x Expr[T]) Expr[bool] { return unary[bool]("isnan", x) }

// IsInf returns whether x, or either part of it, is infinite.
func IsInf[T Number](x Expr[T]) Expr[bool] { return unary[bool]("isinf", x) }

// IsFinite returns whether x is neither infinite nor NaN.
func IsFinite[T Number](x Expr[T]) Expr[bool] { return unary[bool]("isfinite", x) }

// Signbit returns whether the sign bit of x is set, as it is for -0.
func Signbit[T Float](x Expr[T]) Expr[bool] { return unary[bool]("signbit", x) }

// And returns x & y, or x && y for bools.
func And[T Bits](x, y Expr[T]) Expr[T] { return binary[T]("bitwise_and", x, y) }

// Or returns x | y, or x || y for bools.
func Or[T Bits](x, y Expr[T]) Expr[T] { return binary[T]("bitwise_or", x, y) }

// Xor returns x ^ y, or x != y for bools.
func Xor[T Bits](x, y Expr[T]) Expr[T] { return binary[T]("bitwise_xor", x, y) }

// Not returns ^x, or !x for bools.
func Not[T Bits](x Expr[T]) Expr[T] { return unary[T]("bitwise_invert", x) }

// ShiftLeft returns x << y. A negative y shifts every bit out.
func ShiftLeft[T Integer](x, y Expr[T]) Expr[T] { return binary[T]("bitwise_left_shift", x, y) }

// ShiftRight returns x >> y. A negative y shifts every bit out.
func ShiftRight[T Integer](x, y Expr[T]) Expr[T] { return binary[T]("bitwise_right_shift", x, y) }

// Where returns x where the condition holds, and y elsewhere. Both may be computed everywhere.
func Where[T Element](condition Expr[bool], x, y Expr[T]) Expr[T] {
	return ternary("where", condition, x, y)
}
