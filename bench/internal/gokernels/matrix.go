package gokernels

import "github.com/cugo/cugo/gpu"

// matVec sets y to the product of the matrix a and x, with a warp for each row.
//
//cugo:kernel
func matVec(y, a, x []float32) {
	row, lane := gpu.GlobalIdx().X/gpu.WarpSize, gpu.ThreadIdx().X%gpu.WarpSize
	if row >= len(y) {
		return
	}
	var dot float32
	for col := lane; col < len(x); col += gpu.WarpSize {
		dot += a[row*len(x)+col] * x[col]
	}
	dot = warpSum(dot)
	if lane == 0 {
		y[row] = dot
	}
}

// sparseMatVec sets y to the product of a matrix in CSR form and x, with a thread for each row.
//
//cugo:kernel
func sparseMatVec(y []float32, starts, cols []int32, values, x []float32) {
	row := gpu.GlobalIdx().X
	if row >= len(y) {
		return
	}
	var dot float32
	for k := starts[row]; k < starts[row+1]; k++ {
		dot += values[k] * x[cols[k]]
	}
	y[row] = dot
}

// Tile is the side of a block of threads in both products of matrices.
const Tile = 16

// matMul sets c to the product of a and b, which are n × n, through tiles in shared memory.
//
//cugo:kernel
func matMul(c, a, b []float32, n int) {
	as, bs := gpu.Shared[[Tile][Tile]float32](), gpu.Shared[[Tile][Tile]float32]()
	tx, ty := gpu.ThreadIdx().X, gpu.ThreadIdx().Y
	row, col := gpu.BlockIdx().Y*Tile+ty, gpu.BlockIdx().X*Tile+tx
	var dot float32
	for start := 0; start < n; start += Tile {
		var fromA, fromB float32
		if row < n && start+tx < n {
			fromA = a[row*n+start+tx]
		}
		if start+ty < n && col < n {
			fromB = b[(start+ty)*n+col]
		}
		as[ty][tx], bs[ty][tx] = fromA, fromB
		gpu.SyncThreads()
		for k := range Tile {
			dot += as[ty][k] * bs[k][tx]
		}
		gpu.SyncThreads()
	}
	if row < n && col < n {
		c[row*n+col] = dot
	}
}

// In the blocked product, a thread computes Patch × Patch elements, and a block Panel × Panel.
const (
	Patch = 4
	Panel = Patch * Tile
)

// blockedMatMul is matMul with each thread's results in registers. Panel must divide n.
//
//cugo:kernel
func blockedMatMul(c, a, b []float32, n int) {
	as, bs := gpu.Shared[[Panel][Tile]float32](), gpu.Shared[[Tile][Panel]float32]()
	tx, ty := gpu.ThreadIdx().X, gpu.ThreadIdx().Y
	top, left := gpu.BlockIdx().Y*Panel, gpu.BlockIdx().X*Panel
	var dots [Patch][Patch]float32
	for start := 0; start < n; start += Tile {
		for i := range Patch {
			as[ty+i*Tile][tx] = a[(top+ty+i*Tile)*n+start+tx]
			bs[ty][tx+i*Tile] = b[(start+ty)*n+left+tx+i*Tile]
		}
		gpu.SyncThreads()
		for k := range Tile {
			var fromA, fromB [Patch]float32
			for i := range Patch {
				fromA[i], fromB[i] = as[ty*Patch+i][k], bs[k][tx*Patch+i]
			}
			for i := range Patch {
				for j := range Patch {
					dots[i][j] += fromA[i] * fromB[j]
				}
			}
		}
		gpu.SyncThreads()
	}
	for i := range Patch {
		for j := range Patch {
			c[(top+ty*Patch+i)*n+left+tx*Patch+j] = dots[i][j]
		}
	}
}
