// Package topk finds the k elements of each row that have the lowest keys.
//
// For long rows that is a radix select. Each pass counts the next digit of the keys that start like
// the k-th, until a cut is known. Warps then count and gather what is below the cut, and at it.
package topk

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
	Out, OutIndices, In kit.Address

	// Each pass has a Cut and a count of each digit for each row, which start as zeros. The last
	// cuts and counts are left out in the first pass.
	Cuts, Counts         kit.Address
	LastCuts, LastCounts kit.Address
	Tallies              kit.Address // int64s of (rows, parts, 2): the keys below the cut, and at it

	K     int
	Split kit.Split // for blocks in a pass, and otherwise for warps
	Order kit.Order
	Shift uint32 // of the pass's digit
}

// A Cut says what is known of a row's k-th key.
type Cut struct {
	Prefix, Mask uint64 // the digits that are known
	Wanted       int    // of the keys with that prefix
	Settled      bool   // All of them are wanted, so the other digits do not matter.
}

// nextCut returns a row's cut, with the digit that the last pass has counted, which starts at a
// bit. All the block's threads must call it.
func nextCut(a *Args, row int, shift uint32) Cut {
	if a.LastCuts == 0 {
		return Cut{Wanted: a.K}
	}
	digit, shared := kit.Thread(), gpu.Shared[Cut]()
	cut, count := *kit.Array[Cut](a.LastCuts).At(row), kit.Array[int](a.LastCounts).Get(row*kit.Digits+int(digit))
	if cut.Settled {
		return cut
	}
	if wanted := cut.Wanted - kit.SumBefore(count); 0 < wanted && wanted <= count {
		*shared = Cut{cut.Prefix | uint64(digit)<<shift, cut.Mask | (kit.Digits-1)<<shift, wanted, wanted == count}
	}
	gpu.SyncThreads()
	return *shared
}

// narrow is one pass.
//
//cugo:kernel
//cugo:block 256
//cugo:instance narrow[uint8]
//cugo:instance narrow[uint16]
//cugo:instance narrow[uint32]
//cugo:instance narrow[uint64]
func narrow[W kit.Word](a Args) {
	kit.Hide(&a)
	part, t, counts := a.Split.Part(kit.Block()), kit.Thread(), gpu.Shared[[kit.Digits]uint32]()
	cut := nextCut(&a, part.Row, a.Shift+kit.DigitBits)
	if part.Index == 0 && t == 0 {
		*kit.Array[Cut](a.Cuts).At(part.Row) = cut
	}
	if cut.Settled {
		return
	}
	counts[t] = 0
	gpu.SyncThreads()
	kit.Visit(kit.Array[W](a.In).From(part.Row*a.Split.Length+part.Start), part.Len, t, kit.Threads, func(x W) {
		if key := kit.Key(a.Order, x); key&W(cut.Mask) == W(cut.Prefix) {
			gpu.AtomicAdd(&counts[kit.Digit(key, a.Shift)], 1)
		}
	})
	gpu.SyncThreads()
	if counts[t] != 0 {
		gpu.AtomicAdd(kit.Array[int](a.Counts).At(part.Row*kit.Digits+int(t)), int(counts[t]))
	}
}

// settle stores the final cut of one row in each block.
//
//cugo:kernel
//cugo:block 256
func settle(a Args) {
	kit.Hide(&a)
	if cut := nextCut(&a, kit.Block(), 0); kit.Thread() == 0 {
		*kit.Array[Cut](a.Cuts).At(kit.Block()) = cut
	}
}

// tally counts the keys of each part that are below the cut, and at it.
//
//cugo:kernel
//cugo:block 256
//cugo:instance tally[uint8]
//cugo:instance tally[uint16]
//cugo:instance tally[uint32]
//cugo:instance tally[uint64]
func tally[W kit.Word](a Args) {
	kit.Hide(&a)
	warp := kit.GlobalWarp()
	if warp >= a.Split.Count() {
		return
	}
	part := a.Split.Part(warp)
	cut := *kit.Array[Cut](a.Cuts).At(part.Row)
	var below, at uint32
	kit.Visit(kit.Array[W](a.In).From(part.Row*a.Split.Length+part.Start), part.Len, kit.Lane(), gpu.WarpSize, func(x W) {
		prefix := kit.Key(a.Order, x) & W(cut.Mask)
		if prefix < W(cut.Prefix) {
			below++
		}
		if prefix == W(cut.Prefix) {
			at++
		}
	})
	if below, at = kit.WarpPrefix(below), kit.WarpPrefix(at); kit.Lane() == gpu.WarpSize-1 {
		kit.Array[[2]int](a.Tallies).Set(warp, [2]int{int(below), int(at)})
	}
}

// gather stores the elements below the cut and then those wanted at it, each in the row's order,
// once Tallies has been summed along the parts. It does not read a part that has none.
//
//cugo:kernel
//cugo:block 256
//cugo:instance gather[uint8]
//cugo:instance gather[uint16]
//cugo:instance gather[uint32]
//cugo:instance gather[uint64]
func gather[W kit.Word](a Args) {
	kit.Hide(&a)
	warp := kit.GlobalWarp()
	if warp >= a.Split.Count() {
		return
	}
	part := a.Split.Part(warp)
	cut, sums := *kit.Array[Cut](a.Cuts).At(part.Row), kit.Array[[2]int](a.Tallies).From(warp)
	var before [2]int
	if part.Index > 0 {
		before = sums.Get(-1)
	}
	// These are places among the row's results.
	below, belowEnd := before[0], sums.Get(0)[0]
	at, atEnd := a.K-cut.Wanted+before[1], min(a.K, a.K-cut.Wanted+sums.Get(0)[1])

	in := kit.Array[W](a.In).From(part.Row * a.Split.Length)
	place, left := part.Start+int(kit.Lane()), part.Len-int32(kit.Lane())
	for gpu.WarpAny(left > 0 && (below < belowEnd || at < atEnd)) {
		for _, x := range kit.LoadBatch(in.From(place), left, gpu.WarpSize) {
			prefix := kit.Key(a.Order, x) & W(cut.Mask)
			isBelow, isAt := left > 0 && prefix < W(cut.Prefix), left > 0 && prefix == W(cut.Prefix)
			belows, ats := gpu.Ballot(isBelow), gpu.Ballot(isAt)
			to := at + int(kit.Before(ats))
			if isBelow {
				to = below + int(kit.Before(belows))
			}
			if isBelow || isAt && to < a.K {
				kit.Array[W](a.Out).Set(part.Row*a.K+to, x)
				kit.Array[int](a.OutIndices).Set(part.Row*a.K+to, place)
			}
			below, at = below+bits.OnesCount32(belows), at+bits.OnesCount32(ats)
			place, left = place+gpu.WarpSize, left-gpu.WarpSize
		}
	}
}

// The host launches the kernels by their names.
var _, _, _, _, _ = narrow[uint8], settle, tally[uint8], gather[uint8], few[uint8]
