package sm75

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// scan returns the prefixes of each thread in the groups. Only the exclusive ones have start.
func scan[T any](groups [][]int, x []T, start T, op func(a, b T) T) []prefixes[T] {
	out := make([]prefixes[T], len(x))
	for _, group := range groups {
		var sum T
		for n, i := range group {
			if n == 0 {
				out[i].exclusive, sum = start, x[i]
			} else {
				out[i].exclusive, sum = op(start, sum), op(sum, x[i])
			}
			out[i].inclusive = sum
		}
		for _, i := range group {
			out[i].total = sum
		}
	}
	return out
}

func TestReductionsKeepTheOrderOfThreads(t *testing.T) {
	s, k := open(t)
	const rounds = 3
	random, start := rand.New(rand.NewPCG(3, 4)), affine{3, 5}
	eachCrowd(t, func(t *testing.T, sh shape, present []bool) {
		x := list(rounds*sh.threads(), func(int) affine { return affine{random.Uint32() | 1, random.Uint32()} })
		warps, blocks := sh.groups(present)
		var want []compositions
		for row := range slices.Chunk(x, sh.threads()) {
			byWarp, byBlock := scan(warps, row, start, compose), scan(blocks, row, start, compose)
			want = append(want, list(len(row), func(i int) (c compositions) {
				if present[i] {
					c = compositions{byWarp[i], byBlock[i], byBlock[i].total, compose(start, byBlock[i].total)}
				}
				return c
			})...)
		}
		out := zeros[compositions](t, s, len(x))
		gt.Do(t, k.CompositionRounds(s, sh.config(), out, upload(t, s, x...), upload(t, s, present...), start))
		gt.Holds(t, s, out, want...)
	})
}

func testSums[T gpu.Number](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[[2]prefixes[T]], *cuda.Buffer[T]) error, value func(int) T) {
	t.Helper()
	add := func(a, b T) T { return a + b }
	for _, sh := range shapes() {
		x, out := list(sh.threads(), value), zeros[[2]prefixes[T]](t, s, sh.threads())
		warps, blocks := sh.groups(nil)
		byWarp, byBlock := scan(warps, x, 0, add), scan(blocks, x, 0, add)
		gt.Do(t, launch(s, sh.config(), out, upload(t, s, x...)))
		gt.Holds(t, s, out, list(len(x), func(i int) [2]prefixes[T] { return [2]prefixes[T]{byWarp[i], byBlock[i]} })...)
	}
}

func TestSums(t *testing.T) {
	s, k := open(t)
	testSums(t, s, k.SumBytes, func(i int) int8 { return int8(i * i) })
	testSums(t, s, k.SumComplex, func(i int) complex64 { return complex(float32(i), float32(-i%7)) })
}

func testExtremes[T gpu.Real](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[[4]T], *cuda.Buffer[T]) error, value func(int) T) {
	t.Helper()
	lesser, greater := func(a, b T) T { return min(a, b) }, func(a, b T) T { return max(a, b) }
	for _, sh := range shapes() {
		x, out := list(sh.threads(), value), zeros[[4]T](t, s, sh.threads())
		warps, blocks := sh.groups(nil)
		all := [4][]prefixes[T]{scan(warps, x, 0, lesser), scan(warps, x, 0, greater), scan(blocks, x, 0, lesser), scan(blocks, x, 0, greater)}
		gt.Do(t, launch(s, sh.config(), out, upload(t, s, x...)))
		printAlike(t, gt.Get(cuda.Download(s, out))(t), list(len(x), func(i int) [4]T {
			return [4]T{all[0][i].total, all[1][i].total, all[2][i].total, all[3][i].total}
		}))
	}
}

func TestExtremes(t *testing.T) {
	s, k := open(t)
	testExtremes(t, s, k.ExtremeInts, func(i int) int { return (i*i%101 - 50) << 35 })
	testExtremes(t, s, k.ExtremeFloats, func(i int) float32 {
		switch {
		case i < 20:
			return float32(math.Copysign(0, float64(i%3-1)))
		case i == 200:
			return float32(math.NaN())
		}
		return float32(i*i%101 - 50)
	})
}

func TestEveryLaneGetsTheSameRounding(t *testing.T) {
	s, k := open(t)
	random := rand.New(rand.NewPCG(5, 6))
	x := upload(t, s, list(1024, func(int) float32 { return random.Float32() })...)
	gt.Do(t, k.SumOfSquares(s, cuda.Blocks(1, x.Len()), x))
	for warp := range slices.Chunk(gt.Get(cuda.Download(s, x))(t), gpu.WarpSize) {
		if slices.Min(warp) != slices.Max(warp) {
			t.Fatalf("the lanes of a warp have %v", warp)
		}
	}
}
