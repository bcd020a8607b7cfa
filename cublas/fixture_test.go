package cublas_test

import (
	"io"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// A fixture runs one test with every combination of its choices or, under -short, with a random
// sample of them.
type fixture struct {
	t   *testing.T
	s   *cuda.Stream
	rng *rand.Rand

	choices, limits []int
	asked, runs     int
	checks          []func()
	owned           []io.Closer
	tolerance       float64
}

func every(t *testing.T, name string, test func(*fixture)) {
	t.Run(name, func(t *testing.T) {
		_, s := gt.Open(t)
		f := &fixture{t: t, s: s, rng: rand.New(rand.NewPCG(1, 2))}
		defer f.clear()
		for more := true; more; more = f.advance() {
			f.asked, f.tolerance = 0, 0
			test(f)
			for _, check := range f.checks {
				check()
			}
			f.clear()
		}
	})
}

func (f *fixture) clear() {
	for _, c := range f.owned {
		gt.Do(f.t, c.Close())
	}
	f.checks, f.owned = nil, nil
}

func (f *fixture) advance() bool {
	if testing.Short() {
		const sample = 24
		f.runs++
		combinations := 1
		for _, limit := range f.limits {
			combinations *= limit
		}
		f.choices, f.limits = nil, nil
		return f.runs < min(sample, 2*combinations)
	}
	for last := range slices.Backward(f.choices) {
		if f.choices[last]++; f.choices[last] < f.limits[last] {
			return true
		}
		f.choices, f.limits = f.choices[:last], f.limits[:last]
	}
	return false
}

func choose[V any](f *fixture, values ...V) V {
	if f.asked++; f.asked > len(f.choices) {
		first := 0
		if testing.Short() {
			first = f.rng.IntN(len(values))
		}
		f.choices, f.limits = append(f.choices, first), append(f.limits, len(values))
	}
	return values[f.choices[f.asked-1]]
}

func (f *fixture) either() bool { return choose(f, false, true) }

func (f *fixture) fill() cublas.FillMode { return choose(f, cublas.Lower, cublas.Upper) }

func (f *fixture) side() cublas.Side { return choose(f, cublas.Left, cublas.Right) }

func (f *fixture) must(err error) {
	if f.t.Helper(); err != nil {
		f.t.Fatalf("choices %v: %v", f.choices, err)
	}
}

// run queues the work or, now and then, launches a graph of it.
func (f *fixture) run(work func(s *cuda.Stream) error) {
	if f.t.Helper(); f.rng.IntN(6) > 0 {
		f.must(work(f.s))
	} else {
		f.captured(work)
	}
}

func (f *fixture) captured(work func(s *cuda.Stream) error) {
	f.t.Helper()
	g, err := graph.Capture(f.s, work)
	f.must(err)
	defer g.Close()
	if types := gt.Get(gt.Get(g.Snapshot())(f.t).Summary())(f.t).Types; types[graph.NodeMemoryAlloc] > 0 {
		f.t.Errorf("choices %v: the graph has allocation nodes: %v", f.choices, types)
	}
	exec := gt.Get(g.Instantiate())(f.t)
	defer exec.Close()
	f.must(exec.Launch(f.s))
}

func (f *fixture) small() complex128 {
	return complex(float64(f.rng.IntN(7)-3), float64(f.rng.IntN(7)-3))
}

func (f *fixture) near(got, want complex128) bool {
	return got == want || cmplx.IsNaN(got) && cmplx.IsNaN(want) || cmplx.Abs(got-want) <= f.tolerance*max(1, cmplx.Abs(want))
}

// anywhere runs one of the two forms of a call: with a scalar on the host, or on the device.
func (f *fixture) anywhere(onHost, onDevice func(s *cuda.Stream) error) {
	f.t.Helper()
	f.run([]func(s *cuda.Stream) error{onHost, onDevice}[f.rng.IntN(2)])
}

func eachType(t *testing.T, float, double, pair, doublePair func(*testing.T)) {
	t.Run("float32", float)
	t.Run("float64", double)
	t.Run("complex64", pair)
	t.Run("complex128", doublePair)
}
