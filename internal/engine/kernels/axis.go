package kernels

import (
	"cmp"
	"math/bits"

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

// countable reports whether a kernel has room for the axes, however their steps are divided among them.
func countable(axes []Axis) bool { return work(axes) < 1<<(mostAxes-2) }

// These are as axis.h has them.
const mostAxes, block = 48, 256

// A loop is an axis with what a kernel needs to divide by its extent.
type loop struct {
	Axis
	magic, shift uint64
}

// loops is the axes of a kernel, the fastest first.
type loops struct {
	rank int
	list [mostAxes]loop
}

// add appends axes, of which there is at least one afterwards, and returns the rank.
func (l *loops) add(axes []Axis) int {
	if len(axes) == 0 {
		l.list[l.rank] = loop{Axis: NewAxis(1, 0, 0, 0)}
		l.rank++
	}
	for _, a := range axes {
		// With these, n/extent is the high word of n·magic, shifted, for every n below 2⁶³.
		shift := uint64(bits.Len(uint(a.Extent-1)) - 1)
		magic, _ := bits.Div64(1<<shift-1, 1<<64-1, uint64(a.Extent))
		l.list[l.rank] = loop{a, magic + 1, shift}
		l.rank++
	}
	return l.rank
}

// arguments is a stream's room for its kernels' parameters, where C may point to them.
type arguments struct {
	axes    []Axis
	copy    copyArgument
	sum     sumArgument
	product productArgument
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
