package arrays

import (
	"fmt"
	"math"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func checkHistogram[T float32 | float64](r *rig, edges []T, n int) {
	r.Helper()
	bins := len(edges) - 1
	x := generate(n, func(int) T {
		switch edge := edges[r.IntN(len(edges))]; r.IntN(8) {
		case 0:
			return T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(3)])
		case 1, 2:
			return edge
		case 3:
			return T(math.Nextafter32(float32(edge), -100))
		}
		return T(3 * r.NormFloat64())
	})
	want := make([]int64, bins)
	for _, v := range x {
		for i := range bins {
			if edges[i] <= v && (v < edges[i+1] || i == bins-1 && v == edges[bins]) {
				want[i]++
			}
		}
	}
	in, e, counts := upload(r, x), upload(r, edges), filled[int64](r, -1, bins)
	r.do(func(op *core.Op) error { return Histogram(op, dtype.Of[T](), counts.Place, in.Place, e.Place) })
	counts.holds(r, fmt.Sprintf("%d of %T in %d bins", n, edges[0], bins), want)
}

func checkEqualBins[T float32 | float64](r *rig, bins, n int) {
	r.Helper()
	low, high := -2.1, 3.3
	want := generate(bins+1, func(i int) T { return T(float64(float64(i)*((high-low)/float64(bins))) + low) })
	want[bins] = T(high)
	edges := blank[T](r, bins+1)
	r.do(func(op *core.Op) error { return EqualEdges(op, dtype.Of[T](), edges.Place, low, high) })
	edges.holds(r, "the edges", want)
	checkHistogram(r, want, n)
}

func TestHistogram(t *testing.T) {
	r := open(t)
	for _, c := range [][2]int{{1, 100}, {7, 0}, {300, 5000}, {8193, 300}} {
		checkEqualBins[float32](r, c[0], c[1])
		checkEqualBins[float64](r, c[0], c[1])
	}
	checkHistogram(r, []float32{-5, -1, -1, 0, 0.001, 4, 4}, 1000)
	checkHistogram(r, []float64{math.Inf(-1), 0, 1, math.Inf(1)}, 1000)
	checkHistogram(r, []float64{2, 2, 2}, 100)
}

func TestHistogramPanicsUnlessEdgesAscend(t *testing.T) {
	r := open(t)
	for _, middle := range []float32{3, float32(math.NaN())} {
		in, edges, counts := upload(r, []float32{1}), upload(r, []float32{0, middle, 2}), blank[int64](r, 2)
		r.do(func(op *core.Op) error { return Histogram(op, dtype.F32, counts.Place, in.Place, edges.Place) })
		gt.Refused(t, r.s.Synchronize(t.Context()), cuda.ErrPanic, "must ascend")
	}
}

func TestLargeHistogram(t *testing.T) { checkEqualBins[float32](openLarge(t), 20, 1<<24+5) }
