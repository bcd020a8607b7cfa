package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libcublas"
)

// reducing is [call.ready] for a routine that turns x into the one element of dst.
// Of no elements it makes 0.
func (c *call) reducing(dst view, x *operand, fits bool) (addr int, ok bool) {
	result := c.sized("dst", dst, 1, written)
	if !c.ready(vectorLevel, fits) {
		return 0, false
	}
	c.setMode(libcublas.CUBLAS_POINTER_MODE_DEVICE)
	if x.cols == 0 {
		c.zero(result.addr, result.elem.Size)
	}
	return result.addr, c.ok() && x.cols > 0
}

// fetch waits for the numbers that f makes of the given ones. Asked for a result on
// the host, cuBLAS would wait while it holds the stream.
func fetch[R Element | int64](s *cuda.Stream, name string, n int, given []R, f func(*cuda.Buffer[R]) error) ([]R, error) {
	values := make([]R, n)
	if err := (*core.Stream)(s).Submit(name, func(op *core.Op) error { return op.NotCaptured("a result on the host") }); err != nil {
		return values, err
	}
	buf, err := cuda.Alloc[R](s, n)
	if err != nil {
		return values, (*core.Stream)(s).Fail(name, err)
	}
	defer buf.Close()
	if copy(values, given) > 0 {
		err = cuda.Copy(s, buf, cuda.Host(values))
	}
	if err == nil {
		err = f(buf)
	}
	if err == nil {
		err = cuda.Copy(s, cuda.Host(values), buf)
	}
	return values, (*core.Stream)(s).Fail(name, err)
}

func fetchOne[R Element | int64](s *cuda.Stream, name string, f func(*cuda.Buffer[R]) error) (R, error) {
	values, err := fetch(s, name, 1, nil, f)
	return values[0], err
}

func dot[T Number](s *cuda.Stream, name string, conj bool, dst *cuda.Buffer[T], x, y view) error {
	return submit(s, name, func(c *call) {
		x, y, f := c.in("x", x), c.in("y", y), routinesOf[T]().dot
		if conj {
			f = routinesOf[T]().dotc
		}
		if addr, ok := c.reducing(vectorOf(dst), &x, x.cols == y.cols); ok {
			c.err = f(c.Raw, x.n(), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld(), pointer[T](addr))
		}
	})
}

// DotTo computes dst = Σ xᵢ·yᵢ, conjugating nothing, by cublas?dot or
// cublas?dotu. dst has one element.
func DotTo[T Number](s *cuda.Stream, dst *cuda.Buffer[T], x, y Vector[T]) error {
	return dot(s, "cublas.DotTo", false, dst, x.v, y.v)
}

// Dot returns Σ xᵢ·yᵢ. It waits for s, so it cannot be captured; [DotTo] can.
func Dot[T Number](s *cuda.Stream, x, y Vector[T]) (T, error) {
	return fetchOne(s, "cublas.Dot", func(dst *cuda.Buffer[T]) error { return DotTo(s, dst, x, y) })
}

// DotcTo computes dst = Σ conj(xᵢ)·yᵢ, by cublas?dotc. dst has one element.
func DotcTo[T Number](s *cuda.Stream, dst *cuda.Buffer[T], x, y Vector[T]) error {
	return dot(s, "cublas.DotcTo", true, dst, x.v, y.v)
}

// Dotc returns Σ conj(xᵢ)·yᵢ. It waits for s, so it cannot be captured; [DotcTo] can.
func Dotc[T Number](s *cuda.Stream, x, y Vector[T]) (T, error) {
	return fetchOne(s, "cublas.Dotc", func(dst *cuda.Buffer[T]) error { return DotcTo(s, dst, x, y) })
}

// DsdotTo computes dst = Σ xᵢ·yᵢ in float64, on widened copies, by cublasDdot. dst
// has one element. BLAS's sdsdot is this plus a number.
func DsdotTo(s *cuda.Stream, dst *cuda.Buffer[float64], x, y Vector[float32]) error {
	return submit(s, "cublas.DsdotTo", func(c *call) {
		x, y := c.in("x", x.v), c.in("y", y.v)
		addr, ok := c.reducing(vectorOf(dst), &x, x.cols == y.cols)
		if !ok {
			return
		}
		wide := x
		wide.elem = f64
		wideX, wideY := c.temp(wide, true, false), c.temp(wide, true, false)
		c.move(wideX, x)
		c.move(wideY, y)
		if c.ok() {
			c.err = libcublas.Ddot_64(c.Raw, x.n(), pointer[float64](wideX.addr), 1, pointer[float64](wideY.addr), 1, pointer[float64](addr))
		}
	})
}

// Dsdot returns Σ xᵢ·yᵢ in float64. It waits for s, so it cannot be captured; [DsdotTo] can.
func Dsdot(s *cuda.Stream, x, y Vector[float32]) (float64, error) {
	return fetchOne(s, "cublas.Dsdot", func(dst *cuda.Buffer[float64]) error { return DsdotTo(s, dst, x, y) })
}

func norm[T Number](s *cuda.Stream, name string, f reduction[T], dst, x view) error {
	return submit(s, name, func(c *call) {
		x := c.in("x", x)
		if e := dtype.Of[T](); e.Real() != dst.elem {
			c.note(fault.Invalidf("the norm of %s elements cannot go in a %s", e, dst.elem))
		}
		if addr, ok := c.reducing(dst, &x, true); ok {
			c.err = f(c.Raw, x.n(), pointer[T](x.addr), int64(x.stride), pointer[T](addr))
		}
	})
}

func fetchNorm[T Number](s *cuda.Stream, name string, f reduction[T], x view) (float64, error) {
	if dtype.Of[T]().Real() == f64 {
		return fetchOne(s, name, func(dst *cuda.Buffer[float64]) error { return norm(s, name, f, vectorOf(dst), x) })
	}
	result, err := fetchOne(s, name, func(dst *cuda.Buffer[float32]) error { return norm(s, name, f, vectorOf(dst), x) })
	return float64(result), err
}

// Nrm2To computes dst = √(Σ |xᵢ|²), by cublas?nrm2. dst has one element, which
// is real and has x's precision.
func Nrm2To[T Number, R Real](s *cuda.Stream, dst *cuda.Buffer[R], x Vector[T]) error {
	return norm(s, "cublas.Nrm2To", routinesOf[T]().nrm2, vectorOf(dst), x.v)
}

// Nrm2 returns √(Σ |xᵢ|²), computed in x's precision. It waits for s, so it
// cannot be captured; [Nrm2To] can.
func Nrm2[T Number](s *cuda.Stream, x Vector[T]) (float64, error) {
	return fetchNorm(s, "cublas.Nrm2", routinesOf[T]().nrm2, x.v)
}

// AsumTo computes dst = Σ |Re xᵢ| + |Im xᵢ|, by cublas?asum. dst is as for [Nrm2To].
func AsumTo[T Number, R Real](s *cuda.Stream, dst *cuda.Buffer[R], x Vector[T]) error {
	return norm(s, "cublas.AsumTo", routinesOf[T]().asum, vectorOf(dst), x.v)
}

// Asum returns Σ |Re xᵢ| + |Im xᵢ|. It waits for s, so it cannot be captured; [AsumTo] can.
func Asum[T Number](s *cuda.Stream, x Vector[T]) (float64, error) {
	return fetchNorm(s, "cublas.Asum", routinesOf[T]().asum, x.v)
}

func search[T Number](s *cuda.Stream, name string, f func(libcublas.Handle, int64, *T, int64, *int64) error, dst *cuda.Buffer[int64], x view) error {
	return submit(s, name, func(c *call) {
		x := c.in("x", x)
		addr, ok := c.reducing(vectorOf(dst), &x, true)
		if ok && x.reversed { // cuBLAS searches only forwards.
			backwards := x
			x.reversed = false
			x = c.temp(x, true, false)
			c.move(x, backwards)
		}
		if ok && c.ok() {
			c.err = f(c.Raw, x.n(), pointer[T](x.addr), x.ld(), pointer[int64](addr))
		}
		c.kernels.index = addr
		queue(c, "decrement", 1, &c.kernels.index)
	})
}

// IamaxTo sets dst's one element to the first i, from 0, with the largest
// |Re xᵢ| + |Im xᵢ|, or to -1 if x is empty, by cublasI?amax. It passes over NaNs.
func IamaxTo[T Number](s *cuda.Stream, dst *cuda.Buffer[int64], x Vector[T]) error {
	return search(s, "cublas.IamaxTo", routinesOf[T]().iamax, dst, x.v)
}

// Iamax returns what [IamaxTo] computes. It waits for s, so it cannot be captured.
func Iamax[T Number](s *cuda.Stream, x Vector[T]) (int, error) {
	i, err := fetchOne(s, "cublas.Iamax", func(dst *cuda.Buffer[int64]) error { return IamaxTo(s, dst, x) })
	return int(i), err
}

// IaminTo is [IamaxTo] for the smallest, by cublasI?amin.
func IaminTo[T Number](s *cuda.Stream, dst *cuda.Buffer[int64], x Vector[T]) error {
	return search(s, "cublas.IaminTo", routinesOf[T]().iamin, dst, x.v)
}

// Iamin returns what [IaminTo] computes. It waits for s, so it cannot be captured.
func Iamin[T Number](s *cuda.Stream, x Vector[T]) (int, error) {
	i, err := fetchOne(s, "cublas.Iamin", func(dst *cuda.Buffer[int64]) error { return IaminTo(s, dst, x) })
	return int(i), err
}
