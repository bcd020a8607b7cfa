package cuda

import (
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Pinned is an array of T in page-locked host memory. Copies from and to it run
// at full speed without blocking and can be captured, and kernels can use it as
// they use a [Buffer].
type Pinned[T any] core.Typed[Pinned[T], T, core.Span]

func (p *Pinned[T]) span() *core.Span { return core.Untyped(p) }

func (p *Pinned[T]) holds(T) {}

func (p *Pinned[T]) use(op *core.Op) (*core.Handle, error) { return useSpan(op, p.span()) }

func allocOn[T any](d *Device, name string, n int, alloc func(*core.Device, int) (*core.Span, error)) (span *core.Span, err error) {
	err = d.do(name, func(dev *core.Device) error {
		size, err := core.ByteCount[T](n)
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
	return core.As[Pinned[T]](span), err
}

// Data returns the memory as a slice, or nil after Close. Do not touch it while
// queued work does. The memory is the Go heap's, so a slice that outlives p is
// an ordinary slice.
func (p *Pinned[T]) Data() []T { return core.HostSlice[T](p.span()) }

// Close drops your reference. The memory is unpinned once queued work and
// graphs are finished with it.
func (p *Pinned[T]) Close() error { return core.Wrap("cuda.Pinned.Close", p.span().Close()) }

// Len returns the number of elements.
func (p *Pinned[T]) Len() int { return core.Len[T](p.span()) }

// Slice returns a view of the elements [i, j), as [Buffer.Slice] does.
func (p *Pinned[T]) Slice(i, j int) (*Pinned[T], error) {
	view, err := core.Slice[T](p.span(), i, j)
	return core.As[Pinned[T]](view), core.Wrap("cuda.Pinned.Slice", err)
}

// Buffer returns a view of all of p, for functions that take a [Buffer]. It is
// nil after Close.
func (p *Pinned[T]) Buffer() *Buffer[T] {
	view, _ := core.Slice[T](p.span(), 0, p.Len())
	return core.As[Buffer[T]](view)
}

// Raw returns the address at which the GPU sees the memory, as [Buffer.Raw] does.
func (p *Pinned[T]) Raw() libcuda.CUdeviceptr { return p.span().Address() }

// Managed is an array of T in unified memory, whose pages move to the host or
// the GPU that touches them.
type Managed[T any] core.Typed[Managed[T], T, core.Span]

func (m *Managed[T]) span() *core.Span { return core.Untyped(m) }

func (m *Managed[T]) holds(T) {}

func (m *Managed[T]) use(op *core.Op) (*core.Handle, error) { return useSpan(op, m.span()) }

// AllocManaged returns n elements of managed memory with undefined contents, by
// cuMemAllocManaged. The caller closes it.
func AllocManaged[T any](dev *Device, n int) (*Managed[T], error) {
	span, err := allocOn[T](dev, "cuda.AllocManaged", n, (*core.Device).AllocManaged)
	return core.As[Managed[T]](span), err
}

// Access calls f with the memory as a slice. The memory is the driver's, so f
// must not keep the slice. Wait first for the work that uses it; on Windows and
// other systems without concurrent managed access, for all work on the device.
func (m *Managed[T]) Access(f func(data []T) error) error {
	h, err := m.span().Handle(), m.span().Err()
	switch {
	case err != nil:
	case f == nil:
		err = core.Unset("function")
	default:
		data := core.HostSlice[T](m.span())
		err = h.Hold(func() error { return f(data) })
	}
	return core.Wrap("cuda.Managed.Access", err)
}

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
		addr, err := op.Span(m.span())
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
	return core.As[Buffer[T]](view)
}

// Close drops your reference. The memory is freed once queued work and graphs
// are finished with it.
func (m *Managed[T]) Close() error { return core.Wrap("cuda.Managed.Close", m.span().Close()) }

// Len returns the number of elements.
func (m *Managed[T]) Len() int { return core.Len[T](m.span()) }

// Slice returns a view of the elements [i, j), as [Buffer.Slice] does.
func (m *Managed[T]) Slice(i, j int) (*Managed[T], error) {
	view, err := core.Slice[T](m.span(), i, j)
	return core.As[Managed[T]](view), core.Wrap("cuda.Managed.Slice", err)
}

// Raw returns the memory's address, as [Buffer.Raw] does.
func (m *Managed[T]) Raw() libcuda.CUdeviceptr { return m.span().Address() }
