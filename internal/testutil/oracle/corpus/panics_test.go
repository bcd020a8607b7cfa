package corpus

import (
	"math"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/testutil/oracle"
)

var oneThread cuda.LaunchConfig

func (s suite) faults(t *testing.T) {
	data := oracle.Of([]int{10, 20, 30, 40, 50, 60})
	in := pairs(0, 1, 2, 3, 4, 5, 6, -1, 1<<32+1, math.MinInt)
	for kind := range faultKinds {
		panics := 0
		for _, p := range in {
			panics += s.compare(t, s.Untyped.Faults, faults, oneThread, oracle.Zeros[int](2), data, kind, p.A, p.B)
		}
		if panics == 0 || panics == len(in) {
			t.Errorf("fault %d happens in %d of %d launches", kind, panics, len(in))
		}
	}
}

func (s suite) unchecked(t *testing.T) {
	for a, want := range map[int]int{2: 0, 6: 1} {
		if got := s.compare(t, s.Untyped.Unchecked, unchecked, oneThread, oracle.Zeros[int](2), oracle.Of([]int{10, 20, 30, 40}), a, 2); got != want {
			t.Errorf("index %d: %d panics, want %d", a, got, want)
		}
	}
}

// The last launch has no bad index, and shows that the device still works.
func (s suite) panicBeforeOthersWait(t *testing.T) {
	const threads = 64
	data := oracle.Of([]int{10, 20, 30})
	for _, bad := range [][]int{{0}, {37}, {1, 31, 32, 63}, nil} {
		index := make([]int32, threads)
		for i := range index {
			index[i] = int32(i % 3)
		}
		for _, i := range bad {
			index[i] = int32(i + 3)
		}
		args := []any{oracle.Zeros[int](threads), data, oracle.Of(index)}
		barrier := s.compare(t, s.Untyped.BeforeBarrier, beforeBarrier, cuda.Blocks(1, threads), args...)
		shuffle := s.compare(t, s.Untyped.BeforeShuffle, beforeShuffle, cuda.Blocks(1, threads), args...)
		if barrier != len(bad) || shuffle != len(bad) {
			t.Errorf("%d and %d threads panicked, want %v", barrier, shuffle, bad)
		}
	}
}
