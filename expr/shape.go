package expr

import (
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
)

// BroadcastShapes returns the shape of an element-wise operation on operands of the given shapes.
// They are lined up at their last axes, and an extent of 1 stretches to match the others.
func BroadcastShapes(shapes ...[]int) ([]int, error) {
	var all []int
	for _, shape := range shapes {
		err := strided.CheckShape(shape)
		if err == nil {
			all, err = common(all, shape)
		}
		if err != nil {
			return nil, fault.Wrap("expr.BroadcastShapes", err)
		}
	}
	return slices.Clone(all), nil
}

// common returns the shape to which two broadcast. If it can, it returns one of them.
func common(a, b []int) ([]int, error) {
	switch {
	case stretches(b, a):
		return a, nil
	case stretches(a, b):
		return b, nil
	}
	rank := max(len(a), len(b))
	shape := slices.Clone(padded(a, rank))
	for i, extent := range padded(b, rank) {
		if shape[i] == 1 {
			shape[i] = extent
		} else if extent != 1 && extent != shape[i] {
			return nil, fault.Invalidf("the shapes %s and %s do not broadcast together", strided.Format(a), strided.Format(b))
		}
	}
	return shape, strided.CheckShape(shape)
}

// commonShape returns the shape to which some nodes broadcast.
func commonShape(nodes ...*node) (shape []int, err error) {
	for _, n := range nodes {
		if shape, err = common(shape, n.Shape); err != nil {
			return nil, err
		}
	}
	return shape, nil
}

// stretches reports whether one shape broadcasts to another.
func stretches(from, to []int) bool {
	if len(from) > len(to) {
		return false
	}
	for i, extent := range to[len(to)-len(from):] {
		if from[i] != extent && from[i] != 1 {
			return false
		}
	}
	return true
}

func checkStretches(from, to []int) error {
	if !stretches(from, to) {
		return fault.Invalidf("the shape %s does not broadcast to %s", strided.Format(from), strided.Format(to))
	}
	return nil
}

// padded returns a shape with axes of one element before it, up to a rank.
func padded(shape []int, rank int) []int {
	if len(shape) >= rank {
		return shape
	}
	return append(slices.Repeat([]int{1}, rank-len(shape)), shape...)
}

// resized returns a copy of a shape with another extent along one axis.
func resized(shape []int, axis, extent int) []int {
	shape = slices.Clone(shape)
	shape[axis] = extent
	return shape
}

// size returns the number of elements of a shape.
func size(shape []int) int { return (&strided.Layout{Shape: shape}).Len() }

// resolve turns an axis that may count from the end into one that counts from 0.
func resolve(shape []int, axis int) (int, error) {
	rank := len(shape)
	if axis < -rank || axis >= rank {
		return 0, fault.Invalidf("the shape %s has no axis %d", strided.Format(shape), axis)
	}
	return (axis + rank) % rank, nil
}

// resolveEach is resolve for a list that names no axis twice. It returns a new slice.
func resolveEach(shape, axes []int) ([]int, error) {
	resolved := make([]int, len(axes))
	for i, axis := range axes {
		axis, err := resolve(shape, axis)
		if err != nil {
			return nil, err
		}
		if slices.Contains(resolved[:i], axis) {
			return nil, fault.Invalidf("%s names axis %d of the shape %s twice", strided.Format(axes), axis, strided.Format(shape))
		}
		resolved[i] = axis
	}
	return resolved, nil
}

// resolveSet is resolveEach for a list whose order does not matter, and which means all the axes
// if it is empty. The result ascends.
func resolveSet(shape, axes []int) ([]int, error) {
	if len(axes) == 0 {
		return otherAxes(len(shape)), nil
	}
	resolved, err := resolveEach(shape, axes)
	slices.Sort(resolved)
	return resolved, err
}

// otherAxes returns the axes of a rank that are not listed, in ascending order.
func otherAxes(rank int, listed ...int) []int {
	others := make([]int, 0, rank)
	for axis := range rank {
		if !slices.Contains(listed, axis) {
			others = append(others, axis)
		}
	}
	return others
}

// extents returns a shape's extents along some axes.
func extents(shape, axes []int) []int {
	picked := make([]int, len(axes))
	for i, axis := range axes {
		picked[i] = shape[axis]
	}
	return picked
}

// checkCount fails unless n can be an extent. Sums of a few such numbers do not overflow.
func checkCount(what string, n int) error {
	if strided.CheckShape([]int{n}) != nil {
		return fault.Invalidf("the %s %d is negative or too large", what, n)
	}
	return nil
}
