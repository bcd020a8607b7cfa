package gokernels

import "github.com/cugo/cugo/gpu"

// saxpy adds a*x to y.
//
//cugo:kernel
func saxpy(a float32, x, y []float32) {
	if i := gpu.GlobalIdx().X; i < len(y) {
		y[i] += a * x[i]
	}
}

// sum adds the elements of x to total. The grid may have any size.
//
//cugo:kernel
func sum(total *float32, x []float32) {
	var v float32
	for i := gpu.GlobalIdx().X; i < len(x); i += gpu.GlobalDim().X {
		v += x[i]
	}
	v = warpSum(v)
	if gpu.ThreadIdx().X%gpu.WarpSize == 0 {
		gpu.AtomicAdd(total, v)
	}
}

// warpSum returns the sum of the warp's values to its first thread.
func warpSum(v float32) float32 {
	for delta := gpu.WarpSize / 2; delta > 0; delta /= 2 {
		v += gpu.ShuffleDown(v, delta)
	}
	return v
}

// histogram counts each value of a byte, first in shared memory. The grid may have any size.
//
//cugo:kernel
func histogram(counts []uint32, data []byte) {
	local := gpu.Shared[[256]uint32]()
	for bin := gpu.ThreadIdx().X; bin < len(local); bin += gpu.BlockDim().X {
		local[bin] = 0
	}
	gpu.SyncThreads()
	for i := gpu.GlobalIdx().X; i < len(data); i += gpu.GlobalDim().X {
		gpu.AtomicAdd(&local[data[i]], 1)
	}
	gpu.SyncThreads()
	for bin := gpu.ThreadIdx().X; bin < len(local); bin += gpu.BlockDim().X {
		gpu.AtomicAdd(&counts[bin], local[bin])
	}
}

// ScanBlock is the number of threads in a block of the scan.
const ScanBlock = 256

// scan gives each element of out the sum of its block's elements of in, up to its own.
//
//cugo:kernel
func scan(out, in []int32) {
	totals := gpu.Shared[[ScanBlock / gpu.WarpSize]int32]()
	i := gpu.GlobalIdx().X
	lane, warp := gpu.ThreadIdx().X%gpu.WarpSize, gpu.ThreadIdx().X/gpu.WarpSize
	var v int32
	if i < len(in) {
		v = in[i]
	}
	for delta := 1; delta < gpu.WarpSize; delta *= 2 {
		if before := gpu.ShuffleUp(v, delta); lane >= delta {
			v += before
		}
	}
	if lane == gpu.WarpSize-1 {
		totals[warp] = v
	}
	gpu.SyncThreads()
	for w := range warp {
		v += totals[w]
	}
	if i < len(in) {
		out[i] = v
	}
}
