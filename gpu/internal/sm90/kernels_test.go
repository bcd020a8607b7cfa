package sm90

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestProgrammaticLaunchesStayInOrder(t *testing.T) {
	dev, s := gt.Open(t)
	if major, _ := dev.ComputeCapability(); major < 9 {
		t.Skip("needs compute capability 9.0")
	}
	const blocks, threads, steps = 4, 64, 20
	k, cfg := gt.Own(LoadKernels(dev))(t), cuda.Blocks(blocks, threads)
	cfg.Programmatic = true
	x, y := gt.Own(cuda.Upload(s, make([]int32, blocks*threads)))(t), gt.Own(cuda.Alloc[int32](s, blocks*threads))(t)
	for range steps {
		gt.Do(t, k.Increment(s, cfg, y, x))
		x, y = y, x
	}
	gt.Holds(t, s, x, slices.Repeat([]int32{steps}, x.Len())...)
}
