package transfer

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A transfer is a copy between a Go slice and GPU memory, which is not empty.
type transfer struct {
	name   string
	s      *core.Stream
	slice  *core.Span
	gpu    *core.Span
	access core.Access // to the GPU's memory
}

const sliceCopy = "a copy from or to a Go slice (use pinned memory)"

// Upload returns new device memory that holds a Go slice's bytes.
func Upload(s *core.Stream, name string, data *core.Span) (*core.Span, error) {
	var span *core.Span
	err := s.OutsideCapture(sliceCopy, func() (err error) {
		if span, err = s.Alloc(name, data.Size()); err != nil {
			return err
		}
		return Copy(s, name, span, data)
	})
	if err != nil {
		_ = span.Close() // The first error is the cause.
		return nil, s.Fail(name, err)
	}
	return span, nil
}

func upload(s *core.Stream, name string, dst, src *core.Span) error {
	return s.OutsideCapture(sliceCopy, func() error {
		if src.Size() == 0 {
			return nil
		}
		return newTransfer(s, name, src, dst, core.Write).run()
	})
}

func download(s *core.Stream, name string, dst, src *core.Span) error {
	return s.Download(name, sliceCopy, src, dst.Size(), func() error {
		if dst.Size() == 0 {
			return s.Drain()
		}
		return newTransfer(s, name, dst, src, core.Read).run()
	})
}

// newTransfer copies the slice's span, which would otherwise have to be on the heap for every copy.
func newTransfer(s *core.Stream, name string, slice, gpu *core.Span, access core.Access) *transfer {
	return &transfer{name, s, core.GoSpan(bytesOf(slice)), gpu, access}
}

func bytesOf(slice *core.Span) []byte { return unsafe.Slice((*byte)(slice.Host()), slice.Size()) }

// submit copies between host, and the GPU's bytes from offset on.
func (t *transfer) submit(host []byte, offset int) (m core.Mark, err error) {
	err = t.s.SubmitCall(t.name, func(op *core.Op) error {
		if err := cmp.Or(op.NotCaptured(sliceCopy), op.CopyEnd(t.gpu, t.access, offset, len(host))); err != nil {
			return err
		}
		m = op.Mark()
		dst, src := hostAddress(host), t.gpu.Address()+libcuda.CUdeviceptr(offset)
		if t.access == core.Write {
			dst, src = src, dst
		}
		stream := op.Raw()
		op.FenceAfter() // The slot must not wait for later work too.
		return libcuda.MemcpyAsync(dst, src, uintptr(len(host)), stream)
	})
	return m, err
}

// awaitTurn waits until a copy that makes an access to gpu could start at once.
func awaitTurn(s *core.Stream, gpu *core.Span, access core.Access) error {
	if err := s.Drain(); err != nil {
		return err
	}
	return gpu.Await(access)
}

// blocking runs a copy that the driver makes straight from or to a Go slice.
// Waiting first keeps the driver from waiting while it holds the stream.
func blocking(s *core.Stream, slice, gpu *core.Span, access core.Access, submit func() (core.Mark, error)) error {
	var pinner runtime.Pinner
	pinner.Pin(slice.Host())
	defer pinner.Unpin()
	if err := awaitTurn(s, gpu, access); err != nil {
		return err
	}
	m, err := submit()
	if err != nil {
		return err
	}
	return m.Wait(context.Background())
}

// waitsFirst reports whether the copy is to be queued only once the work before it
// is done. That costs a second wait, but a download that is stuck in the GPU's queue can
// hold up another stream's, and a large one would hold many slots.
func (t *transfer) waitsFirst(dev *core.Device) bool {
	return t.access == core.Read && (t.isLarge() || dev.HasSeveralStreams())
}

func (t *transfer) isLarge() bool { return t.slice.Size() > slotClasses[1].size }

func (t *transfer) run() error {
	dev := t.s.Handle().Device()
	pool, size := poolOf(dev), t.slice.Size()
	var slots []*slot
	if !t.waitsFirst(dev) {
		slots = pool.takeFor(size)
	}
	if slots == nil {
		// If there was none, the slots may be waiting on this very stream.
		if err := awaitTurn(t.s, t.gpu, t.access); err != nil {
			return err
		}
		slots = pool.takeFor(size)
	}
	if slots == nil {
		return blocking(t.s, t.slice, t.gpu, t.access, func() (core.Mark, error) { return t.submit(bytesOf(t.slice), 0) })
	}
	defer pool.put(slots)
	return t.share(slots)
}

// maxMovers bounds the goroutines that share one copy.
const maxMovers = 8

// share divides the slots and the chunks of a copy among goroutines, since one
// core moves memory far more slowly than the GPU does.
func (t *transfer) share(slots []*slot) error {
	movers := min(len(slots)/2, runtime.GOMAXPROCS(0), maxMovers)
	if movers <= 1 {
		return t.move(slots, new(atomic.Int64))
	}
	var running sync.WaitGroup
	var next atomic.Int64
	errs := make([]error, movers)
	for i := range movers {
		own := slots[i*len(slots)/movers : (i+1)*len(slots)/movers]
		if i == movers-1 {
			errs[i] = t.move(own, &next)
		} else {
			running.Go(func() { errs[i] = t.move(own, &next) })
		}
	}
	running.Wait()
	return cmp.Or(errs...)
}

// move takes chunks from next until there are none. The GPU works on some of its
// slots while the CPU works on another.
func (t *transfer) move(slots []*slot, next *atomic.Int64) error {
	data, size := bytesOf(t.slice), len(slots[0].data)
	arriving := make([][]byte, len(slots)) // in a download, where each slot's bytes belong
	for i, idle := 0, 0; idle < len(slots); i = (i + 1) % len(slots) {
		sl, offset := slots[i], int(next.Add(int64(size)))-size
		chunk := data[min(offset, len(data)):min(offset+size, len(data))]
		if len(chunk) == 0 {
			idle++
			if arriving[i] == nil {
				continue
			}
		}
		err := sl.busy.Wait(context.Background())
		if err != nil {
			return err
		}
		if t.access == core.Write {
			t.copy(sl.data, chunk)
		} else {
			t.copy(arriving[i], sl.data)
			arriving[i] = chunk
		}
		if len(chunk) > 0 {
			if sl.busy, err = t.submit(sl.data[:len(chunk)], offset); err != nil {
				return err
			}
		}
	}
	return nil
}

// copy moves a chunk between the slice and a slot.
func (t *transfer) copy(dst, src []byte) {
	if t.isLarge() {
		bulkCopy(dst, src)
	} else {
		copy(dst, src)
	}
}
