package arrays

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/engine/arrays/search"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
)

var searchKernels = &launch.Program{PTX: search.PTX}

// SearchSorted stores for each element of x how many elements of sorted are below it, or with
// right, not above it. The two have one ordered type, and sorted has one axis and ascends.
// out has x's shape, and holds int64s.
func SearchSorted(op *core.Op, t *dtype.Type, out, sorted, x strided.Place, right bool) error {
	order, err := orderOf(t, false)
	if err != nil {
		return err
	}
	a := search.Args{Out: address(out), In: address(x), Sorted: address(sorted), Count: x.Len(), Length: sorted.Len(), Order: order, Right: right}
	return run(op, func(j *job) { j.launch(searchKernels, sized("find", t.Size), sharing(a.Count), a) })
}

// Histogram counts the elements of x in each bin, as int64s. Bin i is from edges[i] up to but
// without edges[i+1], and the last bin has its upper edge too. Other elements are not counted.
// x and the edges are both float32 or both float64. There is one more edge than there are counts,
// and an edge that is below the one before it, or is NaN, makes a kernel panic.
func Histogram(op *core.Op, t *dtype.Type, counts, x, edges strided.Place) error {
	if err := checkEdges(t); err != nil {
		return err
	}
	return run(op, func(j *job) {
		a := search.HistogramArgs{Counts: address(counts), In: address(x), Edges: address(edges), Bins: counts.Len()}
		j.launch(searchKernels, typed("clearBins", t), sharing(a.Bins), a)
		if a.Bins == 0 || x.Len() == 0 {
			return
		}
		a.Split = j.forBlocks(1, x.Len(), kit.VisitBatch*kit.Threads)
		cfg := blocks(a.Split.Count())
		if a.Bins <= search.SharedBins {
			cfg.SharedBytes = 4 * a.Bins
		}
		j.launch(searchKernels, typed("histogram", t), cfg, a)
	})
}

// EqualEdges stores the edges of equal bins from low to high, which are finite, as NumPy's
// histogram computes them. The type is float32 or float64, and there are at least two edges.
func EqualEdges(op *core.Op, t *dtype.Type, edges strided.Place, low, high float64) error {
	if err := checkEdges(t); err != nil {
		return err
	}
	a := search.HistogramArgs{Edges: address(edges), Bins: edges.Len() - 1, Low: low, High: high}
	return run(op, func(j *job) { j.launch(searchKernels, typed("equalEdges", t), sharing(edges.Len()), a) })
}

func checkEdges(t *dtype.Type) error {
	if t != dtype.F32 && t != dtype.F64 {
		return fault.Invalidf("the edges of bins are float32 or float64, not %s", t)
	}
	return nil
}
