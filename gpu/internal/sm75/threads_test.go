package sm75

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func TestIndices(t *testing.T) {
	s, k := open(t)
	block, grid, extent := gpu.Index{X: 5, Y: 4, Z: 3}, gpu.Index{X: 2, Y: 3, Z: 4}, gpu.Index{X: 10, Y: 12, Z: 12}
	want := list(extent.X*extent.Y*extent.Z, func(i int) place {
		at := gpu.Index{X: i % extent.X, Y: i / extent.X % extent.Y, Z: i / extent.X / extent.Y}
		thread := gpu.Index{X: at.X % block.X, Y: at.Y % block.Y, Z: at.Z % block.Z}
		lane := ((thread.Z*block.Y+thread.Y)*block.X + thread.X) % gpu.WarpSize
		return place{thread, gpu.Index{X: at.X / block.X, Y: at.Y / block.Y, Z: at.Z / block.Z}, at, block, grid, extent, lane}
	})
	out := zeros[place](t, s, len(want))
	gt.Do(t, k.Places(s, cuda.LaunchConfig{Grid: cuda.Dim3(grid), Block: cuda.Dim3(block)}, out))
	gt.Holds(t, s, out, want...)
}

func TestBarriersOrderSharedMemory(t *testing.T) {
	s, k := open(t)
	const n = 96
	x, cfg := upload(t, s, list(n, func(i int) int32 { return int32(i) })...), cuda.Blocks(1, n)
	cfg.SharedBytes = 4*n + 3
	gt.Do(t, k.Rotate(s, cfg, x))
	gt.Holds(t, s, x, list(n, func(i int) int32 { return int32((n-1-i)&^31 | (n-i)&31) })...)
}

func testShuffles[T comparable](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[[4]T], *cuda.Buffer[T], int) error, value func(int) T) {
	t.Helper()
	sh := shape{16, 2, 2}
	x, out := upload(t, s, list(sh.threads(), value)...), zeros[[4]T](t, s, sh.threads())
	for _, n := range []int{0, 1, 13, 31, 32, 37, -1, 1 << 40} {
		gt.Do(t, launch(s, sh.config(), out, x, n))
		gt.Holds(t, s, out, list(sh.threads(), func(i int) (want [4]T) {
			lane, n := i%32, n&31
			for j, from := range []int{n, lane - n, lane + n, lane ^ n} {
				if from < 0 || from > 31 {
					from = lane
				}
				want[j] = value(i - lane + from)
			}
			return want
		})...)
	}
}

func TestShuffles(t *testing.T) {
	s, k := open(t)
	testShuffles(t, s, k.ShuffleBytes, func(i int) [3]int8 { return [3]int8{int8(i), int8(-i), int8(3 * i)} })
	testShuffles(t, s, k.ShuffleHalves, func(i int) half.Float16 { return half.From[half.Float16](float64(-i)) })
	testShuffles(t, s, k.ShuffleFloats, func(i int) float32 { return float32(i) / 3 })
	testShuffles(t, s, k.ShuffleInts, func(i int) int { return -i<<40 + i })
	testShuffles(t, s, k.ShuffleComplex, func(i int) complex128 { return complex(float64(i)/3, float64(-i)/7) })
	testShuffles(t, s, k.ShuffleStructs, func(i int) odd {
		return odd{i%3 == 0, [3]int16{int16(-i), int16(i), int16(300 * i)}, half.BFloat16{Bits: uint16(i)}}
	})
}

func TestVotes(t *testing.T) {
	s, k := open(t)
	eachCrowd(t, func(t *testing.T, sh shape, present []bool) {
		x := list(sh.threads(), func(i int) int8 { return int8(i*i%7 - 2) })
		warps, blocks := sh.groups(present)
		for _, limit := range []int8{-2, 0, 3} {
			want := make([]tally, len(x))
			aye, nay := func(i int) bool { return x[i] < limit }, func(i int) bool { return x[i] >= limit }
			for _, warp := range warps {
				mask := func(in func(int) bool) (m uint32) {
					for _, i := range warp {
						if in(i) {
							m |= 1 << (i % sh.block() % 32)
						}
					}
					return m
				}
				for _, i := range warp {
					alike := mask(func(j int) bool { return x[j] == x[i] })
					want[i] = tally{ballot: mask(aye), matches: [3]uint32{alike, alike, alike}, warpAll: mask(nay) == 0, warpAny: mask(aye) != 0}
				}
			}
			for _, block := range blocks {
				ayes := len(slices.DeleteFunc(slices.Clone(block), nay))
				for _, i := range block {
					want[i].count, want[i].blockAll, want[i].blockAny = ayes, ayes == len(block), ayes > 0
				}
			}
			out := zeros[tally](t, s, len(x))
			gt.Do(t, k.Votes(s, sh.config(), out, upload(t, s, x...), upload(t, s, present...), limit))
			gt.Holds(t, s, out, want...)
		}
	})
}

func TestNobodyWaitsForAThreadThatPanicked(t *testing.T) {
	s, k := open(t)
	const n = 96
	x, sums := upload[int32](t, s, 0, 0, 1), zeros[int32](t, s, n)
	for _, culprit := range []int{0, 37, n - 1} {
		indices := slices.Repeat([]int{2}, n)
		indices[culprit] = 5
		gt.Do(t, k.Gather(s, cuda.Blocks(1, n), sums, x, upload(t, s, indices...)))
		testenv.WantError(t, s.Synchronize(t.Context()), "gather", "threads.go:", "index out of range [5] with length 3")
		if got := gt.Get(cuda.Download(s, sums))(t)[1]; got != n-1 {
			t.Errorf("without thread %d, the others counted %d of themselves", culprit, got)
		}
	}
	gt.Do(t, k.Gather(s, cuda.Blocks(1, n), sums, x, upload(t, s, slices.Repeat([]int{2}, n)...)))
	gt.Holds(t, s, sums, slices.Repeat([]int32{n}, n)...)
}
