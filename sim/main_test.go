package sim_test

import (
	"os"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

//go:generate go tool cugo gen --arch compute_60 --images-only -o testdata testdata/bugs.cu

// These tests are of the simulator, whatever the machine has. Some of their kernels
// would hang a GPU.
func TestMain(m *testing.M) {
	if !testenv.IsChild() {
		_ = os.Setenv("CUGO_DEVICE", "sim")
	}
	m.Run()
}

// A rig has the kernels of bugs.cu.
type rig struct {
	t   *testing.T
	dev *cuda.Device
	s   *cuda.Stream
	m   *cuda.Module
}

func newRig(t *testing.T) *rig {
	dev, s := gt.Open(t)
	return &rig{t, dev, s, gt.Own(dev.LoadModule(gt.Get(os.ReadFile("testdata/bugs.ptx"))(t)))(t)}
}

func (r *rig) ints(n int) *cuda.Buffer[int32] { return gt.Own(cuda.Upload(r.s, make([]int32, n)))(r.t) }

func (r *rig) launch(name string, cfg cuda.LaunchConfig, args ...any) {
	r.t.Helper()
	gt.Do(r.t, gt.Get(r.m.Kernel(name))(r.t).Launch(r.s, cfg, args...))
}

func threads(n int) cuda.LaunchConfig { return cuda.Blocks(1, n) }
