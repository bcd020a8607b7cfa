package expr

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
)

// Slice returns the positions [i, j) along an axis.
func Slice[T Element](x Expr[T], axis, i, j int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		if i < 0 || j < i || j > x.Shape[axis] {
			return nil, fault.Invalidf("[%d:%d] is out of range for axis %d of the shape %s", i, j, axis, strided.Format(x.Shape))
		}
		return sliced(x, axis, i, 1, j-i), nil
	})
}

// Step returns the positions 0, step, 2·step and so on along an axis. A negative step goes back from
// the last position, as NumPy's x[::step] does.
func Step[T Element](x Expr[T], axis, step int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		n := x.Shape[axis]
		switch {
		case step == 0:
			return nil, fault.Invalidf("the step is 0")
		case n == 0:
			return x, nil
		case step < 0:
			return sliced(x, axis, n-1, max(step, -n), 1-(n-1)/step), nil
		}
		return sliced(x, axis, 0, min(step, n), 1+(n-1)/step), nil
	})
}

// Index returns position i along an axis, without that axis.
func Index[T Element](x Expr[T], axis, i int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		if i < 0 || i >= x.Shape[axis] {
			return nil, fault.Invalidf("%d is out of range for axis %d of the shape %s", i, axis, strided.Format(x.Shape))
		}
		return squeezed(sliced(x, axis, i, 1, 1), axis), nil
	})
}

// Unstack returns [Index] of x for each position along an axis.
func Unstack[T Element](x Expr[T], axis int) ([]Expr[T], error) {
	n, err := nodeOf(x)
	if err == nil {
		axis, err = resolve(n.Shape, axis)
	}
	if err != nil {
		return nil, fault.Wrap("expr.Unstack", err)
	}
	parts := make([]Expr[T], n.Shape[axis])
	for i := range parts {
		parts[i] = exprOf[T](squeezed(sliced(n, axis, i, 1, 1), axis), nil)
	}
	return parts, nil
}

// Diagonal returns the elements whose positions along two axes are equal. Those axes go, and the
// diagonal becomes the last.
func Diagonal[T Element](x Expr[T], axis1, axis2 int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		pair, err := resolveEach(x.Shape, []int{axis1, axis2})
		if err != nil {
			return nil, err
		}
		others := otherAxes(len(x.Shape), pair...)
		v := newView(x, append(extents(x.Shape, others), min(x.Shape[pair[0]], x.Shape[pair[1]])))
		for i, axis := range append(others, pair...) {
			v.link(axis, min(i, len(others)), 0, 1)
		}
		return v.node(), nil
	})
}

// Flip returns x in reverse order along some axes. No axes means all.
func Flip[T Element](x Expr[T], axes ...int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		axes, err := resolveSet(x.Shape, axes)
		for _, axis := range axes {
			x = flipped(x, axis)
		}
		return x, err
	})
}

// Permute returns an array whose axis i is x's axes[i].
func Permute[T Element](x Expr[T], axes ...int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		resolved, err := resolveEach(x.Shape, axes)
		if err != nil || len(axes) != len(x.Shape) {
			return nil, fault.Invalidf("%s does not name each axis of the shape %s once", strided.Format(axes), strided.Format(x.Shape))
		}
		return picked(x, resolved), nil
	})
}

// Transpose returns x with its axes in reverse order, as a tensor's method T does.
func Transpose[T Element](x Expr[T]) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		axes := otherAxes(len(x.Shape))
		slices.Reverse(axes)
		return picked(x, axes), nil
	})
}

// MatrixTranspose returns x with its last two axes exchanged.
func MatrixTranspose[T Element](x Expr[T]) Expr[T] { return MoveAxis(x, -2, -1) }

// MoveAxis returns x with one axis at another position, and the rest in their order.
func MoveAxis[T Element](x Expr[T], from, to int) Expr[T] {
	return along[T](x, from, func(x *node, from int) (*node, error) {
		to, err := resolve(x.Shape, to)
		if err != nil {
			return nil, err
		}
		return moved(x, from, to), nil
	})
}

// ExpandDims returns x with a new axis of one element, which is the given axis of the result. After a
// reduction it does what NumPy's keepdims does.
func ExpandDims[T Element](x Expr[T], axis int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		axis, err := resolveNew(x.Shape, axis)
		if err != nil {
			return nil, err
		}
		return expanded(x, axis, 1), nil
	})
}

// resolveNew is resolve for an axis that is to be added to a shape.
func resolveNew(shape []int, axis int) (int, error) {
	rank := len(shape) + 1
	if axis < -rank || axis >= rank || rank > strided.MaxRank {
		return 0, fault.Invalidf("the shape %s cannot get a new axis %d", strided.Format(shape), axis)
	}
	return (axis + rank) % rank, nil
}

// Squeeze returns x without some axes of one element. No axes means all such axes.
func Squeeze[T Element](x Expr[T], axes ...int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		resolved, err := resolveSet(x.Shape, axes)
		if err != nil {
			return nil, err
		}
		long := func(axis int) bool { return x.Shape[axis] != 1 }
		if i := slices.IndexFunc(resolved, long); i >= 0 && len(axes) > 0 {
			return nil, fault.Invalidf("axis %d of the shape %s does not have one element", resolved[i], strided.Format(x.Shape))
		}
		return squeezed(x, slices.DeleteFunc(resolved, long)...), nil
	})
}

// Broadcast returns x repeated to fill a shape: x's axes are the last ones, and one of extent 1 stretches.
func Broadcast[T Element](x Expr[T], shape ...int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		if err := cmp.Or(strided.CheckShape(shape), checkStretches(x.Shape, shape)); err != nil {
			return nil, err
		}
		return stretched(x, slices.Clone(shape)), nil
	})
}

// BroadcastAll returns each operand broadcast to the shape that they have together.
func BroadcastAll[T Element](xs ...Expr[T]) []Expr[T] {
	nodes, err := nodesOf(xs)
	var shape []int
	if err == nil {
		shape, err = commonShape(nodes...)
	}
	return exprsOf[T](len(xs), err, func(i int) *node { return stretched(nodes[i], shape) })
}

// exprsOf returns n expressions from f or, if there is an error, n that carry it.
func exprsOf[T Element](n int, err error, f func(i int) *node) []Expr[T] {
	if err != nil {
		return slices.Repeat([]Expr[T]{exprOf[T](nil, err)}, n)
	}
	xs := make([]Expr[T], n)
	for i := range xs {
		xs[i] = exprOf[T](f(i), nil)
	}
	return xs
}

// Reshape returns the elements of x, in row-major order, in another shape. One extent may be -1, to be
// worked out. Unlike a tensor's method, it takes any strides.
func Reshape[T Element](x Expr[T], shape ...int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		full, free := slices.Clone(shape), slices.Index(shape, -1)
		if free >= 0 {
			full[free] = 1
		}
		if err := strided.CheckShape(full); err != nil {
			return nil, err
		}
		known, n := size(full), size(x.Shape)
		if free >= 0 && known > 0 {
			full[free] = n / known
		}
		if size(full) != n || free >= 0 && known == 0 {
			return nil, fault.Invalidf("the %d elements of the shape %s do not make the shape %s", n, strided.Format(x.Shape), strided.Format(shape))
		}
		return reshaped(x, full...), nil
	})
}
