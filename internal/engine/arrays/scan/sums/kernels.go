// Package sums has the kernels of package scan for sums. A complex sum is two real ones.
package sums

import (
	_ "embed"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/engine/arrays/scan"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

func add[T gpu.Number](x, y T) T { return x + y }

//cugo:kernel
//cugo:block 256
//cugo:instance totals[uint32]
//cugo:instance totals[uint64]
//cugo:instance totals[float32]
//cugo:instance totals[float64]
func totals[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Totals(&a, add[T], true)
}

//cugo:kernel
//cugo:block 256
//cugo:instance tiles[uint32]
//cugo:instance tiles[uint64]
//cugo:instance tiles[float32]
//cugo:instance tiles[float64]
func tiles[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Tiles(&a, add[T])
}

//cugo:kernel
//cugo:block 256
//cugo:instance rows[uint32]
//cugo:instance rows[uint64]
//cugo:instance rows[float32]
//cugo:instance rows[float64]
func rows[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Rows(&a, add[T])
}

//cugo:kernel
//cugo:block 256
//cugo:instance lines[uint32]
//cugo:instance lines[uint64]
//cugo:instance lines[float32]
//cugo:instance lines[float64]
func lines[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Lines(&a, add[T])
}

// The host launches the kernels by their names.
var _, _, _, _ = totals[uint32], rows[uint32], tiles[uint32], lines[uint32]
