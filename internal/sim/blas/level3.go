package blas

import (
	"gonum.org/v1/gonum/blas"

	cb "github.com/cugo/cugo/sys/libcublas"
)

// times returns the elements of a·b.
func (r routines[T, R]) times(a, b operator[T]) func(i, j int) T {
	all := make([]T, a.rows*b.cols)
	if a.cols > 0 {
		r.cpuGemm(blas.NoTrans, blas.NoTrans, a.rows, b.cols, a.cols, 1, a.copy(), a.cols, b.copy(), b.cols, 0, all, b.cols)
	}
	return func(i, j int) T { return all[i*b.cols+j] }
}

// atSide returns the elements of a·b or, on the right, of b·a.
func (r routines[T, R]) atSide(side cb.SideMode, a, b operator[T]) func(i, j int) T {
	if side == cb.CUBLAS_SIDE_RIGHT {
		a, b = b, a
	}
	return r.times(a, b)
}

// order returns the size of a square matrix at one side of an m×n one.
func (c *call) order(side cb.SideMode, m, n int64) int64 {
	if c.require(side.Known()); side == cb.CUBLAS_SIDE_RIGHT {
		return n
	}
	return m
}

func (r routines[T, R]) symm(hermitian bool) any {
	return func(h cb.Handle, side cb.SideMode, fill cb.FillMode, m, n int64, alpha, a *T, lda int64, b *T, ldb int64, beta, out *T, ldc int64) error {
		c := r.begin(h, named("symm", hermitian))
		as, bs, cs := triangle(c, "A", fill, a, c.order(side, m, n), lda), dense(c, "B", b, m, n, ldb), dense(c, "C", out, m, n, ldc)
		alphas, betas := scalar(c, "alpha", alpha), scalar(c, "beta", beta)
		return c.run(func() {
			cs.open().update(false, alphas(), r.atSide(side, as.open().mirrored(hermitian), bs.open().read(cb.CUBLAS_OP_N)), betas())
		}, m, n)
	}
}

// addProduct queues C = alpha·A·Bᵀ + beta·C or with Bᴴ and, if twice, adds the
// transpose or the adjoint of the first term.
func addProduct[T number, R float, A, B number](r routines[T, R], c *call, hermitian, twice bool, fill cb.FillMode, op cb.Operation, n, k int64,
	alpha *A, a *T, lda int64, b *T, ldb int64, beta *B, out *T, ldc int64) error {
	c.require(op == cb.CUBLAS_OP_N || op == adjoint(hermitian) || r.letter == "S" || r.letter == "D")
	as, bs, cs := operand(c, "A", op, a, n, k, lda), operand(c, "B", op, b, n, k, ldb), triangle(c, "C", fill, out, n, ldc)
	alphas, betas := scalar(c, "alpha", alpha), scalar(c, "beta", beta)
	return c.run(func() {
		alpha, beta := convert[T](alphas()), convert[T](betas())
		if (alpha == 0 || k == 0) && beta == 1 {
			return
		}
		product := r.times(as.open().read(op), bs.open().read(op).apply(adjoint(hermitian)))
		cs.open().update(hermitian, convert[T](float64(flag(alpha != 0))), func(i, j int) T {
			if twice {
				return alpha*product(i, j) + conjIf(hermitian, alpha*product(j, i))
			}
			return alpha * product(i, j)
		}, beta)
	}, n)
}

func syrk[T number, R float, A number](r routines[T, R], hermitian bool) any {
	return func(h cb.Handle, fill cb.FillMode, op cb.Operation, n, k int64, alpha *A, a *T, lda int64, beta *A, out *T, ldc int64) error {
		return addProduct(r, r.begin(h, named("syrk", hermitian)), hermitian, false, fill, op, n, k, alpha, a, lda, a, lda, beta, out, ldc)
	}
}

func syr2k[T number, R float, B number](r routines[T, R], name string) any {
	return func(h cb.Handle, fill cb.FillMode, op cb.Operation, n, k int64, alpha, a *T, lda int64, b *T, ldb int64, beta *B, out *T, ldc int64) error {
		return addProduct(r, r.begin(h, name), name[0] == 'h', name[3] == '2', fill, op, n, k, alpha, a, lda, b, ldb, beta, out, ldc)
	}
}

func (r routines[T, R]) trmm(h cb.Handle, side cb.SideMode, fill cb.FillMode, op cb.Operation, diag cb.DiagType, m, n int64, alpha, a *T, lda int64, b *T, ldb int64, out *T, ldc int64) error {
	c := r.begin(h, "trmm")
	as, bs, cs, alphas := triangle(c, "A", fill, a, c.order(side, m, n), lda), dense(c, "B", b, m, n, ldb), dense(c, "C", out, m, n, ldc), scalar(c, "alpha", alpha)
	return c.run(func() {
		cs.open().update(false, alphas(), r.atSide(side, as.open().triangular(op, diag), bs.open().read(cb.CUBLAS_OP_N)), 0)
	}, m, n)
}

// divide sets b = alpha·a⁻¹·b or, on the right, alpha·b·a⁻¹.
func (r routines[T, R]) divide(side cb.SideMode, alpha T, a operator[T], b matrix[T]) {
	all := b.copy()
	r.cpuTrsm([]blas.Side{blas.Left, blas.Right}[side], []blas.Uplo{blas.Lower, blas.Upper}[flag(a.ku > 0)], blas.NoTrans, blas.NonUnit, b.rows, b.cols, alpha, a.copy(), a.cols, all, b.cols)
	b.store(all)
}

func (r routines[T, R]) trsm(h cb.Handle, side cb.SideMode, fill cb.FillMode, op cb.Operation, diag cb.DiagType, m, n int64, alpha, a *T, lda int64, b *T, ldb int64) error {
	c := r.begin(h, "trsm")
	as, bs, alphas := triangle(c, "A", fill, a, c.order(side, m, n), lda), dense(c, "B", b, m, n, ldb), scalar(c, "alpha", alpha)
	return c.run(func() { r.divide(side, alphas(), as.open().triangular(op, diag), bs.open()) }, m, n)
}

func (r routines[T, R]) trsmBatched(h cb.Handle, side cb.SideMode, fill cb.FillMode, op cb.Operation, diag cb.DiagType, m, n int64, alpha *T, a **T, lda int64, b **T, ldb, count int64) error {
	c := r.begin(h, "trsmBatched")
	as, bs, alphas := triangle[T](c, "A", fill, nil, c.order(side, m, n), lda), dense[T](c, "B", nil, m, n, ldb), scalar(c, "alpha", alpha)
	return c.run(func() {
		for i := range int(count) {
			r.divide(side, alphas(), as.nth(a, i).triangular(op, diag), bs.nth(b, i))
		}
	}, m, n, count)
}

func (r routines[T, R]) geam(h cb.Handle, opA, opB cb.Operation, m, n int64, alpha, a *T, lda int64, beta, b *T, ldb int64, out *T, ldc int64) error {
	c := r.begin(h, "geam")
	as, bs, cs := operand(c, "A", opA, a, m, n, lda), operand(c, "B", opB, b, m, n, ldb), dense(c, "C", out, m, n, ldc)
	c.require((a != out || opA == cb.CUBLAS_OP_N && lda == ldc) && (b != out || opB == cb.CUBLAS_OP_N && ldb == ldc))
	alphas, betas := scalar(c, "alpha", alpha), scalar(c, "beta", beta)
	return c.run(func() {
		a, b, alpha, beta := as.open().read(opA), bs.open().read(opB), alphas(), betas()
		cs.open().update(false, 1, func(i, j int) T { return mix(alpha, a.at(i, j), beta, b.at(i, j)) }, 0)
	}, m, n)
}

func (r routines[T, R]) dgmm(h cb.Handle, side cb.SideMode, m, n int64, a *T, lda int64, x *T, inc int64, out *T, ldc int64) error {
	c := r.begin(h, "dgmm")
	as, xs, cs := dense(c, "A", a, m, n, lda), vector(c, "x", x, c.order(side, m, n), inc), dense(c, "C", out, m, n, ldc)
	return c.run(func() {
		a, x := as.open(), xs.open().copy()
		cs.open().update(false, 1, func(i, j int) T { return *a.at(i, j) * x[[2]int{i, j}[side]] }, 0)
	}, m, n)
}
