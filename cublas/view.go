package cublas

import (
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
)

// mostElements is more than any buffer has, and too few to overflow a size.
const mostElements = 1 << 50

type form uint8

const (
	matrixForm form = iota
	vectorForm      // one row, column-major, so that the stride is its increment
	bandForm
	packedForm
	batchForm
)

// A view is any of the exported ones, without its type parameter. Its sizes are in elements.
type view struct {
	span       *core.Span
	elem       *elem
	err        error
	offset     int
	rows, cols int
	stride     int // between rows or, if colMajor, between columns

	form     form
	colMajor bool
	conj     bool
	reversed bool     // a vector whose first element is last in memory
	fill     FillMode // of a packed matrix, or the part that a routine uses
	kl, ku   int      // of a band

	count, step int     // of a batch: its matrices, and the distance between them
	list        *[]view // in place of the step
}

// A ViewOption says how a matrix lies in its buffer, if not row by row without gaps.
type ViewOption struct {
	stride              int
	hasStride, colMajor bool
}

// ColMajor says that the matrix is stored column by column, as in Fortran.
func ColMajor() ViewOption { return ViewOption{colMajor: true} }

// WithStride gives the distance from one row to the next, or from one column to the
// next with [ColMajor], in elements.
func WithStride(stride int) ViewOption { return ViewOption{stride: stride, hasStride: true} }

func viewOf[T Element | int64](buf *cuda.Buffer[T]) view {
	return view{span: typed.Untyped(buf), elem: dtype.Of[T](), count: 1, fill: Full}
}

// lay applies the options to a view that has its shape, and checks that it is within its buffer.
func (v view) lay(opts []ViewOption) view {
	var layout ViewOption
	for _, o := range opts {
		v.colMajor = v.colMajor || o.colMajor
		if o.hasStride {
			layout = o
		}
	}
	lines, width := v.storage()
	v.stride = max(width, 1)
	room := v.room()
	switch err := v.span.Err(); {
	case err != nil:
		return v.failed(err)
	case layout.hasStride && (layout.stride < v.stride || layout.stride > mostElements || v.form == packedForm):
		return v.failed(fault.Invalidf("the stride %d does not suit a %s matrix", layout.stride, v.shape()))
	case layout.hasStride:
		v.stride = layout.stride
	}
	if min(v.rows, v.cols, v.kl, v.ku, width) < 0 || min(lines, width) > 0 && (width > room || lines-1 > (room-width)/v.stride) {
		return v.failed(fault.Invalidf("a buffer of %d elements cannot hold a %s matrix with the stride %d", room, v.shape(), v.stride))
	}
	return v
}

// room returns the number of elements from the view's first to the buffer's end.
func (v *view) room() int { return v.span.Size()/v.elem.Size - v.offset }

func (v view) failed(err error) view { return view{elem: v.elem, form: v.form, err: err} }

func (v *view) check() error {
	switch {
	case v.err != nil:
		return v.err
	case v.list != nil:
		for i := range *v.list {
			if err := (*v.list)[i].check(); err != nil {
				return fmt.Errorf("matrix %d: %w", i, err)
			}
		}
		return nil
	}
	return v.span.Err()
}

// storage returns the number and the length of the lines that hold one matrix.
func (v *view) storage() (lines, width int) {
	lines, width = v.rows, v.cols
	if v.colMajor {
		lines, width = width, lines
	}
	switch v.form {
	case bandForm:
		return lines, min(v.kl, mostElements) + min(v.ku, mostElements) + 1
	case packedForm:
		n := min(v.rows, 1<<31)
		return 1, n * (n + 1) / 2
	}
	return lines, width
}

// extent returns the number of elements from one matrix's first to its last.
func (v *view) extent() int {
	if lines, width := v.storage(); lines > 0 && width > 0 {
		return (lines-1)*v.stride + width
	}
	return 0
}

func (v *view) empty() bool { return v.rows == 0 || v.cols == 0 || v.count == 0 }

func (v view) transposed() view {
	v.rows, v.cols, v.kl, v.ku, v.colMajor, v.fill = v.cols, v.rows, v.ku, v.kl, !v.colMajor, v.fill.transposed()
	return v
}

func (v view) conjugated() view {
	v.conj = !v.conj && v.elem.IsComplex()
	return v
}

// triangle returns a matrix of which a routine uses one triangle.
func (v view) triangle(fill FillMode) view {
	if err := fill.checkTriangle(); err != nil {
		return v.failed(err)
	}
	v.fill = fill
	return v
}

func (v view) slice(i0, i1, j0, j1 int) view {
	switch {
	case v.err != nil:
		return v
	case i0 < 0 || i1 < i0 || i1 > v.rows || j0 < 0 || j1 < j0 || j1 > v.cols:
		return v.failed(fault.Invalidf("[%d:%d, %d:%d] is out of range for a %d×%d matrix", i0, i1, j0, j1, v.rows, v.cols))
	}
	v.rows, v.cols = i1-i0, j1-j0
	if v.colMajor {
		i0, j0 = j0, i0
	}
	v.offset += i0*v.stride + j0
	return v
}

func (v *view) shape() string {
	switch v.form {
	case vectorForm:
		return fmt.Sprint(v.cols, " long")
	case bandForm:
		return fmt.Sprintf("%d×%d band (%d below, %d above)", v.rows, v.cols, v.kl, v.ku)
	case packedForm:
		return fmt.Sprintf("%d×%d packed", v.rows, v.cols)
	case batchForm:
		return fmt.Sprintf("%d of %d×%d", v.count, v.rows, v.cols)
	}
	return fmt.Sprintf("%d×%d", v.rows, v.cols)
}
