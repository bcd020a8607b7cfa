package cublas_test

import (
	"cmp"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sim"
)

// shifted is the operands of any batched routine, at some offset into their buffers.
type shifted[T cublas.Number] struct {
	a, b, c      cublas.Batch[T]
	tau          *cuda.Buffer[T]
	pivots, info *cuda.Buffer[int32]
}

// runShifted returns what a routine leaves in three lists of well-conditioned n×n matrices.
// The list with the given number starts an element late.
func runShifted[T cublas.Number](t *testing.T, s *cuda.Stream, n, late int, routine func(shifted[T]) error) (all []T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var lists [3]cublas.Batch[T]
	var buffers []*cuda.Buffer[T]
	for i := range lists {
		data, offset := make([]T, batchSize*n*n), count(i == late)
		for k := range data {
			data[k] = number[T](4*identity(k%n, k/n%n) + complex(rng.Float64()/float64(n), rng.Float64()/float64(n)))
		}
		whole := gt.Get(cuda.Upload(s, append(make([]T, offset), data...)))(t)
		defer whole.Close()
		buf := gt.Get(whole.Slice(offset, whole.Len()))(t)
		strided, list := cublas.NewBatch(buf, batchSize, n, n, cublas.ColMajor()), make([]cublas.Matrix[T], batchSize)
		for k := range list {
			list[k] = strided.At(k)
		}
		lists[i], buffers = cublas.BatchOf(list...), append(buffers, buf)
	}
	ints := func(n int) *cuda.Buffer[int32] { return gt.Own(cuda.Alloc[int32](s, n))(t) }
	gt.Do(t, routine(shifted[T]{lists[0], lists[1], lists[2], gt.Own(cuda.Alloc[T](s, batchSize*n))(t), ints(batchSize * n), ints(batchSize)}))
	for _, buf := range buffers {
		all = append(all, gt.Get(cuda.Download(s, buf))(t)...)
	}
	return all
}

func anyAddress[T cublas.Number](t *testing.T) {
	_, s := gt.Open(t)
	sizes, smallSizes := []int{16, 64, 256, 512}, []int{16, 64}
	if sim.Enabled() {
		sizes, smallSizes = sizes[:1], smallSizes[:1]
	}
	tolerance := 1024 * epsilon[T]()
	for name, c := range map[string]struct {
		sizes     []int
		tolerance float64
		routine   func(shifted[T]) error
	}{
		"Gemm":           {sizes, tolerance, func(o shifted[T]) error { return cublas.GemmBatched(s, 1, o.a, o.b, 1, o.c) }},
		"TransposedGemm": {sizes, tolerance, func(o shifted[T]) error { return cublas.GemmBatched(s, 1, o.a.T(), o.b.T(), 1, o.c) }},
		"TF32":           {sizes, 32 * tolerance, func(o shifted[T]) error { return cublas.GemmBatched(s, 1, o.a, o.b, 1, o.c, cublas.WithTF32()) }},
		"Trsm": {sizes, tolerance, func(o shifted[T]) error {
			return cmp.Or(cublas.TrsmBatched(s, cublas.Left, cublas.Lower, cublas.NonUnit, 1, o.a, o.b),
				cublas.TrsmBatched(s, cublas.Right, cublas.Upper, cublas.NonUnit, 1, o.a.T(), o.c))
		}},
		"LU": {sizes, tolerance, func(o shifted[T]) error {
			return cmp.Or(cublas.GetrfBatched(s, o.a, o.pivots, o.info), cublas.GetrsBatched(s, o.a, o.pivots, o.b), cublas.GetriBatched(s, o.a, o.pivots, o.c, o.info))
		}},
		"QR": {smallSizes, tolerance, func(o shifted[T]) error { // It is made for small matrices, and slow for others.
			return cmp.Or(cublas.GeqrfBatched(s, o.c, o.tau), cublas.GelsBatched(s, o.a, o.b, o.info),
				cublas.GemmBatched(s, 0, o.b, o.c, 0, o.a)) // Gels leaves A undefined.
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, n := range c.sizes {
				want := runShifted(t, s, n, -1, c.routine)
				for late := range 3 {
					for i, got := range runShifted(t, s, n, late, c.routine) {
						if diff := cmplx.Abs(widen(got) - widen(want[i])); !(diff <= c.tolerance*max(1, cmplx.Abs(widen(want[i])))) {
							t.Fatalf("size %d, with operand %d misaligned: element %d is %v, want %v", n, late, i, got, want[i])
						}
					}
				}
			}
		})
	}
}

// cuBLAS cannot see the addresses in a list. Given round sizes and strides, it may
// choose a kernel that reads several elements at once.
func TestListsOfRoundMatricesWorkAtAnyAddress(t *testing.T) {
	eachType(t, anyAddress[float32], anyAddress[float64], anyAddress[complex64], anyAddress[complex128])
}
