package graph_test

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func (r *rig) stream() *cuda.Stream { return gt.Own(r.dev.NewStream())(r.t) }

// late holds the rig's stream up, long enough for work on another to overtake it.
func (r *rig) late() { gt.Do(r.t, r.Delay(r.s, 30*time.Millisecond)) }

func TestALaunchIsOrderedWithOtherStreams(t *testing.T) {
	r := newRig(t)
	other, y := r.stream(), r.ints(0)
	copying := graph.Memcpy[int32]{Dst: y, Src: r.x}
	byHand, _ := r.chainOf(copying)
	parent, _ := r.chainOf(graph.Child{Graph: byHand})
	captured := r.capture(func(s *cuda.Stream) error { return cuda.Copy(s, y, r.x) })
	unrelated, nodes := r.chainOf(graph.Memcpy[int32]{Dst: r.ints(0), Src: r.ints(0)})
	updated, set := r.run(unrelated), r.run(unrelated)
	gt.Do(t, updated.Update(byHand), set.Set(nodes[0], copying))

	for i, exec := range []*graph.Exec{r.run(byHand), r.run(parent), r.run(captured), updated, set} {
		want := int32(i + 1)
		r.late()
		gt.Do(t, cuda.Fill(r.s, r.x, want), exec.Launch(other))
		gt.Holds(t, other, y, want)

		gt.Do(t, cuda.Fill(r.s, r.x, -want))
		r.late()
		gt.Do(t, exec.Launch(r.s), cuda.Fill(other, r.x, 100))
		gt.Holds(t, other, y, -want)
	}
}

func TestLaunchesThatOnlyShareReadsDoNotWait(t *testing.T) {
	r := newRig(t)
	other, outs := r.stream(), r.ints(7, 7)
	var execs [2]*graph.Exec
	for i := range execs {
		out := gt.Get(outs.Slice(i, i+1))(t)
		execs[i] = r.run(r.capture(func(s *cuda.Stream) error {
			return r.CountOther.Launch(s, cuda.Linear(1), r.x, int32(1), int32(1), out)
		}))
	}
	gt.Do(t, r.s.Synchronize(t.Context()))
	defer r.Block(t, r.s)()
	gt.Do(t, execs[0].Launch(r.s), execs[1].Launch(other))
	gt.Holds(t, other, gt.Get(outs.Slice(1, 2))(t), 9)
}

func TestAWaitDoesNotCoverALaterLaunchWithACallback(t *testing.T) {
	r := newRig(t)
	other, proceed := r.stream(), make(chan struct{})
	g, _ := r.chainOf(graph.Host{Func: func() error {
		select {
		case <-proceed:
			return nil
		case <-time.After(10 * time.Second):
			return errors.New("the download waited for this callback")
		}
	}})
	exec := gt.Own(g.Instantiate())(t)
	gt.Do(t, r.adding(r.x, slices.Repeat([]int32{1}, 20)...)(r.s), exec.Launch(r.s))
	gt.Holds(t, other, r.x, 20)
	close(proceed)
	gt.Do(t, r.s.Synchronize(t.Context()))
}

func TestConflictsWithinACaptureBecomeEdges(t *testing.T) {
	r := newRig(t)
	fork, third, y, z := r.stream(), r.stream(), r.ints(0), r.ints(0)
	for name, c := range map[string]struct {
		body func(s *cuda.Stream) error
		want string
	}{
		"a read after a write": {
			func(s *cuda.Stream) error { return cmp.Or(cuda.Fill(s, r.x, 1), cuda.Copy(fork, y, r.x)) }, "memset, memcpy; 0>1",
		},
		"a write after two reads": {
			func(s *cuda.Stream) error {
				return cmp.Or(cuda.Copy(fork, y, r.x), cuda.Copy(third, z, r.x), cuda.Fill(s, r.x, 1))
			}, "memcpy, memcpy, memset; 0>2 1>2",
		},
		"no conflict": {
			func(s *cuda.Stream) error { return cmp.Or(cuda.Fill(s, r.x, 1), cuda.Fill(fork, y, 1)) }, "memset, memset",
		},
		"an unordered view": {
			func(s *cuda.Stream) error { return cmp.Or(cuda.Fill(s, r.x, 1), cuda.Fill(fork, r.x.Unordered(), 1)) }, "memset, memset",
		},
		"a wait that is there already": {
			func(s *cuda.Stream) error {
				return cmp.Or(cuda.Fill(s, r.x, 1), fork.WaitStream(s), cuda.Fill(fork, y, 1), third.WaitStream(fork), cuda.Copy(third, z, r.x))
			}, "memset, memset, memcpy; 0>1 1>2",
		},
		"an edge that another implies": {
			func(s *cuda.Stream) error {
				return cmp.Or(cuda.Fill(s, r.x, 1), cuda.Copy(fork, y, r.x), cuda.Copy(third, r.x, y))
			}, "memset, memcpy, memcpy; 0>1 1>2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := r.capture(func(s *cuda.Stream) error {
				return cmp.Or(fork.WaitStream(s), third.WaitStream(s), c.body(s), s.WaitStream(fork), s.WaitStream(third))
			})
			snap := r.snapshot(g)
			slices.SortFunc(snap.Edges, func(a, b snapshot.Edge) int { return cmp.Or(a.From.Index-b.From.Index, a.To.Index-b.To.Index) })
			equal(t, listing(snap), c.want)
		})
	}
}

func TestACapturedConditionalIsOrderedWithOtherBranches(t *testing.T) {
	r := newRig(t)
	fork, cond, y, z := r.stream(), r.ints(0), r.ints(0), r.ints(0)
	r.run(r.capture(func(s *cuda.Stream) error {
		return cmp.Or(fork.WaitStream(s), r.Delay(fork, 20*time.Millisecond), cuda.Fill(fork, cond, 1), r.Delay(fork, 20*time.Millisecond), cuda.Fill(fork, r.x, 5),
			graph.If(s, graph.Value(cond), func(s *cuda.Stream) error { return cmp.Or(r.Delay(s, 20*time.Millisecond), cuda.Copy(s, y, r.x)) }, nil),
			cuda.Copy(fork, z, y), s.WaitStream(fork))
	}))
	gt.Holds(t, r.s, z, 5)
}

func TestGoroutinesInOneCaptureTakeTurns(t *testing.T) {
	r := newRig(t)
	fork, increment := r.stream(), gt.Get(r.Kernel("slow_increment"))(t)
	r.run(r.capture(func(s *cuda.Stream) error {
		gt.Do(t, fork.WaitStream(s))
		work := func(s *cuda.Stream) {
			for range 40 {
				if err := increment.Launch(s, cuda.LaunchConfig{}, r.x); err != nil {
					t.Error(err)
				}
			}
		}
		var other sync.WaitGroup
		other.Go(func() { work(s) })
		work(fork)
		other.Wait()
		return s.WaitStream(fork)
	}))
	gt.Holds(t, r.s, r.x, 80)
}

func TestFreeOnAStream(t *testing.T) {
	r := newRig(t)
	other, before := r.stream(), r.reserved()
	g, _, buf, first := r.allocating(words)
	exec := gt.Own(g.Instantiate())(t)
	gt.Refused(t, graph.FreeOn(r.s, buf), cuda.ErrInvalid, "not allocated")
	for range 3 {
		gt.Do(t, exec.Launch(r.s), cuda.Fill(r.s, r.x, 0))
		r.late()
		gt.Do(t, cuda.Copy(r.s, r.x, first), graph.FreeOn(other, buf)) // It must follow the copy.
		gt.Refused(t, cuda.Fill(r.s, first, 0), cuda.ErrInvalid, "has been freed")
		gt.Refused(t, gt.Err(cuda.Download(r.s, first)), cuda.ErrInvalid, "has been freed")
		gt.Refused(t, graph.FreeOn(r.s, buf), cuda.ErrInvalid, "has been freed")
		gt.Holds(t, r.s, r.x, 3)
	}
	gt.Do(t, exec.Launch(r.s))
	gt.Refused(t, graph.FreeOn(r.s, first), cuda.ErrInvalid, "whole buffer")
	gt.Refused(t, graph.FreeOn(r.s, r.x), cuda.ErrInvalid, "graph.Alloc")
	gt.Refused(t, gt.Err(graph.Capture(r.s, func(s *cuda.Stream) error { return graph.FreeOn(s, buf) })), cuda.ErrCapturing, "Free node")
	gt.Do(t, graph.FreeOn(r.s, buf), buf.Close(), exec.Close(), g.Close())
	equal(t, r.reserved(), before)
}

func TestAScopeReachesIntoCapturesAndBodies(t *testing.T) {
	r := newRig(t)
	scope := r.s.NewScope()
	defer scope.Close()
	var inner *cuda.Buffer[int32]
	cond := r.ints(1)
	g := gt.Own(graph.Capture(scope.Stream(), func(s *cuda.Stream) error {
		return graph.If(s, graph.Value(cond), func(s *cuda.Stream) (err error) {
			inner, err = cuda.Alloc[int32](s, 1)
			return cmp.Or(err, cuda.Fill(s, inner, 4), cuda.Copy(s, r.x, inner))
		}, nil)
	}))(t)
	gt.Do(t, scope.Close())
	gt.Refused(t, cuda.Fill(r.s, inner, 0), cuda.ErrClosed)
	r.run(g)
	gt.Holds(t, r.s, r.x, 4)

	runner := gt.Own(new(graph.Runner), nil)(t)
	for _, fail := range []func(*cuda.Stream) error{
		func(s *cuda.Stream) error { return gt.Err(graph.Capture(s, nil)) },
		func(s *cuda.Stream) error {
			return gt.Err(graph.Capture(s, func(*cuda.Stream) error { panic("boom") }))
		},
		func(s *cuda.Stream) error { return gt.Err(r.newGraph().Capture(s, nil)) },
		func(s *cuda.Stream) error { // The body leaves its error to the scope.
			return gt.Err(graph.Capture(s, func(s *cuda.Stream) error { _ = cuda.Fill[int32](s, nil, 0); return nil }))
		},
		func(s *cuda.Stream) error { return runner.Run(s, nil) },
		func(s *cuda.Stream) error { return graph.Label(s, "", nil) },
		func(s *cuda.Stream) error { return graph.While(s, nil, nil) },
		func(s *cuda.Stream) error { return gt.Err(graph.NewConditionalHandle(s, 0)) },
	} {
		scope := gt.Own(r.s.NewScope(), nil)(t)
		if err := fail(scope.Stream()); err == nil || !errors.Is(runner.Run(scope.Stream(), r.adding(r.x, 1)), err) {
			t.Errorf("the scope went on after %v", err)
		}
	}
	gt.Holds(t, r.s, r.x, 4)
}
