package cublas_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// cuBLAS takes other paths for large matrices, with more workspace and more launches.
func TestLargeRoutinesCanBeCaptured(t *testing.T) {
	cudatest.NeedGPU(t, "the simulator has one path for every size")
	_, s := gt.Open(t)
	const count, n = 2, 600
	left, right := gt.Own(cuda.Alloc[float64](s, count*n*n))(t), gt.Own(cuda.Alloc[float64](s, count*n*n))(t)
	spare, tau := gt.Own(cuda.Alloc[float64](s, count*n*n))(t), gt.Own(cuda.Alloc[float64](s, count*n))(t)
	pivots, info := gt.Own(cuda.Alloc[int32](s, count*n))(t), gt.Own(cuda.Alloc[int32](s, count))(t)
	as, bs, cs := cublas.NewBatch(left, count, n, n), cublas.NewBatch(right, count, n, n), cublas.NewBatch(spare, count, n, n)
	a, b, c := as.At(0), bs.At(0), cs.At(0)
	const lower, nonUnit = cublas.Lower, cublas.NonUnit
	// Each A is 2·I, and each B and C all ones. The work leaves want in B's first row.
	for name, test := range map[string]struct {
		want float64
		work func(s *cuda.Stream) error
	}{
		"Trsv":        {0.5, func(s *cuda.Stream) error { return cublas.Trsv(s, lower, nonUnit, a, b.Row(0)) }},
		"Trmv":        {2, func(s *cuda.Stream) error { return cublas.Trmv(s, lower, nonUnit, a, b.Row(0)) }},
		"Symv":        {3, func(s *cuda.Stream) error { return cublas.Symv(s, lower, 1, a, c.Row(0), 1, b.Row(0)) }},
		"Symm":        {3, func(s *cuda.Stream) error { return cublas.Symm(s, cublas.Left, lower, 1, a, c, 1, b) }},
		"Syrk":        {n, func(s *cuda.Stream) error { return cublas.Syrk(s, cublas.Upper, 1, c, 0, b) }},
		"Syr2k":       {4, func(s *cuda.Stream) error { return cublas.Syr2k(s, cublas.Upper, 1, a, c, 0, b) }},
		"Trmm":        {2, func(s *cuda.Stream) error { return cublas.Trmm(s, cublas.Left, lower, nonUnit, 1, a, b) }},
		"Trsm":        {0.5, func(s *cuda.Stream) error { return cublas.Trsm(s, cublas.Left, lower, nonUnit, 1, a, b) }},
		"TrsmBatched": {0.5, func(s *cuda.Stream) error { return cublas.TrsmBatched(s, cublas.Left, lower, nonUnit, 1, as, bs) }},
		"GetrsBatched": {0.5, func(s *cuda.Stream) error {
			return cmp.Or(cublas.GetrfBatched(s, as, pivots, info), cublas.GetrsBatched(s, as, pivots, bs))
		}},
		"GetriBatched": {1, func(s *cuda.Stream) error {
			return cmp.Or(cublas.GetrfBatched(s, as, pivots, info), cublas.GetriBatched(s, as, pivots, cs, info), cublas.Gemv(s, 2, c, bs.At(1).Row(0), 0, b.Row(0)))
		}},
		"GeqrfBatched": {4, func(s *cuda.Stream) error { // R's diagonal is 2 or -2.
			return cmp.Or(cublas.GeqrfBatched(s, as.Slice(0, 200, 0, 200), gt.Get(tau.Slice(0, count*200))(t)), cublas.Gemv(s, 1, a, a.Diagonal(), 0, b.Row(0)))
		}},
		"GelsBatched": {0.5, func(s *cuda.Stream) error {
			return cublas.GelsBatched(s, as.Slice(0, 200, 0, 150), bs.Slice(0, 200, 0, n), info)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{t: t, s: s}
			gt.Do(t, cuda.Fill(s, left, 0), cuda.Fill(s, right, 1), cuda.Fill(s, spare, 1))
			gt.Do(t, cublas.Axpy(s, 2, b.Row(0), a.Diagonal()), cublas.Axpy(s, 2, b.Row(0), as.At(1).Diagonal()))
			f.captured(test.work)
			gt.Holds(t, s, gt.Get(right.Slice(0, n))(t), slices.Repeat([]float64{test.want}, n)...)
		})
	}
}

func TestSizesPast31Bits(t *testing.T) {
	cudatest.NeedGPU(t, "it takes 8 GiB")
	_, s := gt.Open(t)
	const rows = 1<<30 + 8
	buf := gt.Own(cuda.Alloc[float32](s, 2*rows))(t)
	tail := func(b *cuda.Buffer[float32]) *cuda.Buffer[float32] { return gt.Get(b.Slice(b.Len()-2, b.Len()))(t) }
	gt.Do(t, cuda.Fill(s, buf, 0), cuda.Copy(s, tail(buf), cuda.Host([]float32{3, 4})), cublas.Scal(s, 2, cublas.NewVector(buf)))
	gt.Holds(t, s, tail(buf), 6, 8)
	if norm := gt.Get(cublas.Nrm2(s, cublas.NewVector(buf)))(t); math.Abs(norm-10) > 1e-5 {
		t.Errorf("norm %v, want 10", norm)
	}
	// The last 16×16 block of a matrix with more than 2³¹ elements.
	m, out := cublas.NewMatrix(buf, 16, 2*rows/16), gt.Own(cuda.Alloc[float32](s, 256))(t)
	block := m.Slice(0, 16, 2*rows/16-16, 2*rows/16)
	gt.Do(t, cublas.Gemm(s, 1, block, block.T(), 0, cublas.NewMatrix(out, 16, 16)))
	gt.Holds(t, s, tail(out), 0, 100)
	// A row of more than 2³¹ elements, and an index into it.
	row := cublas.NewMatrix(buf, 1, 2*rows)
	last := cublas.NewMatrix(gt.Get(out.Slice(255, 256))(t), 1, 1)
	gt.Do(t, cublas.Gemv(s, 2, row, row.Row(0), 0, last.Row(0)))
	gt.Holds(t, s, tail(out), 0, 200)
	if i := gt.Get(cublas.Iamax(s, row.Row(0)))(t); i != 2*rows-1 {
		t.Errorf("the largest is at %d", i)
	}
	gt.Refused(t, cublas.GeqrfBatched(s, row.Repeat(1, 0), gt.Get(out.Slice(0, 1))(t)), cuda.ErrInvalid, "32 bits")
}
