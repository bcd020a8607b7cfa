package arrays

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestCallsCanBeCapturedAndReplayed(t *testing.T) {
	const n, k = 4200, 3
	r := open(t)
	in, sums := filled[int32](r, 0, n), blank[int32](r, n)
	top, places, out := blank[int32](r, k), blank[int64](r, k), blank[int32](r, n)
	g := gt.Own(graph.Capture(r.s, func(s *cuda.Stream) error {
		return r.submit(s, func(op *core.Op) error {
			gt.Do(t, CumulativeSum(op, dtype.I32, sums.Place, in.Place, 0), TopK(op, dtype.I32, top.Place, places.Place, sums.Place, true))
			return Scatter(op, out.Place, in.Place, places.Place, top.Place, 0)
		})
	}))(t)
	exec := gt.Own(g.Instantiate())(t)
	for _, value := range []int32{1, 5} {
		gt.Do(t, cuda.Fill(r.s, in.buf, value), exec.Launch(r.s))
		out.slice(r, n-k-1, n).holds(r, "the end", []int32{value, (n - 2) * value, (n - 1) * value, n * value})
	}
}

func TestTypesThatAreRefused(t *testing.T) {
	r := open(t)
	x := blank[complex64](r, 1).Place
	for want, call := range map[string]func(op *core.Op) error{
		"complex64 cannot be put in order": func(op *core.Op) error { return Sort(op, dtype.C64, x, x, x, false) },
		"int8 is not a number of 32 bits":  func(op *core.Op) error { return CumulativeSum(op, dtype.I8, x, x, 0) },
		"float32 or float64, not int64":    func(op *core.Op) error { return Histogram(op, dtype.I64, x, x, x) },
	} {
		gt.Refused(t, r.submit(r.s, call), cuda.ErrInvalid, want)
	}
}

func TestMoreThan2To31Elements(t *testing.T) {
	const n, mark = 1<<31 + 5000, 1<<31 + 77
	r := openLarge(t)
	if gt.Get(r.dev.MemoryInfo())(t).Total < 24<<30 {
		t.Skip("it needs 24 GiB")
	}
	x, out := filled[uint8](r, 0, n), blank[uint8](r, n)
	gt.Do(t, cuda.Fill(r.s, x.slice(r, mark, mark+1).buf, 1))
	top, index := blank[uint8](r, 1), blank[int64](r, 1)
	r.do(func(op *core.Op) error { return Positions(op, index.Place, x.Place) })
	index.holds(r, "the position", []int64{mark})
	r.do(func(op *core.Op) error { return TopK(op, dtype.U8, top.Place, index.Place, x.Place, true) })
	index.holds(r, "the top's index", []int64{mark})
	r.do(func(op *core.Op) error { return Sort(op, dtype.U8, out.Place, strided.Place{}, x.Place, false) })
	out.slice(r, n-2, n).holds(r, "the sorted end", []uint8{0, 1})
	r.do(func(op *core.Op) error { return SearchSorted(op, dtype.U8, index.Place, out.Place, top.Place, false) })
	index.holds(r, "the search", []int64{n - 1})

	ones, sums := filled[uint32](r, 1, n), blank[uint32](r, n)
	r.do(func(op *core.Op) error { return CumulativeSum(op, dtype.U32, sums.Place, ones.Place, 0) })
	sums.slice(r, n-2, n).holds(r, "the last sums", []uint32{n - 1, n})
	edges := upload(r, []float32{0, 1}) // As floats, the ones are tiny.
	r.do(func(op *core.Op) error { return Histogram(op, dtype.F32, index.Place, ones.Place, edges.Place) })
	index.holds(r, "the count", []int64{n})
}
