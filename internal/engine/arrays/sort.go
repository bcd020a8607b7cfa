package arrays

import (
	"math/bits"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/bitonic"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/engine/arrays/radix"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
)

var (
	bitonicKernels = &launch.Program{PTX: bitonic.PTX}
	radixKernels   = &launch.Program{PTX: radix.PTX}
)

// Sort sorts each row along the last axis of x, which has an ordered type. Equal elements keep
// their order, in either direction. It stores the elements in values, with their bits, and their
// places in the row in indices, as int64s. Both have x's shape, and either may be the zero Place.
func Sort(op *core.Op, t *dtype.Type, values, indices, x strided.Place, descending bool) error {
	r, err := rowsOf(t, x, descending)
	if err != nil || x.Len() == 0 {
		return err
	}
	return run(op, func(j *job) { j.sort(r, pairs{address(values), address(indices)}, pairs{values: address(x)}) })
}

// rows describes what is sorted.
type rows struct {
	count, length int
	size          int // of an element
	digits        int // in which the keys can differ, from the lowest
	order         kit.Order
}

func rowsOf(t *dtype.Type, x strided.Place, descending bool) (rows, error) {
	count, length, _ := around(x.Shape, len(x.Shape)-1)
	order, err := orderOf(t, descending)
	return rows{count, length, t.Size, 8 * t.Size / kit.DigitBits, order}, err
}

// pairs is elements with their indices. An input without indices has its places in the rows.
type pairs struct{ values, indices kit.Address }

// sort sorts rows that are not empty. Either part of out may be left out.
func (j *job) sort(r rows, out, in pairs) {
	if r.length <= bitonic.Tile {
		j.sortShort(r, out, in, r.length)
		return
	}
	// The passes write to two places in turns, of which the last is out.
	n, turns := r.count*r.length, [2]pairs{out}
	if r.digits > 1 {
		turns[1].values = j.temporary(n * r.size)
		if out.indices != 0 {
			turns[1].indices = j.temporary(n * indexSize)
		}
	}
	if r.digits > 2 && out.values == 0 {
		turns[0].values = j.temporary(n * r.size)
	}
	// With one tile for each block, neighbouring tiles are moved at about the same time. That measures faster than fewer, longer parts.
	a := radix.Args{Split: kit.NewSplit(r.count, r.length, radix.Tile(r.size), n), Order: r.order}
	a.Counts = j.temporary(a.Split.Count() * kit.Digits * indexSize)
	move := blocks(a.Split.Count())
	move.SharedBytes = radix.SharedBytes(r.size, out.indices != 0)
	for digit := range r.digits {
		to := out
		if left := r.digits - 1 - digit; left > 0 {
			to = turns[left%2]
		}
		a.In, a.InIndices, a.Out, a.OutIndices = in.values, in.indices, to.values, to.indices
		a.Shift = uint32(digit * kit.DigitBits)
		j.launch(radixKernels, sized("count", r.size), blocks(a.Split.Count()), a)
		j.sumCounts(a.Counts, r.count, int(a.Split.Parts), kit.Digits)
		j.launch(radixKernels, sized("move", r.size), move, a)
		in = to
	}
}

// sortShort sorts rows that fit in a block, and keeps the first elements of each.
func (j *job) sortShort(r rows, out, in pairs, kept int) {
	levels := bits.Len(uint(r.length - 1))
	cfg := blocks(arith.CeilDiv(r.count, bitonic.Tile>>levels))
	cfg.Block.X = bitonic.Threads
	j.launch(bitonicKernels, sized("sort", r.size), cfg, bitonic.Args{
		Out: out.values, OutIndices: out.indices, In: in.values, InIndices: in.indices,
		Rows: r.count, Order: r.order, Length: uint32(r.length), Kept: uint32(kept), Levels: uint32(levels),
	})
}
