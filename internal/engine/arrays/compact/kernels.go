// Package compact keeps the elements that a mask selects. Each warp counts its part of the mask,
// and the running sums of those counts tell it where its elements go.
package compact

import (
	_ "embed"
	"math/bits"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

// Args is the argument of the kernels.
type Args struct {
	Out, In, Mask kit.Address
	Counts        kit.Address // an int64 for each part
	Positions     kit.Address // of the items that take copies
	Split         kit.Split   // of the mask, as one row
	Room          int         // the items of Out
	Width         int         // the words of an item
}

// total returns the number of true elements, once Counts has been summed.
func (a *Args) total() int { return kit.Array[int](a.Counts).Get(int(a.Split.Parts) - 1) }

// count stores the number of true elements in each part.
//
//cugo:kernel
//cugo:block 256
func count(a Args) {
	kit.Hide(&a)
	warp := kit.GlobalWarp()
	if warp >= a.Split.Count() {
		return
	}
	part, n := a.Split.Part(warp), uint32(0)
	kit.Visit(kit.Array[uint8](a.Mask).From(part.Start), part.Len, kit.Lane(), gpu.WarpSize, func(x uint8) {
		n += min(uint32(x), 1)
	})
	if n = kit.WarpPrefix(n); kit.Lane() == gpu.WarpSize-1 {
		kit.Array[int](a.Counts).Set(warp, int(n))
	}
}

// pack stores what item gives for the position of each true element, and zeros behind those.
func pack[T any](a *Args, item func(position int) T) {
	out, total := kit.Array[T](a.Out), a.total()
	for i := range kit.Share(a.Room - total) {
		out.Set(total+i, *new(T))
	}
	warp := kit.GlobalWarp()
	if warp >= a.Split.Count() {
		return
	}
	part, sums, next := a.Split.Part(warp), kit.Array[int](a.Counts).From(warp), 0
	if warp > 0 {
		next = sums.Get(-1)
	}
	out = out.From(next)
	done, wanted := int32(0), int32(max(0, min(sums.Get(0), a.Room)-next))
	position, left := part.Start+int(kit.Lane()), part.Len-int32(kit.Lane())
	for gpu.WarpAny(left > 0 && done < wanted) {
		mask := kit.LoadBatch(kit.Array[uint8](a.Mask).From(position), left, gpu.WarpSize)
		var items [kit.Batch]T
		for j := range kit.Batch {
			if mask[j] != 0 {
				items[j] = item(position + j*gpu.WarpSize)
			}
		}
		for j := range kit.Batch {
			chosen := gpu.Ballot(mask[j] != 0)
			if to := done + int32(kit.Before(chosen)); mask[j] != 0 && to < wanted {
				out.Set(int(to), items[j])
			}
			done += int32(bits.OnesCount32(chosen))
		}
		position, left = position+kit.Batch*gpu.WarpSize, left-kit.Batch*gpu.WarpSize
	}
}

// positions packs the positions themselves.
//
//cugo:kernel
//cugo:block 256
func positions(a Args) {
	kit.Hide(&a)
	pack(&a, func(i int) int { return i })
}

// words packs items of one word.
//
//cugo:kernel
//cugo:block 256
//cugo:instance words[uint8]
//cugo:instance words[uint16]
//cugo:instance words[uint32]
//cugo:instance words[uint64]
func words[W kit.Word](a Args) {
	kit.Hide(&a)
	pack(&a, func(i int) W { return kit.Array[W](a.In).Get(i) })
}

// take copies items of any width from their positions, and stores zeros behind them.
//
//cugo:kernel
//cugo:block 256
//cugo:instance take[uint8]
//cugo:instance take[uint16]
//cugo:instance take[uint32]
//cugo:instance take[uint64]
func take[W kit.Word](a Args) {
	kit.Hide(&a)
	total := a.total()
	for i := range kit.Share(a.Room * a.Width) {
		var word W
		if item, within := kit.Divide(i, a.Width); item < total {
			word = kit.Array[W](a.In).Get(kit.Array[int](a.Positions).Get(item)*a.Width + within)
		}
		kit.Array[W](a.Out).Set(i, word)
	}
}

// The host launches the kernels by their names.
var _, _, _, _ = count, positions, words[uint8], take[uint8]
