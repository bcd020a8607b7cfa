package core

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

// A transfer is a copy between a Go slice and GPU memory.
type transfer struct {
	name   string
	s      *Stream
	data   []byte
	owner  *Handle
	addr   libcuda.CUdeviceptr
	upload bool
}

const sliceCopy = "a copy from or to a Go slice (use pinned memory)"

// submit copies between host, and the GPU's bytes from offset on.
func (t *transfer) submit(host []byte, offset int) (m Mark, err error) {
	run := func(op *Op) error {
		if err := op.NotCaptured(sliceCopy); err != nil {
			return err
		}
		if err := op.Use(t.owner); err != nil {
			return err
		}
		m = op.Mark()
		dst, src := hostAddress(host), t.addr+libcuda.CUdeviceptr(offset)
		if t.upload {
			dst, src = src, dst
		}
		return libcuda.MemcpyAsync(dst, src, uintptr(len(host)), op.q.raw)
	}
	if op := t.s.Begin(); op != nil {
		err = run(op)
		if op.End(); err == nil {
			return m, nil
		}
	}
	err = t.s.Submit(t.name, run)
	return m, err
}

// direct makes the copy without a slot.
func (t *transfer) direct() error {
	return t.s.blocking(unsafe.Pointer(&t.data[0]), func() (Mark, error) { return t.submit(t.data, 0) })
}

// blocking runs a copy that the driver makes straight from or to Go memory.
// Waiting first keeps the driver from waiting while it holds the stream.
func (s *Stream) blocking(data unsafe.Pointer, submit func() (Mark, error)) error {
	var pinner runtime.Pinner
	pinner.Pin(data)
	defer pinner.Unpin()
	if err := s.drain(); err != nil {
		return err
	}
	m, err := submit()
	if err != nil {
		return err
	}
	return m.Wait(context.Background())
}

func (s *Stream) drain() error {
	m, err := s.q.end(context.Background())
	if err != nil {
		return err
	}
	return m.Wait(context.Background())
}

// waitsFirst reports whether the copy is to be queued only once the stream's earlier work
// is done. That costs a second wait, but a download that is stuck in the GPU's queue can
// hold up another stream's, and a large one would hold many slots.
func (t *transfer) waitsFirst() bool {
	return !t.upload && (len(t.data) > slotClasses[1].size || t.s.q.dev.hasSeveralQueues())
}

// run makes a copy that is not empty.
func (t *transfer) run() error {
	d := t.s.q.dev
	var slots []*slot
	if !t.waitsFirst() {
		slots = d.takeSlots(len(t.data))
	}
	if slots == nil {
		// If there was none, the slots may be waiting on this very stream.
		if err := t.s.drain(); err != nil {
			return err
		}
		if slots = d.takeSlots(len(t.data)); slots == nil {
			return t.direct()
		}
	}
	defer func() {
		for _, sl := range slots {
			d.returnSlot(sl)
		}
	}()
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
	size := len(slots[0].data)
	arriving := make([][]byte, len(slots)) // in a download, where each slot's bytes belong
	for i, idle := 0, 0; idle < len(slots); i = (i + 1) % len(slots) {
		sl, offset := slots[i], int(next.Add(int64(size)))-size
		chunk := t.data[min(offset, len(t.data)):min(offset+size, len(t.data))]
		if len(chunk) == 0 {
			if idle++; arriving[i] == nil {
				continue
			}
		}
		err := sl.busy.Wait(context.Background())
		if err != nil {
			return err
		}
		if t.upload {
			t.copy(sl.data, chunk)
		} else {
			t.copy(arriving[i], sl.data)
			arriving[i] = chunk
		}
		if len(chunk) > 0 {
			if sl.busy, err = t.submit(sl.data[:len(chunk)], offset); err != nil {
				return err
			}
			t.s.q.wantFence.Store(true) // The slot must not wait for later work too.
		}
	}
	return nil
}

// copy moves a chunk between the slice and a slot.
func (t *transfer) copy(dst, src []byte) {
	if len(t.data) > slotClasses[1].size {
		bulkCopy(dst, src)
	} else {
		copy(dst, src)
	}
}

// Upload returns new device memory that holds a Go slice's bytes. Other streams
// that use it wait for the bytes to arrive.
func (s *Stream) Upload(name string, data *Span) (*Span, error) {
	q, err := s.outsideCapture(sliceCopy)
	if err != nil {
		return nil, Wrap(name, err)
	}
	span, err := s.Alloc(name, data.size)
	if err != nil {
		return nil, err
	}
	if err := s.Copy(name, span, data); err != nil {
		_ = span.Close()
		return nil, err
	}
	r := span.owner.res // Nobody else has it yet.
	r.births = append(r.births[:0], r.uses...)
	q.wantFence.Store(true)
	return span, nil
}
