package graph_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func TestRunnerUpdatesInPlace(t *testing.T) {
	r := newRig(t)
	runner := gt.Own(new(graph.Runner), nil)(t)
	before := gt.Used(t, r.dev)
	for i := range int32(100) {
		gt.Do(t, runner.Run(r.s, func(s *cuda.Stream) error {
			scratch, err := cuda.Alloc[int32](s, 1024)
			return errors.Join(err, cuda.Fill(s, scratch, 0), scratch.Close(), r.adding(r.x, i, 1)(s))
		}))
	}
	gt.Holds(t, r.s, r.x, 5050)
	equal(t, runner.Stats(), graph.RunnerStats{Updates: 99, Builds: 1})
	equal(t, gt.Used(t, r.dev)-before, 4096)
	gt.Do(t, runner.Close())
	equal(t, gt.Used(t, r.dev), before)
	gt.Refused(t, runner.Run(r.s, r.adding(r.x, 1)), cuda.ErrClosed, "runner")
}

func TestRunnerKeepsABoundedSetOfShapes(t *testing.T) {
	for limit, builds := range map[int]int{0: 3, 3: 3, 2: 12, 1: 12} {
		r := newRig(t)
		runner, y := gt.Own(&graph.Runner{Limit: limit}, nil)(t), r.ints(0)
		shapes := []block{{r.increase(r.x, 1)}, {r.increase(r.x, 1), r.increase(r.x, 1)}, {r.increase(r.x, 1), assign(y, 1)}}
		for _, shape := range slices.Repeat(shapes, 4) {
			gt.Do(t, runner.Run(r.s, shape.capture))
		}
		gt.Holds(t, r.s, r.x, 16)
		stats := runner.Stats()
		equal(t, []int{stats.Builds, stats.Updates}, []int{builds, 12 - builds})
		equal(t, stats.Rebuilds, map[graph.UpdateResult]int{graph.UpdateTopologyChanged: 2*builds/3 - 1, graph.UpdateNodeTypeChanged: builds / 3})
		testenv.WantError(t, stats.LastRefusal, "node 1 (memset): type changed from kernel add to memset")
	}
}

func TestRunnerTakesConditionalsAndSurvivesAFailedStep(t *testing.T) {
	r := newRig(t)
	runner, left, boom := gt.Own(new(graph.Runner), nil)(t), r.ints(0), errors.New("boom")
	for n := range int32(5) {
		gt.Do(t, runner.Run(r.s, block{assign(left, n), while(graph.Value(left), r.increase(left, -1), r.increase(r.x, n))}.capture))
		gt.Refused(t, runner.Run(r.s, func(s *cuda.Stream) error { return errors.Join(r.adding(r.x, 1000)(s), boom) }), boom, "graph.Runner.Run")
	}
	gt.Holds(t, r.s, r.x, 1+4+9+16)
	equal(t, runner.Stats(), graph.RunnerStats{Updates: 4, Builds: 1})
	gt.Refused(t, (&graph.Runner{Limit: -1}).Run(r.s, r.adding(r.x, 1)), cuda.ErrInvalid, "limit")
}

func TestRunnerFromManyGoroutines(t *testing.T) {
	r := newRig(t)
	runner := gt.Own(&graph.Runner{Limit: 2}, nil)(t)
	var wg sync.WaitGroup
	for i := range 8 {
		s, x := gt.Own(r.dev.NewStream())(t), r.ints(0)
		ones := slices.Repeat([]int32{1}, 1+i%3)
		wg.Go(func() {
			var err error
			for range 30 {
				err = errors.Join(err, runner.Run(s, r.adding(x, ones...)))
			}
			if got, downloadErr := cuda.Download(s, x); err != nil || downloadErr != nil || int(got[0]) != 30*len(ones) {
				t.Errorf("got %v, %v, %v", got, err, downloadErr)
			}
		})
	}
	wg.Wait()
}

// BenchmarkStep times 100 kernels with an argument that changes at every step.
func BenchmarkStep(b *testing.B) {
	dev, s := gt.Open(b)
	k, x, runner := gt.Load(b, dev), gt.Own(cuda.Upload(s, []int32{0}))(b), gt.Own(new(graph.Runner), nil)(b)
	var value int32
	step := func(s *cuda.Stream) (err error) {
		value++
		for i := 0; i < 100 && err == nil; i++ {
			err = k.Add.Launch(s, cuda.Linear(1), x, value, int32(1))
		}
		return err
	}
	for name, run := range map[string]func() error{"launches": func() error { return step(s) }, "runner": func() error { return runner.Run(s, step) }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				gt.Do(b, run())
			}
			gt.Do(b, s.Synchronize(b.Context()))
		})
	}
}
