package gokernels

import "github.com/cugo/cugo/gpu"

// stencil gives each inner point of dst the mean of the five points around it in src.
//
//cugo:kernel
func stencil(dst, src []float32, width, height int) {
	x, y := gpu.GlobalIdx().X, gpu.GlobalIdx().Y
	if x < 1 || x >= width-1 || y < 1 || y >= height-1 {
		return
	}
	i := y*width + x
	dst[i] = 0.2 * (src[i] + src[i-1] + src[i+1] + src[i-width] + src[i+width])
}

// Radius is how far the convolution's filter reaches from its centre.
const Radius = 2

// convolve filters an image, whose edge points repeat beyond it.
//
//cugo:kernel
func convolve(dst, src, filter []float32, width, height int) {
	x, y := gpu.GlobalIdx().X, gpu.GlobalIdx().Y
	if x >= width || y >= height {
		return
	}
	var total float32
	for dy := -Radius; dy <= Radius; dy++ {
		row := min(max(y+dy, 0), height-1)
		for dx := -Radius; dx <= Radius; dx++ {
			col := min(max(x+dx, 0), width-1)
			total += filter[(dy+Radius)*(2*Radius+1)+dx+Radius] * src[row*width+col]
		}
	}
	dst[y*width+x] = total
}

// A block of the transpose has TransposeTile × TransposeRows threads, and moves a square tile.
const (
	TransposeTile = 32
	TransposeRows = 8
)

// transpose writes the transpose of src, which has height rows, to dst.
//
//cugo:kernel
func transpose(dst, src []float32, width, height int) {
	tile := gpu.Shared[[TransposeTile][TransposeTile + 1]float32]()
	tx, ty := gpu.ThreadIdx().X, gpu.ThreadIdx().Y
	left, top := gpu.BlockIdx().X*TransposeTile, gpu.BlockIdx().Y*TransposeTile
	for j := 0; j < TransposeTile; j += TransposeRows {
		if x, y := left+tx, top+ty+j; x < width && y < height {
			tile[ty+j][tx] = src[y*width+x]
		}
	}
	gpu.SyncThreads()
	for j := 0; j < TransposeTile; j += TransposeRows {
		if x, y := left+ty+j, top+tx; x < width && y < height {
			dst[x*height+y] = tile[tx][ty+j]
		}
	}
}

// mandelbrot counts the steps, up to limit, in which each point of a picture escapes.
//
//cugo:kernel
func mandelbrot(steps []int32, width, height, limit int) {
	x, y := gpu.GlobalIdx().X, gpu.GlobalIdx().Y
	if x >= width || y >= height {
		return
	}
	cr := 3*float32(x)/float32(width) - 2
	ci := 3*float32(y)/float32(height) - 1.5
	var zr, zi float32
	n := 0
	for n < limit && zr*zr+zi*zi <= 4 {
		zr, zi = zr*zr-zi*zi+cr, 2*zr*zi+ci
		n++
	}
	steps[y*width+x] = int32(n)
}
