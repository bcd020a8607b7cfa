package gpu

import "math/bits"

// BlockSum returns the sum of the block's values of v to all its threads. See [BlockReduce] for the rules.
func BlockSum[T Number](v T) T { return reduceBlock(v, add[T], commutative) }

// BlockMin returns the least of the block's values of v, as Go's min does. See [BlockReduce] for the rules.
func BlockMin[T Real](v T) T { return reduceBlock(v, lesser[T], commutative) }

// BlockMax returns the greatest of the block's values of v, as Go's max does. See [BlockReduce] for the rules.
func BlockMax[T Real](v T) T { return reduceBlock(v, greater[T], commutative) }

// BlockReduce combines the block's values of v in the order of the threads, with X changing
// fastest, and returns the same result to all of them. The op must be associative, but need not be
// commutative, and may not wait for other threads. T is limited as for [Shuffle].
//
// It is a barrier like [SyncThreads], so every thread of the block that has not returned must
// reach the same call. The others are left out, though a block is faster without them. The block
// may have any shape, and one call may follow another with no barrier between. The same values in
// the same threads always give the same bits. It takes 64 values of T in shared memory.
func BlockReduce[T any](v T, op func(a, b T) T) T { return reduceBlock(v, op, !commutative) }

// BlockInclusiveSum returns the sum of v over the threads up to and including the caller, and the
// sum over the whole block. See [BlockReduce] for the rules.
func BlockInclusiveSum[T Number](v T) (sum, total T) { return BlockInclusiveScan(v, add[T]) }

// BlockExclusiveSum returns the sum of v over the threads before the caller, and the sum over the
// whole block. See [BlockReduce] for the rules.
func BlockExclusiveSum[T Number](v T) (sum, total T) { return BlockExclusiveScan(v, 0, add[T]) }

// BlockInclusiveScan combines the values of v in the threads up to and including the caller, and
// also those of the whole block. See [BlockReduce] for the rules.
func BlockInclusiveScan[T any](v T, op func(a, b T) T) (prefix, total T) {
	live := Ballot(true)
	prefix = scanWarp(v, live, op)
	warps := scanWarps(prefix, live, op)
	if before, ok := warps.before(); ok {
		prefix = op(before, prefix)
	}
	return prefix, warps.total()
}

// BlockExclusiveScan combines start with the values of v in the threads before the caller, and
// also with those of the whole block. So a loop can pass one call's total as the next one's start.
// See [BlockReduce] for the rules.
func BlockExclusiveScan[T any](v, start T, op func(a, b T) T) (prefix, total T) {
	live := Ballot(true)
	v = scanWarp(v, live, op)
	warps := scanWarps(v, live, op)
	prefix = start
	if before, ok := warps.before(); ok {
		prefix = op(prefix, before)
	}
	if before, ok := fromPrevious(v, live); ok {
		prefix = op(prefix, before)
	}
	return prefix, op(start, warps.total())
}

func reduceBlock[T any](v T, op func(a, b T) T, anyOrder bool) T {
	live := Ballot(true)
	return scanWarps(reduceWarp(v, live, op, anyOrder), live, op).total()
}

// maxWarps is the number of warps in the largest block.
const maxWarps = 32

// A warpScan is the inclusive scan of one value from each warp of a block.
type warpScan[T any] struct {
	prefixes    *[maxWarps]T
	first, last uint32 // the warps that have a prefix
}

// before returns what the warps before the caller's come to, if there are any.
func (s warpScan[T]) before() (v T, ok bool) {
	if warp := warpIndex(); warp > s.first {
		return s.prefixes[(warp-1)%maxWarps], true
	}
	return v, false
}

func (s warpScan[T]) total() T { return s.prefixes[s.last%maxWarps] }

// scanWarps scans the v of each warp's last live lane.
//
// The totals are read only between the two barriers, and the prefixes are written only there.
// So the next call can start while slower threads still read the results of this one.
func scanWarps[T any](v T, live uint32, op func(a, b T) T) warpScan[T] {
	memory := Shared[struct{ totals, prefixes [maxWarps]T }]()
	size, warp, leader := BlockDim(), warpIndex(), live>>uint32(Lane()) == 1
	threads := uint32(size.X * size.Y * size.Z)
	scan := warpScan[T]{prefixes: &memory.prefixes, last: (threads - 1) / WarpSize}
	if leader {
		memory.totals[warp] = v
	}
	if uint32(SyncThreadsCount(true)) == threads {
		if WarpAny(warp == 0) { // The vote tells the assembler that the warp does not split here.
			memory.prefixes[Lane()] = scanDense(memory.totals[Lane()], int(scan.last+1), op)
		}
	} else {
		// Some threads have returned, so no warp is sure to have enough lanes. One thread does it all.
		warps := liveWarps(scan.last)
		if scan.first = uint32(bits.TrailingZeros32(warps)); leader && warp == scan.first {
			for next := warp; next <= scan.last; next++ {
				if next > warp && warps>>next&1 != 0 {
					v = op(v, memory.totals[next%maxWarps])
				}
				memory.prefixes[next%maxWarps] = v
			}
		}
	}
	SyncThreads()
	return scan
}

// liveWarps returns a mask of those of the block's warps that have a thread left.
func liveWarps(last uint32) (warps uint32) {
	for warp := range last + 1 {
		if SyncThreadsAny(warp == warpIndex()) {
			warps |= 1 << warp
		}
	}
	return warps
}

// warpIndex returns the position of the caller's warp in the block.
func warpIndex() uint32 {
	thread, size := ThreadIdx(), BlockDim()
	return uint32((thread.Z*size.Y+thread.Y)*size.X+thread.X) / WarpSize % maxWarps
}
