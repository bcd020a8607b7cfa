// Package tensor has arrays of any number of axes in device memory.
//
// A [Tensor] is a shape and strides over a [cuda.Buffer]. New tensors are row-major.
// Its methods return views, which copy nothing; packages einsum and cutensor compute
// on any of them. Axes count from 0, or back from -1. docs/tensors.md is the guide.
package tensor

import (
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
)

// A Tensor is an array of T with up to 64 axes. T may be any type that is free of Go
// pointers. Its shape and strides never change, so goroutines may share it.
//
// A tensor that a function returns with an error owns its memory, and the caller
// closes it. The others are views: one needs no Close, and is valid until the memory's
// owner is closed; [Tensor.Own] makes it the owner. A view that is made with bad arguments carries the error, which
// [Tensor.Err] and any call that is given the view return.
type Tensor[T any] typed.Wrapper[Tensor[T], T, strided.View]

func (t *Tensor[T]) view() *strided.View { return typed.Untyped(t) }

func (t *Tensor[T]) layout() *strided.Layout { return t.view().Layout() }

// fail names the operation in err, and tells the scope of s, if it has one.
func fail(s *cuda.Stream, name string, err error) error { return (*core.Stream)(s).Fail(name, err) }

// Alloc returns a tensor with undefined contents, as [cuda.Alloc] does. Without
// extents it is a scalar.
func Alloc[T any](s *cuda.Stream, shape ...int) (*Tensor[T], error) {
	const name = "tensor.Alloc"
	if err := strided.CheckShape(shape); err != nil {
		return nil, fail(s, name, err)
	}
	l := strided.RowMajor(shape)
	buf, err := cuda.Alloc[T](s, l.Len())
	if err != nil {
		return nil, fail(s, name, err)
	}
	return typed.As[Tensor[T]](strided.Own(typed.Untyped(buf), l)), nil
}

// View returns the start of buf as a row-major tensor.
func View[T any](buf *cuda.Buffer[T], shape ...int) *Tensor[T] {
	if err := strided.CheckShape(shape); err != nil {
		return failed[T](err)
	}
	return over(buf, strided.RowMajor(shape))
}

// Strided returns a view of buf in which a step along axis i goes strides[i] elements
// further. No stride is negative.
func Strided[T any](buf *cuda.Buffer[T], shape, strides []int) *Tensor[T] {
	if err := strided.CheckShape(shape); err != nil {
		return failed[T](err)
	}
	if len(strides) != len(shape) || slices.ContainsFunc(strides, func(n int) bool { return n < 0 }) {
		return failed[T](fault.Invalidf("the shape %s needs %d strides, none negative, not %s", strided.Format(shape), len(shape), strided.Format(strides)))
	}
	return over(buf, strided.Layout{Shape: slices.Clone(shape), Strides: slices.Clone(strides)})
}

// over checks that a layout is within a buffer.
func over[T any](buf *cuda.Buffer[T], l strided.Layout) *Tensor[T] {
	span := typed.Untyped(buf)
	if err := span.Err(); err != nil {
		return failed[T](err)
	}
	room := buf.Len() - 1
	for i, extent := range l.Shape {
		if extent > 1 && room >= 0 {
			room -= (extent - 1) * min(l.Strides[i], room/(extent-1)+1)
		}
	}
	if room < 0 && l.Len() > 0 {
		return failed[T](fault.Invalidf("a buffer of %d elements cannot hold the shape %s with the strides %s", buf.Len(), strided.Format(l.Shape), strided.Format(l.Strides)))
	}
	return typed.As[Tensor[T]](strided.Over(span, l))
}

func failed[T any](err error) *Tensor[T] { return typed.As[Tensor[T]](strided.Failed(err)) }

// Close drops your reference to memory that t owns, which ends its views too.
// Closing a view ends only that view.
func (t *Tensor[T]) Close() error { return fault.Wrap("tensor.Tensor.Close", t.view().Close()) }

// Own returns a tensor like t that owns all the memory that t is part of, as [cuda.Buffer.Own]
// does. The caller closes it, and the former owner becomes a view. So a function can return a
// transposed or reshaped result:
//
//	defer y.Close() // It frees nothing once another tensor owns the memory.
//	...
//	return y.T().Own(), nil
//
// If t cannot be used, nothing changes and the result carries the error.
func (t *Tensor[T]) Own() *Tensor[T] {
	if err := t.Err(); err != nil {
		return failed[T](err)
	}
	span := t.view().Span()
	heir := span.Own()
	if heir == span { // A module's variable has no owner but the module.
		return typed.As[Tensor[T]](strided.Over(span, *t.layout()))
	}
	return typed.As[Tensor[T]](strided.Own(heir, *t.layout()))
}

// Err returns the reason why t cannot be used, or nil.
func (t *Tensor[T]) Err() error { return t.view().Err() }

// Rank returns the number of axes.
func (t *Tensor[T]) Rank() int { return len(t.layout().Shape) }

// Shape returns the extent of each axis, in a new slice.
func (t *Tensor[T]) Shape() []int { return slices.Clone(t.layout().Shape) }

// Strides returns the distance between neighbours along each axis, in elements, in a
// new slice.
func (t *Tensor[T]) Strides() []int { return slices.Clone(t.layout().Strides) }

// Len returns the number of elements, or 0 if t cannot be used.
func (t *Tensor[T]) Len() int {
	if t.Err() != nil {
		return 0
	}
	return t.layout().Len()
}

// IsContiguous reports whether t's elements are in row-major order without gaps.
func (t *Tensor[T]) IsContiguous() bool { return t.Err() == nil && t.layout().Contiguous() }

// Buffer returns a view of the memory from t's first element to its last, which is
// what a kernel takes, together with [Tensor.Strides].
func (t *Tensor[T]) Buffer() (*cuda.Buffer[T], error) {
	const name = "tensor.Tensor.Buffer"
	if err := t.Err(); err != nil {
		return nil, fault.Wrap(name, err)
	}
	l := t.layout()
	span, err := core.Slice[T](t.view().Span(), l.Offset, l.Offset+l.Reach())
	return typed.As[cuda.Buffer[T]](span), fault.Wrap(name, err)
}
