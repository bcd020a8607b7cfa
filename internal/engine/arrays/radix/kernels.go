// Package radix has one pass of a stable sort of long rows, by one digit of the keys.
//
// Each block counts the digits in its part of a row. The running sums of those counts tell it where
// its elements go, so no block waits for another.
package radix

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

// Args is the argument of the kernels.
type Args struct {
	Out, In               kit.Address // Out may be left out.
	OutIndices, InIndices kit.Address // Without InIndices, they are the places in the row.
	Counts                kit.Address // int64s of (rows, parts, digits)
	Split                 kit.Split
	Order                 kit.Order
	Shift                 uint32 // of the digit
}

func digitOf[W kit.Word](a *Args, x W) uint32 { return kit.Digit(kit.Key(a.Order, x), a.Shift) }

// count stores how often each digit occurs in each part.
//
//cugo:kernel
//cugo:block 256
//cugo:instance count[uint8]
//cugo:instance count[uint16]
//cugo:instance count[uint32]
//cugo:instance count[uint64]
func count[W kit.Word](a Args) {
	kit.Hide(&a)
	// Going backwards leaves in the cache what move reads first.
	block, t := kit.Blocks()-1-kit.Block(), kit.Thread()
	part, counts := a.Split.Part(block), gpu.Shared[[kit.Digits]uint32]()
	counts[t] = 0
	gpu.SyncThreads()
	kit.Visit(kit.Array[W](a.In).From(part.Row*a.Split.Length+part.Start), part.Len, t, kit.Threads, func(x W) {
		gpu.AtomicAdd(&counts[digitOf(&a, x)], 1)
	})
	gpu.SyncThreads()
	kit.Array[int](a.Counts).Set(block*kit.Digits+int(t), int(counts[t]))
}

// The host launches the kernels by their names.
var _, _ = count[uint8], move[uint8]
