// Package search finds elements among sorted ones, and counts them in bins.
package search

import (
	_ "embed"

	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

// Args is the argument of the kernel find.
type Args struct {
	Out, In, Sorted kit.Address
	Count, Length   int // of In, and of Sorted
	Order           kit.Order
	Right           bool
}

// find stores how many of the sorted elements come before each of the others.
//
//cugo:kernel
//cugo:block 256
//cugo:instance find[uint8]
//cugo:instance find[uint16]
//cugo:instance find[uint32]
//cugo:instance find[uint64]
func find[W kit.Word](a Args) {
	kit.Hide(&a)
	for i := range kit.Share(a.Count) {
		key := kit.Key(a.Order, kit.Array[W](a.In).Get(i))
		kit.Array[int](a.Out).Set(i, kit.Leading(a.Length, func(j int) bool {
			other := kit.Key(a.Order, kit.Array[W](a.Sorted).Get(j))
			return other < key || a.Right && other == key
		}))
	}
}

// The host launches the kernels by their names.
var _, _, _, _ = find[uint8], histogram[float32], clearBins[float32], equalEdges[float32]
