package cublas_test

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

func TestTensorsAndMatricesShareMemory(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, []complex64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 2, 2, 3))(t)
	y := gt.Own(tensor.Alloc[complex64](s, 2, 2, 2))(t)
	holds := func(view *tensor.Tensor[complex64], want ...complex64) {
		t.Helper()
		if got := gt.Get(tensor.Download(s, view))(t); !slices.Equal(got, want) {
			t.Errorf("%v holds %v, want %v", view, got, want)
		}
	}
	right := cublas.MatrixOfTensor(x.Index(1, 1).T()) // 3×2, column-major with a stride of 6
	gt.Do(t, cublas.GemmBatched(s, 1, cublas.BatchOfTensor(x), right, 0, cublas.BatchOfTensor(y.Permute(1, 0, 2))))
	holds(y, 32, 68, 122, 266, 77, 167, 167, 365)
	holds(right.Slice(1, 3, 0, 2).Tensor(), 5, 11, 6, 12)
	holds(right.T().Tensor(), 4, 5, 6, 10, 11, 12)
	holds(right.Slice(3, 3, 2, 2).Tensor())
	holds(cublas.MatrixOfTensor(x.Index(2, 1).Slice(0, 1, 2)).Tensor(), 8, 11)

	for want, m := range map[string]cublas.Matrix[complex64]{
		"does not have 2 axes":    cublas.MatrixOfTensor(x),
		"neither contiguous rows": cublas.MatrixOfTensor(x.Index(2, 0)),
		"has no axis 3":           cublas.BatchOfTensor(x.Index(3, 0)).At(0),
		"cannot be conjugated":    cublas.MatrixOfTensor(right.H().Tensor()),
		"tensor is nil":           cublas.MatrixOfTensor[complex64](nil),
	} {
		gt.Refused(t, cublas.Gemm(s, 1, m, m, 0, m), cuda.ErrInvalid, want)
	}
}
