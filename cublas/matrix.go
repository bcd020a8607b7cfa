package cublas

import (
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
)

// A Matrix is a view of a buffer as a matrix. It copies nothing, owns nothing,
// and is valid until the buffer is closed.
//
// A view that is made with bad arguments carries the error: [Matrix.Err] and
// any routine that is given the view return it.
type Matrix[T Number] struct {
	buf        *cuda.Buffer[T]
	offset     int
	rows, cols int
	stride     int // between rows or, if colMajor, between columns
	colMajor   bool
	conjugate  bool
	err        error
}

// NewMatrix views the first rows×cols elements of buf as a row-major matrix. For
// column-major data, swap the two and take [Matrix.T].
func NewMatrix[T Number](buf *cuda.Buffer[T], rows, cols int) Matrix[T] {
	if err := (*core.Span)(buf).Err(); err != nil {
		return Matrix[T]{err: err}
	}
	if rows < 0 || cols < 0 || cols > 0 && rows > buf.Len()/cols {
		return Matrix[T]{err: core.Invalidf("a buffer of %d elements cannot hold a %d×%d matrix", buf.Len(), rows, cols)}
	}
	return Matrix[T]{buf: buf, rows: rows, cols: cols, stride: max(1, cols)}
}

// Err returns the reason why the view cannot be used, or nil.
func (m Matrix[T]) Err() error {
	if m.err != nil {
		return m.err
	}
	return (*core.Span)(m.buf).Err()
}

// Dims returns the numbers of rows and columns.
func (m Matrix[T]) Dims() (rows, cols int) { return m.rows, m.cols }

// T returns the transpose.
func (m Matrix[T]) T() Matrix[T] {
	m.rows, m.cols, m.colMajor = m.cols, m.rows, !m.colMajor
	return m
}

// H returns the conjugate transpose, which for real elements is the transpose.
func (m Matrix[T]) H() Matrix[T] {
	m.conjugate = !m.conjugate && isComplex[T]()
	return m.T()
}

// Slice returns the rows [i0, i1) and the columns [j0, j1).
func (m Matrix[T]) Slice(i0, i1, j0, j1 int) Matrix[T] {
	if m.err != nil {
		return m
	}
	if i0 < 0 || i1 < i0 || i1 > m.rows || j0 < 0 || j1 < j0 || j1 > m.cols {
		return Matrix[T]{err: core.Invalidf("[%d:%d, %d:%d] is out of range for a %s matrix", i0, i1, j0, j1, m.shape())}
	}
	m.rows, m.cols = i1-i0, j1-j0
	if m.colMajor {
		i0, j0 = j0, i0
	}
	m.offset += i0*m.stride + j0
	return m
}

// Row returns row i.
func (m Matrix[T]) Row(i int) Vector[T] { return m.Slice(i, i+1, 0, m.cols).asVector() }

// Col returns column j.
func (m Matrix[T]) Col(j int) Vector[T] { return m.Slice(0, m.rows, j, j+1).T().asVector() }

// asVector returns the one row of m.
func (m Matrix[T]) asVector() Vector[T] {
	v := Vector[T]{buf: m.buf, offset: m.offset, n: m.cols, inc: 1, err: m.err}
	if m.colMajor {
		v.inc = m.stride
	}
	if m.conjugate {
		v.err = core.Invalidf("a vector cannot be conjugated; take the row or column before H")
	}
	return v
}

func (m Matrix[T]) shape() string { return fmt.Sprintf("%d×%d", m.rows, m.cols) }

func (m Matrix[T]) locate(c call) (region, error) {
	if m.colMajor {
		m = m.T()
	}
	return locate(c, m.buf, m.offset, region{lines: m.rows, width: m.cols, stride: m.stride})
}
