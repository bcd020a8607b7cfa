package tensor

import (
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
)

// String describes t without its elements, as in "float32(2, 3)". For those, see [Sprint].
func (t *Tensor[T]) String() string {
	elem := reflect.TypeFor[T]().String()
	if err := t.Err(); err != nil {
		return fmt.Sprintf("%s(%v)", elem, err)
	}
	text := elem + strided.Format(t.layout().Shape)
	if !t.IsContiguous() {
		text += " strides " + strided.Format(t.layout().Strides)
	}
	return text
}

// A tensor of more than mostPrinted elements shows only edge of them at each end of an axis.
const mostPrinted, edge = 1000, 3

// Sprint waits for the work on s and returns t's elements in nested brackets, with their
// columns aligned, and floats to six digits. Of more than 1,000 elements it downloads
// and shows only the first and last three along each axis.
func Sprint[T any](s *cuda.Stream, t *Tensor[T]) (string, error) {
	old := t.layout()
	p := printer{shape: t.Shape(), cut: make([]bool, t.Rank())}
	shown := t.derive(func(l *layout) error {
		l.Shape, l.Strides = nil, nil
		for i, extent := range old.Shape {
			p.cut[i] = old.Len() > mostPrinted && extent > 2*edge
			if p.cut[i] {
				l.Shape, l.Strides = append(l.Shape, 2, edge), append(l.Strides, (extent-edge)*old.Strides[i], old.Strides[i])
				p.shape[i] = 2 * edge
			} else if extent != 1 {
				l.Shape, l.Strides = append(l.Shape, extent), append(l.Strides, old.Strides[i])
			}
		}
		return nil
	})
	data, err := Download(s, shown)
	if err != nil {
		return "", fault.Wrap("tensor.Sprint", err)
	}
	if len(data) == 0 {
		return "[]", nil
	}
	format := "%v"
	if kind := reflect.TypeFor[T]().Kind(); kind >= reflect.Float32 && kind <= reflect.Complex128 {
		format = "%.6g"
	}
	for _, x := range data {
		cell := fmt.Sprintf(format, x)
		p.cells, p.width = append(p.cells, cell), max(p.width, utf8.RuneCountInString(cell))
	}
	p.print(0)
	return p.out.String(), nil
}

type printer struct {
	out   strings.Builder
	shape []int
	cut   []bool
	cells []string // still to print
	width int
}

func (p *printer) print(axis int) {
	if axis == len(p.shape) {
		fmt.Fprintf(&p.out, "%*s", p.width, p.cells[0])
		p.cells = p.cells[1:]
		return
	}
	gap := " "
	if inner := len(p.shape) - 1 - axis; inner > 0 {
		gap = strings.Repeat("\n", inner) + strings.Repeat(" ", axis+1)
	}
	p.out.WriteByte('[')
	for i := range p.shape[axis] {
		if i > 0 {
			p.out.WriteString(gap)
		}
		if i == edge && p.cut[axis] {
			p.out.WriteString("..." + gap)
		}
		p.print(axis + 1)
	}
	p.out.WriteByte(']')
}
