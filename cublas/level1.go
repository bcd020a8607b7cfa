package cublas

import (
	"github.com/cugo/cugo/cuda"
)

// Axpy computes y = alpha·x + y, for vectors of one length, by cublas?axpy.
func Axpy[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x, y Vector[T]) error {
	return submit(s, "cublas.Axpy", func(c *call) {
		x, y := c.take("x", x.v, readInPlace), c.out("y", y.v)
		c.scale(alphaOnly(&alpha), y.elem, nil)
		if c.ready(vectorLevel, x.cols == y.cols) {
			c.err = routinesOf[T]().axpy(c.Raw, x.n(), first[T](c), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld())
		}
	})
}

// Scal computes x = alpha·x, by cublas?scal. A NaN stays one, even if alpha is 0.
func Scal[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x Vector[T]) error {
	return submit(s, "cublas.Scal", func(c *call) {
		x, f, scal := c.out("x", x.v), alphaOnly(&alpha), routinesOf[T]().scal
		if f[0].elem == nil && imag(f[0].value) == 0 {
			scal = routinesOf[T]().realScal
		}
		c.scale(f, x.elem, nil)
		if c.ready(vectorLevel, true) {
			c.err = scal(c.Raw, x.n(), first[T](c), pointer[T](x.addr), int64(x.stride))
		}
	})
}

// Copy computes y = x, by cublas?copy. As in BLAS, the source comes first.
func Copy[T Number](s *cuda.Stream, x, y Vector[T]) error {
	return submit(s, "cublas.Copy", func(c *call) {
		if x, y := c.take("x", x.v, readInPlace), c.out("y", y.v); c.ready(vectorLevel, x.cols == y.cols) {
			c.err = routinesOf[T]().copy(c.Raw, x.n(), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld())
		}
	})
}

// Swap exchanges x and y, by cublas?swap.
func Swap[T Number](s *cuda.Stream, x, y Vector[T]) error {
	return submit(s, "cublas.Swap", func(c *call) {
		if x, y := c.out("x", x.v), c.out("y", y.v); c.ready(vectorLevel, x.cols == y.cols) {
			c.err = routinesOf[T]().swap(c.Raw, x.n(), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld())
		}
	})
}
