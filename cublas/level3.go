package cublas

import (
	"cmp"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcublas"
)

// Gemm computes C = alpha·A·B + beta·C, by cublas?gemm. If beta is 0, C's old
// values are not read. C may not overlap A or B. It does not use TF32.
//
// cuBLAS conjugates only while it transposes, so an operand that is conjugated
// must have the opposite order to C, as a.H() has for row-major a and C.
func Gemm[T Number, A, B Scalar[T]](s *cuda.Stream, alpha A, a, b Matrix[T], beta B, c Matrix[T]) error {
	return gemm(s, scalarOf[T]("alpha", alpha), a, b, scalarOf[T]("beta", beta), c)
}

func gemm[T Number](s *cuda.Stream, alpha scalar[T], a, b Matrix[T], beta scalar[T], c Matrix[T]) error {
	const name = "cublas.Gemm"
	if err := cmp.Or(operandError("A", a.Err()), operandError("B", b.Err()), operandError("C", c.Err())); err != nil {
		return core.Wrap(name, err)
	}
	if a.cols != b.rows || c.rows != a.rows || c.cols != b.cols {
		return core.Wrap(name, core.Invalidf("the shapes do not fit: A is %s, B is %s and C is %s", a.shape(), b.shape(), c.shape()))
	}
	if c.conjugate {
		return core.Wrap(name, core.Invalidf("C cannot be a conjugated view"))
	}
	opA, errA := a.operationFor(c)
	opB, errB := b.operationFor(c)
	if err := cmp.Or(operandError("A", errA), operandError("B", errB)); err != nil {
		return core.Wrap(name, err)
	}
	return submit(s, name, matrixLevel, func(call call) error {
		ar, errA := a.locate(call)
		br, errB := b.locate(call)
		cr, errC := c.locate(call)
		if err := cmp.Or(operandError("A", errA), operandError("B", errB), operandError("C", errC)); err != nil {
			return err
		}
		if cr.overlaps(ar) || cr.overlaps(br) {
			return core.Invalidf("C overlaps A or B")
		}
		p, err := bindScalars(call, cr, alpha, beta)
		if err != nil || cr.empty() {
			return err
		}
		m, n, k := int64(c.rows), int64(c.cols), int64(a.cols)
		lda, ldb := int64(a.stride), int64(b.stride)
		if !c.colMajor {
			// cuBLAS sees Cᵀ, which is Bᵀ·Aᵀ.
			m, n, opA, opB, ar, br, lda, ldb = n, m, opB, opA, br, ar, ldb, lda
		}
		return blas[T]().gemm(call.raw, opA, opB, m, n, k, p[0], pointer[T](ar), lda, pointer[T](br), ldb, p[1], pointer[T](cr), int64(c.stride))
	})
}

// operationFor returns what cuBLAS must do to m's memory to match the result's order.
func (m Matrix[T]) operationFor(result Matrix[T]) (libcublas.Operation, error) {
	switch {
	case m.colMajor == result.colMajor && m.conjugate:
		return 0, core.Invalidf("a conjugated operand must have the opposite order to the result")
	case m.colMajor == result.colMajor:
		return libcublas.CUBLAS_OP_N, nil
	case m.conjugate:
		return libcublas.CUBLAS_OP_C, nil
	}
	return libcublas.CUBLAS_OP_T, nil
}
