package graph_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

var errBoom = errors.New("boom")

// failingAt returns a callback whose n-th call fails, counting from 1.
func failingAt(n int32) func() error {
	var calls atomic.Int32
	return func() error {
		if calls.Add(1) == n {
			return errBoom
		}
		return nil
	}
}

func TestACallbacksFailureGoesToItsOwnLaunch(t *testing.T) {
	r := newRig(t)
	other := gt.Own(r.dev.NewStream())(t)
	for name, build := range map[string]func(f func() error) *graph.Exec{
		"captured": func(f func() error) *graph.Exec {
			return gt.Own(r.capture(func(s *cuda.Stream) error { return s.Callback(f) }).Instantiate())(t)
		},
		"in a child": func(f func() error) *graph.Exec {
			child, _ := r.chainOf(graph.Host{Func: f})
			g, _ := r.chainOf(graph.Child{Graph: child})
			return gt.Own(g.Instantiate())(t)
		},
		"updated": func(f func() error) *graph.Exec {
			old, _ := r.chainOf(graph.Host{Func: failingAt(0)})
			next, _ := r.chainOf(graph.Host{Func: f})
			e := gt.Own(old.Instantiate())(t)
			gt.Do(t, e.Update(next))
			return e
		},
		"set": func(f func() error) *graph.Exec {
			g, nodes := r.chainOf(graph.Host{Func: failingAt(0)})
			e := gt.Own(g.Instantiate())(t)
			gt.Do(t, e.Set(nodes[0], graph.Host{Func: f}))
			return e
		},
		"in a child that was set": func(f func() error) *graph.Exec {
			old, _ := r.chainOf(graph.Host{Func: failingAt(0)})
			next, _ := r.chainOf(graph.Host{Func: f})
			g, nodes := r.chainOf(graph.Child{Graph: old})
			e := gt.Own(g.Instantiate())(t)
			gt.Do(t, e.Set(nodes[0], graph.Child{Graph: next}))
			return e
		},
	} {
		e, release := build(failingAt(1)), r.Block(t, r.s)
		gt.Do(t, e.Launch(r.s), e.Launch(other))
		release()
		if err := other.Synchronize(t.Context()); err != nil {
			t.Errorf("%s: the second launch got %v", name, err)
		}
		if err := r.s.Synchronize(t.Context()); !errors.Is(err, errBoom) {
			t.Errorf("%s: the first launch got %v", name, err)
		}
	}
}

// The executable that is launched later runs first.
func TestExecutablesOfOneGraphKeepTheirFailuresApart(t *testing.T) {
	r := newRig(t)
	other, before := gt.Own(r.dev.NewStream())(t), core.RegisteredCallbacks()
	g := gt.Get(graph.Capture(r.s, func(s *cuda.Stream) error { return s.Callback(failingAt(1)) }))(t)
	first, second := gt.Get(g.Instantiate())(t), gt.Get(g.Instantiate())(t)
	release := r.Block(t, r.s)
	gt.Do(t, first.Launch(r.s), second.Launch(other))
	gt.Refused(t, other.Synchronize(t.Context()), errBoom)
	release()
	gt.Do(t, r.s.Synchronize(t.Context()), g.Close(), first.Close(), second.Close())
	if gt.Used(t, r.dev); core.RegisteredCallbacks() > before {
		t.Error("callbacks stay registered")
	}
}

func TestFailuresPassThroughEventNodes(t *testing.T) {
	r := newRig(t)
	e, other := gt.Own(r.dev.NewEvent())(t), gt.Own(r.dev.NewStream())(t)
	recording, _ := r.chainOf(graph.Host{Func: failingAt(1)}, graph.RecordEvent{Event: e})
	waiting, _ := r.chainOf(graph.WaitEvent{Event: e}, r.add(r.x, 1))
	exec := r.run(recording)
	gt.Do(t, gt.Own(waiting.Instantiate())(t).Launch(other))
	gt.Refused(t, other.Synchronize(t.Context()), errBoom)
	gt.Refused(t, e.Synchronize(t.Context()), errBoom)
	gt.Refused(t, r.s.Synchronize(t.Context()), errBoom)
	gt.Do(t, exec.Launch(r.s), e.Synchronize(t.Context()))
}

func TestARawLaunchsFailureGoesToTheDevice(t *testing.T) {
	r := newRig(t)
	g, _ := r.chainOf(graph.Host{Func: failingAt(1)})
	e := gt.Own(g.Instantiate())(t)
	gt.Do(t, r.s.Do(func(raw libcuda.CUstream) error { return libcuda.GraphLaunch(e.Raw(), raw) }))
	gt.Refused(t, r.dev.Synchronize(t.Context()), errBoom)
}
