package expr

import (
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
)

// Convert returns x as another type. Integers wrap around and floats round to the nearest, as in Go. A
// float becomes an integer by truncation. A bool is 0 or 1, and a number is true unless it is 0. A
// complex number gives a real type its real part.
func Convert[To, From Element](x Expr[From]) Expr[To] {
	return derive[To](x, func(x *node) (*node, error) { return fusion.Convert(x, dtype.Of[To]()), nil })
}

// Real returns the real part of x. Go cannot infer its type, so name it: Real[float32](x).
func Real[R Float, T Complex](x Expr[T]) Expr[R] { return part[R]("real", x) }

// Imag returns the imaginary part of x, as an R.
func Imag[R Float, T Complex](x Expr[T]) Expr[R] { return part[R]("imag", x) }

// Modulus returns the absolute value of x, as an R.
func Modulus[R Float, T Complex](x Expr[T]) Expr[R] { return part[R]("abs", x) }

func part[R Float, T Complex](name string, x Expr[T]) Expr[R] {
	return derive[R](x, func(x *node) (*node, error) { return fusion.Convert(apply(name, x), dtype.Of[R]()), nil })
}

// FromParts returns re + im·i, as a C.
func FromParts[C Complex, T Float](re, im Expr[T]) Expr[C] {
	return derive2[C](re, im, func(re, im *node) (*node, error) {
		t := dtype.Of[C]().Real()
		return named("complex", fusion.Convert(re, t), fusion.Convert(im, t))
	})
}

// Conj returns the complex conjugate of x, which for a real number is itself.
func Conj[T Number](x Expr[T]) Expr[T] { return unary[T]("conj", x) }
