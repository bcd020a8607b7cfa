package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// Select returns the items of x for which a mask is true, in row-major order, as NumPy's x[mask] does.
// The mask has the shape of the first axes of x, and one axis takes their place in the result. Select
// waits for the stream to learn the result's size, so it cannot be captured. The caller closes the result.
func Select[T Element](s *cuda.Stream, x Expr[T], mask Expr[bool]) (*tensor.Tensor[T], error) {
	return stagedTensor[T](s, "expr.Select", func(st *stage) (*node, error) {
		items, itemsErr := nodeOf(x)
		keep, keepErr := nodeOf(mask)
		if err := cmp.Or(itemsErr, keepErr); err != nil {
			return nil, err
		}
		rank := len(keep.Shape)
		if rank > len(items.Shape) || !slices.Equal(keep.Shape, items.Shape[:rank]) {
			return nil, fault.Invalidf("the shape %s does not begin with the mask's, %s", strided.Format(items.Shape), strided.Format(keep.Shape))
		}
		n, err := st.count(&keep, unlessTensor(x, &items)...)
		return called("select", items.Type, append([]int{n}, items.Shape[rank:]...), func(op *core.Op, out, in []place) error {
			return arrays.Select(op, out[0], in[0], in[1])
		}, items, keep), err
	})
}

// Nonzero returns the coordinates of the elements that are neither 0 nor false, in row-major order. The
// result is a matrix with a row for each axis of x, which has at least one, and a column for each such
// element. Like [Select], it waits and cannot be captured, and the caller closes the result.
func Nonzero[T Comparable](s *cuda.Stream, x Expr[T]) (*tensor.Tensor[int64], error) {
	return stagedTensor[int64](s, "expr.Nonzero", func(st *stage) (*node, error) {
		mask, err := nodeOf(x)
		if err != nil {
			return nil, err
		}
		if len(mask.Shape) == 0 {
			return nil, fault.Invalidf("an array without axes has no coordinates")
		}
		mask = fusion.Convert(mask, dtype.Bool)
		n, err := st.count(&mask)
		rows, rest := make([]*node, len(mask.Shape)), expanded(truePositions(mask, n), 0, 1)
		for axis := len(rows) - 1; axis > 0; axis-- {
			extent := integer(mask.Shape[axis])
			rows[axis], rest = apply("remainder", rest, extent), apply("floor_divide", rest, extent)
		}
		rows[0] = rest
		return joined(0, rows...), err
	})
}

// truePositions returns the row-major positions of a mask's n true elements.
func truePositions(mask *node, n int) *node {
	return called("positions", dtype.I64, []int{n}, func(op *core.Op, out, in []place) error {
		return arrays.Positions(op, out[0], in[0])
	}, mask)
}

// RepeatEach returns position i along an axis counts[i] times in a row. The counts are not negative, and
// broadcast to a vector as long as that axis. Like [Select], it waits and cannot be captured, and the
// caller closes the result.
func RepeatEach[T Element, I Integer](s *cuda.Stream, x Expr[T], counts Expr[I], axis int) (*tensor.Tensor[T], error) {
	return stagedTensor[T](s, "expr.RepeatEach", func(st *stage) (*node, error) {
		items, itemsErr := nodeOf(x)
		times, timesErr := nodeOf(counts)
		if err := cmp.Or(itemsErr, timesErr); err != nil {
			return nil, err
		}
		axis, err := resolve(items.Shape, axis)
		if err != nil {
			return nil, err
		}
		line, all := items.Shape[axis:axis+1], []int{0}
		if err := checkStretches(times.Shape, line); err != nil {
			return nil, fmt.Errorf("the counts: %w", err)
		}
		times = stretched(saturated(times), line)
		ends := runningSums(times, 0)
		// A running sum that overflows is negative when it first does.
		numbers, err := st.measure(joined(0, least(times, all), least(ends, all), sum(times, all)), append(unlessTensor(x, &items), &ends)...)
		switch {
		case err != nil:
			return nil, err
		case numbers[0] < 0:
			return nil, fault.Invalidf("the count %d is negative", numbers[0])
		case numbers[1] < 0:
			return nil, fault.Invalidf("the sum of the counts overflows")
		}
		return taken(items, searched(ends, positions(int(numbers[2])), true), axis), nil
	})
}
