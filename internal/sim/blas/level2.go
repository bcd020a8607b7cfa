package blas

import cb "github.com/cugo/cugo/sys/libcublas"

// multiply queues y = alpha·A·x + beta·y, for an A of rows×cols.
func multiply[T number](c *call, a func() operator[T], rows, cols int64, alpha, x *T, incX int64, beta, y *T, incY int64) error {
	xs, ys, alphas, betas := vector(c, "x", x, cols, incX), vector(c, "y", y, rows, incY), scalar(c, "alpha", alpha), scalar(c, "beta", beta)
	return c.run(func() {
		a, x := a(), xs.open().copy()
		ys.open().update(false, alphas(), func(i, _ int) T { return a.times(i, x) }, betas())
	}, rows, cols)
}

func multiplyGeneral[T number](c *call, op cb.Operation, a matrix[T], alpha, x *T, incX int64, beta, y *T, incY int64) error {
	shape := a.read(op)
	return multiply(c, func() operator[T] { return a.open().read(op) }, int64(shape.rows), int64(shape.cols), alpha, x, incX, beta, y, incY)
}

func multiplyMirrored[T number](c *call, hermitian bool, a matrix[T], alpha, x *T, incX int64, beta, y *T, incY int64) error {
	return multiply(c, func() operator[T] { return a.open().mirrored(hermitian) }, int64(a.rows), int64(a.cols), alpha, x, incX, beta, y, incY)
}

func (r routines[T, R]) gemv(h cb.Handle, op cb.Operation, m, n int64, alpha, a *T, lda int64, x *T, incX int64, beta, y *T, incY int64) error {
	c := r.begin(h, "gemv")
	return multiplyGeneral(c, op, dense(c, "A", a, m, n, lda), alpha, x, incX, beta, y, incY)
}

func (r routines[T, R]) gbmv(h cb.Handle, op cb.Operation, m, n, kl, ku int64, alpha, a *T, lda int64, x *T, incX int64, beta, y *T, incY int64) error {
	c := r.begin(h, "gbmv")
	return multiplyGeneral(c, op, banded(c, a, m, n, kl, ku, lda), alpha, x, incX, beta, y, incY)
}

func (r routines[T, R]) symv(hermitian bool) any {
	return func(h cb.Handle, fill cb.FillMode, n int64, alpha, a *T, lda int64, x *T, incX int64, beta, y *T, incY int64) error {
		c := r.begin(h, named("symv", hermitian))
		return multiplyMirrored(c, hermitian, triangle(c, "A", fill, a, n, lda), alpha, x, incX, beta, y, incY)
	}
}

func (r routines[T, R]) hbmv(h cb.Handle, fill cb.FillMode, n, k int64, alpha, a *T, lda int64, x *T, incX int64, beta, y *T, incY int64) error {
	c := r.begin(h, "hbmv")
	return multiplyMirrored(c, true, bandedTriangle(c, fill, a, n, k, lda), alpha, x, incX, beta, y, incY)
}

func (r routines[T, R]) hpmv(h cb.Handle, fill cb.FillMode, n int64, alpha, a, x *T, incX int64, beta, y *T, incY int64) error {
	c := r.begin(h, "hpmv")
	return multiplyMirrored(c, true, packed(c, fill, a, n), alpha, x, incX, beta, y, incY)
}

// applyTriangle queues x = A·x or, if the routine's name says so, x = A⁻¹·x.
func applyTriangle[T number](c *call, a matrix[T], op cb.Operation, diag cb.DiagType, x *T, inc int64) error {
	xs := vector(c, "x", x, int64(a.rows), inc)
	return c.run(func() {
		a, xs := a.open().triangular(op, diag), xs.open()
		if x := xs.copy(); c.Name[2:] == "sv" {
			a.solve(x)
			xs.store(x)
		} else {
			xs.update(false, 1, func(i, _ int) T { return a.times(i, x) }, 0)
		}
	}, int64(a.rows))
}

func (r routines[T, R]) trxv(name string) any {
	return func(h cb.Handle, fill cb.FillMode, op cb.Operation, diag cb.DiagType, n int64, a *T, lda int64, x *T, inc int64) error {
		c := r.begin(h, name)
		return applyTriangle(c, triangle(c, "A", fill, a, n, lda), op, diag, x, inc)
	}
}

func (r routines[T, R]) tbxv(name string) any {
	return func(h cb.Handle, fill cb.FillMode, op cb.Operation, diag cb.DiagType, n, k int64, a *T, lda int64, x *T, inc int64) error {
		c := r.begin(h, name)
		return applyTriangle(c, bandedTriangle(c, fill, a, n, k, lda), op, diag, x, inc)
	}
}

func (r routines[T, R]) tpxv(name string) any {
	return func(h cb.Handle, fill cb.FillMode, op cb.Operation, diag cb.DiagType, n int64, a, x *T, inc int64) error {
		c := r.begin(h, name)
		return applyTriangle(c, packed(c, fill, a, n), op, diag, x, inc)
	}
}

// addOuter queues A += alpha·x·yᵀ or alpha·x·yᴴ and, if twice, the transpose or the adjoint of that.
func addOuter[T, A number](c *call, hermitian, twice bool, a matrix[T], alpha *A, x *T, incX int64, y *T, incY int64) error {
	xs, ys, alphas := vector(c, "x", x, int64(a.rows), incX), vector(c, "y", y, int64(a.cols), incY), scalar(c, "alpha", alpha)
	return c.run(func() {
		x, y, alpha := xs.open().copy(), ys.open().copy(), convert[T](alphas())
		if alpha == 0 {
			return
		}
		term := func(i, j int) T { return alpha * x[i] * conjIf(hermitian, y[j]) }
		a.open().update(hermitian, 1, func(i, j int) T {
			if twice {
				return term(i, j) + conjIf(hermitian, term(j, i))
			}
			return term(i, j)
		}, 1)
	}, int64(a.rows), int64(a.cols))
}

func (r routines[T, R]) ger(h cb.Handle, m, n int64, alpha, x *T, incX int64, y *T, incY int64, a *T, lda int64) error {
	c := r.begin(h, "ger")
	return addOuter(c, false, false, dense(c, "A", a, m, n, lda), alpha, x, incX, y, incY)
}

func syr[T, A number](l *library, hermitian bool) any {
	return func(h cb.Handle, fill cb.FillMode, n int64, alpha *A, x *T, inc int64, a *T, lda int64) error {
		c := l.begin(h, named("syr", hermitian))
		return addOuter(c, hermitian, false, triangle(c, "A", fill, a, n, lda), alpha, x, inc, x, inc)
	}
}

func (r routines[T, R]) hpr(h cb.Handle, fill cb.FillMode, n int64, alpha *R, x *T, inc int64, a *T) error {
	c := r.begin(h, "hpr")
	return addOuter(c, true, false, packed(c, fill, a, n), alpha, x, inc, x, inc)
}

func (r routines[T, R]) syr2(hermitian bool) any {
	return func(h cb.Handle, fill cb.FillMode, n int64, alpha, x *T, incX int64, y *T, incY int64, a *T, lda int64) error {
		c := r.begin(h, named("syr2", hermitian))
		return addOuter(c, hermitian, true, triangle(c, "A", fill, a, n, lda), alpha, x, incX, y, incY)
	}
}

func (r routines[T, R]) hpr2(h cb.Handle, fill cb.FillMode, n int64, alpha, x *T, incX int64, y *T, incY int64, a *T) error {
	c := r.begin(h, "hpr2")
	return addOuter(c, true, true, packed(c, fill, a, n), alpha, x, incX, y, incY)
}
