package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
)

// A Vector is a view of equally spaced elements of a buffer. Like a [Matrix], it
// owns nothing and carries its error.
type Vector[T Element] struct {
	_ [0]*Vector[T] // rules out conversions to other types
	v view
}

// NewVector views all of buf as a vector.
func NewVector[T Element](buf *cuda.Buffer[T]) Vector[T] { return Vector[T]{v: vectorOf(buf)} }

func vectorOf[T Element | int64](buf *cuda.Buffer[T]) view {
	v := viewOf(buf)
	v.rows, v.cols = 1, buf.Len()
	return v.asVector()
}

// Err returns the reason why the view cannot be used, or nil.
func (x Vector[T]) Err() error { return x.v.check() }

// Len returns the number of elements.
func (x Vector[T]) Len() int { return x.v.cols }

// Slice returns the elements [i, j).
func (x Vector[T]) Slice(i, j int) Vector[T] {
	n := x.v.cols
	if x.v.err == nil && (i < 0 || j < i || j > n) {
		return Vector[T]{v: x.v.failed(fault.Invalidf("[%d:%d] is out of range for %d elements", i, j, n))}
	}
	if x.v.reversed {
		i, j = n-j, n-i
	}
	return Vector[T]{v: x.v.slice(0, x.v.rows, i, j)}
}

// Step returns every k-th element, from the first. A negative k gives the same
// elements as -k in the opposite order, as a negative increment does in BLAS.
func (x Vector[T]) Step(k int) Vector[T] {
	v := x.v
	if k == 0 && v.err == nil {
		return Vector[T]{v: v.failed(fault.Invalidf("the step is 0"))}
	}
	if v.cols <= 1 {
		return x
	}
	every := min(max(k, -v.cols), v.cols)
	every = max(every, -every)
	if v.reversed {
		v.offset += (v.cols - 1) % every * v.stride
	}
	v.cols, v.stride, v.reversed = (v.cols-1)/every+1, v.stride*every, v.reversed != (k < 0)
	return Vector[T]{v: v}
}
