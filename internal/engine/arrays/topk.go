package arrays

import (
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/bitonic"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/engine/arrays/topk"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
)

var topKernels = &launch.Program{PTX: topk.PTX}

// TopK stores the first k elements of each row of what [Sort] would give, where k is the last
// extent of values and of indices, and at most that of x. It needs both results.
func TopK(op *core.Op, t *dtype.Type, values, indices, x strided.Place, largest bool) error {
	r, err := rowsOf(t, x, largest)
	if err != nil || values.Len() == 0 {
		return err
	}
	k, out, in := values.Shape[len(values.Shape)-1], pairs{address(values), address(indices)}, pairs{values: address(x)}
	return run(op, func(j *job) {
		switch {
		case k == r.length:
			j.sort(r, out, in)
		case r.length > bitonic.Tile || k > topk.Few && j.gainsBySelecting(r, k):
			chosen := r
			chosen.length = k
			j.sort(chosen, out, j.choose(r, in.values, k))
		case k > topk.Few:
			j.sortShort(r, out, in, k)
		default:
			j.launch(topKernels, sized("few", r.size), warps(r.count), topk.Args{
				Out: out.values, OutIndices: out.indices, In: in.values,
				K: k, Split: kit.Split{Rows: r.count, Length: r.length}, Order: r.order,
			})
		}
	})
}

// gainsBySelecting reports whether short rows are so much work to sort that a radix select, with
// its many launches, is faster.
func (j *job) gainsBySelecting(r rows, k int) bool {
	return r.length > bitonic.Tile/8 && k <= r.length/4 && r.count*r.length >= 8*j.processors*bitonic.Tile
}

// choose returns the k elements of each row with the lowest keys. Equal ones are in the row's order.
func (j *job) choose(r rows, in kit.Address, k int) pairs {
	chosen := pairs{j.temporary(r.count * k * r.size), j.temporary(r.count * k * indexSize)}
	a := topk.Args{Out: chosen.values, OutIndices: chosen.indices, In: in, K: k, Order: r.order}
	newCuts := func() kit.Address { return j.temporary(r.count * kit.SizeOf[topk.Cut]()) }

	countBytes := r.count * kit.Digits * indexSize
	a.Counts = j.temporary(r.digits * countBytes)
	j.clear(a.Counts, r.digits*countBytes)
	a.Split, a.Cuts = j.forBlocks(r.count, r.length, kit.VisitBatch*kit.Threads), newCuts()
	for digit := r.digits - 1; digit >= 0; digit-- {
		a.Shift = uint32(digit * kit.DigitBits)
		j.launch(topKernels, sized("narrow", r.size), blocks(a.Split.Count()), a)
		a.LastCuts, a.LastCounts = a.Cuts, a.Counts
		a.Cuts, a.Counts = newCuts(), a.Counts+kit.Address(countBytes)
	}
	j.launch(topKernels, "settle", blocks(r.count), a)

	a.Split = j.forWarps(r.count, r.length)
	a.Tallies = j.temporary(a.Split.Count() * 2 * indexSize)
	j.launch(topKernels, sized("tally", r.size), warps(a.Split.Count()), a)
	j.sumCounts(a.Tallies, r.count, int(a.Split.Parts), 2)
	j.launch(topKernels, sized("gather", r.size), warps(a.Split.Count()), a)
	return chosen
}
