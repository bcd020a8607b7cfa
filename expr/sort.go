package expr

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// Sort returns x in ascending order along an axis. The sort is stable, and NaN comes last.
func Sort[T Sortable](x Expr[T], axis int) Expr[T] { return sortAlong[T](x, axis, ascending, sorted) }

// SortDescending is [Sort] in descending order. Equal elements still keep their order, and NaN comes first.
func SortDescending[T Sortable](x Expr[T], axis int) Expr[T] {
	return sortAlong[T](x, axis, descending, sorted)
}

// ArgSort returns the positions in x of the elements of [Sort].
func ArgSort[T Sortable](x Expr[T], axis int) Expr[int64] {
	return sortAlong[int64](x, axis, ascending, order)
}

// ArgSortDescending returns the positions in x of the elements of [SortDescending].
func ArgSortDescending[T Sortable](x Expr[T], axis int) Expr[int64] {
	return sortAlong[int64](x, axis, descending, order)
}

type direction bool

const ascending, descending direction = false, true

// sortAlong applies f, which works along the last axis, along any.
func sortAlong[R, T Element](x Expr[T], axis int, d direction, f func(*node, direction) *node) Expr[R] {
	return along[R](x, axis, func(x *node, axis int) (*node, error) {
		last := len(x.Shape) - 1
		return moved(f(moved(x, axis, last), d), last, axis), nil
	})
}

func sorted(x *node, d direction) *node {
	return called("sort", x.Type, x.Shape, func(op *core.Op, out, in []place) error {
		return arrays.Sort(op, x.Type, out[0], place{}, in[0], d == descending)
	}, x)
}

func order(x *node, d direction) *node {
	return called("argsort", dtype.I64, x.Shape, func(op *core.Op, out, in []place) error {
		return arrays.Sort(op, x.Type, place{}, out[0], in[0], d == descending)
	}, x)
}

// TopK returns the k greatest elements along an axis and their positions: the first k of
// [SortDescending] and of [ArgSortDescending]. [EvalAll] computes both at the cost of one.
func TopK[T Sortable](x Expr[T], k, axis int) (values Expr[T], indices Expr[int64]) {
	return firstK(x, k, axis, descending)
}

// BottomK is [TopK] for the k least elements, in ascending order.
func BottomK[T Sortable](x Expr[T], k, axis int) (values Expr[T], indices Expr[int64]) {
	return firstK(x, k, axis, ascending)
}

func firstK[T Sortable](x Expr[T], k, axis int, d direction) (Expr[T], Expr[int64]) {
	var indices *node
	values := along[T](x, axis, func(x *node, axis int) (*node, error) {
		if k < 0 || k > x.Shape[axis] {
			return nil, fault.Invalidf("axis %d of the shape %s does not have %d elements", axis, strided.Format(x.Shape), k)
		}
		last := len(x.Shape) - 1
		rows := moved(x, axis, last)
		shape := resized(rows.Shape, last, k)
		results := fusion.Call(&fusion.Routine{
			Name:    "top-k",
			Results: []fusion.Result{{Type: x.Type, Shape: shape}, {Type: dtype.I64, Shape: shape}},
			Run: func(op *core.Op, out, in []place) error {
				return arrays.TopK(op, x.Type, out[0], out[1], in[0], d == descending)
			},
		}, rows)
		indices = moved(results[1], last, axis)
		return moved(results[0], last, axis), nil
	})
	return values, exprOf[int64](indices, values.Err())
}

// SearchSorted returns for each element of x how many elements of an ascending vector are below it,
// which is the first position at which it could be inserted.
func SearchSorted[T Sortable](vector, x Expr[T]) Expr[int64] { return search(vector, x, false) }

// SearchSortedRight is [SearchSorted] for the last such position.
func SearchSortedRight[T Sortable](vector, x Expr[T]) Expr[int64] { return search(vector, x, true) }

func search[T Sortable](vector, x Expr[T], right bool) Expr[int64] {
	return derive2[int64](vector, x, func(vector, x *node) (*node, error) {
		return searched(vector, x, right), checkVector("sorted array", vector)
	})
}

func searched(vector, x *node, right bool) *node {
	return called("search", dtype.I64, x.Shape, func(op *core.Op, out, in []place) error {
		return arrays.SearchSorted(op, x.Type, out[0], in[0], in[1], right)
	}, vector, x)
}

// IsIn returns for each element of x whether it equals an element of set, which may have any shape.
// A large set is sorted and searched, unless it is complex: then each pair is compared.
func IsIn[T Comparable](x, set Expr[T]) Expr[bool] {
	const fewToCompare = 32
	return derive2[bool](x, set, func(x, set *node) (*node, error) {
		set = flattened(set)
		n, last := set.Shape[0], len(x.Shape)
		if n <= fewToCompare || x.Type.IsComplex() {
			pairs, err := named("equal", expanded(x, last, 1), set)
			if err != nil {
				return nil, err
			}
			return squeezed(anyOf(pairs, []int{last}), last), nil
		}
		set = sorted(set, ascending)
		return named("equal", x, taken(set, apply("minimum", searched(set, x, false), integer(n-1)), 0))
	})
}
