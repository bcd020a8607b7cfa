package kernels

import (
	"cmp"

	"github.com/cugo/cugo/internal/strided"
)

// An Axis is one loop of a kernel, with its strides in the result and in up to two inputs.
type Axis = strided.Axis[[3]int]

// The operands of a kernel, as indices of an axis's strides.
const (
	To = iota
	A
	B
)

// NewAxis returns an axis with the given strides.
func NewAxis(extent, to, a, b int) Axis { return Axis{Extent: extent, Strides: [3]int{to, a, b}} }

// UnaryAxis is [NewAxis] for a kernel with one input.
func UnaryAxis(extent, to, from int) Axis { return NewAxis(extent, to, from, 0) }

func byResult(x, y Axis) int { return cmp.Compare(x.Strides[To], y.Strides[To]) }

// Along an axis without a stride nothing new is read, so it sorts last.
func byInput(x, y Axis) int { return cmp.Compare(uint(x.Strides[A]-1), uint(y.Strides[A]-1)) }

func byResultThenInput(x, y Axis) int { return cmp.Or(byResult(x, y), byInput(x, y)) }

func work(axes []Axis) float64 {
	n := 1.0
	for _, a := range axes {
		n *= float64(a.Extent)
	}
	return n
}

func extents(axes []Axis) (list []int) {
	for _, a := range axes {
		list = append(list, a.Extent)
	}
	return list
}

func strides(axes []Axis, operand int) (list []int) {
	for _, a := range axes {
		list = append(list, a.Strides[operand])
	}
	return list
}

// countable reports whether a kernel has room for the axes, however their steps are divided among them.
func countable(axes []Axis) bool { return work(axes) < 1<<(mostAxes-2) }

// mostAxes is how many a product has at most, and block is as product.cu has it.
const mostAxes, block = 48, 256

// arguments is a stream's room for its kernels' parameters, where C may point to them.
type arguments struct {
	axes    []Axis
	key     []byte
	product productArgument
}
