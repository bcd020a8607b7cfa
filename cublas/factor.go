package cublas

import (
	"math"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libcublas"
)

// These routines are for many small matrices. cuBLAS has them only for column-major
// ones, so others pass through a copy.

// A factored batch is one as those routines take it.
type factored[T Number] struct {
	given, used       operand
	pointers          **T
	rows, cols, ld, n int32
}

// narrow is [call.ready] for a routine without a 64-bit entry point.
func (c *call) narrow(fits bool) bool {
	for i := range c.operands {
		if o := &c.operands[i]; o.form == batchForm && max(o.count, o.extent(), o.rows, o.cols, o.stride) > math.MaxInt32 {
			c.note(fault.Invalidf("%s (%s) is too large: this routine counts in 32 bits", o.name, o.shape()))
		}
	}
	return c.ready(matrixLevel, fits)
}

func arrange[T Number](c *call, o operand) factored[T] {
	used := c.plain(o)
	return factored[T]{o, used, pointer[*T](c.pointerArray(&used, o.count)), int32(o.rows), int32(o.cols), int32(used.stride), int32(o.count)}
}

// each takes a buffer with n elements for each of a batch's matrices.
func (c *call) each(name string, v view, batch *operand, n int, u use) operand {
	return c.sized(name, v, batch.count*n, u)
}

// noteInfo turns what cuBLAS has said of its arguments into an error.
func (c *call) noteInfo() {
	if c.ok() && c.info != 0 {
		c.err = fault.Invalidf("cuBLAS refused its argument %d: %w", -c.info, libcublas.CUBLAS_STATUS_INVALID_VALUE)
	}
}

// GetrfBatched replaces each square A with L and U, where P·A = L·U and L's diagonal of
// ones is not stored, by cublas?getrfBatched.
//
// As in LAPACK, pivots gets n numbers for each matrix: row i was exchanged with row
// pivots[i]-1. info gets one: 0, or k if U's k-th diagonal element, from 1, is zero.
func GetrfBatched[T Number](s *cuda.Stream, a Batch[T], pivots, info *cuda.Buffer[int32]) error {
	return submit(s, "cublas.GetrfBatched", func(c *call) {
		a := c.out("A", a.v)
		pivots, info := c.each("pivots", vectorOf(pivots), &a, a.rows, written), c.each("info", vectorOf(info), &a, 1, written)
		if !c.narrow(a.rows == a.cols) {
			return
		}
		if a.empty() {
			c.zero(info.addr, info.size())
		} else if f := arrange[T](c, a); c.ok() {
			c.err = routinesOf[T]().getrf(c.Raw, f.rows, f.pointers, f.ld, pointer[int32](pivots.addr), pointer[int32](info.addr), f.n)
			c.writeBack(f.given, f.used)
		}
	})
}

// GetrsBatched computes B = A⁻¹·B from what [GetrfBatched] has made of each A, by cublas?getrsBatched.
// Each A is n×n, and each B is n×k.
func GetrsBatched[T Number](s *cuda.Stream, lu Batch[T], pivots *cuda.Buffer[int32], b Batch[T]) error {
	return submit(s, "cublas.GetrsBatched", func(c *call) {
		lu, b := c.in("LU", lu.v), c.out("B", b.v)
		pivots := c.each("pivots", vectorOf(pivots), &lu, lu.rows, read)
		if !c.narrow(lu.square(b.rows) && lu.suits(&b)) {
			return
		}
		if f, x := arrange[T](c, lu), arrange[T](c, b); c.ok() {
			c.err = routinesOf[T]().getrs(c.Raw, libcublas.CUBLAS_OP_N, f.rows, x.cols, f.pointers, f.ld, pointer[int32](pivots.addr), x.pointers, x.ld, &c.info, f.n)
			c.noteInfo()
			c.writeBack(x.given, x.used)
		}
	})
}

// GetriBatched computes C = A⁻¹ from what [GetrfBatched] has made of each A, by
// cublas?getriBatched. info is as there.
func GetriBatched[T Number](s *cuda.Stream, lu Batch[T], pivots *cuda.Buffer[int32], c Batch[T], info *cuda.Buffer[int32]) error {
	cv := c.v
	return submit(s, "cublas.GetriBatched", func(c *call) {
		lu, out := c.in("LU", lu.v), c.out("C", cv)
		pivots, info := c.each("pivots", vectorOf(pivots), &lu, lu.rows, read), c.each("info", vectorOf(info), &lu, 1, written)
		if !c.narrow(lu.rows == lu.cols && out.shapedAs(&lu) && lu.suits(&out)) {
			return
		}
		if lu.empty() {
			c.zero(info.addr, info.size())
		} else if f, x := arrange[T](c, lu), arrange[T](c, out); c.ok() {
			c.err = routinesOf[T]().getri(c.Raw, f.rows, f.pointers, f.ld, pointer[int32](pivots.addr), x.pointers, x.ld, pointer[int32](info.addr), f.n)
			c.writeBack(x.given, x.used)
		}
	})
}

// GeqrfBatched replaces each A with R and, below it, the reflectors of Q, where
// A = Q·R, by cublas?geqrfBatched. tau gets min(rows, cols) numbers for each matrix.
//
// Q is H₀·H₁·…, where Hⱼ = I - tau[j]·v·vᴴ, and v is j zeros, a one, and then the rest
// of column j.
func GeqrfBatched[T Number](s *cuda.Stream, a Batch[T], tau *cuda.Buffer[T]) error {
	return submit(s, "cublas.GeqrfBatched", func(c *call) {
		a := c.out("A", a.v)
		tau := c.each("tau", vectorOf(tau), &a, min(a.rows, a.cols), written)
		if !c.narrow(true) {
			return
		}
		tau.step = min(a.rows, a.cols)
		if f, taus := arrange[T](c, a), c.pointerArray(&tau, a.count); c.ok() {
			c.err = routinesOf[T]().geqrf(c.Raw, f.rows, f.cols, f.pointers, f.ld, pointer[*T](taus), &c.info, f.n)
			c.noteInfo()
			c.writeBack(f.given, f.used)
		}
	})
}

// GelsBatched finds the X that minimises ‖A·X - B‖ for each A, which has at least as
// many rows as columns, by cublas?gelsBatched. X replaces the first rows of B, and the
// rest of B and all of A are overwritten. info gets a number for each matrix: 0, or k if
// the k-th diagonal element of its R, from 1, is zero.
func GelsBatched[T Number](s *cuda.Stream, a, b Batch[T], info *cuda.Buffer[int32]) error {
	return submit(s, "cublas.GelsBatched", func(c *call) {
		a, b := c.out("A", a.v), c.out("B", b.v)
		info := c.each("info", vectorOf(info), &a, 1, written)
		if !c.narrow(a.rows >= a.cols && a.rows == b.rows && a.suits(&b)) {
			return
		}
		c.zero(info.addr, info.size())
		if a.empty() || b.empty() {
			return
		}
		if f, x := arrange[T](c, a), arrange[T](c, b); c.ok() {
			c.err = routinesOf[T]().gels(c.Raw, libcublas.CUBLAS_OP_N, f.rows, f.cols, x.cols, f.pointers, f.ld, x.pointers, x.ld, &c.info, pointer[int32](info.addr), f.n)
			c.noteInfo()
			c.writeBack(x.given, x.used)
		}
	})
}
