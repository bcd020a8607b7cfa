package cuda

import (
	"cmp"
	"reflect"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/transfer"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Buffer is an array of T in device memory. T may be any type that is free of
// Go pointers.
//
// A buffer may be used on any stream of its device. Work that reads it waits for earlier work
// on other streams that writes the same elements, and work that writes it waits for earlier
// reads too; [Buffer.Unordered] turns that off.
type Buffer[T any] typed.Wrapper[Buffer[T], T, core.Span]

// span returns the untyped memory that b stands for, or nil if b is nil.
func (b *Buffer[T]) span() *core.Span { return typed.Untyped(b) }

// holds is never called. It makes a Buffer[T] a [Memory] of T alone.
func (b *Buffer[T]) holds(T) {}

func (b *Buffer[T]) use(op *core.Op) (*core.Handle, error) { return useSpan(op, b.span()) }

// Alloc returns a buffer of n elements with undefined contents. The caller
// closes it.
//
// The memory comes from a stream-ordered pool (cuMemAllocFromPoolAsync), so
// Alloc does not wait for the GPU and reuses what earlier work on s has closed.
// During a capture it adds no node: the buffer is made at once, and the graph
// keeps it for as long as it needs it.
func Alloc[T any](s *Stream, n int) (*Buffer[T], error) {
	const name = "cuda.Alloc"
	size, err := dtype.ByteCount[T](n)
	if err != nil {
		return nil, s.core().Fail(name, err)
	}
	span, err := s.core().Alloc(name, size)
	return typed.As[Buffer[T]](span), err
}

// Upload returns a buffer with a copy of data. The caller closes it. Upload is
// finished with data when it returns, and so cannot be captured.
func Upload[T any](s *Stream, data []T) (*Buffer[T], error) {
	const name = "cuda.Upload"
	if err := dtype.CheckElem[T](); err != nil {
		return nil, s.core().Fail(name, err)
	}
	span, err := transfer.Upload(s.core(), name, core.GoSpan(data))
	return typed.As[Buffer[T]](span), err
}

// Download waits for the work on s and returns src's contents in a new slice.
// It cannot be captured or cancelled; to bound the wait, call
// [Stream.Synchronize] first. To fill a slice of your own, use [Copy].
func Download[T any](s *Stream, src Memory[T]) ([]T, error) {
	const name = "cuda.Download"
	if err := spanOf(src).Err(); err != nil {
		return nil, s.core().Fail(name, err)
	}
	data := make([]T, src.Len())
	if err := Copy(s, Host(data), src); err != nil {
		return nil, s.core().Fail(name, err)
	}
	return data, nil
}

// Borrow wraps n elements of memory that other code allocated on dev. The caller
// closes the result. If release is not nil, it is called once, on any goroutine,
// when the buffer is closed and no work or graph uses it any more; it may make
// raw calls, but not calls to this package.
func Borrow[T any](dev *Device, addr libcuda.CUdeviceptr, n int, release func()) (*Buffer[T], error) {
	var span *core.Span
	err := dev.do("cuda.Borrow", func(own *core.Device) error {
		size, err := dtype.ByteCount[T](n)
		if err != nil {
			return err
		}
		if t := reflect.TypeFor[T](); uint64(addr)%uint64(t.Align()) != 0 {
			return fault.Invalidf("the address %#x is not aligned for %s", addr, t)
		}
		span, err = own.Borrow(addr, size, release)
		return err
	})
	return typed.As[Buffer[T]](span), err
}

// Null returns the argument that gives a kernel a null pointer. A nil buffer is refused,
// since that is what a failed [Alloc] leaves. The result needs no Close.
func Null[T any]() *Buffer[T] { return typed.As[Buffer[T]](core.Null) }

// Close drops your reference, which ends the buffer's views too. The memory
// returns to the pool once queued work and graphs are finished with it.
func (b *Buffer[T]) Close() error { return fault.Wrap("cuda.Buffer.Close", b.span().Close()) }

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return core.Len[T](b.span()) }

// Device returns the buffer's device.
func (b *Buffer[T]) Device() *Device { return deviceOf(b.span().Handle()) }

// Slice returns a view of the elements [i, j). A view needs no Close: it is
// valid until the buffer that owns the memory is closed. Closing it ends only
// that view.
func (b *Buffer[T]) Slice(i, j int) (*Buffer[T], error) {
	view, err := core.Slice[T](b.span(), i, j)
	return typed.As[Buffer[T]](view), fault.Wrap("cuda.Buffer.Slice", err)
}

// Unordered returns a view of all of b whose work neither waits for other streams' work on b
// nor is waited for. It is for memory that is shared on purpose, such as a flag that one stream
// sets while a kernel on another polls it, or a counter that kernels add to atomically. The view
// and the views made from it are valid as one from [Buffer.Slice] is.
func (b *Buffer[T]) Unordered() *Buffer[T] { return typed.As[Buffer[T]](b.span().Unordered()) }

// Own returns a buffer with b's elements that owns all the memory that b is part of. The
// caller closes the result. The former owner becomes a view, so neither its Close nor its
// [Scope] frees the memory. That lets a function return a buffer, or part of one, after it
// has deferred the Close.
//
// If b cannot be used, or is a module's variable, nothing changes and the result is b.
func (b *Buffer[T]) Own() *Buffer[T] { return typed.As[Buffer[T]](b.span().Own()) }

// Cast returns a view of b's bytes as elements of another type, as for a kernel that
// reads floats by their bits. It converts no value, and is valid as one from [Buffer.Slice] is.
func Cast[To, From any](b *Buffer[From]) (*Buffer[To], error) {
	view, err := core.Slice[From](b.span(), 0, b.Len())
	if err = cmp.Or(err, dtype.CheckElem[To]()); err != nil {
		return nil, fault.Wrap("cuda.Cast", err)
	}
	if t := reflect.TypeFor[To](); view.Size()%int(t.Size()) != 0 || uint64(view.Address())%uint64(t.Align()) != 0 {
		return nil, fault.Wrap("cuda.Cast", fault.Invalidf("%d bytes at %#x are no whole number of aligned %s", view.Size(), view.Address(), t))
	}
	return typed.As[Buffer[To]](view), nil
}

// Raw returns the device address, or 0 after Close. The address keeps nothing
// alive: name the buffer to [Stream.Do], or keep it open and reachable yourself.
func (b *Buffer[T]) Raw() libcuda.CUdeviceptr { return b.span().Raw() }
