// Package bitonic sorts short rows in shared memory, as many in a block as fit.
package bitonic

import (
	_ "embed"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

const (
	// Tile is how many elements a block sorts, and so the longest row.
	Tile = 4096
	// Threads is the size of a block.
	Threads = Tile / held

	heldBits = 3
	held     = 1 << heldBits
)

// Args is the argument of the kernel.
type Args struct {
	Out, In               kit.Address // Out may be left out.
	OutIndices, InIndices kit.Address // Without InIndices, they are the places in the row.
	Rows                  int
	Order                 kit.Order
	Length, Kept          uint32 // of a row of the input, and of the results
	Levels                uint32 // Rows are padded to 2 to this power.
}

// An entry is a key and its place in the row. No two are equal, which makes the sort stable.
// A key of up to 32 bits shares the word with its place.
type entry[W kit.Word] struct {
	word  uint64
	place uint16
}

func wide[W kit.Word]() bool { return kit.SizeOf[W]() == 8 }

func (e entry[W]) above(f entry[W]) bool {
	return e.word > f.word || wide[W]() && e.word == f.word && e.place > f.place
}

// entries is the block's tile.
type entries[W kit.Word] struct {
	words  *[Tile]uint64
	places *[Tile]uint16
}

// slot spreads over the banks the entries that a warp takes together, whichever bits they differ in.
func slot(i uint32) uint32 { return i ^ i>>heldBits&15 }

//cugo:nocheck
func (s entries[W]) get(i uint32) entry[W] {
	if wide[W]() {
		return entry[W]{s.words[slot(i)], s.places[slot(i)]}
	}
	return entry[W]{word: s.words[slot(i)]}
}

//cugo:nocheck
func (s entries[W]) set(i uint32, e entry[W]) {
	if s.words[slot(i)] = e.word; wide[W]() {
		s.places[slot(i)] = e.place
	}
}

// sort stores the first Kept elements of each sorted row.
//
//cugo:kernel
//cugo:block 512
//cugo:instance sort[uint8]
//cugo:instance sort[uint16]
//cugo:instance sort[uint32]
//cugo:instance sort[uint64]
func sort[W kit.Word](a Args) {
	kit.Hide(&a)
	tile := entries[W]{words: gpu.Shared[[Tile]uint64]()}
	if wide[W]() {
		tile.places = gpu.Shared[[Tile]uint16]()
	}
	levels := a.Levels % 16
	firstRow, padded := kit.Block()*(Tile>>levels), uint32(1)<<levels
	used := uint32(min(a.Rows-firstRow, Tile>>levels)) << levels
	in := kit.Array[W](a.In).From(firstRow * int(a.Length))

	for i := kit.Thread(); i < used; i += Threads {
		row, place, key := i>>levels, i&(padded-1), ^W(0)
		if place < a.Length {
			key = kit.Key(a.Order, in.Get(int(row*a.Length+place)))
		}
		if wide[W]() {
			tile.set(i, entry[W]{uint64(key), uint16(place)})
		} else {
			tile.set(i, entry[W]{word: uint64(key)<<32 | uint64(place)})
		}
	}
	gpu.SyncThreads()

	for level := uint32(1); level <= levels; level++ {
		for low := int32((level - 1) / heldBits * heldBits); low >= 0; low -= heldBits {
			tile.merge(uint32(low)%16, level, 1<<level&(padded-1), used)
			gpu.SyncThreads()
		}
	}

	for i := kit.Thread(); i < used; i += Threads {
		row, rank := i>>levels, i&(padded-1)
		if rank >= a.Kept {
			continue
		}
		e := tile.get(i)
		if !wide[W]() {
			e.place = uint16(e.word)
		}
		from, to := int(row*a.Length+uint32(e.place)), (firstRow+int(row))*int(a.Kept)+int(rank)
		if a.Out != 0 {
			kit.Array[W](a.Out).Set(to, in.Get(from))
		}
		index := int(e.place)
		if a.InIndices != 0 {
			index = kit.Array[int](a.InIndices).Get(firstRow*int(a.Length) + from)
		}
		if a.OutIndices != 0 {
			kit.Array[int](a.OutIndices).Set(to, index)
		}
	}
}

// merge does up to heldBits stages of a level in registers: those that compare entries whose
// positions differ in a bit from low on. Positions that have the bit down are sorted downwards.
func (s entries[W]) merge(low, level, down, used uint32) {
	t := kit.Thread()
	first := t>>low<<low<<heldBits | t&(1<<low-1)
	if first >= used {
		return
	}
	var e [held]entry[W]
	for j := range uint32(held) {
		e[j] = s.get(first | j<<low)
	}
	for stage := range uint32(heldBits) {
		bit := heldBits - 1 - stage
		if low+bit >= level {
			continue
		}
		for pair := range uint32(held / 2) {
			j := pair>>bit<<bit<<1 | pair&(1<<bit-1)
			x, y := e[j], e[j|1<<bit]
			if x.above(y) != ((first|j<<low)&down != 0) {
				x, y = y, x
			}
			e[j], e[j|1<<bit] = x, y
		}
	}
	for j := range uint32(held) {
		s.set(first|j<<low, e[j])
	}
}

// The host launches the kernel by its name.
var _ = sort[uint8]
