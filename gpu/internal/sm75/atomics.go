package sm75

import (
	"time"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
)

// A count is a named type, which the atomics must take for what it is made of.
type count int32

// A trial has a cell for each atomic operation, and what each returned.
type trial[T any] struct {
	operand        T
	cells, results [12]T
}

func tryNumbers[T gpu.AtomicNumber](t *trial[T]) {
	start, v, cells, results := t.cells[0], t.operand, &t.cells, &t.results
	results[0] = gpu.AtomicAdd(&cells[0], v)
	results[1] = gpu.AtomicMin(&cells[1], v)
	results[2] = gpu.AtomicMax(&cells[2], v)
	results[3] = gpu.AtomicSwap(&cells[3], v)
	results[4] = gpu.AtomicLoad(&cells[4])
	gpu.AtomicStore(&cells[4], v)
	results[5] = gpu.RelaxedCompareAndSwap(&cells[5], start, v)
	results[6] = gpu.RelaxedCompareAndSwap(&cells[6], v, 7)
	if gpu.AtomicCompareAndSwap(&cells[7], start, v) {
		results[7] = 1
	}
	if gpu.AtomicCompareAndSwap(&cells[8], v, 7) {
		results[8] = 1
	}
}

func tryIntegers[T gpu.AtomicInteger](t *trial[T]) {
	tryNumbers(t)
	t.results[9] = gpu.AtomicAnd(&t.cells[9], t.operand)
	t.results[10] = gpu.AtomicOr(&t.cells[10], t.operand)
	t.results[11] = gpu.AtomicXor(&t.cells[11], t.operand)
}

//cugo:kernel
//cugo:instance TryCounts=integerTrials[count]
//cugo:instance TryUint32=integerTrials[uint32]
//cugo:instance TryInt=integerTrials[int]
//cugo:instance TryUint64=integerTrials[uint64]
func integerTrials[T gpu.AtomicInteger](trials []trial[T]) { tryIntegers(&trials[rank()]) }

//cugo:kernel
//cugo:instance TryFloat32=floatTrials[float32]
//cugo:instance TryFloat64=floatTrials[float64]
func floatTrials[T float32 | float64](trials []trial[T]) { tryNumbers(&trials[rank()]) }

type totals struct {
	tickets    int32
	wide       uint64
	sum, least float32
	greatest   float64
	halves     [2]half.Float16
	brains     [2]half.BFloat16
}

// add adds what a thread has to the totals, and returns its turn.
func (t *totals) add(i int) int32 {
	gpu.AtomicAdd(&t.wide, 1<<31)
	gpu.AtomicAdd(&t.sum, float32(i))
	gpu.AtomicMin(&t.least, float32(-i))
	gpu.AtomicMax(&t.greatest, float64(i))
	gpu.AtomicAddHalf(&t.halves[i%2], half.Float16{Bits: 0x3c00})
	gpu.AtomicAddHalf(&t.brains[i%2], half.BFloat16{Bits: 0x3f80})
	return gpu.AtomicAdd(&t.tickets, 1)
}

// contend has every thread add to the totals of the grid, and to those of its block in shared memory.
//
//cugo:kernel
func contend(grid *totals, blocks []totals, turns []int32) {
	t, block := gpu.ThreadIdx().X, gpu.Shared[totals]()
	if t == 0 {
		*block = totals{}
	}
	gpu.SyncThreads()
	turns[rank()] = grid.add(rank())
	block.add(t)
	gpu.FenceBlock()
	gpu.SyncThreads()
	if t == 0 {
		blocks[gpu.BlockIdx().X] = *block
	}
}

// underLock adds every thread's rank to a sum that only a lock protects.
//
//cugo:kernel
func underLock(sum *int, lock *uint32) {
	for start := gpu.Clock(); gpu.Clock()-start < 20*time.Second; gpu.Sleep(100 * time.Nanosecond) {
		if gpu.AtomicCompareAndSwap(lock, 0, 1) {
			*sum += rank()
			gpu.AtomicStore(lock, 0)
			return
		}
	}
	panic("the lock was never free")
}

// lastBlockSums has the block that finishes last add up what all have written, and then raise a flag.
//
//cugo:kernel
//cugo:block 1
func lastBlockSums(message []int32, parts []int32, finished *int) {
	parts[rank()] = int32(rank())
	gpu.Fence()
	if gpu.AtomicAdd(finished, 1) < len(parts)-1 {
		return
	}
	gpu.Fence()
	for _, part := range parts {
		message[1] += part
	}
	gpu.FenceSystem()
	gpu.AtomicStore(&message[0], 1)
}
