package core

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

// Copies between Go slices and the GPU pass through pinned slots. The driver
// does not promise to be finished with ordinary memory when an asynchronous
// copy returns, and it would wait for the stream with our lock held.
var slotClasses = [...]struct{ size, limit int }{{64 << 10, 256}, {4 << 20, 16}}

// A stagingPool's slots are never freed, since freeing stalls the device.
type stagingPool struct {
	mu      sync.Mutex
	classes [len(slotClasses)]struct {
		slots []*slot // returned, oldest first; some are still being read
		made  int
	}
}

type slot struct {
	data  []byte
	class int
	busy  Mark
}

func (s *slot) address() libcuda.CUdeviceptr { return hostAddress(unsafe.Pointer(&s.data[0])) }

func hostAddress(p unsafe.Pointer) libcuda.CUdeviceptr { return libcuda.CUdeviceptr(uintptr(p)) }

// takeSlot returns a free slot for a copy of size bytes, or nil if there is none.
func (d *Device) takeSlot(size int) *slot {
	class := 0
	if size > slotClasses[0].size {
		class = 1
	}
	p, c := &d.staging, &d.staging.classes[class]
	p.mu.Lock()
	var asked *queue
	for i, s := range c.slots {
		if !s.busy.passed() && s.busy.q != asked {
			asked = s.busy.q
			_, _ = s.busy.poll()
		}
		if s.busy.passed() {
			c.slots = slices.Delete(c.slots, i, i+1)
			p.mu.Unlock()
			return s
		}
	}
	room := c.made < slotClasses[class].limit
	if room {
		c.made++
	}
	p.mu.Unlock()
	if !room {
		return nil
	}

	var host unsafe.Pointer
	size = slotClasses[class].size
	if d.bound(func() error { return libcuda.MemHostAlloc(&host, uintptr(size), libcuda.CU_MEMHOSTALLOC_PORTABLE) }) != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.made--
		return nil
	}
	return &slot{data: unsafe.Slice((*byte)(host), size), class: class}
}

func (d *Device) returnSlot(s *slot) {
	d.staging.mu.Lock()
	defer d.staging.mu.Unlock()
	c := &d.staging.classes[s.class]
	c.slots = append(c.slots, s)
}

// A transfer is a copy between a Go slice and GPU memory.
type transfer struct {
	name   string
	s      *Stream
	data   []byte
	span   *Span
	upload bool
}

const sliceCopy = "a copy from or to a Go slice (use pinned memory)"

// submit copies the n bytes at offset between the GPU and the given host memory.
func (t *transfer) submit(host libcuda.CUdeviceptr, offset, n int) (m Mark, err error) {
	err = t.s.Submit(t.name, func(op *Op) error {
		if err := op.NotCaptured(sliceCopy); err != nil {
			return err
		}
		if err := op.Use(t.span.owner); err != nil {
			return err
		}
		m = op.mark()
		op.q.wantFence.Store(true)
		dst, src := host, t.span.addr+libcuda.CUdeviceptr(offset)
		if t.upload {
			dst, src = src, dst
		}
		return libcuda.MemcpyAsync(dst, src, uintptr(n), op.q.raw)
	})
	return m, err
}

// direct copies the n bytes at offset without a slot.
func (t *transfer) direct(offset, n int) error {
	return t.s.blocking(unsafe.Pointer(&t.data[offset]), func(host unsafe.Pointer) (Mark, error) {
		return t.submit(hostAddress(host), offset, n)
	})
}

// blocking runs a copy that the driver makes straight from or to Go memory.
// Waiting first keeps the driver from waiting while it holds the stream.
func (s *Stream) blocking(data unsafe.Pointer, submit func(unsafe.Pointer) (Mark, error)) error {
	var pinner runtime.Pinner
	pinner.Pin(data)
	defer pinner.Unpin()
	if err := s.drain(); err != nil {
		return err
	}
	m, err := submit(data)
	if err != nil {
		return err
	}
	return m.Wait(context.Background())
}

func (s *Stream) drain() error {
	return Mark{s.q, s.q.submitted.Load()}.Wait(context.Background())
}

func (t *transfer) toDevice() error {
	d := t.s.q.dev
	for offset := 0; offset < len(t.data); {
		sl := d.takeSlot(len(t.data))
		if sl == nil {
			// The slots may be waiting on this very stream.
			if err := t.s.drain(); err != nil {
				return err
			}
			if sl = d.takeSlot(len(t.data)); sl == nil {
				return t.direct(offset, len(t.data)-offset)
			}
		}
		n := copy(sl.data, t.data[offset:])
		var err error
		sl.busy, err = t.submit(sl.address(), offset, n)
		d.returnSlot(sl)
		if err != nil {
			return err
		}
		offset += n
	}
	return nil
}

// toHost has the GPU fill one slot while the CPU empties the other.
func (t *transfer) toHost() error {
	d := t.s.q.dev
	var slots []*slot
	for room := 0; room < len(t.data) && len(slots) < 2; {
		sl := d.takeSlot(len(t.data))
		if sl == nil {
			break
		}
		defer d.returnSlot(sl)
		slots, room = append(slots, sl), room+len(sl.data)
	}
	if len(slots) == 0 {
		return t.direct(0, len(t.data))
	}
	size := len(slots[0].data)
	chunks := (len(t.data) + size - 1) / size
	for filled, emptied := 0, 0; emptied < chunks; emptied++ {
		for ; filled < min(chunks, emptied+len(slots)); filled++ {
			sl := slots[filled%len(slots)]
			var err error
			if sl.busy, err = t.submit(sl.address(), filled*size, min(size, len(t.data)-filled*size)); err != nil {
				return err
			}
		}
		sl := slots[emptied%len(slots)]
		if err := sl.busy.Wait(context.Background()); err != nil {
			return err
		}
		copy(t.data[emptied*size:], sl.data)
	}
	return nil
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
