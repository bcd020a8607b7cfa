package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
)

// A Band is a view of a matrix of which only some diagonals are stored. Like a
// [Matrix], it owns nothing and carries its error.
//
// As a triangular, symmetric or Hermitian operand it is square and holds one
// triangle: it has no diagonals below the main one, or none above.
type Band[T Number] struct {
	_ [0]*Band[T] // rules out conversions to other types
	v view
}

// NewBand views buf as a matrix with kl diagonals below the main one and ku above.
// Each row takes kl+ku+1 elements, and (i, j) is at i·stride + kl + j - i, as in
// gonum. With [ColMajor] each column does, and it is at j·stride + ku + i - j, as in LAPACK.
func NewBand[T Number](buf *cuda.Buffer[T], rows, cols, kl, ku int, opts ...ViewOption) Band[T] {
	v := viewOf(buf)
	v.form, v.rows, v.cols, v.kl, v.ku = bandForm, rows, cols, kl, ku
	return Band[T]{v: v.lay(opts)}
}

// Err returns the reason why the view cannot be used, or nil.
func (b Band[T]) Err() error { return b.v.check() }

// Dims returns the numbers of rows and columns.
func (b Band[T]) Dims() (rows, cols int) { return b.v.rows, b.v.cols }

// T returns the transpose.
func (b Band[T]) T() Band[T] { return Band[T]{v: b.v.transposed()} }

// H returns the conjugate transpose.
func (b Band[T]) H() Band[T] { return Band[T]{v: b.v.transposed().conjugated()} }

func (b Band[T]) triangle() view {
	switch {
	case b.v.kl == 0:
		return b.v.triangle(Upper)
	case b.v.ku == 0:
		return b.v.triangle(Lower)
	}
	return b.v.failed(fault.Invalidf("a %s is not one triangle", b.v.shape()))
}

// A Packed is a view of one triangle of a square matrix, stored without gaps. Like a
// [Matrix], it owns nothing and carries its error.
type Packed[T Number] struct {
	_ [0]*Packed[T] // rules out conversions to other types
	v view
}

// NewPacked views n(n+1)/2 elements of buf as a triangle, row by row or, with
// [ColMajor], column by column.
func NewPacked[T Number](buf *cuda.Buffer[T], fill FillMode, n int, opts ...ViewOption) Packed[T] {
	v := viewOf(buf)
	v.form, v.rows, v.cols = packedForm, n, n
	return Packed[T]{v: v.lay(opts).triangle(fill)}
}

// Err returns the reason why the view cannot be used, or nil.
func (p Packed[T]) Err() error { return p.v.check() }

// Dims returns the numbers of rows and columns, which are equal.
func (p Packed[T]) Dims() (rows, cols int) { return p.v.rows, p.v.cols }

// T returns the transpose, which is the other triangle.
func (p Packed[T]) T() Packed[T] { return Packed[T]{v: p.v.transposed()} }

// H returns the conjugate transpose.
func (p Packed[T]) H() Packed[T] { return Packed[T]{v: p.v.transposed().conjugated()} }
