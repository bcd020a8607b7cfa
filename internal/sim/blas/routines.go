package blas

import (
	"gonum.org/v1/gonum/blas"

	cb "github.com/cugo/cugo/sys/libcublas"
)

type number interface {
	float32 | float64 | complex64 | complex128
}

// routines holds gonum's functions for elements T, whose real part is R.
type routines[T, R number] struct {
	*library
	axpy func(n int, alpha T, x []T, incX int, y []T, incY int)
	scal func(n int, alpha T, x []T, incX int)
	copy func(n int, x []T, incX int, y []T, incY int)
	dot  func(n int, x []T, incX int, y []T, incY int) T
	nrm2 func(n int, x []T, incX int) R
	gemm func(opA, opB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
}

func (r routines[T, R]) funcs(letter, dot, nrm2 string) map[string]any {
	name := func(routine string) string { return "cublas" + routine + "_64" }
	return map[string]any{
		name(letter + "axpy"): r.simAxpy, name(letter + "scal"): r.simScal, name(letter + "copy"): r.simCopy,
		name(dot): r.simDot, name(nrm2): r.simNrm2, name(letter + "gemm"): r.simGemm,
	}
}

func (r routines[T, R]) simAxpy(h cb.Handle, n int64, alpha, x *T, incX int64, y *T, incY int64) error {
	c := r.begin(h, "axpy")
	if n <= 0 {
		return c.err
	}
	a, xs, ys := scalar(c, "alpha", alpha), vector(c, "x", x, n, incX), vector(c, "y", y, n, incY)
	return c.run(func() { r.axpy(int(n), (*a)[0], *xs, int(incX), *ys, int(incY)) })
}

func (r routines[T, R]) simScal(h cb.Handle, n int64, alpha, x *T, incX int64) error {
	c := r.begin(h, "scal")
	if n <= 0 || incX <= 0 {
		return c.err
	}
	a, xs := scalar(c, "alpha", alpha), vector(c, "x", x, n, incX)
	return c.run(func() {
		if (*a)[0] != 0 {
			r.scal(int(n), (*a)[0], *xs, int(incX))
			return
		}
		for i := range n { // cuBLAS keeps a NaN, and gonum would clear it.
			(*xs)[i*incX] *= 0
		}
	})
}

func (r routines[T, R]) simCopy(h cb.Handle, n int64, x *T, incX int64, y *T, incY int64) error {
	c := r.begin(h, "copy")
	if n <= 0 {
		return c.err
	}
	xs, ys := vector(c, "x", x, n, incX), vector(c, "y", y, n, incY)
	return c.run(func() { r.copy(int(n), *xs, int(incX), *ys, int(incY)) })
}

func (r routines[T, R]) simDot(h cb.Handle, n int64, x *T, incX int64, y *T, incY int64, dst *T) error {
	c, n := r.begin(h, "dot"), max(n, 0)
	xs, ys, out := vector(c, "x", x, n, incX), vector(c, "y", y, n, incY), result(c, dst)
	return c.run(func() { (*out)[0] = r.dot(int(n), *xs, int(incX), *ys, int(incY)) })
}

func (r routines[T, R]) simNrm2(h cb.Handle, n int64, x *T, incX int64, dst *R) error {
	c, n := r.begin(h, "nrm2"), max(n, 0)
	xs, out := vector(c, "x", x, n, incX), result(c, dst)
	return c.run(func() { (*out)[0] = r.nrm2(int(n), *xs, int(incX)) })
}

var transposes = map[cb.Operation]blas.Transpose{cb.CUBLAS_OP_N: blas.NoTrans, cb.CUBLAS_OP_T: blas.Trans, cb.CUBLAS_OP_C: blas.ConjTrans}

// matrix returns a column-major operand that is rows×cols after op.
func matrix[T any](c *call, name string, op cb.Operation, p *T, rows, cols, ld int64) *[]T {
	if op != cb.CUBLAS_OP_N {
		rows, cols = cols, rows
	}
	c.require(transposes[op] != 0 && min(rows, cols) >= 0 && ld >= max(rows, 1) && cols <= 1<<62/ld)
	return array(c, name, p, min(rows, cols, 1)*((cols-1)*ld+rows))
}

func (r routines[T, R]) simGemm(h cb.Handle, opA, opB cb.Operation, m, n, k int64, alpha, a *T, lda int64, b *T, ldb int64, beta, out *T, ldc int64) error {
	c := r.begin(h, "gemm")
	as, bs, cs := matrix(c, "A", opA, a, m, k, lda), matrix(c, "B", opB, b, k, n, ldb), matrix(c, "C", cb.CUBLAS_OP_N, out, m, n, ldc)
	if m == 0 || n == 0 {
		return c.err
	}
	alphas, betas := scalar(c, "alpha", alpha), scalar(c, "beta", beta)
	return c.run(func() {
		if alpha, beta := (*alphas)[0], (*betas)[0]; alpha != 0 && k > 0 {
			// gonum is row-major, and so sees Cᵀ = Bᵀ·Aᵀ.
			r.gemm(transposes[opB], transposes[opA], int(n), int(m), int(k), alpha, *bs, int(ldb), *as, int(lda), beta, *cs, int(ldc))
		} else {
			for col := range n {
				r.scal(int(m), beta, (*cs)[col*ldc:], 1)
			}
		}
	})
}
