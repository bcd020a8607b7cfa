package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libcublas"
)

// Symm computes C = alpha·A·B + beta·C, or on the Right alpha·B·A + beta·C, for a
// symmetric A, of which it reads one triangle, by cublas?symm. B and C are m×n, and A is
// m×m, or on the Right n×n.
func Symm[T Number, A, B Scalar[T]](s *cuda.Stream, side Side, fill FillMode, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return multiplySymmetric[T](s, "cublas.Symm", symmetric, side, alphaBeta(&alpha, &beta), a.v.triangle(fill), b.v, c.v)
}

// Hemm is [Symm] for a Hermitian A, by cublas?hemm. Its diagonal is taken to be real.
func Hemm[T Number, A, B Scalar[T]](s *cuda.Stream, side Side, fill FillMode, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return multiplySymmetric[T](s, "cublas.Hemm", hermitian, side, alphaBeta(&alpha, &beta), a.v.triangle(fill), b.v, c.v)
}

func multiplySymmetric[T Number](s *cuda.Stream, name string, kind symmetry, side Side, f factors, av, bv, cv view) error {
	return submit(s, name, func(c *call) {
		a, b, out := c.in("A", av), c.in("B", bv), c.out("C", cv)
		c.note(side.check())
		c.scale(f, out.elem, out.elem)
		if !c.ready(matrixLevel, a.square(side.order(&out)) && b.shapedAs(&out)) {
			return
		}
		if !out.colMajor {
			a, b, out, side = a.t(), b.t(), out.t(), side.transposed()
		}
		b = c.plain(b)
		if kind.conjugates(&a) {
			a = c.plain(a)
		}
		if r := routinesOf[T](); c.ok() {
			c.err = pick(kind == hermitian, r.symm, r.hemm)(c.Raw, libcublas.SideMode(side), a.storedFill(), out.m(), out.n(),
				first[T](c), pointer[T](a.addr), a.ld(), pointer[T](b.addr), b.ld(), second[T](c), pointer[T](out.addr), out.ld())
		}
	})
}

// Geam computes C = alpha·A + beta·B, for three m×n matrices, by cublas?geam. C may be
// the same view as A or B. With a.T() for A and a beta of 0, it transposes.
func Geam[T Number, A, B Scalar[T]](s *cuda.Stream, alpha A, a Matrix[T], beta B, b, c Matrix[T]) error {
	cv := c.v
	return submit(s, "cublas.Geam", func(c *call) {
		a, b, out := c.take("A", a.v, readInPlace), c.take("B", b.v, readInPlace), c.out("C", cv)
		c.scale(alphaBeta(&alpha, &beta), out.elem, out.elem)
		if !c.ready(vectorLevel, a.shapedAs(&out) && b.shapedAs(&out)) {
			return
		}
		if !out.colMajor {
			a, b, out = a.t(), b.t(), out.t()
		}
		a, b = c.operable(a), c.operable(b)
		if c.ok() {
			c.err = routinesOf[T]().geam(c.Raw, a.operation(), b.operation(), out.m(), out.n(),
				first[T](c), pointer[T](a.addr), a.ld(), second[T](c), pointer[T](b.addr), b.ld(), pointer[T](out.addr), out.ld())
		}
	})
}

// Dgmm computes C = diag(x)·A, or on the Right A·diag(x), by cublas?dgmm. A and C are
// m×n, and x has m elements, or on the Right n. C may be the same view as A.
func Dgmm[T Number](s *cuda.Stream, side Side, x Vector[T], a, c Matrix[T]) error {
	cv := c.v
	return submit(s, "cublas.Dgmm", func(c *call) {
		x, a, out := c.in("x", x.v), c.take("A", a.v, readInPlace), c.out("C", cv)
		c.note(side.check())
		if !c.ready(vectorLevel, x.cols == side.order(&out) && a.shapedAs(&out)) {
			return
		}
		if !out.colMajor {
			a, out, side = a.t(), out.t(), side.transposed()
		}
		a = c.plain(a)
		if c.ok() {
			c.err = routinesOf[T]().dgmm(c.Raw, libcublas.SideMode(side), out.m(), out.n(), pointer[T](a.addr), a.ld(), pointer[T](x.addr), x.ld(), pointer[T](out.addr), out.ld())
		}
	})
}

// Lacpy copies a triangle of A, or with Full all of it, to B, and leaves the rest of B
// as it is. It takes any element type and any shape.
func Lacpy[T Element](s *cuda.Stream, fill FillMode, a, b Matrix[T]) error {
	return submit(s, "cublas.Lacpy", func(c *call) {
		a, b := c.take("A", a.v, readInPlace), c.out("B", b.v)
		if fill < Lower || fill > Full {
			c.note(fault.Invalidf("the fill mode must be Lower, Upper or Full, not %s", fill))
		}
		a.fill = fill
		if c.valid(a.shapedAs(&b)) {
			c.move(b, a)
		}
	})
}
