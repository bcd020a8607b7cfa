package core

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// Alloc returns size bytes of device memory, valid in stream order.
func (s *Stream) Alloc(name string, size int) (*Span, error) { return s.alloc(name, size, false) }

// AllocResult is [Stream.Alloc] for memory that the stream's next work fills. Any other stream
// must wait for that work anyway, which saves a fence.
func (s *Stream) AllocResult(name string, size int) (*Span, error) { return s.alloc(name, size, true) }

func (s *Stream) alloc(name string, size int, isResult bool) (*Span, error) {
	q, err := s.open()
	if err != nil {
		return nil, s.Fail(name, err)
	}
	r, err := s.allocOnce(name, size, isResult)
	if isFull(err) {
		err = q.dev.retry(err, Collect, func() (err error) {
			r, err = s.allocOnce(name, size, isResult)
			return err
		})
	}
	if isFull(err) {
		err = fmt.Errorf("%d bytes on device %d: %w", size, q.dev.Ordinal, err)
	}
	if err != nil {
		return nil, s.Fail(name, err)
	}
	span := spanFor(r)
	if s.scope != nil {
		if err := s.scope.Add(scoped{span, s.scope.parent}); err != nil {
			return nil, s.Fail(name, err)
		}
	}
	return span, nil
}

func (s *Stream) allocOnce(name string, size int, isResult bool) (r *Resource, err error) {
	var full error // It leaves a capture and a scope intact, so Submit must not see it.
	kind := allocation
	if s.q.dev.pool != 0 { // cuMemAlloc takes no stream, and so no context from it.
		kind |= oneCall
	}
	err = s.submit(name, kind, func(op *Op) (err error) {
		if c := op.capture; c != nil && s.mayRecord(c) {
			r, err = op.allocateInCapture(size, isResult)
		} else {
			r, err = op.allocate(size)
		}
		switch {
		case isFull(err):
			full, err = err, nil
		case err != nil || r.births == nil: // There is no work on the stream to wait for.
		case !isResult:
			// With a fence before the next work, another stream can wait for the
			// allocation without waiting for that work.
			op.FenceAfter()
		case liveStreams.Load() == 1:
			// No stream is there to wait for the result, and a fence would add a tenth or more to a small one's time.
			r.ledger.fencedWrites = mostFencedWrites
		}
		return err
	})
	return r, cmp.Or(err, full)
}

// spanFor hands device memory to the user.
func spanFor(r *Resource) *Span {
	both := new(struct {
		Span
		Handle
	})
	both.owner, both.addr, both.size = both.adopt(r), r.address, r.Bytes
	return &both.Span
}

// allocate returns device memory with one reference.
func (op *Op) allocate(size int) (*Resource, error) {
	r, err := op.takeMemory(size)
	if err == nil && size > 0 {
		r.NoteAllocated(size)
		if r.pooled {
			r.Dev.usage.add(size)
		}
	}
	return r, err
}

func (op *Op) takeMemory(size int) (*Resource, error) {
	d := op.q.dev
	r := (&Resource{What: "buffer", Dev: d, Bytes: size}).start()
	switch {
	case size == 0:
		return r, nil
	case size > d.Memory:
		// The pool would take all the memory there is before it gave up.
		return nil, fault.Errorf(errTooLarge, "the device has only %d bytes: %w", d.Memory, libcuda.CUDA_ERROR_OUT_OF_MEMORY)
	case d.pool == 0:
		r.Stalls, r.Free = true, func() error { return libcuda.MemFree(r.address) }
		return r, libcuda.MemAlloc(&r.address, uintptr(size))
	}
	r.pooled = true
	if op.Capturing() {
		// On this stream it would become a node, and be valid only inside the graph.
		err := d.Bound(func() error { return libcuda.MemAllocFromPoolAsync(&r.address, uintptr(size), d.pool, d.own.raw) })
		if err != nil {
			return nil, err
		}
		return r, d.settle()
	}
	if r.address = op.q.spares.take(size); r.address == 0 {
		if err := libcuda.MemAllocFromPoolAsync(&r.address, uintptr(size), d.pool, op.q.raw); err != nil {
			return nil, err
		}
	}
	r.uses, r.births = append(r.uses, op.Mark()), append(r.births, op.Mark())
	return r, nil
}

// settle waits for the allocations and frees on the device's own stream.
func (d *Device) settle() error {
	d.own.mu.Lock()
	m := Mark{d.own, d.own.submitted.Add(1)}
	d.own.mu.Unlock()
	return m.Wait(context.Background())
}

// AllocManaged returns unified memory. The caller has the context current.
func (d *Device) AllocManaged(size int) (*Span, error) {
	r := &Resource{What: "managed buffer", Dev: d, Bytes: size, managed: true}
	if size == 0 {
		return &Span{owner: NewHandle(r)}, nil
	}
	// The driver reserves addresses only, and accepts what could never be backed.
	if size >= hostMemory()+d.Memory {
		return nil, fmt.Errorf("%d bytes is more than the host and the device have: %w", size, libcuda.CUDA_ERROR_OUT_OF_MEMORY)
	}
	err := d.Reclaiming(func() error {
		return libcuda.MemAllocManaged(&r.address, uintptr(size), uint32(libcuda.CU_MEM_ATTACH_GLOBAL))
	})
	if err != nil {
		return nil, fmt.Errorf("%d bytes on device %d: %w", size, d.Ordinal, err)
	}
	r.Stalls, r.Free = true, func() error { return libcuda.MemFree(r.address) }
	defer r.NoteAllocated(size)
	return &Span{owner: NewHandle(r), addr: r.address, size: size, host: ffi.Pointer(uintptr(r.address))}, nil
}

// Borrow wraps another owner's memory. The caller has the context current.
func (d *Device) Borrow(addr libcuda.CUdeviceptr, size int, release func()) (*Span, error) {
	for _, end := range []libcuda.CUdeviceptr{addr, addr + libcuda.CUdeviceptr(size-1)} {
		var kind libcuda.CUmemorytype
		if size > 0 && libcuda.PointerGetAttribute(unsafe.Pointer(&kind), libcuda.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, end) != nil {
			return nil, fault.Invalidf("the driver knows no memory at %#x, one end of the %d bytes at %#x", end, size, addr)
		}
	}
	r := &Resource{What: "buffer", Dev: d}
	if release != nil {
		r.Free = func() error { release(); return nil }
	}
	return NewSpan(r, addr, size), nil
}
