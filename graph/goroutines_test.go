package graph_test

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

// elsewhere calls f on another goroutine, and waits for it.
func elsewhere(f func() error) error {
	done := make(chan error)
	go func() { done <- f() }()
	return <-done
}

func TestAnotherGoroutinesWorkIsNotCaptured(t *testing.T) {
	r := newRig(t)
	fork, other, e := gt.Own(r.dev.NewStream())(t), gt.Own(r.dev.NewStream())(t), gt.Own(r.dev.NewEvent())(t)
	gt.Do(t, r.adding(r.x, 1000)(r.s))
	g := r.capture(func(given *cuda.Stream) error {
		err := cmp.Or(fork.WaitStream(given), e.Record(given))
		for _, intruder := range []func() error{
			func() error { return r.adding(r.x, 100)(r.s) },
			func() error { return r.adding(r.x, 100)(fork) },
			func() error { return cuda.Fill(r.s, r.x, 100) },
			func() error { return cuda.Copy(r.s, r.x, cuda.Host([]int32{100})) },
			func() error { return gt.Err(cuda.Download(r.s, r.x)) },
			func() error { return r.s.Callback(func() error { return nil }) },
			func() error { return r.s.Do(func(libcuda.CUstream) error { return nil }) },
			func() error { return other.WaitStream(r.s) },
			func() error { return other.WaitEvent(e) },
			func() error { return e.Synchronize(t.Context()) },
		} {
			gt.Refused(t, elsewhere(intruder), cuda.ErrCapturing)
		}
		return cmp.Or(err,
			elsewhere(func() error { return r.s.Synchronize(t.Context()) }), // It covers the work from before.
			elsewhere(func() error { return r.adding(r.x, 1)(given) }),
			r.adding(r.x, 2)(r.s), given.WaitStream(fork))
	})
	gt.Holds(t, r.s, r.x, 1000)
	r.run(g)
	gt.Holds(t, r.s, r.x, 1003)
}

func TestTheStreamOfAnEarlierBodyIsAnOrdinaryOne(t *testing.T) {
	r := newRig(t)
	var kept *cuda.Stream
	r.capture(func(s *cuda.Stream) error { kept = s; return nil })
	gt.Do(t, elsewhere(func() error { return r.adding(r.x, 1)(kept) }))
	r.capture(func(*cuda.Stream) error {
		gt.Refused(t, elsewhere(func() error { return r.adding(r.x, 100)(kept) }), cuda.ErrCapturing, "another goroutine is capturing")
		return nil
	})
	gt.Holds(t, r.s, r.x, 1)
}

func TestALaunchBesideARunnerRunsOnceOrIsRefused(t *testing.T) {
	r := newRig(t)
	runner, steps := gt.Own(new(graph.Runner), nil)(t), r.ints(0)
	var accepted atomic.Int32
	var stop atomic.Bool
	var others sync.WaitGroup
	others.Go(func() {
		for ; !stop.Load(); runtime.Gosched() {
			if err := r.adding(r.x, 1)(r.s); err == nil {
				accepted.Add(1)
			} else if !errors.Is(err, cuda.ErrCapturing) {
				t.Error(err)
			}
		}
	})
	var n int32
	for ; n < 300 || accepted.Load() < 100; n++ {
		if err := runner.Run(r.s, r.adding(steps, 1, 1, 1)); err != nil {
			t.Error(err)
			break
		}
		runtime.Gosched()
	}
	stop.Store(true)
	others.Wait()
	gt.Holds(t, r.s, r.x, accepted.Load())
	gt.Holds(t, r.s, steps, 3*n)
}

func TestACaptureDoesNotSwallowRawWork(t *testing.T) {
	r := newRig(t)
	gt.Do(t, r.s.Do(func(raw libcuda.CUstream) error {
		gt.Refused(t, elsewhere(func() error { return gt.Err(graph.Capture(r.s, r.adding(r.x))) }), cuda.ErrCapturing, "Stream.Do")
		return libcuda.MemsetD32Async(r.x.Raw(), 7, 1, raw)
	}, r.x))
	gt.Holds(t, r.s, r.x, 7)
}

func TestJoiningAStreamThatWasNeverForkedFails(t *testing.T) {
	r := newRig(t)
	side, runner := gt.Own(r.dev.NewStream())(t), gt.Own(new(graph.Runner), nil)(t)
	body := func(s *cuda.Stream) error {
		_ = cmp.Or(r.adding(r.x, 1)(side), s.WaitStream(side)) // The capture fails even if this is ignored.
		return nil
	}
	for _, err := range []error{gt.Err(graph.Capture(r.s, body)), gt.Err(r.newGraph().Capture(r.s, body)), runner.Run(r.s, body)} {
		gt.Refused(t, err, cuda.ErrCapturing, "fork.WaitStream(s)")
	}
}

func TestGoroutinesChangeLinkedAndUnlinkedGraphsAtOnce(t *testing.T) {
	r := newRig(t)
	shared, _ := r.chainOf(r.add(r.x, 1))
	const goroutines, rounds = 8, 40
	round := func(s *cuda.Stream, linked bool) error {
		scope := s.NewScope()
		defer scope.Close()
		g, err := graph.Capture(scope.Stream(), r.adding(r.x, 1))
		if err = cmp.Or(err, scope.Add(g)); err != nil {
			return err
		}
		exec, err := g.Instantiate()
		if err = cmp.Or(err, scope.Add(exec)); err != nil {
			return err
		}
		if linked {
			clone, err := shared.Clone()
			if err = cmp.Or(err, scope.Add(clone), exec.Update(clone), gt.Err(g.Add(graph.Child{Graph: shared}))); err != nil {
				return err
			}
		}
		return exec.Launch(scope.Stream())
	}
	var running sync.WaitGroup
	for i := range goroutines {
		s := r.stream()
		running.Go(func() {
			for range rounds {
				if err := round(s, i%2 == 0); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	gt.Holds(t, r.s, r.x, goroutines*rounds)
}
