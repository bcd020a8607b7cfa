package cublas

import (
	"cmp"
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcublas"
)

// withVectors checks two vectors of one length and submits f on their memory.
func withVectors[T Number](s *cuda.Stream, name string, x, y Vector[T], f func(c call, x, y region) error) error {
	if err := cmp.Or(operandError("x", x.Err()), operandError("y", y.Err())); err != nil {
		return core.Wrap(name, err)
	}
	if x.n != y.n {
		return core.Wrap(name, core.Invalidf("x has %d elements and y %d", x.n, y.n))
	}
	return submit(s, name, vectorLevel, func(c call) error {
		xr, errX := x.locate(c)
		yr, errY := y.locate(c)
		if err := cmp.Or(operandError("x", errX), operandError("y", errY)); err != nil {
			return err
		}
		return f(c, xr, yr)
	})
}

func operandError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// checkElementwise allows x and y to be the same or apart.
func checkElementwise(x, y region) error {
	if x != y && x.overlaps(y) {
		return core.Invalidf("x and y overlap")
	}
	return nil
}

// Axpy computes y = alpha·x + y, by cublas?axpy.
func Axpy[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x, y Vector[T]) error {
	return withVectors(s, "cublas.Axpy", x, y, func(c call, xr, yr region) error {
		if err := checkElementwise(xr, yr); err != nil {
			return err
		}
		p, err := bindScalars(c, yr, scalarOf[T]("alpha", alpha))
		if err != nil {
			return err
		}
		return blas[T]().axpy(c.raw, int64(x.n), p[0], pointer[T](xr), int64(x.inc), pointer[T](yr), int64(y.inc))
	})
}

// Scal computes x = alpha·x, by cublas?scal.
func Scal[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x Vector[T]) error {
	return withVectors(s, "cublas.Scal", x, x, func(c call, xr, _ region) error {
		p, err := bindScalars(c, xr, scalarOf[T]("alpha", alpha))
		if err != nil {
			return err
		}
		return blas[T]().scal(c.raw, int64(x.n), p[0], pointer[T](xr), int64(x.inc))
	})
}

// Copy computes y = x, by cublas?copy. As in BLAS, the source comes first.
func Copy[T Number](s *cuda.Stream, x, y Vector[T]) error {
	return withVectors(s, "cublas.Copy", x, y, func(c call, xr, yr region) error {
		if err := checkElementwise(xr, yr); err != nil {
			return err
		}
		return blas[T]().copy(c.raw, int64(x.n), pointer[T](xr), int64(x.inc), pointer[T](yr), int64(y.inc))
	})
}

// reduce runs f, a routine that turns n elements into one, with its result in dst.
func reduce[R Number](c call, n int, dst *cuda.Buffer[R], xr, yr region, f func(*R) error) error {
	result, err := element(c, "dst", dst, xr, yr)
	if err != nil {
		return err
	}
	if n == 0 {
		return c.op.Fill(dst.Raw(), core.SizeOf[R](), []byte{0})
	}
	if err := c.setMode(libcublas.CUBLAS_POINTER_MODE_DEVICE); err != nil {
		return err
	}
	return f(result)
}

// fetch waits for the number that f computes. Asked for a result on the host,
// cuBLAS would wait while it holds the stream.
func fetch[R Number](s *cuda.Stream, name string, f func(*cuda.Buffer[R]) error) (result R, err error) {
	if err := (*core.Stream)(s).Submit(name, func(op *core.Op) error { return op.NotCaptured("a result on the host") }); err != nil {
		return result, err
	}
	dst, err := cuda.Alloc[R](s, 1)
	if err != nil {
		return result, core.Wrap(name, err)
	}
	defer dst.Close()
	if err := f(dst); err != nil {
		return result, core.Wrap(name, err)
	}
	values, err := cuda.Download(s, dst)
	if err != nil {
		return result, core.Wrap(name, err)
	}
	return values[0], nil
}

// DotTo computes dst = Σ xᵢ·yᵢ, conjugating nothing, by cublas?dot or
// cublas?dotu. dst has one element.
func DotTo[T Number](s *cuda.Stream, dst *cuda.Buffer[T], x, y Vector[T]) error {
	return withVectors(s, "cublas.DotTo", x, y, func(c call, xr, yr region) error {
		return reduce(c, x.n, dst, xr, yr, func(result *T) error {
			return blas[T]().dot(c.raw, int64(x.n), pointer[T](xr), int64(x.inc), pointer[T](yr), int64(y.inc), result)
		})
	})
}

// Dot returns Σ xᵢ·yᵢ. It waits for s, so it cannot be captured; [DotTo] can.
func Dot[T Number](s *cuda.Stream, x, y Vector[T]) (T, error) {
	return fetch(s, "cublas.Dot", func(dst *cuda.Buffer[T]) error { return DotTo(s, dst, x, y) })
}

// Nrm2To computes dst = √(Σ |xᵢ|²), by cublas?nrm2. dst has one element, which
// is real and has x's precision.
func Nrm2To[T Number, R float32 | float64](s *cuda.Stream, dst *cuda.Buffer[R], x Vector[T]) error {
	return withVectors(s, "cublas.Nrm2To", x, x, func(c call, xr, _ region) error {
		if realSize[T]() != core.SizeOf[R]() {
			return core.Invalidf("the norm of %T elements cannot go in a %T", T(0), R(0))
		}
		return reduce(c, x.n, dst, xr, xr, func(*R) error {
			return blas[T]().nrm2(c.raw, int64(x.n), pointer[T](xr), int64(x.inc), dst.Raw())
		})
	})
}

// Nrm2 returns √(Σ |xᵢ|²), computed in x's precision. It waits for s, so it
// cannot be captured; [Nrm2To] can.
func Nrm2[T Number](s *cuda.Stream, x Vector[T]) (float64, error) {
	const name = "cublas.Nrm2"
	if realSize[T]() == 8 {
		return fetch(s, name, func(dst *cuda.Buffer[float64]) error { return Nrm2To(s, dst, x) })
	}
	norm, err := fetch(s, name, func(dst *cuda.Buffer[float32]) error { return Nrm2To(s, dst, x) })
	return float64(norm), err
}

// realSize returns the size of T's real part.
func realSize[T Number]() int {
	if isComplex[T]() {
		return core.SizeOf[T]() / 2
	}
	return core.SizeOf[T]()
}
