package strided

import (
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
)

// PerOperand holds a number for each operand of an operation, the result first. A slice serves
// any number of operands, and an array needs no allocation.
type PerOperand interface {
	[2]int | [3]int | [4]int | []int
}

// An Axis is one loop of an operation. A step along it moves each operand by its stride, which
// is 0 for an operand that only repeats.
type Axis[S PerOperand] struct {
	Extent  int
	Strides S
}

// AppendAxes appends the loops of an element-wise operation to room. They have the shape of
// the first operand, to which the others are broadcast.
func AppendAxes[S PerOperand](room []Axis[S], operands ...*Layout) ([]Axis[S], error) {
	shape, first := operands[0].Shape, len(room)
	for _, extent := range shape {
		axis := Axis[S]{Extent: extent}
		if slice, ok := any(&axis.Strides).(*[]int); ok {
			*slice = make([]int, len(operands))
		}
		room = append(room, axis)
	}
	for k, l := range operands {
		if err := l.Broadcast(shape, func(axis, stride int) { room[first+axis].Strides[k] = stride }); err != nil {
			return nil, err
		}
	}
	return room, nil
}

// Broadcast lays l over a shape by NumPy's rule: its axes are the last ones, and one of extent 1
// stretches. It gives set the stride along each axis of the shape on which l does not repeat.
func (l *Layout) Broadcast(shape []int, set func(axis, stride int)) error {
	lead := len(shape) - len(l.Shape)
	for i, extent := range l.Shape {
		if lead < 0 || extent != 1 && extent != shape[lead+i] {
			return fault.Invalidf("the shape %s does not broadcast to %s", Format(l.Shape), Format(shape))
		}
		if extent != 1 {
			set(lead+i, l.Strides[i])
		}
	}
	return nil
}

// Merge sorts axes in place, the fastest first. It then drops those of extent 1, and joins
// those that follow each other in every operand.
func Merge[S PerOperand](axes []Axis[S], order func(x, y Axis[S]) int) []Axis[S] {
	slices.SortFunc(axes, order)
	merged := axes[:0]
	for _, next := range axes {
		switch last := len(merged) - 1; {
		case next.Extent == 1:
		case last >= 0 && merged[last].runsInto(next):
			merged[last].Extent *= next.Extent
		default:
			merged = append(merged, next)
		}
	}
	return merged
}

// runsInto reports whether a step along next goes as far as all of a, in every operand.
func (a Axis[S]) runsInto(next Axis[S]) bool {
	for k := range len(a.Strides) {
		if next.Strides[k] != a.Strides[k]*a.Extent {
			return false
		}
	}
	return true
}

// Count returns the number of steps in all the loops together.
func Count[S PerOperand](axes []Axis[S]) int {
	n := 1
	for _, a := range axes {
		n *= a.Extent
	}
	return n
}

// Each calls f with the operands' offsets at every step of the loops, until it fails. The
// offsets begin at start, and the first axis is the slowest. f must not keep or change them.
func Each[S PerOperand](axes []Axis[S], start S, f func(offsets S) error) error {
	if len(axes) == 0 {
		return f(start)
	}
	outer, at := axes[0], start
	for range outer.Extent {
		if err := Each(axes[1:], at, f); err != nil {
			return err
		}
		for k := range len(at) {
			at[k] += outer.Strides[k]
		}
	}
	for k := range len(at) { // The caller shares a slice, and goes on from where it began.
		at[k] -= outer.Extent * outer.Strides[k]
	}
	return nil
}
