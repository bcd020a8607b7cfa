package main

import (
	"math"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/graph"
)

// These kernels are the parts of conjugate gradients that cuBLAS does not have.

//go:generate go tool cugo gen .

// begin sets x = 0, r = b = 1, and p = r / diagonal.
//
//cugo:kernel
func begin(diagonal, x, r, p []float64) {
	if i := gpu.GlobalIdx().X; i < len(x) {
		x[i], r[i], p[i] = 0, 1, 1/diagonal[i]
	}
}

// rowThreads is the number of threads that share a row in multiply. It divides a warp.
const rowThreads = 8

// multiply sets y = A x, for A in compressed sparse rows.
//
//cugo:kernel
func multiply(starts, columns []int32, values, x, y []float64) {
	row, lane := gpu.GlobalIdx().X/rowThreads, gpu.ThreadIdx().X%rowThreads
	sum := 0.0
	if row < len(y) {
		start, end := starts[row], starts[row+1]
		columns, values := columns[start:end], values[start:end]
		for i := lane; i < len(values); i += rowThreads {
			sum += values[i] * x[columns[i]]
		}
	}
	for step := rowThreads / 2; step > 0; step /= 2 {
		sum += gpu.ShuffleDown(sum, step) // The row's first thread collects the others' sums.
	}
	if row < len(y) && lane == 0 {
		y[row] = sum
	}
}

// advance sets x += α p and r -= α Ap, where α = r·z / p·Ap. Then z = r / diagonal, which is
// the Jacobi preconditioner. It keeps r·z, which is about to change.
//
//cugo:kernel
func advance(rz, pAp, lastRZ *float64, p, ap, diagonal, x, r, z []float64) {
	i := gpu.GlobalIdx().X
	if i >= len(x) {
		return
	}
	current := *rz
	alpha := current / *pAp
	residual := r[i] - alpha*ap[i]
	x[i], r[i], z[i] = x[i]+alpha*p[i], residual, residual/diagonal[i] // No load waits for a store.
	if i == 0 {
		*lastRZ = current
	}
}

// nextDirection sets p = z + β p, where β is the new r·z over the last.
//
//cugo:kernel
func nextDirection(rz, lastRZ *float64, z, p []float64) {
	if i := gpu.GlobalIdx().X; i < len(p) {
		beta := *rz / *lastRZ
		p[i] = z[i] + beta*p[i]
	}
}

// decide counts an iteration, and ends a while node where the host would stop. progress is
// r·r, p·Ap and the iterations, and n is the length of r.
//
//cugo:kernel
func decide(loop graph.ConditionalHandle, progress []float64, n int, g goal) {
	progress[2]++
	residual, pAp, iterations := math.Sqrt(progress[0]/float64(n)), progress[1], int(progress[2])
	var more uint32
	if iterations < g.limit && pAp > 0 && residual > g.tolerance && !math.IsInf(residual, 0) {
		more = 1
	}
	gpu.SetCondition(loop, more)
}

// A goal says when to stop.
type goal struct {
	tolerance float64 // for |r| / |b|
	limit     int     // of iterations
}
