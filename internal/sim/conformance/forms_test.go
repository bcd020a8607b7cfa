package conformance

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// The forms that cugo's own compiler writes and NVIDIA's seldom do. The kernel's comments say what
// it writes.
func TestFormsOfGoKernels(t *testing.T) {
	dev, s := gt.Open(t)
	needCapability(t, dev, 9)
	k := gt.Get(gt.Own(dev.LoadModule(read(t, "forms.ptx")))(t).Kernel("forms$fast"))(t)
	out := gt.Own(cuda.AllocPinned[uint32](dev, 12))(t)
	clear(out.Data())
	gt.Do(t, k.Launch(s, shared(line(1, 96), 48), [4]uint32{10, 11, 12, 13}, out), s.Synchronize(t.Context()))
	if want := []uint32{12, 3, 3, 77, 78, 48, 0xffff_fff0, 60, 5, 1, 2, 7}; !slices.Equal(out.Data(), want) {
		t.Errorf("got %d, want %d", out.Data(), want)
	}
}
