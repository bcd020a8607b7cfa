package main

import (
	"github.com/cugo/cugo/bench/internal/gokernels"
	"github.com/cugo/cugo/cuda"
)

// allTwins names the kernels of go-kernels. Where memory bounds a kernel, its data is at least
// five times an H200's L2 cache.
var allTwins = []struct {
	name    string
	prepare func(*rig) pair
}{
	{"saxpy", (*rig).saxpy},
	{"sum", (*rig).sum},
	{"histogram", (*rig).histogram},
	{"scan", (*rig).scan},
	{"stencil", (*rig).stencil},
	{"convolve", (*rig).convolve},
	{"transpose", (*rig).transpose},
	{"mandelbrot", (*rig).mandelbrot},
	{"matVec", (*rig).matVec},
	{"sparseMatVec", (*rig).sparseMatVec},
	{"matMul", (*rig).matMul},
	{"blockedMatMul", (*rig).blockedMatMul},
	{"nBody", (*rig).nBody},
	{"blackScholes", (*rig).blackScholes},
	{"dampedWave", (*rig).dampedWave},
	{"softmax", (*rig).softmax},
}

const (
	warp      = 32
	tolerance = 1e-4 // of results in float32
)

func (r *rig) floats(buffers ...*cuda.Buffer[float32]) (outputs []output) {
	for _, buffer := range buffers {
		outputs = append(outputs, agree[float32](r, buffer, tolerance, 0))
	}
	return outputs
}

// strided is the shape for a kernel that loops over its data: 8 blocks for each of an H200's 132 SMs.
func (r *rig) strided() cuda.LaunchConfig { return cuda.Blocks(r.size(8*132, 2), 256) }

// image returns the size of a picture, and a shape with a thread for each point.
func (r *rig) image() (width, height int, shape cuda.LaunchConfig) {
	width, height = r.size(8192, 45), r.size(4096, 35)
	return width, height, cuda.Cover2D(width, height, cuda.Dim3{X: 32, Y: 8})
}

func (r *rig) saxpy() pair {
	n := r.size(1<<25, 1000)
	x, y := random[float32](r, n, -1, 1), alloc[float32](r, n)
	return pair{
		cuda.Linear(n),
		func(shape cuda.LaunchConfig) error { return r.k.Saxpy(r.s, shape, 3, x, y) },
		[]any{float32(3), x, y, int32(n)},
		r.floats(y),
	}
}

func (r *rig) sum() pair {
	n := r.size(1<<26, 3000)
	total, x := alloc[float32](r, 1), random[float32](r, n, 0, 1)
	return pair{
		r.strided(),
		func(shape cuda.LaunchConfig) error { return r.k.Sum(r.s, shape, total, x) },
		[]any{total, x, int32(n)},
		r.floats(total),
	}
}

func (r *rig) histogram() pair {
	n := r.size(1<<28, 3000)
	counts, data := alloc[uint32](r, 256), random[byte](r, n, 0, 256)
	return pair{
		r.strided(),
		func(shape cuda.LaunchConfig) error { return r.k.Histogram(r.s, shape, counts, data) },
		[]any{counts, data, int32(n)},
		[]output{agree[uint32](r, counts, 0, 0)},
	}
}

func (r *rig) scan() pair {
	n := r.size(1<<25, 1000)
	out, in := alloc[int32](r, n), random[int32](r, n, -1000, 1000)
	return pair{
		cuda.Blocks((n+gokernels.ScanBlock-1)/gokernels.ScanBlock, gokernels.ScanBlock),
		func(shape cuda.LaunchConfig) error { return r.k.Scan(r.s, shape, out, in) },
		[]any{out, in, int32(n)},
		[]output{agree[int32](r, out, 0, 0)},
	}
}

func (r *rig) stencil() pair {
	width, height, shape := r.image()
	dst, src := alloc[float32](r, width*height), random[float32](r, width*height, -1, 1)
	return pair{
		shape,
		func(shape cuda.LaunchConfig) error { return r.k.Stencil(r.s, shape, dst, src, width, height) },
		[]any{dst, src, int32(width), int32(height)},
		r.floats(dst),
	}
}

func (r *rig) convolve() pair {
	const side = 2*gokernels.Radius + 1
	width, height, shape := r.image()
	dst, src := alloc[float32](r, width*height), random[float32](r, width*height, -1, 1)
	filter := random[float32](r, side*side, -1, 1)
	return pair{
		shape,
		func(shape cuda.LaunchConfig) error { return r.k.Convolve(r.s, shape, dst, src, filter, width, height) },
		[]any{dst, src, filter, int32(width), int32(height)},
		r.floats(dst),
	}
}

func (r *rig) transpose() pair {
	const tile = gokernels.TransposeTile
	width, height, _ := r.image()
	dst, src := alloc[float32](r, width*height), random[float32](r, width*height, -1, 1)
	return pair{
		cuda.LaunchConfig{
			Grid:  cuda.Dim3{X: (width + tile - 1) / tile, Y: (height + tile - 1) / tile},
			Block: cuda.Dim3{X: tile, Y: gokernels.TransposeRows},
		},
		func(shape cuda.LaunchConfig) error { return r.k.Transpose(r.s, shape, dst, src, width, height) },
		[]any{dst, src, int32(width), int32(height)},
		r.floats(dst),
	}
}

func (r *rig) mandelbrot() pair {
	width, height, shape := r.image()
	limit, steps := r.size(256, 20), alloc[int32](r, width*height)
	return pair{
		shape,
		func(shape cuda.LaunchConfig) error { return r.k.Mandelbrot(r.s, shape, steps, width, height, limit) },
		[]any{steps, int32(width), int32(height), int32(limit)},
		// At the set's edge, the count depends on which products the compiler fuses.
		[]output{agree[int32](r, steps, 0, 0.005)},
	}
}

func (r *rig) matVec() pair {
	rows, cols := r.size(16384, 20), r.size(4096, 150)
	y, a, x := alloc[float32](r, rows), random[float32](r, rows*cols, -1, 1), random[float32](r, cols, -1, 1)
	return pair{
		cuda.Linear(rows * warp),
		func(shape cuda.LaunchConfig) error { return r.k.MatVec(r.s, shape, y, a, x) },
		[]any{y, a, x, int32(rows), int32(cols)},
		r.floats(y),
	}
}

// The matrix has 8 to 24 elements in each row, within a band.
func (r *rig) sparseMatVec() pair {
	rows, band := r.size(1<<21, 300), float64(r.size(2048, 50))
	rowStarts, columns := make([]int32, rows+1), make([]int32, 0, 17*rows)
	for row := range rows {
		for range int(r.uniform(8, 25)) {
			columns = append(columns, int32((row+int(r.uniform(0, band)))%rows))
		}
		rowStarts[row+1] = int32(len(columns))
	}
	y, starts, cols := alloc[float32](r, rows), upload(r, rowStarts), upload(r, columns)
	values, x := random[float32](r, len(columns), -1, 1), random[float32](r, rows, -1, 1)
	return pair{
		cuda.Linear(rows),
		func(shape cuda.LaunchConfig) error { return r.k.SparseMatVec(r.s, shape, y, starts, cols, values, x) },
		[]any{y, starts, cols, values, x, int32(rows)},
		r.floats(y),
	}
}

func (r *rig) matMul() pair { return r.product(r.k.MatMul, r.size(2048, 20), 1) }

func (r *rig) blockedMatMul() pair {
	return r.product(r.k.BlockedMatMul, r.size(4096, gokernels.Panel), gokernels.Patch)
}

type productLauncher func(s *cuda.Stream, shape cuda.LaunchConfig, c, a, b *cuda.Buffer[float32], n int) error

// product multiplies n × n matrices, with a thread for each patch × patch results.
func (r *rig) product(launch productLauncher, n, patch int) pair {
	c, a, b := alloc[float32](r, n*n), random[float32](r, n*n, -1, 1), random[float32](r, n*n, -1, 1)
	return pair{
		cuda.Cover2D(n/patch, n/patch, cuda.Dim3{X: gokernels.Tile, Y: gokernels.Tile}),
		func(shape cuda.LaunchConfig) error { return launch(r.s, shape, c, a, b, n) },
		[]any{c, a, b, int32(n)},
		r.floats(c),
	}
}

func (r *rig) nBody() pair {
	all := make([]gokernels.Body, r.size(4*132*256, 50))
	draw := func() float32 { return float32(r.uniform(0, 1)) }
	for i := range all {
		all[i] = gokernels.Body{X: draw(), Y: draw(), Z: draw(), Mass: draw()}
	}
	accelerations, bodies := alloc[gokernels.Vector](r, len(all)), upload(r, all)
	return pair{
		cuda.Linear(len(all)),
		func(shape cuda.LaunchConfig) error { return r.k.NBody(r.s, shape, accelerations, bodies) },
		[]any{accelerations, bodies, int32(len(all))},
		[]output{agree[float32](r, accelerations, tolerance, 0)},
	}
}

func (r *rig) blackScholes() pair {
	const rate, volatility float32 = 0.02, 0.3
	n := r.size(1<<24, 500)
	calls, puts := alloc[float32](r, n), alloc[float32](r, n)
	spots, strikes, years := random[float32](r, n, 5, 30), random[float32](r, n, 1, 100), random[float32](r, n, 0.25, 10)
	return pair{
		cuda.Linear(n),
		func(shape cuda.LaunchConfig) error {
			return r.k.BlackScholes(r.s, shape, calls, puts, spots, strikes, years, rate, volatility)
		},
		[]any{calls, puts, spots, strikes, years, rate, volatility, int32(n)},
		r.floats(calls, puts),
	}
}

func (r *rig) dampedWave() pair {
	const decay, frequency = 0.1, 3.0
	n := r.size(1<<24, 500)
	y, x := alloc[float64](r, n), random[float64](r, n, 0, 20)
	return pair{
		cuda.Linear(n),
		func(shape cuda.LaunchConfig) error { return r.k.DampedWave(r.s, shape, y, x, decay, frequency) },
		[]any{y, x, decay, frequency, int32(n)},
		[]output{agree[float64](r, y, 1e-14, 0)},
	}
}

func (r *rig) softmax() pair {
	rows, cols := r.size(32768, 20), r.size(1024, 70)
	out, in := alloc[float32](r, rows*cols), random[float32](r, rows*cols, -5, 5)
	return pair{
		cuda.Linear(rows * warp),
		func(shape cuda.LaunchConfig) error { return r.k.Softmax(r.s, shape, out, in, rows, cols) },
		[]any{out, in, int32(rows), int32(cols)},
		r.floats(out),
	}
}
