package expr

// Add returns x + y.
func Add[T Number](x, y Expr[T]) Expr[T] { return binary[T]("add", x, y) }

// Sub returns x - y.
func Sub[T Number](x, y Expr[T]) Expr[T] { return binary[T]("subtract", x, y) }

// Mul returns x · y, element by element.
func Mul[T Number](x, y Expr[T]) Expr[T] { return binary[T]("multiply", x, y) }

// Div returns x / y. Integers have [FloorDiv].
func Div[T Inexact](x, y Expr[T]) Expr[T] { return binary[T]("divide", x, y) }

// FloorDiv returns x / y, rounded down as by Python's //, and not toward zero as by Go's /. An integer
// divided by 0 gives 0.
func FloorDiv[T Ordered](x, y Expr[T]) Expr[T] { return binary[T]("floor_divide", x, y) }

// FloorMod returns the remainder of [FloorDiv], which has the sign of y, unlike that of Go's %. For an
// integer y of 0 it is 0.
func FloorMod[T Ordered](x, y Expr[T]) Expr[T] { return binary[T]("remainder", x, y) }

// Pow returns x to the power y. For integers and a negative y, the result is truncated toward zero.
func Pow[T Number](x, y Expr[T]) Expr[T] { return binary[T]("pow", x, y) }

// Neg returns -x.
func Neg[T Number](x Expr[T]) Expr[T] { return unary[T]("negative", x) }

// Abs returns the absolute value of x. Complex numbers have [Modulus].
func Abs[T Ordered](x Expr[T]) Expr[T] { return unary[T]("abs", x) }

// Sign returns x / |x|, or 0 where x is 0.
func Sign[T Number](x Expr[T]) Expr[T] { return unary[T]("sign", x) }

// Square returns x · x.
func Square[T Number](x Expr[T]) Expr[T] { return unary[T]("square", x) }

// Reciprocal returns 1 / x.
func Reciprocal[T Inexact](x Expr[T]) Expr[T] { return unary[T]("reciprocal", x) }

// Maximum returns the greater of x and y, or NaN if either is NaN. [Max] reduces one array.
func Maximum[T Ordered](x, y Expr[T]) Expr[T] { return binary[T]("maximum", x, y) }

// Minimum returns the lesser of x and y, or NaN if either is NaN. [Min] reduces one array.
func Minimum[T Ordered](x, y Expr[T]) Expr[T] { return binary[T]("minimum", x, y) }

// Floor returns the greatest whole number that is not above x.
func Floor[T Ordered](x Expr[T]) Expr[T] { return unary[T]("floor", x) }

// Ceil returns the least whole number that is not below x.
func Ceil[T Ordered](x Expr[T]) Expr[T] { return unary[T]("ceil", x) }

// Trunc returns x rounded toward zero.
func Trunc[T Ordered](x Expr[T]) Expr[T] { return unary[T]("trunc", x) }

// RoundToEven returns the whole number nearest to x, and of two the even one. The parts of a complex
// number are rounded each by itself.
func RoundToEven[T Number](x Expr[T]) Expr[T] { return unary[T]("round", x) }

// Copysign returns the magnitude of x with the sign of y.
func Copysign[T Float](x, y Expr[T]) Expr[T] { return binary[T]("copysign", x, y) }

// Nextafter returns the next value of T after x in the direction of y.
func Nextafter[T Float](x, y Expr[T]) Expr[T] { return binary[T]("nextafter", x, y) }

// Clip returns Minimum(Maximum(x, low), high).
func Clip[T Ordered](x, low, high Expr[T]) Expr[T] { return ternary("clip", x, low, high) }
