package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sys/libcublas"
)

// Rot computes x, y = cos·x + sin·y, cos·y - conj(sin)·x, by cublas?rot. cos is real.
func Rot[T Number, C, S Scalar[T]](s *cuda.Stream, x, y Vector[T], cos C, sin S) error {
	return submit(s, "cublas.Rot", func(c *call) {
		x, y := c.out("x", x.v), c.out("y", y.v)
		c.scale(factors{scalarOf("cos", &cos), scalarOf("sin", &sin)}, x.elem.Real(), x.elem)
		if c.ready(vectorLevel, x.cols == y.cols) {
			c.err = routinesOf[T]().rot(c.Raw, x.n(), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld(), first[T](c), second[T](c))
		}
	})
}

// RotgTo finds the rotation for [Rot] that turns (a, b) into (r, 0), by cublas?rotg.
// Each buffer has one element. a becomes r and, if it is real, b becomes BLAS's z.
func RotgTo[T Number](s *cuda.Stream, a, b, cos, sin *cuda.Buffer[T]) error {
	return submit(s, "cublas.RotgTo", func(c *call) {
		a, b := c.sized("a", vectorOf(a), 1, written), c.sized("b", vectorOf(b), 1, written)
		cos, sin := c.sized("cos", vectorOf(cos), 1, written), c.sized("sin", vectorOf(sin), 1, written)
		if c.ready(vectorLevel, true) && cos.elem.IsComplex() {
			c.zero(cos.addr, cos.elem.Size) // cuBLAS writes only its real part.
		}
		c.setMode(libcublas.CUBLAS_POINTER_MODE_DEVICE)
		if c.ok() {
			c.err = routinesOf[T]().rotg(c.Raw, pointer[T](a.addr), pointer[T](b.addr), pointer[T](cos.addr), pointer[T](sin.addr))
		}
	})
}

// part returns elements that buf is known to have.
func part[T Number](buf *cuda.Buffer[T], i, j int) *cuda.Buffer[T] {
	b, _ := buf.Slice(i, j)
	return b
}

// Rotg returns what [RotgTo] computes. It waits for s, so it cannot be captured.
func Rotg[T Number](s *cuda.Stream, a, b T) (cos, sin, r T, err error) {
	v, err := fetch(s, "cublas.Rotg", 4, []T{a, b}, func(buf *cuda.Buffer[T]) error {
		return RotgTo(s, part(buf, 0, 1), part(buf, 1, 2), part(buf, 2, 3), part(buf, 3, 4))
	})
	return v[2], v[3], v[0], err
}

// Rotm computes x, y = h11·x + h12·y, h21·x + h22·y, by cublas?rotm. param is an array
// or a buffer of BLAS's flag, h11, h21, h12 and h22. A flag of -1 uses all four; 0
// takes h11 and h22 to be 1; 1 takes h12 to be 1 and h21 to be -1; and -2 does nothing.
func Rotm[T Real, P [5]T | *cuda.Buffer[T]](s *cuda.Stream, x, y Vector[T], param P) error {
	return submit(s, "cublas.Rotm", func(c *call) {
		x, y := c.out("x", x.v), c.out("y", y.v)
		host := hostArray[T](c, 5)
		p, mode := &host[0], libcublas.CUBLAS_POINTER_MODE_HOST
		switch param := any(&param).(type) {
		case *[5]T:
			copy(host, param[:])
		case **cuda.Buffer[T]:
			p, mode = pointer[T](c.sized("param", vectorOf(*param), 5, factor).addr), libcublas.CUBLAS_POINTER_MODE_DEVICE
		}
		if !c.ready(vectorLevel, x.cols == y.cols) {
			return
		}
		c.setMode(mode)
		if c.ok() {
			c.err = routinesOf[T]().rotm(c.Raw, x.n(), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld(), p)
		}
	})
}

// RotmgTo finds the param for [Rotm] that clears the second element of
// (√d1·x1, √d2·y1), by cublas?rotmg, and updates d1, d2 and x1. param has five
// elements, and the others one.
func RotmgTo[T Real](s *cuda.Stream, d1, d2, x1, y1, param *cuda.Buffer[T]) error {
	return submit(s, "cublas.RotmgTo", func(c *call) {
		d1, d2, x1 := c.sized("d1", vectorOf(d1), 1, written), c.sized("d2", vectorOf(d2), 1, written), c.sized("x1", vectorOf(x1), 1, written)
		y1, param := c.sized("y1", vectorOf(y1), 1, read), c.sized("param", vectorOf(param), 5, written)
		if !c.ready(vectorLevel, true) {
			return
		}
		c.setMode(libcublas.CUBLAS_POINTER_MODE_DEVICE)
		if c.ok() {
			c.err = routinesOf[T]().rotmg(c.Raw, pointer[T](d1.addr), pointer[T](d2.addr), pointer[T](x1.addr), pointer[T](y1.addr), pointer[T](param.addr))
		}
	})
}

// Rotmg returns what [RotmgTo] computes. It waits for s, so it cannot be captured.
func Rotmg[T Real](s *cuda.Stream, d1, d2, x1, y1 T) (param [5]T, newD1, newD2, newX1 T, err error) {
	v, err := fetch(s, "cublas.Rotmg", 9, []T{d1, d2, x1, y1}, func(buf *cuda.Buffer[T]) error {
		return RotmgTo(s, part(buf, 0, 1), part(buf, 1, 2), part(buf, 2, 3), part(buf, 3, 4), part(buf, 4, 9))
	})
	return [5]T(v[4:]), v[0], v[1], v[2], err
}
