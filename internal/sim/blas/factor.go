package blas

import (
	"math"
	"math/cmplx"

	cb "github.com/cugo/cugo/sys/libcublas"
)

// batch queues f for each matrix of a batch. info, on the device or nil, gets its results.
func (c *call) batch(count int32, hostInfo, info *int32, f func(k int) int32) error {
	if hostInfo != nil {
		*hostInfo = 0
	}
	addr := address(info)
	return c.run(func() {
		for k := range int(count) {
			if result := f(k); addr != 0 {
				load[int32](c, "info", addr, k+1)[k] = result
			}
		}
	}, int64(count))
}

func small[T number](c *call, name string, rows, cols, ld int32) matrix[T] {
	return dense[T](c, name, nil, int64(rows), int64(cols), int64(ld))
}

// singular returns the place, from 1, of the first zero on the diagonal, or 0.
func (m matrix[T]) singular() int32 {
	for i := range min(m.rows, m.cols) {
		if *m.at(i, i) == 0 {
			return int32(i + 1)
		}
	}
	return 0
}

func (m matrix[T]) swapRows(a, b int) {
	for j := range m.cols {
		*m.at(a, j), *m.at(b, j) = *m.at(b, j), *m.at(a, j)
	}
}

// upper and unitLower read the triangles of a matrix's first square.
func (m matrix[T]) upper() operator[T] {
	m.rows, m.kl = m.cols, 0
	return m.triangular(cb.CUBLAS_OP_N, cb.CUBLAS_DIAG_NON_UNIT)
}

func (m matrix[T]) unitLower() operator[T] {
	m.ku = 0
	return m.triangular(cb.CUBLAS_OP_N, cb.CUBLAS_DIAG_UNIT)
}

func pivotsOf(c *call, p *int32, k, n int) []int32 {
	return load[int32](c, "pivots", address(p), (k+1)*n)[k*n:]
}

func (r routines[T, R]) getrf(h cb.Handle, n int32, list **T, ld int32, pivots, info *int32, count int32) error {
	c := r.begin(h, "getrfBatched")
	layout := small[T](c, "A", n, n, ld)
	return c.batch(count, nil, info, func(k int) int32 {
		a, pivots := layout.nth(list, k), pivotsOf(c, pivots, k, int(n))
		for j := range a.cols {
			best := j
			for i := j; i < a.rows; i++ {
				if magnitude(*a.at(i, j)) > magnitude(*a.at(best, j)) {
					best = i
				}
			}
			a.swapRows(j, best)
			pivots[j] = int32(best + 1)
			for i := j + 1; i < a.rows && *a.at(j, j) != 0; i++ {
				*a.at(i, j) /= *a.at(j, j)
				for l := j + 1; l < a.cols; l++ {
					*a.at(i, l) -= *a.at(i, j) * *a.at(j, l)
				}
			}
		}
		return a.singular()
	})
}

func (r routines[T, R]) solveLU(lu matrix[T], pivots []int32, b matrix[T]) {
	for i, other := range pivots {
		b.swapRows(i, min(max(int(other), 1), b.rows)-1)
	}
	r.divide(cb.CUBLAS_SIDE_LEFT, 1, lu.unitLower(), b)
	r.divide(cb.CUBLAS_SIDE_LEFT, 1, lu.upper(), b)
}

func (c *call) untransposed(op cb.Operation) {
	if op != cb.CUBLAS_OP_N {
		c.refuse(cb.CUBLAS_STATUS_NOT_SUPPORTED)
	}
}

func (r routines[T, R]) getrs(h cb.Handle, op cb.Operation, n, nrhs int32, a **T, lda int32, pivots *int32, b **T, ldb int32, hostInfo *int32, count int32) error {
	c := r.begin(h, "getrsBatched")
	c.untransposed(op)
	as, bs := small[T](c, "A", n, n, lda), small[T](c, "B", n, nrhs, ldb)
	return c.batch(min(n, nrhs, 1)*count, hostInfo, nil, func(k int) int32 {
		r.solveLU(as.nth(a, k), pivotsOf(c, pivots, k, int(n)), bs.nth(b, k))
		return 0
	})
}

func (r routines[T, R]) getri(h cb.Handle, n int32, a **T, lda int32, pivots *int32, out **T, ldc int32, info *int32, count int32) error {
	c := r.begin(h, "getriBatched")
	as, cs := small[T](c, "A", n, n, lda), small[T](c, "C", n, n, ldc)
	return c.batch(min(n, 1)*count, nil, info, func(k int) int32 {
		lu, inverse := as.nth(a, k), cs.nth(out, k)
		inverse.update(false, 1, func(i, j int) T { return convert[T](float64(flag(i == j))) }, 0)
		r.solveLU(lu, pivotsOf(c, pivots, k, int(n)), inverse)
		return lu.singular()
	})
}

// reflect applies the adjoint of the j-th reflector to the columns of b from first on.
func (m matrix[T]) reflect(j int, tau T, b matrix[T], first int) {
	for l := first; l < b.cols; l++ {
		along := *b.at(j, l)
		for i := j + 1; i < m.rows; i++ {
			along += conjIf(true, *m.at(i, j)) * *b.at(i, l)
		}
		along *= conjIf(true, tau)
		*b.at(j, l) -= along
		for i := j + 1; i < m.rows; i++ {
			*b.at(i, l) -= along * *m.at(i, j)
		}
	}
}

// householder makes the QR factors in place, and returns each reflector's tau.
func (m matrix[T]) householder() []T {
	taus := make([]T, min(m.rows, m.cols))
	for j := range taus {
		head, below := widen(*m.at(j, j)), 0.0
		for i := j + 1; i < m.rows; i++ {
			below = math.Hypot(below, cmplx.Abs(widen(*m.at(i, j))))
		}
		if below == 0 && imag(head) == 0 {
			continue
		}
		diagonal := complex(-math.Copysign(math.Hypot(cmplx.Abs(head), below), real(head)), 0)
		for i := j + 1; i < m.rows; i++ {
			*m.at(i, j) /= narrow[T](head - diagonal)
		}
		*m.at(j, j), taus[j] = narrow[T](diagonal), narrow[T]((diagonal-head)/diagonal)
		m.reflect(j, taus[j], m, j+1)
	}
	return taus
}

func (r routines[T, R]) geqrf(h cb.Handle, m, n int32, a **T, lda int32, tau **T, hostInfo *int32, count int32) error {
	c := r.begin(h, "geqrfBatched")
	as, taus := small[T](c, "A", m, n, lda), small[T](c, "tau", 1, min(m, n), 1)
	return c.batch(count, hostInfo, nil, func(k int) int32 {
		taus.nth(tau, k).store(as.nth(a, k).householder())
		return 0
	})
}

func (r routines[T, R]) gels(h cb.Handle, op cb.Operation, m, n, nrhs int32, a **T, lda int32, b **T, ldb int32, hostInfo, info *int32, count int32) error {
	c := r.begin(h, "gelsBatched")
	if c.untransposed(op); m < n {
		c.refuse(cb.CUBLAS_STATUS_NOT_SUPPORTED)
	}
	as, bs := small[T](c, "A", m, n, lda), small[T](c, "B", m, nrhs, ldb)
	return c.batch(min(n, nrhs, 1)*count, hostInfo, info, func(k int) int32 {
		qr, x := as.nth(a, k), bs.nth(b, k)
		for j, tau := range qr.householder() {
			qr.reflect(j, tau, x, 0)
		}
		x.rows = qr.cols
		r.divide(cb.CUBLAS_SIDE_LEFT, 1, qr.upper(), x)
		return qr.singular()
	})
}
