package sm80

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func open(t *testing.T) (*cuda.Stream, *Kernels) {
	t.Helper()
	dev, s := gt.Open(t)
	if major, _ := dev.ComputeCapability(); major < 8 {
		t.Skip("needs compute capability 8.0")
	}
	return s, gt.Own(LoadKernels(dev))(t)
}

func TestDoubleBufferedCopies(t *testing.T) {
	s, k := open(t)
	for _, rows := range []int{1, 2, 7} {
		want := make([]float32, 4*threads)
		x := make([]float32, rows*len(want))
		for i := range x {
			x[i] = float32(i * i % 1009)
			want[len(want)-1-i%len(want)] += x[i]
		}
		sums := gt.Own(cuda.Alloc[float32](s, len(want)))(t)
		gt.Do(t, k.SumRows(s, cuda.Blocks(1, threads), sums, gt.Own(cuda.Upload(s, x))(t)))
		gt.Holds(t, s, sums, want...)
	}
}

func TestCopiesMustBeAligned(t *testing.T) {
	s, k := open(t)
	src, dst := gt.Own(cuda.Upload(s, []int32{1, 2, 3, 4}))(t), gt.Own(cuda.Alloc[int32](s, 3))(t)
	for _, at := range [][2]int{{1, 2}, {2, 1}} {
		gt.Do(t, k.CopyNarrow(s, cuda.Blocks(1, 1), dst, src, at[0], at[1]))
		testenv.WantError(t, s.Synchronize(t.Context()), "copies.go:", "not a multiple of")
	}
	gt.Do(t, k.CopyNarrow(s, cuda.Blocks(1, 1), dst, src, 2, 2))
	gt.Holds(t, s, dst, 1, 3, 4)
}
