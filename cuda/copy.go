package cuda

import (
	"cmp"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/transfer"
)

// Memory is an array of T that can be copied: a [*Buffer], [*Pinned] or
// [*Managed], or a Go slice wrapped by [Host].
type Memory[T any] interface {
	// Len returns the number of elements.
	Len() int

	span() *core.Span
	holds(T) // ties the element type, so that calls infer and check it
}

func spanOf[T any](m Memory[T]) *core.Span {
	switch m := m.(type) {
	case nil:
		return nil
	case *hostSlice[T]:
		return m.span()
	}
	return typed.Unescaped(m).span() // No span method keeps its receiver, so Host need not allocate.
}

type hostSlice[T any] typed.Wrapper[hostSlice[T], T, core.Span]

func (h *hostSlice[T]) span() *core.Span { return typed.Untyped(h) }

func (h *hostSlice[T]) holds(T) {}

func (h *hostSlice[T]) Len() int { return core.Len[T](h.span()) }

// Host makes a Go slice one end of a copy. The copy is finished with the slice
// when it returns, so a copy to it waits for the stream, and neither direction
// can be captured.
func Host[T any](data []T) Memory[T] { return typed.As[hostSlice[T]](core.GoSpan(data)) }

// Copy queues a copy of src to dst, which have the same length and do not
// overlap. Buffers may be on different devices. It is cuMemcpyAsync or
// cuMemcpyPeerAsync; a [Host] slice passes through staging memory.
func Copy[T any](s *Stream, dst, src Memory[T]) error {
	const name = "cuda.Copy"
	to, from := spanOf(dst), spanOf(src)
	if err := dtype.CheckElem[T](); err != nil {
		return s.core().Fail(name, err)
	}
	if to.Size() != from.Size() && to.Err() == nil && from.Err() == nil {
		return s.core().Fail(name, fault.Invalidf("the destination has %d elements and the source %d", core.Len[T](to), core.Len[T](from)))
	}
	return transfer.Copy(s.core(), name, to, from)
}

// A Pitch says how a 2-D or 3-D array lies in memory, in elements. The zero
// value means that the array is as large as the part being copied.
type Pitch struct {
	Row   int // from the start of one row to the next
	Plane int // from the start of one plane to the next; a multiple of Row
}

// Copy2D queues a copy of height rows of width elements. The pitches are the
// distances between rows, in elements; 0 means width. To start at another
// element, pass a view. It is [Copy3D] with one plane.
func Copy2D[T any](s *Stream, dst Memory[T], dstPitch int, src Memory[T], srcPitch, width, height int) error {
	return s.core().Fail("cuda.Copy2D", Copy3D(s, dst, Pitch{Row: dstPitch}, src, Pitch{Row: srcPitch}, width, height, 1))
}

// Copy3D queues a copy of depth planes of height rows of width elements, by
// cuMemcpy3DAsync or cuMemcpy3DPeerAsync. It is refused if it would write an
// element that it reads. With a [Host] slice at either end, it waits for the stream.
func Copy3D[T any](s *Stream, dst Memory[T], dstPitch Pitch, src Memory[T], srcPitch Pitch, width, height, depth int) error {
	const name = "cuda.Copy3D"
	if width < 0 || height < 0 || depth < 0 {
		return s.core().Fail(name, fault.Invalidf("the size %d×%d×%d is negative", width, height, depth))
	}
	rowBytes, err := dtype.ByteCount[T](width)
	to, dstErr := transfer.BoxOf[T](spanOf(dst), "destination", dstPitch.Row, dstPitch.Plane, width, height)
	from, srcErr := transfer.BoxOf[T](spanOf(src), "source", srcPitch.Row, srcPitch.Plane, width, height)
	if err = cmp.Or(err, dstErr, srcErr); err != nil {
		return s.core().Fail(name, err)
	}
	return transfer.CopyBox(s.core(), name, to, from, transfer.Extent{Width: rowBytes, Height: height, Depth: depth})
}

// Fill queues setting every element of dst to value. It is one memset if value
// is a repeated 32-bit word, as every zero is; otherwise it writes one element
// and doubles it with copies. dst cannot be a [Host] slice.
func Fill[T any](s *Stream, dst Memory[T], value T) error {
	return s.core().Submit("cuda.Fill", func(op *core.Op) error {
		if err := dtype.CheckElem[T](); err != nil {
			return err
		}
		addr, err := op.Span(spanOf(dst), core.Write)
		if err != nil {
			return err
		}
		return transfer.Fill(op, addr, dst.Len()*dtype.SizeOf[T](), dtype.BytesOf(&value))
	})
}
