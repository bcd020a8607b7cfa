package cublas

import "github.com/cugo/cugo/cuda"

// Ger computes A = alpha·x·yᵀ + A, where A is m×n, x has m elements and y has n, by
// cublas?ger or cublas?geru.
func Ger[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x, y Vector[T], a Matrix[T]) error {
	return outer[T](s, "cublas.Ger", alphaOnly(&alpha), x.v, y.v, a.v)
}

// Gerc computes A = alpha·x·yᴴ + A, by cublas?geru on a conjugated copy of y.
func Gerc[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x, y Vector[T], a Matrix[T]) error {
	return outer[T](s, "cublas.Gerc", alphaOnly(&alpha), x.v, y.v.conjugated(), a.v)
}

func outer[T Number](s *cuda.Stream, name string, f factors, xv, yv, av view) error {
	return submit(s, name, func(c *call) {
		x, y, a := c.in("x", xv), c.in("y", yv), c.out("A", av)
		c.scale(f, a.elem, nil)
		if !c.ready(matrixLevel, a.rows == x.cols && a.cols == y.cols) {
			return
		}
		y = c.plain(y)
		if !a.colMajor {
			x, y = y, x
		}
		if c.ok() {
			c.err = routinesOf[T]().ger(c.Raw, x.n(), y.n(), first[T](c), pointer[T](x.addr), x.ld(), pointer[T](y.addr), y.ld(), pointer[T](a.addr), a.ld())
		}
	})
}

// Syr computes one triangle of A = alpha·x·xᵀ + A, where A is n×n and x has n elements, by
// cublas?syr.
func Syr[T Number, A Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, x Vector[T], a Matrix[T]) error {
	return rankOne[T](s, "cublas.Syr", symmetric, alphaOnly(&alpha), x.v, a.v.triangle(fill))
}

// Spr is [Syr] for a packed matrix, by cublas?spr.
func Spr[T Real, A Scalar[T]](s *cuda.Stream, alpha A, x Vector[T], a Packed[T]) error {
	return rankOne[T](s, "cublas.Spr", hermitian, alphaOnly(&alpha), x.v, a.v)
}

// Her computes one triangle of A = alpha·x·xᴴ + A, by cublas?her. alpha is real, and
// the diagonal becomes real.
func Her[T Number, A Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, x Vector[T], a Matrix[T]) error {
	return rankOne[T](s, "cublas.Her", hermitian, alphaOnly(&alpha), x.v, a.v.triangle(fill))
}

// Hpr is [Her] for a packed matrix, by cublas?hpr.
func Hpr[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x Vector[T], a Packed[T]) error {
	return rankOne[T](s, "cublas.Hpr", hermitian, alphaOnly(&alpha), x.v, a.v)
}

func rankOne[T Number](s *cuda.Stream, name string, kind symmetry, f factors, xv, av view) error {
	return submit(s, name, func(c *call) {
		x, a := c.in("x", xv), c.out("A", av)
		c.scale(f, pick(kind == hermitian, a.elem, a.elem.Real()), nil)
		if !c.ready(matrixLevel, a.square(x.cols)) {
			return
		}
		if kind.conjugates(&a) {
			x = c.plain(x.conjugate())
		}
		switch r, xp, ap := routinesOf[T](), pointer[T](x.addr), pointer[T](a.addr); {
		case !c.ok():
		case a.form == packedForm:
			c.err = r.hpr(c.Raw, a.storedFill(), a.n(), first[T](c), xp, x.ld(), ap)
		default:
			c.err = pick(kind == hermitian, r.syr, r.her)(c.Raw, a.storedFill(), a.n(), first[T](c), xp, x.ld(), ap, a.ld())
		}
	})
}

// Syr2 computes one triangle of A = alpha·x·yᵀ + alpha·y·xᵀ + A, by cublas?syr2.
func Syr2[T Number, A Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, x, y Vector[T], a Matrix[T]) error {
	return rankTwo[T](s, "cublas.Syr2", symmetric, alphaOnly(&alpha), x.v, y.v, a.v.triangle(fill))
}

// Spr2 is [Syr2] for a packed matrix, by cublas?spr2.
func Spr2[T Real, A Scalar[T]](s *cuda.Stream, alpha A, x, y Vector[T], a Packed[T]) error {
	return rankTwo[T](s, "cublas.Spr2", hermitian, alphaOnly(&alpha), x.v, y.v, a.v)
}

// Her2 computes one triangle of A = alpha·x·yᴴ + conj(alpha)·y·xᴴ + A, by cublas?her2.
// The diagonal becomes real.
func Her2[T Number, A Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, x, y Vector[T], a Matrix[T]) error {
	return rankTwo[T](s, "cublas.Her2", hermitian, alphaOnly(&alpha), x.v, y.v, a.v.triangle(fill))
}

// Hpr2 is [Her2] for a packed matrix, by cublas?hpr2.
func Hpr2[T Number, A Scalar[T]](s *cuda.Stream, alpha A, x, y Vector[T], a Packed[T]) error {
	return rankTwo[T](s, "cublas.Hpr2", hermitian, alphaOnly(&alpha), x.v, y.v, a.v)
}

func rankTwo[T Number](s *cuda.Stream, name string, kind symmetry, f factors, xv, yv, av view) error {
	return submit(s, name, func(c *call) {
		x, y, a := c.in("x", xv), c.in("y", yv), c.out("A", av)
		c.scale(f, a.elem, nil)
		if !c.ready(matrixLevel, a.square(x.cols) && x.cols == y.cols) {
			return
		}
		if kind.conjugates(&a) {
			x, y = c.plain(y.conjugate()), c.plain(x.conjugate())
		}
		switch r, xp, yp, ap := routinesOf[T](), pointer[T](x.addr), pointer[T](y.addr), pointer[T](a.addr); {
		case !c.ok():
		case a.form == packedForm:
			c.err = r.hpr2(c.Raw, a.storedFill(), a.n(), first[T](c), xp, x.ld(), yp, y.ld(), ap)
		default:
			c.err = pick(kind == hermitian, r.syr2, r.her2)(c.Raw, a.storedFill(), a.n(), first[T](c), xp, x.ld(), yp, y.ld(), ap, a.ld())
		}
	})
}

// Syrk computes one triangle of C = alpha·A·Aᵀ + beta·C, where A is n×k and C is n×n, by
// cublas?syrk. For Aᵀ·A, pass a.T().
func Syrk[T Number, A, B Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, a Matrix[T], beta B, c Matrix[T]) error {
	return rankMany(s, "cublas.Syrk", symmetric, routinesOf[T]().syrk, nil, alphaBeta(&alpha, &beta), a.v, a.v, c.v.triangle(fill))
}

// Herk computes one triangle of C = alpha·A·Aᴴ + beta·C, by cublas?herk. alpha and
// beta are real, and the diagonal becomes real.
func Herk[T Number, A, B Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, a Matrix[T], beta B, c Matrix[T]) error {
	return rankMany(s, "cublas.Herk", hermitian, routinesOf[T]().herk, nil, alphaBeta(&alpha, &beta), a.v, a.v, c.v.triangle(fill))
}

// Syr2k computes one triangle of C = alpha·A·Bᵀ + alpha·B·Aᵀ + beta·C, where A and B are n×k
// and C is n×n, by cublas?syr2k.
func Syr2k[T Number, A, B Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return rankMany(s, "cublas.Syr2k", symmetric, nil, routinesOf[T]().syr2k, alphaBeta(&alpha, &beta), a.v, b.v, c.v.triangle(fill))
}

// Her2k computes one triangle of C = alpha·A·Bᴴ + conj(alpha)·B·Aᴴ + beta·C, by
// cublas?her2k. beta is real, and the diagonal becomes real.
func Her2k[T Number, A, B Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return rankMany(s, "cublas.Her2k", hermitian, nil, routinesOf[T]().her2k, alphaBeta(&alpha, &beta), a.v, b.v, c.v.triangle(fill))
}

// Syrkx computes one triangle of C = alpha·A·Bᵀ + beta·C, for a product that is known
// to be symmetric, by cublas?syrkx.
func Syrkx[T Number, A, B Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return rankMany(s, "cublas.Syrkx", symmetric, nil, routinesOf[T]().syrkx, alphaBeta(&alpha, &beta), a.v, b.v, c.v.triangle(fill))
}

// Herkx computes one triangle of C = alpha·A·Bᴴ + beta·C, for a product that is known
// to be Hermitian, by cublas?herkx. beta is real.
func Herkx[T Number, A, B Scalar[T]](s *cuda.Stream, fill FillMode, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return rankMany(s, "cublas.Herkx", hermitian, nil, routinesOf[T]().herkx, alphaBeta(&alpha, &beta), a.v, b.v, c.v.triangle(fill))
}

// rankMany calls one, which has no B, or else two.
func rankMany[T Number](s *cuda.Stream, name string, kind symmetry, one rankK[T], two rank2K[T], f factors, av, bv, cv view) error {
	return submit(s, name, func(c *call) {
		a := c.in("A", av)
		b := a
		if two != nil {
			b = c.in("B", bv)
		}
		out := c.out("C", cv)
		conj := kind == hermitian && out.elem.IsComplex()
		c.scale(f, pick(conj && two == nil, out.elem, out.elem.Real()), pick(conj, out.elem, out.elem.Real()))
		if !c.ready(matrixLevel, out.square(a.rows) && b.shapedAs(&a)) {
			return
		}
		if !out.colMajor {
			a, b = b, a
			if conj {
				a, b = a.conjugate(), b.conjugate()
			}
		}
		// Both must be stored as they are, or both as what the routine's product transposes back.
		colMajor := a.colMajor || a.conj != conj
		a = c.as(a, colMajor, conj && !colMajor)
		if two != nil {
			b = c.as(b, a.colMajor, a.conj)
		}
		switch alpha, beta, ap, cp := first[T](c), second[T](c), pointer[T](a.addr), pointer[T](out.addr); {
		case !c.ok():
		case two == nil:
			c.err = one(c.Raw, out.storedFill(), a.operation(), a.m(), a.n(), alpha, ap, a.ld(), beta, cp, out.ld())
		default:
			c.err = two(c.Raw, out.storedFill(), a.operation(), a.m(), a.n(), alpha, ap, a.ld(), pointer[T](b.addr), b.ld(), beta, cp, out.ld())
		}
	})
}
