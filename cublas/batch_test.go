package cublas_test

import (
	"cmp"
	"math/cmplx"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

const batchSize = 3

// agree checks two matrices, within the fixture's tolerance.
func (f *fixture) agree(what string, rows, cols int, got, want elements) {
	f.t.Helper()
	for k := range rows * cols {
		if i, j := k/cols, k%cols; !f.near(got(i, j), want(i, j)) {
			f.t.Fatalf("choices %v: %s has %v at (%d, %d), want %v", f.choices, what, got(i, j), i, j, want(i, j))
		}
	}
}

// dominant returns matrices that are well conditioned, and that need their rows exchanged.
func (f *fixture) dominant(rows, cols int) form {
	return form{rows, cols, true, cublas.Full, func(i, j int) complex128 { return f.small()/4 + complex(8*float64(count(i == (j+1)%rows)), 0) }}
}

// frozen returns what the arrays hold now.
func frozen[T cublas.Element](arrays []*array[T]) (all []elements) {
	for _, a := range arrays {
		old := *a
		old.want = append([]T(nil), a.want...)
		all = append(all, old.at)
	}
	return all
}

func identity(i, j int) complex128 { return complex(float64(count(i == j)), 0) }

func upper(a elements) elements {
	return func(i, j int) complex128 { return a(i, j) * complex(float64(count(i <= j)), 0) }
}

// unitLower returns the part below the diagonal, and ones on it.
func unitLower(a elements) elements { return combine(1, combine(1, a, -1, upper(a)), 1, identity) }

func batched[T cublas.Number](t *testing.T) {
	const m, n, k = 3, 7, 5
	every(t, "GemmBatched", func(f *fixture) {
		alpha, beta := factors[T](f)
		a, as := batch[T](f, batchSize, f.either(), input(m, k))
		c, cs := batch[T](f, batchSize, f.either(), output(m, n, beta.value))
		var b cublas.Matrices[T]
		var bs []*array[T]
		if f.either() {
			b, bs = batch[T](f, batchSize, false, input(k, n))
		} else {
			shared, one := matrix[T](f, input(k, n))
			b, bs = shared, []*array[T]{one, one, one}
		}
		f.anywhere(func(s *cuda.Stream) error { return cublas.GemmBatched(s, alpha.host, a, b, beta.host, c) },
			func(s *cuda.Stream) error { return cublas.GemmBatched(s, alpha.buf, a, b, beta.host, c) })
		for i := range cs {
			cs[i].set(combine(alpha.value, times(as[i].at, bs[i].at, k), beta.value, cs[i].at))
		}
	})
	every(t, "TrsmBatched", func(f *fixture) {
		f.tolerance = 128 * epsilon[T]()
		side, listed := f.side(), f.either()
		order := [2]int{m, n}[side]
		o, diag := f.invertible(order)
		alpha, _ := factors[T](f)
		a, as := batch[T](f, batchSize, listed, o)
		b, bs := batch[T](f, batchSize, listed, output(m, n, 1))
		f.anywhere(func(s *cuda.Stream) error { return cublas.TrsmBatched(s, side, o.fill, diag, alpha.host, a, b) },
			func(s *cuda.Stream) error { return cublas.TrsmBatched(s, side, o.fill, diag, alpha.buf, a, b) })
		for i, old := range frozen(bs) {
			bs[i].accept(f)
			f.agree("A·X", m, n, atSide(side, as[i].triangular(diag), bs[i].at, order), combine(alpha.value, old, 0, nil))
		}
	})
	every(t, "LU", func(f *fixture) {
		f.tolerance = 256 * epsilon[T]()
		n, listed := choose(f, 1, 5, 35), f.either()
		a, as := batch[T](f, batchSize, listed, f.dominant(n, n))
		b, bs := batch[T](f, batchSize, listed, output(n, 2, 1))
		inverse, inverses := batch[T](f, batchSize, false, output(n, n, 0))
		pivots, info := plain[int32](f, batchSize*n, nil), plain[int32](f, batchSize, allNaN)
		f.run(func(s *cuda.Stream) error {
			return cmp.Or(cublas.GetrfBatched(s, a, pivots.buf, info.buf), cublas.GetrsBatched(s, a, pivots.buf, b), cublas.GetriBatched(s, a, pivots.buf, inverse, info.buf))
		})
		pivots.accept(f)
		info.set(constant(0))
		oldA, oldB := frozen(as), frozen(bs)
		for i := range as {
			as[i].accept(f)
			bs[i].accept(f)
			inverses[i].accept(f)
			rows := make([]int, n)
			for row := range rows {
				rows[row] = row
			}
			for row, other := range pivots.want[i*n:][:n] {
				rows[row], rows[other-1] = rows[other-1], rows[row]
			}
			f.agree("L·U", n, n, times(unitLower(as[i].at), upper(as[i].at), n), func(r, c int) complex128 { return oldA[i](rows[r], c) })
			f.agree("A·X", n, 2, times(oldA[i], bs[i].at, n), oldB[i])
			f.agree("A·A⁻¹", n, n, times(oldA[i], inverses[i].at, n), identity)
		}
	})
	every(t, "GeqrfBatched", func(f *fixture) {
		f.tolerance = 256 * epsilon[T]()
		size := choose(f, [2]int{5, 3}, [2]int{3, 5})
		rows, cols := size[0], size[1]
		a, as := batch[T](f, batchSize, f.either(), f.dominant(rows, cols))
		tau := plain[T](f, batchSize*3, allNaN)
		f.run(func(s *cuda.Stream) error { return cublas.GeqrfBatched(s, a, tau.buf) })
		tau.accept(f)
		for i, old := range frozen(as) {
			as[i].accept(f)
			qr := upper(as[i].at)
			for j := 2; j >= 0; j-- {
				v := func(r, _ int) complex128 { return unitLower(as[i].at)(r, j) }
				qr = times(combine(1, identity, -tau.at(3*i+j, 0), times(v, adjoint(v, true), 1)), qr, rows)
			}
			f.agree("Q·R", rows, cols, qr, old)
		}
	})
	every(t, "GelsBatched", func(f *fixture) {
		f.tolerance = 4096 * epsilon[T]()
		listed := f.either()
		a, as := batch[T](f, batchSize, listed, f.dominant(n, m))
		b, bs := batch[T](f, batchSize, listed, output(n, 2, 1))
		info := plain[int32](f, batchSize, allNaN)
		f.run(func(s *cuda.Stream) error { return cublas.GelsBatched(s, a, b, info.buf) })
		info.set(constant(0))
		oldA, oldB := frozen(as), frozen(bs)
		for i := range as {
			as[i].accept(f)
			bs[i].accept(f)
			residual := combine(1, times(oldA[i], bs[i].at, m), -1, oldB[i])
			f.agree("Aᴴ·(A·X - B)", m, 2, times(adjoint(oldA[i], true), residual, n), constant(0))
		}
	})
}

func TestBatches(t *testing.T) {
	eachType(t, batched[float32], batched[float64], batched[complex64], batched[complex128])
}

func TestASingularMatrixIsReported(t *testing.T) {
	_, s := gt.Open(t)
	matrices := func() cublas.Batch[float64] {
		return cublas.NewBatch(gt.Own(cuda.Upload(s, []float64{2, 0, 0, 2, 1, 0, 1, 0}))(t), 2, 2, 2)
	}
	pivots, info := gt.Own(cuda.Alloc[int32](s, 4))(t), gt.Own(cuda.Alloc[int32](s, 2))(t)
	lu := matrices()
	gt.Do(t, cublas.GetrfBatched(s, lu, pivots, info))
	gt.Holds(t, s, info, 0, 2)
	gt.Do(t, cuda.Fill(s, info, -1), cublas.GetriBatched(s, lu, pivots, matrices(), info))
	gt.Holds(t, s, info, 0, 2)
	gt.Do(t, cublas.GelsBatched(s, matrices(), matrices(), info))
	gt.Holds(t, s, info, 0, 2)
}

func TestLongListsAndInterleavedBatches(t *testing.T) {
	every(t, "heads", func(f *fixture) {
		// Each head is two columns of one matrix.
		const heads = 300
		x, xs := matrixIn[float32](f, input(2, 2*heads), false, false, 2*heads)
		y, ys := matrixIn[float32](f, output(2, 2*heads, 0), false, false, 2*heads)
		in, out := x.Slice(0, 2, 0, 2).Repeat(heads, 2), y.Slice(0, 2, 0, 2).Repeat(heads, 2)
		if f.either() {
			list := make([]cublas.Matrix[float32], heads)
			for i := range list {
				list[i] = out.At(i)
			}
			out = cublas.BatchOf(list...)
		}
		f.run(func(s *cuda.Stream) error { return cublas.GemmBatched(s, 1, in, in.T(), 0, out) })
		ys.set(func(i, j int) complex128 {
			return xs.at(i, j&^1)*xs.at(j%2, j&^1) + xs.at(i, j|1)*cmplx.Conj(xs.at(j%2, j|1))
		})
	})
}
