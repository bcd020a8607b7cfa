package search

import (
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

// SharedBins is the most bins that a block counts in shared memory, with 4 bytes for each.
const SharedBins = 8192

// HistogramArgs is the argument of the kernels histogram and equalEdges.
type HistogramArgs struct {
	Counts, In, Edges kit.Address
	Bins              int
	Split             kit.Split // of In, as one row
	Low, High         float64   // for equalEdges
}

type float interface{ float32 | float64 }

// histogram adds each element to its bin's count. It guesses the bin as if all were equal, and
// searches only if the edges say otherwise.
//
//cugo:kernel
//cugo:block 256
//cugo:instance histogram[float32]
//cugo:instance histogram[float64]
//cugo:nocheck
func histogram[T float](a HistogramArgs) {
	kit.Hide(&a)
	edges, counts, t := kit.Array[T](a.Edges), kit.Array[int](a.Counts), kit.Thread()
	shared, sharedBins := gpu.DynamicShared[uint32](), uint32(0)
	if a.Bins <= SharedBins {
		sharedBins = uint32(a.Bins)
	}
	for i := t; i < sharedBins; i += kit.Threads {
		shared[i] = 0
	}
	gpu.SyncThreads()

	low, high := edges.Get(0), edges.Get(a.Bins)
	scale := T(a.Bins) / (high - low)
	part := a.Split.Part(kit.Block())
	const held = 4
	in := kit.Array[T](a.In).From(part.Start)
	for i := int32(t); i < part.Len; i += held * kit.Threads {
		var xs [held]T
		for j := range int32(held) {
			xs[j] = in.Get(int(min(i+j*kit.Threads, part.Len-1)))
		}
		for j := range int32(held) {
			x := xs[j]
			if inside := low <= x && x <= high; !inside || i+j*kit.Threads >= part.Len {
				continue
			}
			bin := min(int(uint32((x-low)*scale)), a.Bins-1)
			if from, to := edges.Get(bin), edges.Get(bin+1); x < from || x >= to {
				bin = kit.Leading(a.Bins-1, func(i int) bool { return edges.Get(i+1) <= x })
			}
			if sharedBins > 0 {
				gpu.AtomicAdd(&shared[bin], 1)
			} else {
				gpu.AtomicAdd(counts.At(bin), 1)
			}
		}
	}
	gpu.SyncThreads()

	for i := t; i < sharedBins; i += kit.Threads {
		if shared[i] != 0 {
			gpu.AtomicAdd(counts.At(int(i)), int(shared[i]))
		}
	}
}

// clearBins checks the edges, and sets the counts to 0.
//
//cugo:kernel
//cugo:block 256
//cugo:instance clearBins[float32]
//cugo:instance clearBins[float64]
func clearBins[T float](a HistogramArgs) {
	kit.Hide(&a)
	for i := range kit.Share(a.Bins) {
		kit.Array[int](a.Counts).Set(i, 0)
		if ascends := kit.Array[T](a.Edges).Get(i) <= kit.Array[T](a.Edges).Get(i+1); !ascends {
			panic("the edges of a histogram's bins must ascend")
		}
	}
}

// equalEdges stores the edges of equal bins, with the roundings of NumPy's linspace.
//
//cugo:kernel
//cugo:block 256
//cugo:instance equalEdges[float32]
//cugo:instance equalEdges[float64]
//cugo:nofuse
func equalEdges[T float](a HistogramArgs) {
	kit.Hide(&a)
	width := a.High - a.Low
	step := width / float64(a.Bins)
	for i := range kit.Share(a.Bins + 1) {
		edge := float64(i)*step + a.Low
		switch {
		case i == a.Bins:
			edge = a.High
		case step == 0:
			edge = float64(i)/float64(a.Bins)*width + a.Low
		}
		kit.Array[T](a.Edges).Set(i, T(edge))
	}
}
