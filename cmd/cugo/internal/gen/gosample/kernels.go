// Package gosample has Go kernels with every kind of parameter, to test what cugo gen writes for them.
package gosample

import (
	other "github.com/cugo/cugo/cmd/cugo/internal/gen/gosample/half"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
)

//go:generate go tool cugo gen .

type (
	vector   []float32
	reals    = vector
	stepSize float32
)

// saxpy sets y to a·x + y.
//
//cugo:kernel
func saxpy(a stepSize, x reals, y vector) {
	if i := gpu.GlobalIdx().X; i < len(y) {
		y[i] += float32(a) * x[i]
	}
}

//cugo:kernel
//cugo:instance fill[int]
//cugo:instance fill[half.Float16]
//cugo:instance FillPairs=fill[other.Pair[int8]]
//cugo:block 32 2
func fill[T any](out []T, value T) {
	if at := gpu.GlobalIdx(); 2*at.X+at.Y < len(out) {
		out[2*at.X+at.Y] = value
	}
}

// A grid has padding, a blank field, and buffers at several depths.
type grid[T any] struct {
	flip  bool
	cells []T
	_     int16
	edges [2]*T
	count counter
}

type counter struct{ calls *int }

// firstOrLast copies a cell to the second edge.
//
//cugo:kernel
//cugo:instance firstOrLast[float64]
func firstOrLast[T any](g grid[T]) {
	*g.edges[1] = g.cells[0]
	if g.flip {
		*g.edges[1] = g.cells[len(g.cells)-1]
	}
	*g.count.calls++
}

// weigh has parameters whose types are another package's, and unnamed.
//
//cugo:kernel
func weigh(sum other.Sum, by other.Weight, plus struct{ a, b float32 }, to struct{ result *half.Float16 }) {
	*to.result = half.From[half.Float16](float64(float32(by)*sum.Value() + plus.a - plus.b))
}

// module has names that a launcher has too, and parameters without a name or a size.
//
//cugo:kernel
func module(s []int, cfg, k int, _ struct{}, cuda [2]int8, _ bool) {
	s[0] = 1000*cfg + 100*k + 10*int(cuda[0]) + int(cuda[1])
}
