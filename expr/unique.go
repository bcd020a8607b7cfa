package expr

import (
	"cmp"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/tensor"
)

// Unique returns a vector of the distinct elements of x, in the order of [Sort]. Complex numbers are
// ordered by their real parts first. -0 equals 0, and each NaN is distinct. Like [Select], it waits and
// cannot be captured, and the caller closes the result.
func Unique[T Comparable](s *cuda.Stream, x Expr[T]) (values *tensor.Tensor[T], err error) {
	err = unique(s, "expr.Unique", x, &values, nil, nil, nil)
	return values, err
}

// UniqueCounts is [Unique], and also returns how often each value occurs. The caller closes both.
func UniqueCounts[T Comparable](s *cuda.Stream, x Expr[T]) (values *tensor.Tensor[T], counts *tensor.Tensor[int64], err error) {
	err = unique(s, "expr.UniqueCounts", x, &values, nil, nil, &counts)
	return values, counts, err
}

// UniqueInverse is [Unique], and also returns where each element of x is among the values, in the shape
// of x. The caller closes both.
func UniqueInverse[T Comparable](s *cuda.Stream, x Expr[T]) (values *tensor.Tensor[T], inverse *tensor.Tensor[int64], err error) {
	err = unique(s, "expr.UniqueInverse", x, &values, nil, &inverse, nil)
	return values, inverse, err
}

// Uniques is the result of [UniqueAll].
type Uniques[T Comparable] struct {
	Values  *tensor.Tensor[T]     // as from [Unique]
	Indices *tensor.Tensor[int64] // the row-major position at which each value first occurs
	Inverse *tensor.Tensor[int64] // as from [UniqueInverse]
	Counts  *tensor.Tensor[int64] // as from [UniqueCounts]
}

// Close closes the four tensors.
func (u Uniques[T]) Close() error {
	return cmp.Or(u.Values.Close(), u.Indices.Close(), u.Inverse.Close(), u.Counts.Close())
}

// UniqueAll is [Unique] with all that can be said of the values. The caller closes the result.
func UniqueAll[T Comparable](s *cuda.Stream, x Expr[T]) (u Uniques[T], err error) {
	err = unique(s, "expr.UniqueAll", x, &u.Values, &u.Indices, &u.Inverse, &u.Counts)
	return u, err
}

// unique sorts x, finds where each run of equal elements starts, and makes the results that have a pointer.
func unique[T Comparable](s *cuda.Stream, name string, x Expr[T], values **tensor.Tensor[T], indices, inverse, counts **tensor.Tensor[int64]) error {
	return staged(s, name, func(st *stage) error {
		input, err := nodeOf(x)
		if err != nil {
			return err
		}
		line, origins := sortedWithOrder(flattened(input), inverse != nil)
		kept := []**node{&line}
		if inverse != nil {
			kept = append(kept, &origins)
		}
		first := startsOfRuns(line)
		runs, err := st.count(&first, kept...)
		if err != nil {
			return err
		}
		starts := truePositions(first, runs)
		outputs := []Output{Into(values, exprOf[T](taken(line, starts, 0), nil))}
		add := func(result **tensor.Tensor[int64], n *node) {
			outputs = append(outputs, Into(result, exprOf[int64](n, nil)))
		}
		if indices != nil {
			add(indices, taken(origins, starts, 0))
		}
		if inverse != nil {
			run := apply("subtract", runningSums(fusion.Convert(first, dtype.I64), 0), integer(1))
			add(inverse, reshaped(scattered(origins, origins, run, 0), input.Shape...)) // It overwrites every element.
		}
		if counts != nil {
			bounds := joined(0, starts, stretched(integer(line.Shape[0]), []int{1}))
			add(counts, apply("subtract", sliced(bounds, 0, 1, 1, runs), starts))
		}
		return evaluateAll(s, name, outputs...)
	})
}

// sortedWithOrder sorts a vector, and says where its elements came from if that is wanted.
func sortedWithOrder(x *node, wanted bool) (line, origins *node) {
	switch {
	case x.Type.IsComplex(): // The second sort is stable, so it keeps the order of the first among equals.
		origins = order(apply("imag", x), ascending)
		origins = taken(origins, order(taken(apply("real", x), origins, 0), ascending), 0)
	case wanted:
		origins = order(x, ascending)
	default:
		return sorted(x, ascending), nil
	}
	return taken(x, origins, 0), origins
}

// startsOfRuns returns whether each element of a vector is the first, or differs from the one before it.
func startsOfRuns(x *node) *node {
	head := min(x.Shape[0], 1)
	rest := x.Shape[0] - head
	return joined(0, stretched(literal(true), []int{head}), apply("not_equal", sliced(x, 0, 1, 1, rest), sliced(x, 0, 0, 1, rest)))
}
