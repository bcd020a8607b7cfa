package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sys/libcublas"
)

// Trmv computes x = A·x for a triangular n×n A and n elements of x, by cublas?trmv.
func Trmv[T Number](s *cuda.Stream, fill FillMode, diag Diag, a Matrix[T], x Vector[T]) error {
	return triangularVector[T](s, "cublas.Trmv", multiply, diag, a.v.triangle(fill), x.v)
}

// Tbmv is [Trmv] for a band, by cublas?tbmv.
func Tbmv[T Number](s *cuda.Stream, diag Diag, a Band[T], x Vector[T]) error {
	return triangularVector[T](s, "cublas.Tbmv", multiply, diag, a.triangle(), x.v)
}

// Tpmv is [Trmv] for a packed matrix, by cublas?tpmv.
func Tpmv[T Number](s *cuda.Stream, diag Diag, a Packed[T], x Vector[T]) error {
	return triangularVector[T](s, "cublas.Tpmv", multiply, diag, a.v, x.v)
}

// Trsv computes x = A⁻¹·x for a triangular A, by cublas?trsv. A singular A gives
// infinities or NaNs, and no error.
func Trsv[T Number](s *cuda.Stream, fill FillMode, diag Diag, a Matrix[T], x Vector[T]) error {
	return triangularVector[T](s, "cublas.Trsv", solve, diag, a.v.triangle(fill), x.v)
}

// Tbsv is [Trsv] for a band, by cublas?tbsv.
func Tbsv[T Number](s *cuda.Stream, diag Diag, a Band[T], x Vector[T]) error {
	return triangularVector[T](s, "cublas.Tbsv", solve, diag, a.triangle(), x.v)
}

// Tpsv is [Trsv] for a packed matrix, by cublas?tpsv.
func Tpsv[T Number](s *cuda.Stream, diag Diag, a Packed[T], x Vector[T]) error {
	return triangularVector[T](s, "cublas.Tpsv", solve, diag, a.v, x.v)
}

// Trmm computes B = alpha·A·B, or on the Right alpha·B·A, for a triangular A, by cublas?trmm.
// B is m×n, and A is m×m, or on the Right n×n.
func Trmm[T Number, A Scalar[T]](s *cuda.Stream, side Side, fill FillMode, diag Diag, alpha A, a, b Matrix[T]) error {
	return triangularMatrix[T](s, "cublas.Trmm", multiply, side, diag, alphaOnly(&alpha), a.v.triangle(fill), b.v)
}

// Trsm computes B = alpha·A⁻¹·B, or on the Right alpha·B·A⁻¹, for a triangular A, by
// cublas?trsm. The shapes are as for [Trmm]. A singular A gives infinities or NaNs, and no error.
func Trsm[T Number, A Scalar[T]](s *cuda.Stream, side Side, fill FillMode, diag Diag, alpha A, a, b Matrix[T]) error {
	return triangularMatrix[T](s, "cublas.Trsm", solve, side, diag, alphaOnly(&alpha), a.v.triangle(fill), b.v)
}

// TrsmBatched is [Trsm] for each matrix of a batch, strided or not, by cublas?trsmBatched.
func TrsmBatched[T Number, A Scalar[T]](s *cuda.Stream, side Side, fill FillMode, diag Diag, alpha A, a Matrices[T], b Batch[T]) error {
	return triangularMatrix[T](s, "cublas.TrsmBatched", solve, side, diag, alphaOnly(&alpha), matrices(a).triangle(fill), b.v)
}

// An action is what a routine does with a triangle.
type action bool

const multiply, solve action = false, true

// pick is a conditional expression.
func pick[F any](useSecond bool, first, second F) F {
	if useSecond {
		return second
	}
	return first
}

func triangularVector[T Number](s *cuda.Stream, name string, act action, diag Diag, av, xv view) error {
	return submit(s, name, func(c *call) {
		a, x := c.in("A", av), c.out("x", xv)
		c.note(diag.check())
		if !c.ready(matrixLevel, a.square(x.cols)) {
			return
		}
		if a.awkward() { // A·x is conj(conj(A)·conj(x)).
			c.move(x, x.conjugate())
			defer c.move(x, x.conjugate())
		}
		r, solving, ap, xp := routinesOf[T](), act == solve, pointer[T](a.addr), pointer[T](x.addr)
		switch fill, op, diag := a.storedFill(), a.operation(), libcublas.DiagType(diag); {
		case !c.ok():
		case a.form == bandForm:
			c.err = pick(solving, r.tbmv, r.tbsv)(c.Raw, fill, op, diag, a.n(), int64(a.kl+a.ku), ap, a.ld(), xp, x.ld())
		case a.form == packedForm:
			c.err = pick(solving, r.tpmv, r.tpsv)(c.Raw, fill, op, diag, a.n(), ap, xp, x.ld())
		default:
			c.err = pick(solving, r.trmv, r.trsv)(c.Raw, fill, op, diag, a.n(), ap, a.ld(), xp, x.ld())
		}
	})
}

// order returns the size that a square matrix must have to stand at that side of o.
func (s Side) order(o *operand) int { return pick(s == Right, o.rows, o.cols) }

func (s Side) transposed() Side { return Right - s }

func triangularMatrix[T Number](s *cuda.Stream, name string, act action, side Side, diag Diag, f factors, av, bv view) error {
	return submit(s, name, func(c *call) {
		a, b := c.in("A", av), c.out("B", bv)
		c.note(side.check())
		c.note(diag.check())
		c.scale(f, b.elem, nil)
		if !c.ready(matrixLevel, a.square(side.order(&b)) && a.suits(&b)) {
			return
		}
		if !b.colMajor {
			a, b, side = a.t(), b.t(), side.transposed()
		}
		a = c.operable(a)
		if b.form == batchForm {
			a.addr, b.addr = c.pointerArray(&a, b.count), c.pointerArray(&b, b.count)
		}
		r, alpha, ap, bp := routinesOf[T](), first[T](c), pointer[T](a.addr), pointer[T](b.addr)
		switch side, fill, op, diag := libcublas.SideMode(side), a.storedFill(), a.operation(), libcublas.DiagType(diag); {
		case !c.ok():
		case b.form == batchForm:
			c.err = r.trsmBatched(c.Raw, side, fill, op, diag, b.m(), b.n(), alpha, pointer[*T](a.addr), a.ld(), pointer[*T](b.addr), b.ld(), int64(b.count))
		case act == solve:
			c.err = r.trsm(c.Raw, side, fill, op, diag, b.m(), b.n(), alpha, ap, a.ld(), bp, b.ld())
		default:
			c.err = r.trmm(c.Raw, side, fill, op, diag, b.m(), b.n(), alpha, ap, a.ld(), bp, b.ld(), bp, b.ld())
		}
	})
}
