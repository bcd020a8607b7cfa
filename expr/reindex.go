package expr

import (
	"slices"

	"github.com/cugo/cugo/internal/engine/fusion"
)

// A view is a reindexing that is being put together. At first each coordinate of x is 0.
type view struct {
	x     *node
	shape []int
	axes  []fusion.Axis
}

func newView(x *node, shape []int) view {
	rank := len(shape)
	axes, steps := make([]fusion.Axis, len(x.Shape)), make([]int, len(x.Shape)*rank)
	for i := range axes {
		axes[i].Steps = steps[i*rank : (i+1)*rank : (i+1)*rank]
	}
	return view{x, shape, axes}
}

// link makes the coordinate along an axis of x follow that along an axis of the view.
func (v view) link(axis, viewAxis, start, step int) {
	v.axes[axis].Start, v.axes[axis].Steps[viewAxis] = start, step
}

func (v view) node() *node {
	for i, axis := range v.axes {
		if !slices.ContainsFunc(axis.Steps, func(step int) bool { return step != 0 }) {
			v.axes[i].Steps = nil
		}
	}
	return fusion.Reindex(v.x, v.shape, v.axes)
}

// picked returns a view whose axis i is x's axes[i]. Along x's other axes it has the first element.
func picked(x *node, axes []int) *node {
	if len(axes) == len(x.Shape) && slices.IsSorted(axes) {
		return x
	}
	v := newView(x, extents(x.Shape, axes))
	for i, axis := range axes {
		v.link(axis, i, 0, 1)
	}
	return v.node()
}

// placed returns a view of a shape whose axes[i] is x's axis i. x repeats along the other axes, and
// along its own of one element.
func placed(x *node, shape, axes []int) *node {
	v := newView(x, shape)
	for i, axis := range axes {
		if x.Shape[i] == shape[axis] {
			v.link(i, axis, 0, 1)
		}
	}
	return v.node()
}

// stretched returns x broadcast to a shape.
func stretched(x *node, shape []int) *node {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	return placed(x, shape, otherAxes(len(shape))[len(shape)-len(x.Shape):])
}

// squeezed returns x without some axes, along which it has the first element.
func squeezed(x *node, axes ...int) *node { return picked(x, otherAxes(len(x.Shape), axes...)) }

// expanded returns x with a new axis, along which it repeats.
func expanded(x *node, axis, extent int) *node {
	shape := slices.Concat(x.Shape[:axis], []int{extent}, x.Shape[axis:])
	return placed(x, shape, otherAxes(len(shape), axis))
}

// moved returns x with one axis at another position.
func moved(x *node, from, to int) *node {
	return picked(x, slices.Insert(otherAxes(len(x.Shape), from), to, from))
}

// sliced returns the n positions start, start+step and so on along an axis.
func sliced(x *node, axis, start, step, n int) *node {
	if n == x.Shape[axis] && step == 1 {
		return x
	}
	v := newView(x, resized(x.Shape, axis, n))
	for i := range x.Shape {
		v.link(i, i, 0, 1)
	}
	if n > 0 { // Otherwise start may be out of range.
		v.link(axis, axis, start, step)
	}
	return v.node()
}

// flipped returns x in reverse order along an axis.
func flipped(x *node, axis int) *node { return sliced(x, axis, x.Shape[axis]-1, -1, x.Shape[axis]) }

func reshaped(x *node, shape ...int) *node {
	if slices.Equal(x.Shape, shape) {
		return x
	}
	return fusion.Reshape(x, shape)
}

func flattened(x *node) *node { return reshaped(x, size(x.Shape)) }

// coordinates returns the int64 position along one axis of a shape, with an extent of 1 along the others.
func coordinates(shape []int, axis int) *node {
	line, steps := slices.Repeat([]int{1}, len(shape)), make([]int, len(shape))
	line[axis], steps[axis] = shape[axis], 1
	return fusion.Ramp(line, steps)
}
