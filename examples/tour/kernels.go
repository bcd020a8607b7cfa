package main

import "github.com/cugo/cugo/gpu"

//go:generate go tool cugo gen .

//cugo:kernel
func saxpy(a float32, x, y []float32) {
	if i := gpu.GlobalIdx().X; i < len(y) {
		y[i] += a * x[i]
	}
}

//cugo:kernel
func sum(total *float32, x []float32) {
	var mine float32
	for i := gpu.GlobalIdx().X; i < len(x); i += gpu.GlobalDim().X {
		mine += x[i]
	}
	ours := gpu.BlockSum(mine)
	if gpu.ThreadIdx().X == 0 {
		gpu.AtomicAdd(total, ours)
	}
}

// A matrix has its rows one after another.
type matrix struct {
	data       []float32
	rows, cols int
}

func (m matrix) has(row, col int) bool { return row < m.rows && col < m.cols }

// at returns an element, or 0 beyond the edge.
func (m matrix) at(row, col int) float32 {
	if !m.has(row, col) {
		return 0
	}
	return m.data[row*m.cols+col]
}

// dot returns one element of a·b.
func dot(a, b matrix, row, col int) (sum float32) {
	for k := range a.cols {
		sum += a.data[row*a.cols+k] * b.data[k*b.cols+col]
	}
	return sum
}

//cugo:kernel
func product(c, a, b matrix) {
	at := gpu.GlobalIdx()
	if row, col := at.Y, at.X; c.has(row, col) {
		c.data[row*c.cols+col] = dot(a, b, row, col)
	}
}

const tile = 16

//cugo:kernel
//cugo:block tile tile
func tiledProduct(c, a, b matrix) {
	tileA := gpu.Shared[[tile][tile]float32]()
	tileB := gpu.Shared[[tile][tile]float32]()
	row, col := gpu.GlobalIdx().Y, gpu.GlobalIdx().X
	y, x := gpu.ThreadIdx().Y, gpu.ThreadIdx().X

	var sum float32
	for start := 0; start < a.cols; start += tile {
		tileA[y][x] = a.at(row, start+x)
		tileB[y][x] = b.at(start+y, col)
		gpu.SyncThreads() // The tiles are full.
		for k := range tile {
			sum += tileA[y][k] * tileB[k][x]
		}
		gpu.SyncThreads() // Everyone has finished reading them.
	}
	if c.has(row, col) {
		c.data[row*c.cols+col] = sum
	}
}
