package expr

import (
	"math"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// Histogram counts the elements of x in equal bins from low to high. A bin has its lower edge, and the
// last has its upper edge too. Other elements, and NaN, are not counted. As in NumPy, a range of one
// number is widened by 0.5 on each side.
func Histogram[T Ordered](x Expr[T], bins int, low, high float64) Expr[int64] {
	return derive[int64](x, func(x *node) (*node, error) {
		if bins < 1 || checkCount("number of bins", bins+1) != nil {
			return nil, fault.Invalidf("the number of bins %d is not positive, or is too large", bins)
		}
		t, widest := binType(x.Type), math.MaxFloat64
		if t == dtype.F32 {
			widest = math.MaxFloat32
		}
		if valid := low <= high && max(-low, high, high-low) <= widest; !valid {
			return nil, fault.Invalidf("the range from %g to %g does not ascend, or is not finite in %s", low, high, t)
		}
		if low == high {
			low, high = low-0.5, high+0.5
		}
		return histogram(x, called("edges of bins", t, []int{bins + 1}, func(op *core.Op, out, _ []place) error {
			return arrays.EqualEdges(op, t, out[0], low, high)
		})), nil
	})
}

// HistogramWithEdges is [Histogram] for the bins between some edges, which are a vector of at least two.
// An edge that is NaN, or below the one before it, makes a kernel panic.
func HistogramWithEdges[T Ordered](x, edges Expr[T]) Expr[int64] {
	return derive2[int64](x, edges, func(x, edges *node) (*node, error) {
		if len(edges.Shape) != 1 || edges.Shape[0] < 2 {
			return nil, fault.Invalidf("the edges must be a vector of at least two, not the shape %s", strided.Format(edges.Shape))
		}
		if isInteger(x.Type) && x.Type.Size == 8 {
			x, edges = ranked(x, edges)
		}
		return histogram(x, fusion.Convert(edges, binType(x.Type))), nil
	})
}

// ranked replaces integers that a float64 may not hold with small numbers that fall into the same bins.
// Edge i becomes i+1, or NaN if it is out of order, and an element becomes the number of edges up to it.
func ranked(x, edges *node) (ranks, newEdges *node) {
	n := edges.Shape[0]
	beyond := apply("greater", x, squeezed(sliced(edges, 0, n-1, 1, 1), 0))
	ranks = apply("where", beyond, integer(0), searched(edges, x, true))
	previous := taken(edges, apply("maximum", apply("subtract", positions(n), integer(1)), integer(0)), 0)
	return ranks, apply("where", apply("less", edges, previous), literal(math.NaN()), progression(literal(1.0), literal(1.0), positions(n)))
}

// binType returns the type in which elements are compared with the edges of bins.
func binType(t *dtype.Type) *dtype.Type {
	if isInteger(t) {
		return dtype.F64
	}
	return t.Sums()
}

func histogram(x, edges *node) *node {
	t := edges.Type
	return called("histogram", dtype.I64, []int{edges.Shape[0] - 1}, func(op *core.Op, out, in []place) error {
		return arrays.Histogram(op, t, out[0], in[0], in[1])
	}, fusion.Convert(x, t), edges)
}
