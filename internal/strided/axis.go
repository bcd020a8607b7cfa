package strided

import (
	"cmp"
	"math/bits"
	"slices"
)

// An Axis is one loop of an operation, with its strides in the result and in up to
// two inputs.
type Axis struct {
	Extent, To, A, B int
}

// Axes appends the axes of a result to room.
func (l *Layout) Axes(room []Axis) []Axis {
	for i, extent := range l.Shape {
		room = append(room, Axis{Extent: extent, To: l.Strides[i]})
	}
	return room
}

func byResult(x, y Axis) int { return cmp.Compare(x.To, y.To) }

// Along an axis without a stride nothing new is read, so it sorts last.
func byInput(x, y Axis) int { return cmp.Compare(uint(x.A-1), uint(y.A-1)) }

func byResultThenInput(x, y Axis) int { return cmp.Or(byResult(x, y), byInput(x, y)) }

// merge sorts axes in place, drops those of extent 1, and joins those that follow
// each other in every tensor.
func merge(axes []Axis, order func(x, y Axis) int) []Axis {
	slices.SortFunc(axes, order)
	out := axes[:0]
	for _, next := range axes {
		if next.Extent == 1 {
			continue
		}
		if len(out) > 0 {
			last := &out[len(out)-1]
			if n := last.Extent; next.To == last.To*n && next.A == last.A*n && next.B == last.B*n {
				last.Extent *= next.Extent
				continue
			}
		}
		out = append(out, next)
	}
	return out
}

func count(axes []Axis) int {
	n := 1
	for _, a := range axes {
		n *= a.Extent
	}
	return n
}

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
		l.list[l.rank] = loop{Axis: Axis{Extent: 1}}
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
