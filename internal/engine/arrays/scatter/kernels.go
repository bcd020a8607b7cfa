// Package scatter stores or adds updates at their indices.
//
// Integers are added atomically. Otherwise the order matters, so the indices become targets, and
// those are sorted. The updates of one target are then a run, which one thread handles.
package scatter

import (
	_ "embed"
	"unsafe"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

// Args is the argument of the kernels. The updates are words of (Outer, Count, Width), with an
// index for each of Count, and Out is of (Outer, Places, Width).
type Args struct {
	Out, Updates, Indices kit.Address
	Targets               kit.Address // an int64 for each index, which is Places for a bad one
	Sources               kit.Address // where each of the sorted targets was before
	Sums                  kit.Address // of (Outer, Count/Group, Width)

	Outer, Count, Places, Width int

	// The indices are of (any, Steps, Inner), and lead to places of (any, Extent, Inner).
	Steps, Extent, Inner int
}

// target returns the place that index i leads to, or panics.
func (a *Args) target(i int) int {
	index := kit.Array[int](a.Indices).Get(i)
	if index < 0 && index >= -a.Extent {
		index += a.Extent
	}
	_ = unsafe.Slice(kit.Array[byte](a.Indices).At(0), a.Extent)[index] // for Go's message
	line, column := kit.Divide(i, a.Inner)
	outer, _ := kit.Divide(line, a.Steps)
	return (outer*a.Extent+index)*a.Inner + column
}

// coordinates returns those of word i in an array of (Outer, count, Width).
func (a *Args) coordinates(i, count int) (outer, entry, word int) {
	line, word := kit.Divide(i, a.Width)
	outer, entry = kit.Divide(line, count)
	return outer, entry, word
}

// aim stores the targets.
//
//cugo:kernel
//cugo:block 256
func aim(a Args) {
	kit.Hide(&a)
	targets := kit.Array[int](a.Targets)
	for i := range kit.Share(a.Count) { // A panic ends the thread, and the later kernels still run.
		targets.Set(i, a.Places)
	}
	for i := range kit.Share(a.Count) {
		targets.Set(i, a.target(i))
	}
}

// addAtomically adds the updates in any order.
//
//cugo:kernel
//cugo:block 256
//cugo:instance addAtomically[uint32]
//cugo:instance addAtomically[uint64]
func addAtomically[W uint32 | uint64](a Args) {
	kit.Hide(&a)
	for i := range kit.Share(a.Outer * a.Count * a.Width) {
		outer, entry, word := a.coordinates(i, a.Count)
		gpu.AtomicAdd(kit.Array[W](a.Out).At((outer*a.Places+a.target(entry))*a.Width+word), kit.Array[W](a.Updates).Get(i))
	}
}

// storeLast stores the last update of each run.
//
//cugo:kernel
//cugo:block 256
//cugo:instance storeLast[uint8]
//cugo:instance storeLast[uint16]
//cugo:instance storeLast[uint32]
//cugo:instance storeLast[uint64]
func storeLast[W kit.Word](a Args) {
	kit.Hide(&a)
	targets := kit.Array[int](a.Targets)
	for i := range kit.Share(a.Outer * a.Count * a.Width) {
		outer, entry, word := a.coordinates(i, a.Count)
		if target := targets.Get(entry); target < a.Places && (entry == a.Count-1 || targets.Get(entry+1) != target) {
			source := kit.Array[int](a.Sources).Get(entry)
			kit.Array[W](a.Out).Set((outer*a.Places+target)*a.Width+word, kit.Array[W](a.Updates).Get((outer*a.Count+source)*a.Width+word))
		}
	}
}

// The host launches the kernels by their names.
var _, _, _, _, _ = aim, addAtomically[uint32], storeLast[uint8], sumGroups[float32], addRuns[float32]
