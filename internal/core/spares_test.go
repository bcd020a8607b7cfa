package core

import (
	"cmp"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A spareRig is a stream that keeps spares, on the simulator too.
type spareRig struct {
	*testing.T
	d      *Device
	s      *Stream
	check  func(error)
	before int // the pool's bytes that other tests have left in use
}

func newSpareRig(t *testing.T) *spareRig {
	d, check := openFirst(t)
	kept := d.keepsSpares.Swap(true)
	t.Cleanup(func() { d.keepsSpares.Store(kept) })
	if simulated := ffi.Driver.Installed() != nil; kept == simulated {
		t.Errorf("spares are kept: %v; the device is simulated: %v", kept, simulated)
	}
	r := &spareRig{T: t, d: d, s: newTestStream(t, d), check: check}
	Collect()
	r.before = r.taken()
	return r
}

// taken returns the bytes that the driver has given out, spares included.
func (r *spareRig) taken() int {
	bytes, err := r.d.poolAttribute(libcuda.CU_MEMPOOL_ATTR_USED_MEM_CURRENT)
	r.check(err)
	return int(bytes) - r.before
}

func (r *spareRig) wantTaken(bytes int) {
	r.Helper()
	r.check(cmp.Or(r.s.Synchronize(r.Context()), r.d.settle()))
	if got := r.taken(); got != bytes {
		r.Errorf("the driver has given out %d bytes, want %d", got, bytes)
	}
}

// cycle allocates and closes a buffer, and returns where it was.
func (r *spareRig) cycle(s *Stream, size int) libcuda.CUdeviceptr {
	span, err := s.Alloc("test", size)
	r.check(cmp.Or(err, span.Close()))
	return span.Address()
}

func TestASpareServesItsOwnStreamAndSize(t *testing.T) {
	r := newSpareRig(t)
	first := r.cycle(r.s, 4096)
	if r.cycle(r.s, 2048) == first || r.cycle(newTestStream(t, r.d), 4096) == first || r.cycle(r.s, 4096) != first {
		t.Error("the block went to the wrong buffer")
	}
	r.wantTaken(4096 + 2048 + 4096)
	x, xErr := r.s.Alloc("test", 4096)
	y, yErr := r.s.Alloc("test", 4096)
	if x.Address() == y.Address() {
		t.Error("two buffers have one block")
	}
	r.check(errors.Join(xErr, yErr, x.Close(), y.Close()))
}

func TestAStreamKeepsOnlyItsLatestSmallBlocks(t *testing.T) {
	r := newSpareRig(t)
	want := 0
	for i := range 3 * mostSpares {
		size := largestSpare - 1024*i
		if r.cycle(r.s, size); i >= 2*mostSpares {
			want += size
		}
	}
	r.cycle(r.s, largestSpare+1024)
	r.wantTaken(want)
}

func TestSparesGoBack(t *testing.T) {
	for name, event := range map[string]func(*spareRig, *Stream) error{
		"for a count":     func(r *spareRig, _ *Stream) error { _, _, err := r.d.PoolUsage(); return err },
		"for a trim":      func(r *spareRig, _ *Stream) error { return r.d.Trim() },
		"with the stream": func(r *spareRig, s *Stream) error { return cmp.Or(s.Synchronize(r.Context()), s.h.Close()) },
		"for lack of memory": func(r *spareRig, _ *Stream) error {
			return r.d.Reclaiming(func() error {
				if r.taken() > 0 {
					return libcuda.CUDA_ERROR_OUT_OF_MEMORY
				}
				return nil
			})
		},
		"for good under a limit": func(r *spareRig, s *Stream) error {
			defer r.cycle(s, 4096)
			return r.d.LimitPool(1 << 60)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSpareRig(t)
			s := newTestStream(t, r.d)
			r.cycle(s, 4096)
			r.check(s.Synchronize(t.Context()))
			r.wantTaken(4096)
			r.check(r.d.Do("test", func() error { return event(r, s) }))
			r.check(r.d.Synchronize(t.Context()))
			r.wantTaken(0)
		})
	}
}

func TestASharedStreamKeepsNoSpares(t *testing.T) {
	r := newSpareRig(t)
	r.s.Raw()
	r.cycle(r.s, 4096)
	r.wantTaken(0)
}

func TestThePeakLeavesSparesOut(t *testing.T) {
	r := newSpareRig(t)
	r.d.ResetPeak()
	before := r.d.Peak()
	for _, size := range []int{2048, 4096, 1024, 4096} {
		r.cycle(r.s, size)
	}
	if got := r.d.Peak() - before; got != 4096 {
		t.Errorf("the peak is %d bytes", got)
	}
}

func TestAnotherStreamWaitsForTheWorkOnASparesLastBuffer(t *testing.T) {
	r := newSpareRig(t)
	other := newTestStream(t, r.d)
	write := func(s *Stream, span *Span, f func() error) error {
		return s.Submit("test", func(op *Op) error {
			_, err := op.Span(span, Write)
			return cmp.Or(err, op.Callback(f))
		})
	}
	var finished atomic.Bool
	queued := make(chan struct{})
	old, err := r.s.Alloc("test", 4096)
	r.check(cmp.Or(err, write(r.s, old, func() error {
		<-queued
		time.Sleep(20 * time.Millisecond) // If it is too short, the test only proves less.
		finished.Store(true)
		return nil
	}), old.Close()))
	heir, err := r.s.Alloc("test", 4096)
	err = cmp.Or(err, write(other, heir, func() error {
		if !finished.Load() {
			return errors.New("it overtook the old buffer's work")
		}
		return nil
	}))
	close(queued)
	r.check(cmp.Or(err, other.Synchronize(t.Context()), heir.Close()))
	if heir.Address() != old.Address() {
		t.Error("the block was not reused")
	}
}

func TestASpareOfALockedStreamOutlivesItsWork(t *testing.T) {
	r := newSpareRig(t)
	release := make(chan struct{})
	r.check(r.s.Submit("test", func(op *Op) error { return op.Callback(func() error { <-release; return nil }) }))
	r.cycle(r.s, 4096)
	r.s.q.mu.Lock()
	Reap()
	r.s.q.mu.Unlock()
	if got := r.taken(); got != 4096 {
		t.Errorf("%d bytes are left under the work", got)
	}
	close(release)
	r.check(r.s.Synchronize(t.Context()))
	Reap()
	r.wantTaken(0)
}
