package cublas

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// MatrixOfTensor views a tensor of two axes as a matrix. Its rows or its columns must be
// contiguous, and not overlap.
func MatrixOfTensor[T Element](t *tensor.Tensor[T]) Matrix[T] { return lastTwoAxes(t, 2) }

// BatchOfTensor views a tensor of three axes as a batch along the first. The others
// are as for [MatrixOfTensor].
func BatchOfTensor[T Element](t *tensor.Tensor[T]) Batch[T] {
	m := lastTwoAxes(t, 3)
	if m.v.err != nil {
		return m.Repeat(0, 0)
	}
	l := typed.Untyped(t).Layout()
	return m.Repeat(l.Shape[0], l.Strides[0])
}

func lastTwoAxes[T Element](t *tensor.Tensor[T], rank int) Matrix[T] {
	l := typed.Untyped(t).Layout()
	v := viewOf[T](nil)
	if err := t.Err(); err != nil {
		return Matrix[T]{v: v.failed(err)}
	}
	if len(l.Shape) != rank {
		return Matrix[T]{v: v.failed(fault.Invalidf("the tensor %s does not have %d axes", t, rank))}
	}
	rows, cols := rank-2, rank-1
	v.span, v.offset, v.rows, v.cols = typed.Untyped(t).Span(), l.Offset, l.Shape[rows], l.Shape[cols]
	stride, colMajor, ok := strided.AsMatrix(v.rows, l.Strides[rows], v.cols, l.Strides[cols])
	if l.Len() == 0 {
		stride, colMajor = max(v.cols, 1), false
	} else if !ok {
		return Matrix[T]{v: v.failed(fault.Invalidf("the tensor %s has neither contiguous rows nor contiguous columns: clone it first", t))}
	}
	v.stride, v.colMajor = stride, colMajor
	return Matrix[T]{v: v}
}

// Tensor views the matrix, which must not be conjugated, as a tensor of two axes.
func (m Matrix[T]) Tensor() *tensor.Tensor[T] {
	v := &m.v
	err := v.check()
	if err == nil && v.conj {
		err = fault.Invalidf("a tensor cannot be conjugated; take it before H")
	}
	if err != nil {
		return typed.As[tensor.Tensor[T]](strided.Failed(err))
	}
	l := strided.Layout{Offset: v.offset, Shape: []int{v.rows, v.cols}, Strides: []int{v.stride, 1}}
	if v.colMajor {
		l.Strides[0], l.Strides[1] = 1, v.stride
	}
	if v.empty() {
		l.Offset = 0
	}
	return typed.As[tensor.Tensor[T]](strided.Over(v.span, l))
}
