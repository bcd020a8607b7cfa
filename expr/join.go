package expr

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// Concat returns arrays one after the other along an axis. Their shapes agree along the other axes.
func Concat[T Element](axis int, xs ...Expr[T]) Expr[T] {
	nodes, err := someNodesOf(xs)
	if err == nil {
		axis, err = resolve(nodes[0].Shape, axis)
	}
	if err != nil {
		return exprOf[T](nil, err)
	}
	first := nodes[0].Shape
	total := resized(first, axis, 0)
	for _, n := range nodes {
		if len(n.Shape) != len(first) || !slices.Equal(n.Shape[:axis], first[:axis]) || !slices.Equal(n.Shape[axis+1:], first[axis+1:]) {
			return exprOf[T](nil, fault.Invalidf("the shapes %s and %s differ by more than axis %d", strided.Format(first), strided.Format(n.Shape), axis))
		}
		total[axis] += n.Shape[axis]
		if err := strided.CheckShape(total); err != nil {
			return exprOf[T](nil, err)
		}
	}
	return exprOf[T](joined(axis, nodes...), nil)
}

// Stack returns arrays of one shape along a new axis, which is the given axis of the result.
func Stack[T Element](axis int, xs ...Expr[T]) Expr[T] {
	nodes, err := someNodesOf(xs)
	if err == nil {
		axis, err = resolveNew(nodes[0].Shape, axis)
	}
	if err != nil {
		return exprOf[T](nil, err)
	}
	first := nodes[0].Shape
	for i, n := range nodes {
		if !slices.Equal(n.Shape, first) {
			return exprOf[T](nil, fault.Invalidf("the shapes %s and %s differ", strided.Format(first), strided.Format(n.Shape)))
		}
		nodes[i] = expanded(n, axis, 1)
	}
	all := joined(axis, nodes...)
	return exprOf[T](all, strided.CheckShape(all.Shape))
}

func someNodesOf[T Element](xs []Expr[T]) ([]*node, error) {
	if len(xs) == 0 {
		return nil, fault.Invalidf("there are no operands")
	}
	return nodesOf(xs)
}

// joined returns one or more nodes in a row along an axis.
func joined(axis int, nodes ...*node) *node {
	shape := resized(nodes[0].Shape, axis, 0)
	var pieces []*node
	var offsets [][]int
	for _, n := range nodes {
		if n.Shape[axis] > 0 {
			offset := make([]int, len(shape))
			offset[axis] = shape[axis]
			pieces, offsets = append(pieces, n), append(offsets, offset)
			shape[axis] += n.Shape[axis]
		}
	}
	switch len(pieces) {
	case 0:
		return nodes[0]
	case 1:
		return pieces[0]
	}
	return fusion.Join(shape, pieces, offsets)
}

// Roll returns x moved by shift positions along an axis. What leaves at one end comes back at the other.
func Roll[T Element](x Expr[T], shift, axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		n := x.Shape[axis]
		if n == 0 {
			return x, nil
		}
		shift := (shift%n + n) % n
		return joined(axis, sliced(x, axis, n-shift, 1, shift), sliced(x, axis, 0, 1, n-shift)), nil
	})
}

// Pad returns x with copies of a value before and after it along an axis.
func Pad[T Element](x Expr[T], axis, before, after int, value T) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		err := cmp.Or(checkCount("width", before), checkCount("width", after), strided.CheckShape(resized(x.Shape, axis, before+x.Shape[axis]+after)))
		if err != nil {
			return nil, err
		}
		fill := literal(value)
		return joined(axis, stretched(fill, resized(x.Shape, axis, before)), x, stretched(fill, resized(x.Shape, axis, after))), nil
	})
}

// Repeat returns each position along an axis n times in a row. [RepeatEach] takes a count for each.
func Repeat[T Element](x Expr[T], n, axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) { return repeated(x, axis, axis+1, n) })
}

// Tile returns counts[i] copies of the whole of x along axis i. If there are fewer counts than axes they
// are for the last axes, and if there are more, x gets new axes before its own.
func Tile[T Element](x Expr[T], counts ...int) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) {
		shape := padded(x.Shape, len(counts))
		if err := strided.CheckShape(shape); err != nil {
			return nil, err
		}
		x = stretched(x, shape)
		for axis, n := range padded(counts, len(shape)) {
			var err error
			if x, err = repeated(x, axis, axis, n); err != nil {
				return nil, err
			}
		}
		return x, nil
	})
}

// repeated puts an axis of n copies just before or after an axis of x, and merges the two.
func repeated(x *node, axis, copies, n int) (*node, error) {
	if n == 1 {
		return x, nil
	}
	if err := cmp.Or(checkCount("count", n), strided.CheckShape(slices.Insert(slices.Clone(x.Shape), copies, n))); err != nil {
		return nil, err
	}
	return reshaped(expanded(x, copies, n), resized(x.Shape, axis, n*x.Shape[axis])...), nil
}
