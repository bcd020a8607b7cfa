package radix

import (
	"unsafe"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

const mostHeld = 16

// Tile returns how many elements of a size a block moves at once.
func Tile(size int) int { return kit.Threads * min(mostHeld, 64/size) }

// SharedBytes returns the dynamic shared memory that move needs.
func SharedBytes(size int, indices bool) int {
	if indices {
		return Tile(size) * (size + 8)
	}
	return Tile(size) * size
}

// counters has a number for each digit in each warp's share of a tile.
type counters [kit.Warps][kit.Digits]uint32

// move takes each element to its place, once Counts has been summed along the parts. A tile is
// first sorted in shared memory, so that the elements of one digit are stored together.
//
//cugo:kernel
//cugo:block 256
//cugo:instance move[uint8]
//cugo:instance move[uint16]
//cugo:instance move[uint32]
//cugo:instance move[uint64]
//cugo:nocheck
func move[W kit.Word](a Args) {
	kit.Hide(&a)
	tile, t := Tile(kit.SizeOf[W]()), kit.Thread()
	held, warp := tile/kit.Threads, t/gpu.WarpSize
	counts, offsets := gpu.Shared[counters](), gpu.Shared[[kit.Digits]int]()
	staged := gpu.DynamicShared[W]()
	stagedIndices := (*[kit.Threads * mostHeld]int)(unsafe.Pointer(&staged[tile]))

	part := a.Split.Part(kit.Block())
	next := firstPlace(&a, part)

	// A warp holds neighbouring elements, and its lanes take them in turns.
	first := int32(warp*uint32(held)*gpu.WarpSize + kit.Lane())
	place, row := part.Start+int(first), part.Row*a.Split.Length
	for left := part.Len; left > 0; left, place = left-int32(tile), place+tile {
		has := func(j int) bool { return int32(j*gpu.WarpSize) < left-first }
		var x [mostHeld]W
		in := kit.Array[W](a.In).From(row + place)
		if left >= int32(tile) {
			for j := range held {
				x[j] = in.Get(j * gpu.WarpSize)
			}
		} else {
			for j := range held {
				if has(j) {
					x[j] = in.Get(j * gpu.WarpSize)
				}
			}
		}
		for j := range uint32(kit.Digits / gpu.WarpSize) {
			counts[warp][j*gpu.WarpSize+kit.Lane()] = 0
		}
		var ranks [mostHeld]uint32 // and above them the digits, to save registers
		for j := range held {
			digit := digitOf(&a, x[j])
			if !has(j) {
				digit = kit.Digits - 1 // which puts it behind all that are there
			}
			ranks[j] = digit<<16 + rankInWarp(&counts[warp], digit)
		}
		gpu.SyncThreads()

		start, total := startsOfDigit(counts)
		offsets[t], next = next-int(start), next+int(total)
		gpu.SyncThreads()

		for j := range held {
			ranks[j] = counts[warp][ranks[j]>>16] + ranks[j]&0xffff
		}
		for j := range held {
			staged[ranks[j]] = x[j]
		}
		switch {
		case a.InIndices != 0:
			for j := 0; j < held; j += kit.Batch {
				at := j * gpu.WarpSize
				for i, index := range kit.LoadBatch(kit.Array[int](a.InIndices).From(row+place+at), left-first-int32(at), gpu.WarpSize) {
					stagedIndices[ranks[j+i]] = index
				}
			}
		case a.OutIndices != 0:
			for j := range held {
				stagedIndices[ranks[j]] = place + j*gpu.WarpSize
			}
		}
		gpu.SyncThreads()

		end := uint32(min(left, int32(tile)))
		if a.Out != 0 {
			store(&a, kit.Array[W](a.Out), staged, staged, offsets, end)
		}
		if a.OutIndices != 0 {
			store(&a, kit.Array[int](a.OutIndices), stagedIndices[:], staged, offsets, end)
		}
	}
}

// store moves the first items of a sorted tile to their places, which their elements' digits give.
//
//cugo:nocheck
func store[T any, W kit.Word](a *Args, out kit.Array[T], items []T, elements []W, offsets *[kit.Digits]int, end uint32) {
	const together = 4
	for i := kit.Thread(); i < end; i += together * kit.Threads {
		var to [together]kit.Array[T]
		var held [together]T
		for j := range uint32(together) {
			at := i + j*kit.Threads
			to[j], held[j] = out.From(int(i)).From(offsets[digitOf(a, elements[at])]), items[at]
		}
		for j := range uint32(together) {
			if i+j*kit.Threads < end {
				to[j].Set(int(j)*kit.Threads, held[j])
			}
		}
	}
}

// firstPlace returns where a part's first element with the thread's digit goes.
func firstPlace(a *Args, part kit.Part) int {
	sums := kit.Array[int](a.Counts).From(part.Row*int(a.Split.Parts)*kit.Digits + int(kit.Thread()))
	place := part.Row * a.Split.Length
	if part.Index > 0 {
		place += sums.Get((part.Index - 1) * kit.Digits)
	}
	return place + kit.SumBefore(sums.Get(int(a.Split.Parts-1)*kit.Digits))
}

// rankInWarp counts each lane's digit, and returns how many like it the warp has counted before.
//
//cugo:nocheck
func rankInWarp(counts *[kit.Digits]uint32, digit uint32) uint32 {
	// A vote on each bit is faster than gpu.Match, whose time grows with the number of values.
	peers := ^uint32(0)
	for bit := range kit.DigitBits {
		peers &= gpu.Asm[uint32](agree, digit, uint32(1)<<bit)
	}
	gpu.SyncWarp()
	rank := counts[digit] + kit.Before(peers)
	gpu.SyncWarp()
	if peers>>kit.Lane() == 1 {
		counts[digit] = rank + 1
	}
	return rank
}

// agree gives the lanes whose $1 agrees with the thread's in the bit $2.
const agree = "{ .reg .pred p; and.b32 $0, $1, $2; setp.ne.u32 p, $0, 0; vote.sync.ballot.b32 $0, p, -1; @!p not.b32 $0, $0; }"

// startsOfDigit turns the counts of the thread's digit into the places in the sorted tile where
// each warp's elements start. It returns the first of those, and the sum of the counts.
//
//cugo:nocheck
func startsOfDigit(counts *counters) (start, total uint32) {
	digit := kit.Thread()
	var before [kit.Warps]uint32
	for w := range kit.Warps {
		before[w], total = total, total+counts[w][digit]
	}
	start = kit.SumBefore(total)
	for w := range kit.Warps {
		counts[w][digit] = start + before[w]
	}
	return start, total
}
