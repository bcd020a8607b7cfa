package gputest

import (
	"cmp"
	_ "embed"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sim"
)

//go:generate go tool cugo gen --arch compute_60 --images-only kernels.cu

// PTX is kernels.cu, compiled.
//
//go:embed kernels.ptx
var PTX []byte

// Kernels is a module of kernels.cu, with the most used ones looked up.
type Kernels struct {
	*cuda.Module
	Saxpy, Add, CountOther *cuda.Kernel

	gate *cuda.Kernel
}

// Load loads the kernels until the test ends.
func Load(t testing.TB, dev *cuda.Device) *Kernels {
	t.Helper()
	m := Own(dev.LoadModule(PTX, cuda.WithReadOnly("saxpy", 1), cuda.WithReadOnly("count_other", 0)))(t)
	get := func(name string) *cuda.Kernel { return Get(m.Kernel(name))(t) }
	return &Kernels{m, get("saxpy"), get("add"), get("count_other"), get("gate")}
}

// Block keeps s busy until release is called. The test fails if that takes more
// than some seconds, as when something has waited for s.
func (k *Kernels) Block(t testing.TB, s *cuda.Stream) (release func()) {
	t.Helper()
	flags := Own(cuda.AllocPinned[int32](s.Device(), 2))(t)
	data := flags.Data()
	limit := 5 * time.Second
	if sim.Enabled() {
		limit *= 5 // The work that goes on meanwhile is slower.
	}
	Do(t, k.gate.Launch(s, cuda.LaunchConfig{}, flags, limit))
	release = func() { atomic.StoreInt32(&data[0], 1) }
	t.Cleanup(func() {
		if release(); atomic.LoadInt32(&data[1]) != 0 {
			t.Error("the blocked stream was never released")
		}
	})
	return release
}

// Delay queues a kernel that takes some time.
func (k *Kernels) Delay(s *cuda.Stream, d time.Duration) error {
	flags, err := cuda.Alloc[int32](s, 2)
	return cmp.Or(err, cuda.Fill(s, flags, 0), k.gate.Launch(s, cuda.LaunchConfig{}, flags, d), flags.Close())
}
