// Package strided has the memory of tensors without their element types.
//
// A [View] is a [Layout] over a buffer. A [Region] is the bytes of an operand, and [Conflict]
// finds a result that overlaps another operand. An [Axis] is a loop over any number of operands.
package strided

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// MaxRank is the most axes that a tensor has.
const MaxRank = 64

// mostElements is more than any buffer has, and too few to overflow a size.
const mostElements = 1 << 56

// A Layout says where a tensor's elements are in a buffer, in elements. Its slices
// never change, so layouts share them.
type Layout struct {
	Offset         int
	Shape, Strides []int
}

// Len returns the number of elements.
func (l *Layout) Len() int {
	n := 1
	for _, extent := range l.Shape {
		n *= extent
	}
	return n
}

// Reach returns the number of elements from the first to the last.
func (l *Layout) Reach() int {
	n := 1
	for i, extent := range l.Shape {
		if extent == 0 {
			return 0
		}
		n += (extent - 1) * l.Strides[i]
	}
	return n
}

// Contiguous reports whether the elements are in row-major order without gaps.
func (l *Layout) Contiguous() bool {
	stride := 1
	for i, extent := range slices.Backward(l.Shape) {
		if extent > 1 && l.Strides[i] != stride {
			return l.Len() == 0
		}
		stride *= extent
	}
	return true
}

// Restride sets l's strides so that it has the elements of another layout, of which there are
// some, in the same order, and reports whether it can. It cuts l's axes out of the other's, from
// the last. An axis may run on from one of those into another only if the two are evenly spaced.
func (l *Layout) Restride(old *Layout) bool {
	left, stride, from := 1, 1, len(old.Shape)
	for i, extent := range slices.Backward(l.Shape) {
		for left%extent != 0 {
			from--
			switch {
			case old.Shape[from] == 1:
			case left == 1:
				left, stride = old.Shape[from], old.Strides[from]
			case old.Strides[from] == stride*left:
				left *= old.Shape[from]
			default:
				return false
			}
		}
		l.Strides[i], left, stride = stride, left/extent, stride*extent
	}
	return true
}

// AsMatrix returns the stride and the order with which BLAS would take two axes,
// if it can.
func AsMatrix(rows, rowStride, cols, colStride int) (stride int, colMajor, ok bool) {
	// Nothing steps along an axis of one element.
	switch {
	case rows == 1 && cols == 1:
		return 1, false, true
	case rows == 1:
		return colStride, true, colStride > 0
	case cols == 1:
		return rowStride, false, rowStride > 0
	case colStride == 1 && rowStride >= cols:
		return rowStride, false, true
	}
	return colStride, true, rowStride == 1 && colStride >= rows
}

// CheckShape fails unless a tensor can have the shape.
func CheckShape(shape []int) error {
	if len(shape) > MaxRank {
		return fault.Invalidf("the shape has %d axes, and the most is %d", len(shape), MaxRank)
	}
	n := 1
	for _, extent := range shape {
		if extent < 0 {
			return fault.Invalidf("the shape %s has a negative extent", Format(shape))
		}
		if extent > mostElements/n {
			return fault.Invalidf("the size of the shape %s overflows", Format(shape))
		}
		n *= max(extent, 1)
	}
	return nil
}

// RowMajor returns the contiguous layout of a checked shape, which it copies.
func RowMajor(shape []int) Layout {
	both := make([]int, 2*len(shape))
	l := Layout{Shape: both[:len(shape):len(shape)], Strides: both[len(shape):]}
	stride := 1
	for i, extent := range slices.Backward(shape) {
		l.Shape[i], l.Strides[i] = extent, stride
		stride *= max(extent, 1)
	}
	return l
}

// Format returns a shape or strides as "(2, 3)".
func Format(numbers []int) string {
	parts := make([]string, len(numbers))
	for i, n := range numbers {
		parts[i] = fmt.Sprint(n)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// A View is a tensor. Its fields are unexported because tensor.Tensor has them too.
type View struct {
	span   *core.Span
	layout Layout
	err    error
	owner  bool // of the span
	closed atomic.Bool
}

// Own returns a view that closes its span.
func Own(span *core.Span, l Layout) *View { return &View{span: span, layout: l, owner: true} }

// NewResult returns a contiguous tensor that the stream's next work fills, with elements of that size.
func NewResult(s *core.Stream, name string, shape []int, size int) (*View, error) {
	if err := CheckShape(shape); err != nil {
		return nil, err
	}
	l := RowMajor(shape)
	span, err := s.AllocResult(name, l.Len()*size)
	if err != nil {
		return nil, err
	}
	return Own(span, l), nil
}

// Over returns a view of another owner's span.
func Over(span *core.Span, l Layout) *View { return &View{span: span, layout: l} }

// Failed returns a view that has only an error.
func Failed(err error) *View { return &View{err: err} }

// Err says why the view cannot be used. v may be nil.
func (v *View) Err() error {
	switch {
	case v == nil || v.span == nil && v.err == nil:
		return fault.Unset("tensor")
	case v.err != nil:
		return v.err
	case v.closed.Load():
		return fault.Errorf(fault.ErrClosed, "the tensor is closed")
	}
	return v.span.Err()
}

// Close ends the view, and frees memory that it owns. v may be nil.
func (v *View) Close() error {
	if v == nil || v.closed.Swap(true) || !v.owner {
		return nil
	}
	return v.span.Close()
}

var nowhere Layout

// Layout returns the view's layout, which is read-only. v may be nil.
func (v *View) Layout() *Layout {
	if v == nil {
		return &nowhere
	}
	return &v.layout
}

// Span returns the whole buffer of a usable view.
func (v *View) Span() *core.Span { return v.span }

// A Place is the bytes of a tensor.
type Place struct {
	Addr libcuda.CUdeviceptr // of the first element
	Size int                 // of an element
	*Layout
}

// Place returns the bytes of a usable view whose elements have that size.
func (v *View) Place(size int) Place {
	return Place{v.span.Address() + libcuda.CUdeviceptr(v.layout.Offset*size), size, &v.layout}
}

// Use declares an operation's access to the memory from the view's first element to its last.
// The address must be a multiple of align.
func (v *View) Use(op *core.Op, access core.Access, size, align int) (Place, error) {
	if err := v.Err(); err != nil {
		return Place{}, err
	}
	addr, err := op.Part(v.span, access, v.layout.Offset*size, v.layout.Reach()*size)
	if err == nil && int(addr)%align != 0 {
		err = fault.Invalidf("the address %#x is not a multiple of the element's %d bytes", addr, align)
	}
	return Place{addr, size, &v.layout}, err
}

// Alignment returns a power of two that divides an address: 256, or the largest up to 16.
// Those between would make more plans, and no faster ones.
func Alignment(addr libcuda.CUdeviceptr) int {
	if addr%256 == 0 {
		return 256
	}
	bits := int(addr) | 16
	return bits & -bits
}
