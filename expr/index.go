package expr

import (
	"fmt"
	"math"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// Take returns the positions along an axis that some indices name. The axes of the indices take the
// place of that axis. An index below 0 counts from the end. One that is out of range makes the kernel
// panic, which the next wait for the stream reports as a [cuda.ErrPanic].
func Take[T Element, I Integer](x Expr[T], indices Expr[I], axis int) Expr[T] {
	return indexed(x, indices, axis, func(x, indices *node, axis int) (*node, error) {
		shape := slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:])
		if err := checkIndexable(x, axis, shape); err != nil {
			return nil, err
		}
		return taken(x, indices, axis), nil
	})
}

func taken(x, indices *node, axis int) *node {
	if len(indices.Shape) == 0 {
		return squeezed(taken(x, expanded(indices, 0, 1), axis), axis)
	}
	before, after := x.Shape[:axis], x.Shape[axis+1:]
	for range len(indices.Shape) - 1 {
		x = expanded(x, axis+1, 1)
	}
	shape := slices.Concat(before, indices.Shape, after)
	return fusion.Gather(x, shape, []int{axis}, placed(indices, shape, otherAxes(len(shape))[axis:axis+len(indices.Shape)]))
}

// TakeAlongAxis returns for each index the element of x that has the index's own coordinates, but for
// that along an axis, which is the index. It can apply [ArgSort]. x and the indices have as many axes,
// and broadcast together along the others. Indices count and are checked as those of [Take] are.
func TakeAlongAxis[T Element, I Integer](x Expr[T], indices Expr[I], axis int) Expr[T] {
	return indexed(x, indices, axis, func(x, indices *node, axis int) (*node, error) {
		shape, err := common(resized(x.Shape, axis, 1), indices.Shape)
		if err != nil || len(indices.Shape) != len(x.Shape) {
			return nil, misfit(x, indices, axis)
		}
		return fusion.Gather(x, shape, []int{axis}, indices), checkIndexable(x, axis, shape)
	})
}

// Scatter returns x with updates stored at the places that some indices name along an axis. Of several
// for one place, the last wins. A vector of indices names whole positions, as for [Take]. Indices with
// as many axes as x name single elements, as for [TakeAlongAxis], and broadcast along the other axes.
// The updates broadcast to the shape that those functions would return.
func Scatter[T Element, I Integer](x Expr[T], indices Expr[I], updates Expr[T], axis int) Expr[T] {
	return scatter(x, indices, updates, axis, scattered)
}

// ScatterAdd is [Scatter], but adds all the updates to what is there. The sums are computed in float32 at
// least, and have the same bits on every run.
func ScatterAdd[T Number, I Integer](x Expr[T], indices Expr[I], updates Expr[T], axis int) Expr[T] {
	return scatter(x, indices, updates, axis, func(x, indices, updates *node, axis int) *node {
		wide := widened(x)
		return fusion.Convert(called("scatter-add", wide.Type, x.Shape, func(op *core.Op, out, in []place) error {
			return arrays.ScatterAdd(op, wide.Type, out[0], in[0], in[1], in[2], axis)
		}, wide, indices, widened(updates)), x.Type)
	})
}

func scattered(x, indices, updates *node, axis int) *node {
	return called("scatter", x.Type, x.Shape, func(op *core.Op, out, in []place) error {
		return arrays.Scatter(op, out[0], in[0], in[1], in[2], axis)
	}, x, indices, updates)
}

// scatter checks and broadcasts the operands of f.
func scatter[T Element, I Integer](x Expr[T], indices Expr[I], updates Expr[T], axis int, f func(x, indices, updates *node, axis int) *node) Expr[T] {
	return indexed(x, indices, axis, func(x, indices *node, axis int) (*node, error) {
		updates, err := nodeOf(updates)
		if err != nil {
			return nil, err
		}
		var shape []int
		switch rank := len(indices.Shape); {
		case rank == 1:
			shape = resized(x.Shape, axis, indices.Shape[0])
		case rank == len(x.Shape) && stretches(resized(indices.Shape, axis, 1), x.Shape):
			shape = resized(x.Shape, axis, indices.Shape[axis])
			indices = stretched(indices, shape)
		default:
			return nil, misfit(x, indices, axis)
		}
		if err := checkStretches(updates.Shape, shape); err != nil {
			return nil, fmt.Errorf("the updates: %w", err)
		}
		return f(x, indices, stretched(updates, shape), axis), checkIndexable(x, axis, shape)
	})
}

// indexed is along for an f that also takes indices, which it gets as int64s.
func indexed[T Element, I Integer](x Expr[T], indices Expr[I], axis int, f func(x, indices *node, axis int) (*node, error)) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		indices, err := nodeOf(indices)
		if err != nil {
			return nil, err
		}
		return f(x, saturated(indices), axis)
	})
}

// saturated returns integers as int64s. The largest uint64s stay positive, and so out of range.
func saturated(x *node) *node {
	if x.Type == dtype.U64 {
		x = apply("minimum", x, literal(uint64(math.MaxInt64)))
	}
	return fusion.Convert(x, dtype.I64)
}

// checkIndexable fails unless an array of a shape can come from, or go to, positions along an axis of x.
func checkIndexable(x *node, axis int, shape []int) error {
	if err := strided.CheckShape(shape); err != nil || size(shape) == 0 {
		return err
	}
	return checkFilled(x.Shape, axis)
}

func misfit(x, indices *node, axis int) error {
	return fault.Invalidf("indices of the shape %s do not fit axis %d of the shape %s", strided.Format(indices.Shape), axis, strided.Format(x.Shape))
}
