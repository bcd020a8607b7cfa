package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
)

// A Matrix is a view of a buffer as a matrix. It copies nothing, owns nothing,
// and is valid until the buffer is closed.
//
// A view that is made with bad arguments carries the error: [Matrix.Err] and
// any routine that is given the view return it.
type Matrix[T Element] struct {
	_ [0]*Matrix[T] // rules out conversions to other types
	v view
}

// NewMatrix views the start of buf as a matrix, row-major unless an option says otherwise.
func NewMatrix[T Element](buf *cuda.Buffer[T], rows, cols int, opts ...ViewOption) Matrix[T] {
	v := viewOf(buf)
	v.rows, v.cols = rows, cols
	return Matrix[T]{v: v.lay(opts)}
}

// Err returns the reason why the view cannot be used, or nil.
func (m Matrix[T]) Err() error { return m.v.check() }

// Dims returns the numbers of rows and columns.
func (m Matrix[T]) Dims() (rows, cols int) { return m.v.rows, m.v.cols }

// T returns the transpose.
func (m Matrix[T]) T() Matrix[T] { return Matrix[T]{v: m.v.transposed()} }

// H returns the conjugate transpose, which for real elements is the transpose.
func (m Matrix[T]) H() Matrix[T] { return Matrix[T]{v: m.v.transposed().conjugated()} }

// Slice returns the rows [i0, i1) and the columns [j0, j1).
func (m Matrix[T]) Slice(i0, i1, j0, j1 int) Matrix[T] {
	return Matrix[T]{v: m.v.slice(i0, i1, j0, j1)}
}

// Row returns row i.
func (m Matrix[T]) Row(i int) Vector[T] {
	return Vector[T]{v: m.v.slice(i, i+1, 0, m.v.cols).asVector()}
}

// Col returns column j.
func (m Matrix[T]) Col(j int) Vector[T] {
	return Vector[T]{v: m.v.slice(0, m.v.rows, j, j+1).transposed().asVector()}
}

// Diagonal returns the main diagonal.
func (m Matrix[T]) Diagonal() Vector[T] {
	v := m.v
	v.rows, v.cols, v.stride, v.colMajor = 1, min(v.rows, v.cols), v.stride+1, true
	return Vector[T]{v: v.asVector()}
}

// asVector returns the one row of v.
func (v view) asVector() view {
	v.form = vectorForm
	if v.conj {
		return v.failed(fault.Invalidf("a vector cannot be conjugated; take the row or column before H"))
	}
	if !v.colMajor {
		v.colMajor, v.stride = true, 1
	}
	return v
}
