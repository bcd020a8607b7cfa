package sm75

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// afterNumbers is tryNumbers without atomics.
func afterNumbers[T gpu.AtomicNumber](t trial[T]) trial[T] {
	a, b := t.cells[0], t.operand
	copy(t.cells[:], []T{a + b, min(a, b), max(a, b), b, b, b, a, b, a})
	copy(t.results[:], []T{a, a, a, a, a, a, a, 1, 0})
	if fmt.Sprint(a) == fmt.Sprint(b) {
		t.cells[6], t.cells[8], t.results[8] = 7, 7, 1
	}
	return t
}

// testTrials tries each pair of values on the CPU and on the device.
func testTrials[T gpu.AtomicNumber](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[trial[T]]) error,
	try func(*trial[T]), after func(trial[T]) trial[T], values ...T,
) {
	t.Helper()
	trials := list(len(values)*len(values), func(i int) trial[T] {
		return trial[T]{operand: values[i/len(values)], cells: [12]T(slices.Repeat([]T{values[i%len(values)]}, 12))}
	})
	want, onDevice := list(len(trials), func(i int) trial[T] { return after(trials[i]) }), upload(t, s, trials...)
	for i := range trials {
		try(&trials[i])
	}
	printAlike(t, trials, want)
	gt.Do(t, launch(s, cuda.Blocks(1, len(trials)), onDevice))
	printAlike(t, gt.Get(cuda.Download(s, onDevice))(t), want)
}

func testIntegers[T gpu.AtomicInteger](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[trial[T]]) error, topBit T) {
	t.Helper()
	testTrials(t, s, launch, tryIntegers, func(before trial[T]) trial[T] {
		a, b, after := before.cells[0], before.operand, afterNumbers(before)
		copy(after.cells[9:], []T{a & b, a | b, a ^ b})
		copy(after.results[9:], []T{a, a, a})
		return after
	}, 0, 1, 6, ^T(0), topBit, topBit-1, topBit>>9)
}

func testFloats[T float32 | float64](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[trial[T]]) error) {
	t.Helper()
	testTrials(t, s, launch, tryNumbers, afterNumbers, 0, T(math.Copysign(0, -1)), 0.1, -2.5, -7, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN()))
}

func TestEachAtomicOperation(t *testing.T) {
	s, k := open(t)
	testIntegers(t, s, k.TryCounts, math.MinInt32)
	testIntegers(t, s, k.TryUint32, 1<<31)
	testIntegers(t, s, k.TryInt, math.MinInt)
	testIntegers(t, s, k.TryUint64, 1<<63)
	testFloats(t, s, k.TryFloat32)
	testFloats(t, s, k.TryFloat64)
}

func TestAtomicsUnderContention(t *testing.T) {
	s, k := open(t)
	const blocks, threads = 5, 70
	of := func(n int) totals {
		small, brain := half.From[half.Float16](float64(n/2)), half.From[half.BFloat16](float64(n/2))
		return totals{int32(n), uint64(n) << 31, float32(n * (n - 1) / 2), float32(1 - n), float64(n - 1), [2]half.Float16{small, small}, [2]half.BFloat16{brain, brain}}
	}
	grid, byBlock, turns := zeros[totals](t, s, 1), zeros[totals](t, s, blocks), zeros[int32](t, s, blocks*threads)
	gt.Do(t, k.Contend(s, cuda.Blocks(blocks, threads), grid, byBlock, turns))
	gt.Holds(t, s, grid, of(blocks*threads))
	gt.Holds(t, s, byBlock, slices.Repeat([]totals{of(threads)}, blocks)...)
	printAlike(t, slices.Sorted(slices.Values(gt.Get(cuda.Download(s, turns))(t))), list(blocks*threads, func(i int) int32 { return int32(i) }))
}

func TestALockOrdersPlainAccesses(t *testing.T) {
	s, k := open(t)
	const blocks, threads = 4, 40
	sum := zeros[int](t, s, 1)
	gt.Do(t, k.UnderLock(s, cuda.Blocks(blocks, threads), sum, zeros[uint32](t, s, 1)))
	gt.Holds(t, s, sum, blocks*threads*(blocks*threads-1)/2)
}

func TestFencesHandDataOver(t *testing.T) {
	s, k := open(t)
	const n = 300
	message := zeros[int32](t, s, 2)
	gt.Do(t, k.LastBlockSums(s, cuda.Blocks(n, 1), message, zeros[int32](t, s, n), zeros[int](t, s, 1)))
	gt.Holds(t, s, message, 1, n*(n-1)/2)
}
