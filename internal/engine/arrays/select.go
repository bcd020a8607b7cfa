package arrays

import (
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/engine/arrays/compact"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
)

var compactKernels = &launch.Program{PTX: compact.PTX}

// Count stores the number of true elements in a mask of bools, as one int64.
func Count(op *core.Op, count, mask strided.Place) error {
	return withCounts(op, count, mask, func(j *job, a compact.Args) {
		j.copy(a.Out, a.Counts+kit.Address((a.Split.Count()-1)*indexSize), indexSize)
	})
}

// Select stores in out the items of x whose element of the mask is true, in order. x has one item
// for each of the mask's elements, which is any number of elements of any type. If out has room
// for too few, the rest are dropped, and if for too many, its end is filled with zeros.
func Select(op *core.Op, out, x, mask strided.Place) error {
	return withCounts(op, out, mask, func(j *job, a compact.Args) {
		item := x.Len() / mask.Len() * x.Size
		word := wordSize(item, address(out), address(x))
		a.In, a.Room, a.Width = address(x), out.Len()*out.Size/item, item/word
		if a.Width == 1 {
			j.launch(compactKernels, sized("words", word), warps(a.Split.Count()), a)
			return
		}
		a.Positions = j.temporary(a.Room * indexSize)
		first := a
		first.Out = a.Positions
		j.launch(compactKernels, "positions", warps(a.Split.Count()), first)
		j.launch(compactKernels, sized("take", word), sharing(a.Room*a.Width), a)
	})
}

// Positions is [Select] for the row-major positions of the mask's elements, as int64s.
func Positions(op *core.Op, out, mask strided.Place) error {
	return withCounts(op, out, mask, func(j *job, a compact.Args) {
		a.Room = out.Len()
		j.launch(compactKernels, "positions", warps(a.Split.Count()), a)
	})
}

// withCounts sums the true elements in the parts of a mask, and then calls finish. If the mask is
// empty, it only clears out.
func withCounts(op *core.Op, out, mask strided.Place, finish func(*job, compact.Args)) error {
	return run(op, func(j *job) {
		if mask.Len() == 0 || out.Len() == 0 {
			j.clear(address(out), out.Len()*out.Size)
			return
		}
		a := compact.Args{Out: address(out), Mask: address(mask), Split: j.forWarps(1, mask.Len())}
		a.Counts = j.temporary(a.Split.Count() * indexSize)
		j.launch(compactKernels, "count", warps(a.Split.Count()), a)
		j.sumCounts(a.Counts, 1, a.Split.Count(), 1)
		finish(j, a)
	})
}
