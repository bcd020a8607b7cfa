package cuda

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libcuda"
)

// Pinned is an array of T in page-locked host memory. Copies from and to it run
// at full speed without blocking and can be captured, and kernels can use it as
// they use a [Buffer].
type Pinned[T any] typed.Wrapper[Pinned[T], T, core.Span]

func (p *Pinned[T]) span() *core.Span { return typed.Untyped(p) }

func (p *Pinned[T]) holds(T) {}

func (p *Pinned[T]) use(op *core.Op) (*core.Handle, error) { return useSpan(op, p.span()) }

func allocOn[T any](d *Device, name string, n int, alloc func(*core.Device, int) (*core.Span, error)) (span *core.Span, err error) {
	err = d.do(name, func(dev *core.Device) error {
		size, err := dtype.ByteCount[T](n)
		if err == nil {
			span, err = alloc(dev, size)
		}
		return err
	})
	return span, err
}

// AllocPinned returns n zeroed elements of pinned memory, which every device
// can use. The caller closes it. Pinning (cuMemHostRegister) is slow, so keep
// the result for many copies.
func AllocPinned[T any](dev *Device, n int) (*Pinned[T], error) {
	span, err := allocOn[T](dev, "cuda.AllocPinned", n, (*core.Device).AllocPinned)
	return typed.As[Pinned[T]](span), err
}

// Data waits for the queued work that writes or reads the memory, and returns it as a slice,
// or nil after Close. Work that is queued later does not know of the slice, so call Data again
// before you touch what that work uses. A failure of the work is left for the next wait to
// report. In a host callback, and for a view from [Pinned.Unordered], Data does not wait.
//
// The memory is the Go heap's, so a slice that outlives p is an ordinary slice.
func (p *Pinned[T]) Data() []T {
	if p.span().Err() != nil {
		return nil
	}
	_ = p.span().Await(core.Write) // It fails only if the device is lost.
	return core.HostSlice[T](p.span())
}

// Unordered returns a view of all of p that nothing waits for, as [Buffer.Unordered] does.
func (p *Pinned[T]) Unordered() *Pinned[T] { return typed.As[Pinned[T]](p.span().Unordered()) }

// Close drops your reference. The memory is unpinned once queued work and
// graphs are finished with it.
func (p *Pinned[T]) Close() error { return fault.Wrap("cuda.Pinned.Close", p.span().Close()) }

// Len returns the number of elements.
func (p *Pinned[T]) Len() int { return core.Len[T](p.span()) }

// Slice returns a view of the elements [i, j), as [Buffer.Slice] does.
func (p *Pinned[T]) Slice(i, j int) (*Pinned[T], error) {
	view, err := core.Slice[T](p.span(), i, j)
	return typed.As[Pinned[T]](view), fault.Wrap("cuda.Pinned.Slice", err)
}

// Buffer returns a view of all of p, for functions that take a [Buffer]. It is
// nil after Close.
func (p *Pinned[T]) Buffer() *Buffer[T] {
	view, _ := core.Slice[T](p.span(), 0, p.Len())
	return typed.As[Buffer[T]](view)
}

// Raw returns the address at which the GPU sees the memory, as [Buffer.Raw] does.
func (p *Pinned[T]) Raw() libcuda.CUdeviceptr { return p.span().Raw() }

// Managed is an array of T in unified memory, whose pages move to the host or
// the GPU that touches them.
type Managed[T any] typed.Wrapper[Managed[T], T, core.Span]

func (m *Managed[T]) span() *core.Span { return typed.Untyped(m) }

func (m *Managed[T]) holds(T) {}

func (m *Managed[T]) use(op *core.Op) (*core.Handle, error) { return useSpan(op, m.span()) }

// AllocManaged returns n elements of managed memory with undefined contents, by
// cuMemAllocManaged. The caller closes it.
func AllocManaged[T any](dev *Device, n int) (*Managed[T], error) {
	span, err := allocOn[T](dev, "cuda.AllocManaged", n, (*core.Device).AllocManaged)
	return typed.As[Managed[T]](span), err
}

// Access waits for the queued work that writes or reads the memory, as [Pinned.Data] does, and
// calls f with it as a slice. The memory is the driver's, so f must not keep the slice.
//
// On Windows and other systems without concurrent managed access, the host must not touch
// managed memory while any kernel runs, so Access waits for the whole device.
func (m *Managed[T]) Access(f func(data []T) error) error {
	const name = "cuda.Managed.Access"
	span := m.span()
	if err := span.Err(); err != nil {
		return fault.Wrap(name, err)
	}
	if f == nil {
		return fault.Wrap(name, fault.Unset("function"))
	}
	data := core.HostSlice[T](span)
	return fault.Wrap(name, span.Handle().Hold(func() error {
		if err := span.Await(core.Write); err != nil {
			return err
		}
		return f(data)
	}))
}

// Unordered returns a view of all of m that nothing waits for, as [Buffer.Unordered] does.
func (m *Managed[T]) Unordered() *Managed[T] { return typed.As[Managed[T]](m.span().Unordered()) }

// Prefetch queues a move of the pages to s's device, by cuMemPrefetchAsync. It
// cannot be captured, and does nothing on a system without concurrent managed access.
func (m *Managed[T]) Prefetch(s *Stream) error {
	return m.prefetch("cuda.Managed.Prefetch", s, (*core.Device).Location)
}

// PrefetchToHost is [Managed.Prefetch] in the other direction.
func (m *Managed[T]) PrefetchToHost(s *Stream) error {
	return m.prefetch("cuda.Managed.PrefetchToHost", s, func(*core.Device) libcuda.CUmemLocation {
		return libcuda.CUmemLocation{Type: libcuda.CU_MEM_LOCATION_TYPE_HOST}
	})
}

func (m *Managed[T]) prefetch(name string, s *Stream, to func(*core.Device) libcuda.CUmemLocation) error {
	return s.core().Submit(name, func(op *core.Op) error {
		if err := op.NotCaptured("a prefetch"); err != nil {
			return err
		}
		addr, err := op.Span(m.span(), core.Signal) // It moves pages, and changes no value.
		if err != nil || m.Len() == 0 || !op.Device().Migrates {
			return err
		}
		return libcuda.MemPrefetchAsync(addr, uintptr(m.span().Size()), to(op.Device()), 0, op.Raw())
	})
}

// Buffer returns a view of all of m, for functions that take a [Buffer]. It is
// nil after Close.
func (m *Managed[T]) Buffer() *Buffer[T] {
	view, _ := core.Slice[T](m.span(), 0, m.Len())
	return typed.As[Buffer[T]](view)
}

// Close drops your reference. The memory is freed once queued work and graphs
// are finished with it.
func (m *Managed[T]) Close() error { return fault.Wrap("cuda.Managed.Close", m.span().Close()) }

// Len returns the number of elements.
func (m *Managed[T]) Len() int { return core.Len[T](m.span()) }

// Slice returns a view of the elements [i, j), as [Buffer.Slice] does.
func (m *Managed[T]) Slice(i, j int) (*Managed[T], error) {
	view, err := core.Slice[T](m.span(), i, j)
	return typed.As[Managed[T]](view), fault.Wrap("cuda.Managed.Slice", err)
}

// Raw returns the memory's address, as [Buffer.Raw] does.
func (m *Managed[T]) Raw() libcuda.CUdeviceptr { return m.span().Raw() }
