// Package products has the kernels of package scan for products.
package products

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

func multiply[T gpu.Number](x, y T) T { return x * y }

// totals keeps the order, since every other factor of 2, ½, 2, ½… would overflow.
//
//cugo:kernel
//cugo:block 256
//cugo:instance totals[uint32]
//cugo:instance totals[uint64]
//cugo:instance totals[float32]
//cugo:instance totals[float64]
//cugo:instance totals[complex64]
//cugo:instance totals[complex128]
func totals[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Totals(&a, multiply[T], false)
}

//cugo:kernel
//cugo:block 256
//cugo:instance tiles[uint32]
//cugo:instance tiles[uint64]
//cugo:instance tiles[float32]
//cugo:instance tiles[float64]
//cugo:instance tiles[complex64]
//cugo:instance tiles[complex128]
func tiles[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Tiles(&a, multiply[T])
}

//cugo:kernel
//cugo:block 256
//cugo:instance rows[uint32]
//cugo:instance rows[uint64]
//cugo:instance rows[float32]
//cugo:instance rows[float64]
//cugo:instance rows[complex64]
//cugo:instance rows[complex128]
func rows[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Rows(&a, multiply[T])
}

//cugo:kernel
//cugo:block 256
//cugo:instance lines[uint32]
//cugo:instance lines[uint64]
//cugo:instance lines[float32]
//cugo:instance lines[float64]
//cugo:instance lines[complex64]
//cugo:instance lines[complex128]
func lines[T gpu.Number](a scan.Args) {
	kit.Hide(&a)
	scan.Lines(&a, multiply[T])
}

// The host launches the kernels by their names.
var _, _, _, _ = totals[uint32], rows[uint32], tiles[uint32], lines[uint32]
