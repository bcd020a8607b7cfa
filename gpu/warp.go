package gpu

import "math/bits"

// WarpSum returns the sum of the warp's values of v to all its threads. See [WarpReduce] for the rules.
func WarpSum[T Number](v T) T { return reduceWarp(v, Ballot(true), add[T], commutative) }

// WarpMin returns the least of the warp's values of v, as Go's min does. See [WarpReduce] for the rules.
func WarpMin[T Real](v T) T { return reduceWarp(v, Ballot(true), lesser[T], commutative) }

// WarpMax returns the greatest of the warp's values of v, as Go's max does. See [WarpReduce] for the rules.
func WarpMax[T Real](v T) T { return reduceWarp(v, Ballot(true), greater[T], commutative) }

// WarpReduce combines the warp's values of v in the order of the lanes, and returns the same
// result to all its threads. The op must be associative, but need not be commutative, and may
// not wait for other threads. T is limited as for [Shuffle].
//
// Every thread of the warp that has not returned must make the call. The others are left out,
// as are lanes beyond the block's end, though a full warp is faster. The same values in the same
// threads always give the same bits.
func WarpReduce[T any](v T, op func(a, b T) T) T {
	return reduceWarp(v, Ballot(true), op, !commutative)
}

// WarpInclusiveSum returns the sum of v over the lanes up to and including the caller's.
// See [WarpReduce] for the rules.
func WarpInclusiveSum[T Number](v T) T { return WarpInclusiveScan(v, add[T]) }

// WarpExclusiveSum returns the sum of v over the lanes before the caller's.
// See [WarpReduce] for the rules.
func WarpExclusiveSum[T Number](v T) T { return WarpExclusiveScan(v, 0, add[T]) }

// WarpInclusiveScan combines the values of v in the lanes up to and including the caller's.
// See [WarpReduce] for the rules.
func WarpInclusiveScan[T any](v T, op func(a, b T) T) T { return scanWarp(v, Ballot(true), op) }

// WarpExclusiveScan combines start with the values of v in the lanes before the caller's, so the
// first thread gets start itself. See [WarpReduce] for the rules.
func WarpExclusiveScan[T any](v, start T, op func(a, b T) T) T {
	live := Ballot(true)
	if before, ok := fromPrevious(scanWarp(v, live, op), live); ok {
		return op(start, before)
	}
	return start
}

// add must not be fused with a caller's product: two lanes that add each other's values would
// then round differently.
func add[T Number](a, b T) T { return T(a) + T(b) } //nolint:unconvert // A conversion forbids fusing.

func lesser[T Real](a, b T) T  { return min(a, b) }
func greater[T Real](a, b T) T { return max(a, b) }

const (
	commutative = true
	allLanes    = 1<<WarpSize - 1
	warpSteps   = 5 // the doublings from one lane to all
)

// In what follows, live is the mask of the lanes that take part.

func reduceWarp[T any](v T, live uint32, op func(a, b T) T, anyOrder bool) T {
	if live != allLanes {
		return Shuffle(scanSparse(v, live, op), highest(live))
	}
	for step := range warpSteps {
		a, b := v, ShuffleXor(v, 1<<step)
		if !anyOrder && Lane()&(1<<step) != 0 {
			a, b = b, a
		}
		v = op(a, b)
	}
	return v
}

func scanWarp[T any](v T, live uint32, op func(a, b T) T) T {
	if live != allLanes {
		return scanSparse(v, live, op)
	}
	return scanDense(v, WarpSize, op)
}

// scanDense scans the first n lanes, of which none may have returned.
func scanDense[T any](v T, n int, op func(a, b T) T) T {
	for step := range warpSteps {
		if 1<<step >= n {
			break
		}
		if before := ShuffleUp(v, 1<<step); Lane() >= 1<<step && Lane() < n {
			v = op(before, v)
		}
	}
	return v
}

// scanSparse scans any set of lanes. Each keeps a link to the last lane that its v does not cover
// yet, and doubles its reach by taking over that lane's value and link.
func scanSparse[T any](v T, live uint32, op func(a, b T) T) T {
	link := int32(previousLane(live))
	for reach := 1; reach < bits.OnesCount32(live); reach *= 2 {
		if before, next := Shuffle(v, int(link)), Shuffle(link, int(link)); link >= 0 {
			v, link = op(before, v), next
		}
	}
	return v
}

// fromPrevious returns the v of [previousLane], if there is one.
func fromPrevious[T any](v T, live uint32) (previous T, ok bool) {
	lane := previousLane(live)
	return Shuffle(v, lane), lane >= 0
}

// previousLane returns the nearest live lane before the caller's, or -1.
func previousLane(live uint32) int { return highest(live & (1<<uint32(Lane()) - 1)) }

// highest returns the position of a mask's highest bit, or -1 if it has none.
func highest(mask uint32) int { return bits.Len32(mask) - 1 }
