package expr

// Sqrt returns the square root of x.
func Sqrt[T Inexact](x Expr[T]) Expr[T] { return unary[T]("sqrt", x) }

// Rsqrt returns 1 / √x.
func Rsqrt[T Float](x Expr[T]) Expr[T] { return unary[T]("rsqrt", x) }

// Hypot returns √(x² + y²), without overflow or underflow on the way.
func Hypot[T Float](x, y Expr[T]) Expr[T] { return binary[T]("hypot", x, y) }

// Exp returns e to the power x.
func Exp[T Inexact](x Expr[T]) Expr[T] { return unary[T]("exp", x) }

// Expm1 returns Exp(x) - 1, and stays accurate near 0.
func Expm1[T Inexact](x Expr[T]) Expr[T] { return unary[T]("expm1", x) }

// Log returns the natural logarithm of x.
func Log[T Inexact](x Expr[T]) Expr[T] { return unary[T]("log", x) }

// Log1p returns Log(1 + x), and stays accurate near 0.
func Log1p[T Inexact](x Expr[T]) Expr[T] { return unary[T]("log1p", x) }

// Log2 returns the binary logarithm of x.
func Log2[T Inexact](x Expr[T]) Expr[T] { return unary[T]("log2", x) }

// Log10 returns the decimal logarithm of x.
func Log10[T Inexact](x Expr[T]) Expr[T] { return unary[T]("log10", x) }

// LogAddExp returns Log(Exp(x) + Exp(y)), without overflow on the way.
func LogAddExp[T Float](x, y Expr[T]) Expr[T] { return binary[T]("logaddexp", x, y) }

// Sigmoid returns 1 / (1 + Exp(-x)).
func Sigmoid[T Float](x Expr[T]) Expr[T] { return unary[T]("sigmoid", x) }

// Erf returns the error function of x.
func Erf[T Float](x Expr[T]) Expr[T] { return unary[T]("erf", x) }

// Erfc returns 1 - Erf(x), and stays accurate for large x.
func Erfc[T Float](x Expr[T]) Expr[T] { return unary[T]("erfc", x) }

// Sin returns the sine of x, which is in radians.
func Sin[T Inexact](x Expr[T]) Expr[T] { return unary[T]("sin", x) }

// Cos returns the cosine of x, which is in radians.
func Cos[T Inexact](x Expr[T]) Expr[T] { return unary[T]("cos", x) }

// Tan returns the tangent of x, which is in radians.
func Tan[T Inexact](x Expr[T]) Expr[T] { return unary[T]("tan", x) }

// Asin returns the arcsine of x, in radians.
func Asin[T Inexact](x Expr[T]) Expr[T] { return unary[T]("asin", x) }

// Acos returns the arccosine of x, in radians.
func Acos[T Inexact](x Expr[T]) Expr[T] { return unary[T]("acos", x) }

// Atan returns the arctangent of x, in radians.
func Atan[T Inexact](x Expr[T]) Expr[T] { return unary[T]("atan", x) }

// Atan2 returns the angle of the point (x, y), from -π to π.
func Atan2[T Float](y, x Expr[T]) Expr[T] { return binary[T]("atan2", y, x) }

// Sinh returns the hyperbolic sine of x.
func Sinh[T Inexact](x Expr[T]) Expr[T] { return unary[T]("sinh", x) }

// Cosh returns the hyperbolic cosine of x.
func Cosh[T Inexact](x Expr[T]) Expr[T] { return unary[T]("cosh", x) }

// Tanh returns the hyperbolic tangent of x.
func Tanh[T Inexact](x Expr[T]) Expr[T] { return unary[T]("tanh", x) }

// Asinh returns the inverse hyperbolic sine of x.
func Asinh[T Inexact](x Expr[T]) Expr[T] { return unary[T]("asinh", x) }

// Acosh returns the inverse hyperbolic cosine of x.
func Acosh[T Inexact](x Expr[T]) Expr[T] { return unary[T]("acosh", x) }

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh[T Inexact](x Expr[T]) Expr[T] { return unary[T]("atanh", x) }
