package sm80

import "github.com/cugo/cugo/gpu"

const threads = 64

// sumRows adds up the rows of x, which have four elements for each thread, and reverses the sums.
// It copies one row while it adds the one before.
//
//cugo:kernel
//cugo:block 64
func sumRows(sums, x []float32) {
	const width = 4 * threads
	stages, t := gpu.Shared[[2][width]float32](), gpu.ThreadIdx().X
	fetch := func(row int) {
		if start := row * width; start < len(x) {
			gpu.CopyAsync((*[4]float32)(stages[row%2][4*t:]), (*[4]float32)(x[start+4*t:]))
		}
		gpu.CommitCopies()
	}
	var mine [4]float32
	fetch(0)
	for row := 0; row*width < len(x); row++ {
		fetch(row + 1)
		gpu.WaitCopies(1)
		gpu.SyncThreads()
		for i := range mine {
			mine[i] += stages[row%2][width-1-4*t-i]
		}
		gpu.SyncThreads()
	}
	gpu.StoreVector(sums, 4*t, mine)
}

// copyNarrow copies three elements through shared memory: one alone, and then a pair.
//
//cugo:kernel
func copyNarrow(dst, src []int32, from, to int) {
	staged := gpu.Shared[[4]int32]()
	gpu.CopyAsync(&staged[0], &src[0])
	gpu.CopyAsync((*[2]int32)(staged[to:]), (*[2]int32)(src[from:]))
	gpu.CommitCopies()
	gpu.WaitCopies(0)
	dst[0], dst[1], dst[2] = staged[0], staged[2], staged[3]
}
