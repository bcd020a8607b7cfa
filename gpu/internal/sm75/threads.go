package sm75

import (
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
)

// rank returns the position of the thread among all those of a row of blocks.
func rank() int {
	thread, size := gpu.ThreadIdx(), gpu.BlockDim()
	return ((gpu.BlockIdx().X*size.Z+thread.Z)*size.Y+thread.Y)*size.X + thread.X
}

type place struct {
	thread, block, global     gpu.Index
	blockDim, gridDim, extent gpu.Index
	lane                      int
}

//cugo:kernel
func places(out []place) {
	at, extent := gpu.GlobalIdx(), gpu.GlobalDim()
	out[(at.Z*extent.Y+at.Y)*extent.X+at.X] = place{gpu.ThreadIdx(), gpu.BlockIdx(), at, gpu.BlockDim(), gpu.GridDim(), extent, gpu.Lane()}
}

// rotate moves x by one place within each warp, and then reverses the block.
//
//cugo:kernel
func rotate(x []int32) {
	t := gpu.ThreadIdx().X
	byWarp, byBlock := gpu.Shared[[4][gpu.WarpSize]int32](), gpu.DynamicShared[int32]()
	mine := &byWarp[t/gpu.WarpSize]
	mine[gpu.Lane()] = x[t]
	gpu.SyncWarp()
	byBlock[t] = mine[(gpu.Lane()+1)%gpu.WarpSize]
	gpu.SyncThreads()
	x[t] = byBlock[len(byBlock)-1-t]
}

// An odd has padding, and a size that is no multiple of 4.
type odd struct {
	flag   bool
	shorts [3]int16
	last   half.BFloat16
}

//cugo:kernel
//cugo:instance ShuffleBytes=shuffles[[3]int8]
//cugo:instance ShuffleHalves=shuffles[half.Float16]
//cugo:instance ShuffleFloats=shuffles[float32]
//cugo:instance ShuffleInts=shuffles[int]
//cugo:instance ShuffleComplex=shuffles[complex128]
//cugo:instance ShuffleStructs=shuffles[odd]
func shuffles[T any](out [][4]T, x []T, n int) {
	v := x[rank()]
	out[rank()] = [4]T{gpu.Shuffle(v, n), gpu.ShuffleUp(v, n), gpu.ShuffleDown(v, n), gpu.ShuffleXor(v, n)}
}

type tally struct {
	ballot                               uint32
	matches                              [3]uint32
	count                                int
	warpAll, warpAny, blockAll, blockAny bool
}

// votes asks whether x is below the limit, in the threads that are present.
//
//cugo:kernel
func votes(out []tally, x []int8, present []bool, limit int8) {
	i := rank()
	if !present[i] {
		return
	}
	aye := x[i] < limit
	out[i] = tally{
		gpu.Ballot(aye), [3]uint32{gpu.Match(x[i]), gpu.Match(float32(x[i])), gpu.Match(int(x[i]) << 40)}, gpu.SyncThreadsCount(aye),
		gpu.WarpAll(aye), gpu.WarpAny(aye), gpu.SyncThreadsAll(aye), gpu.SyncThreadsAny(aye),
	}
}

// gather reads x at an index of each thread's own, and then waits for the others in every way.
//
//cugo:kernel
func gather(sums []int32, x []int32, indices []int) {
	v := x[indices[rank()]]
	gpu.SyncThreads()
	gpu.ShuffleDown(v, 1)
	gpu.SyncWarp()
	sums[rank()] = gpu.BlockSum(v)
}
