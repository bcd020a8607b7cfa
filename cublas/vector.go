package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
)

// A Vector is a view of equally spaced elements of a buffer. Like a [Matrix], it
// owns nothing and carries its error.
type Vector[T Number] struct {
	buf            *cuda.Buffer[T]
	offset, n, inc int
	err            error
}

// NewVector views all of buf as a vector. For a strided one, see [Matrix.Col].
func NewVector[T Number](buf *cuda.Buffer[T]) Vector[T] {
	return Vector[T]{buf: buf, n: buf.Len(), inc: 1}
}

// Err returns the reason why the view cannot be used, or nil.
func (v Vector[T]) Err() error {
	if v.err != nil {
		return v.err
	}
	return (*core.Span)(v.buf).Err()
}

// Len returns the number of elements.
func (v Vector[T]) Len() int { return v.n }

func (v Vector[T]) locate(c call) (region, error) {
	return locate(c, v.buf, v.offset, region{lines: v.n, width: 1, stride: v.inc})
}
