package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
)

// A Batch is a view of matrices of one shape and layout. Like a [Matrix], it owns
// nothing and carries its error.
type Batch[T Element] struct {
	_ [0]*Batch[T] // rules out conversions to other types
	v view
}

// Matrices is a [Batch], or a [Matrix] that stands for each of a batch's.
type Matrices[T Element] interface {
	holds(T)
}

func (Matrix[T]) holds(T) {}

func (Batch[T]) holds(T) {}

// matrices takes m apart without calling a method, which would put it on the heap.
func matrices[T Element](m Matrices[T]) view {
	switch m := m.(type) {
	case Matrix[T]:
		return m.v
	case Batch[T]:
		return m.v
	}
	return view{err: fault.Invalidf("it must be a Matrix or a Batch, by value")}
}

// NewBatch views the start of buf as count matrices, one after another.
func NewBatch[T Element](buf *cuda.Buffer[T], count, rows, cols int, opts ...ViewOption) Batch[T] {
	first := NewMatrix(buf, rows, cols, opts...)
	lines, width := first.v.storage()
	return first.Repeat(count, min(width, 1)*lines*first.v.stride)
}

// Repeat returns a strided batch of count matrices: m, and others like it, each
// step elements further into the buffer. They may interleave, as blocks of one matrix do.
func (m Matrix[T]) Repeat(count, step int) Batch[T] {
	v := m.v
	v.form, v.count, v.step = batchForm, count, step
	switch {
	case v.check() != nil:
	case count < 0 || step < 0 || step > 0 && !v.empty() && count-1 > (v.room()-v.extent())/step:
		v = v.failed(fault.Invalidf("a buffer of %d elements cannot hold %s with the step %d", v.room(), v.shape(), step))
	case count <= 1 || v.empty():
		v.step = 0
	}
	return Batch[T]{v: v}
}

// BatchOf returns a batch of matrices that may be anywhere. Their addresses go to
// the GPU with each call, so a strided batch is faster.
func BatchOf[T Element](list ...Matrix[T]) Batch[T] {
	v := view{elem: dtype.Of[T](), form: batchForm}
	if len(list) == 0 {
		return Batch[T]{v: v.failed(fault.Invalidf("the list of matrices is empty"))}
	}
	views := make([]view, len(list))
	first := list[0].v
	v.rows, v.cols, v.stride, v.colMajor, v.conj, v.fill = first.rows, first.cols, first.stride, first.colMajor, first.conj, Full
	v.count, v.list = len(list), &views
	for i, m := range list {
		views[i] = m.v
	}
	if err := v.check(); err != nil {
		return Batch[T]{v: v.failed(err)}
	}
	for i, m := range views {
		if m.rows != v.rows || m.cols != v.cols || m.stride != v.stride || m.colMajor != v.colMajor || m.conj != v.conj {
			return Batch[T]{v: v.failed(fault.Invalidf("matrix %d (%s, stride %d) differs from the first (%s, stride %d) in its shape, stride, order or conjugation",
				i, m.shape(), m.stride, first.shape(), v.stride))}
		}
	}
	return Batch[T]{v: v}
}

// Err returns the reason why the view cannot be used, or nil.
func (b Batch[T]) Err() error { return b.v.check() }

// Len returns the number of matrices.
func (b Batch[T]) Len() int { return b.v.count }

// Dims returns the numbers of rows and columns of each.
func (b Batch[T]) Dims() (rows, cols int) { return b.v.rows, b.v.cols }

// T returns the transposes.
func (b Batch[T]) T() Batch[T] { return Batch[T]{v: b.v.transposed()} }

// H returns the conjugate transposes.
func (b Batch[T]) H() Batch[T] { return Batch[T]{v: b.v.transposed().conjugated()} }

// Slice returns the rows [i0, i1) and the columns [j0, j1) of each.
func (b Batch[T]) Slice(i0, i1, j0, j1 int) Batch[T] { return Batch[T]{v: b.v.slice(i0, i1, j0, j1)} }

// At returns matrix i.
func (b Batch[T]) At(i int) Matrix[T] {
	v := b.v
	switch {
	case v.err != nil:
	case i < 0 || i >= v.count:
		v = v.failed(fault.Invalidf("a batch of %d has no matrix %d", v.count, i))
	case v.list != nil:
		v.span, v.offset = (*v.list)[i].span, v.offset+(*v.list)[i].offset
	default:
		v.offset += i * v.step
	}
	v.form, v.count, v.step, v.list = matrixForm, 1, 0, nil
	return Matrix[T]{v: v}
}
