package arrays

import (
	"errors"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
)

var errPending = errors.New("not written yet")

// CumulativeSum stores the running sums of x along an axis in out, which has x's shape. They are
// added as trees. The type is an integer of 32 or 64 bits, float32, float64 or complex.
func CumulativeSum(op *core.Op, t *dtype.Type, out, x strided.Place, axis int) error {
	return errPending
}

// CumulativeProduct is [CumulativeSum] for products.
func CumulativeProduct(op *core.Op, t *dtype.Type, out, x strided.Place, axis int) error {
	return errPending
}

// Sort sorts each row along the last axis of x, which has an ordered type. Equal elements keep
// their order, in either direction. It stores the elements in values, with their bits, and their
// places in the row in indices, as int64s. Both have x's shape, and either may be the zero Place.
func Sort(op *core.Op, t *dtype.Type, values, indices, x strided.Place, descending bool) error {
	return errPending
}

// TopK stores the first k elements of each row of what [Sort] would give, where k is the last
// extent of values and of indices, and at most that of x. It needs both results.
func TopK(op *core.Op, t *dtype.Type, values, indices, x strided.Place, largest bool) error {
	return errPending
}

// Count stores the number of true elements in a mask of bools, as one int64.
func Count(op *core.Op, count, mask strided.Place) error { return errPending }

// Select stores in out the items of x whose element of the mask is true, in order. x has one item
// for each of the mask's elements, which is any number of elements of any type. If out has room
// for too few, the rest are dropped, and if for too many, its end is filled with zeros.
func Select(op *core.Op, out, x, mask strided.Place) error { return errPending }

// Positions is [Select] for the row-major positions of the mask's elements, as int64s.
func Positions(op *core.Op, out, mask strided.Place) error { return errPending }

// SearchSorted stores for each element of x how many elements of sorted are below it, or with
// right, not above it. The two have one ordered type, and sorted has one axis and ascends.
// out has x's shape, and holds int64s.
func SearchSorted(op *core.Op, t *dtype.Type, out, sorted, x strided.Place, right bool) error {
	return errPending
}

// Histogram counts the elements of x in each bin, as int64s. Bin i is from edges[i] up to but
// without edges[i+1], and the last bin has its upper edge too. Other elements are not counted.
// x and the edges are both float32 or both float64. There is one more edge than there are counts,
// and an edge that is below the one before it, or is NaN, makes a kernel panic.
func Histogram(op *core.Op, t *dtype.Type, counts, x, edges strided.Place) error { return errPending }

// EqualEdges stores the edges of equal bins from low to high, which are finite, as NumPy's
// histogram computes them. The type is float32 or float64, and there are at least two edges.
func EqualEdges(op *core.Op, t *dtype.Type, edges strided.Place, low, high float64) error {
	return errPending
}

// Scatter copies base to out, and then stores each of the updates at its own coordinates, but
// for that along an axis, which is its index. Of several for one place, the last wins.
//
// The elements have any type. The updates have base's shape, except along the axis. The indices
// are int64s, and either have the updates' shape, or are one for each step along the axis. One
// below 0 counts from the end, and one that is out of range makes a kernel panic.
func Scatter(op *core.Op, out, base, indices, updates strided.Place, axis int) error {
	return errPending
}

// ScatterAdd is [Scatter], but adds the updates to what is there, in an order that depends only on
// the indices. It takes the types of [CumulativeSum].
func ScatterAdd(op *core.Op, t *dtype.Type, out, base, indices, updates strided.Place, axis int) error {
	return errPending
}
