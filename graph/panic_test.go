package graph_test

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/panicky"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

// A panicRig has a kernel that panics with the index that is in memory, unless that is 0.
// Its buffers are unordered, so they do not make streams hear of each other's panics.
type panicRig struct {
	*panicky.Rig
	t        *testing.T
	x, index *cuda.Buffer[int32]
}

func newPanicRig(t *testing.T) *panicRig {
	r := panicky.Open(t)
	return &panicRig{r, t, r.Word().Unordered(), r.Word().Unordered()}
}

func (r *panicRig) body(s *cuda.Stream) error {
	return r.MarkAt.Launch(s, cuda.LaunchConfig{}, r.x, r.index)
}

func (r *panicRig) node() graph.Kernel {
	return graph.Kernel{Kernel: r.MarkAt, Args: []any{r.x, r.index}}
}

// marking returns a body, and the parameters of a node, whose index is fixed.
func (r *panicRig) marking(index int) (func(*cuda.Stream) error, graph.Kernel) {
	return func(s *cuda.Stream) error { return r.Run(s, r.x, index) }, graph.Kernel{Kernel: r.Mark, Args: []any{r.x, index}}
}

func (r *panicRig) capture(body func(*cuda.Stream) error) *graph.Graph {
	return gt.Own(graph.Capture(r.S, body))(r.t)
}

func (r *panicRig) build(params ...graph.Params) (g *graph.Graph, last []graph.Node) {
	g = gt.Own(graph.New(r.Dev))(r.t)
	for _, p := range params {
		last = []graph.Node{gt.Get(g.Add(p, last...))(r.t)}
	}
	return g, last
}

func (r *panicRig) replay(e *graph.Exec, s *cuda.Stream, index int) error {
	return errors.Join(cuda.Fill(s, r.index, int32(index)), e.Launch(s))
}

func TestEveryKindOfGraphReportsPanics(t *testing.T) {
	for name, build := range map[string]func(*panicRig) *graph.Graph{
		"captured": func(r *panicRig) *graph.Graph { return r.capture(r.body) },
		"forked": func(r *panicRig) *graph.Graph {
			fork := r.Stream()
			return r.capture(func(s *cuda.Stream) error {
				return errors.Join(fork.WaitStream(s), r.body(fork), r.body(s), s.WaitStream(fork))
			})
		},
		"added": func(r *panicRig) *graph.Graph {
			g, last := r.build(r.node(), r.node())
			gt.Get(g.Capture(r.S, r.body, last...))(r.t)
			return g
		},
		"child": func(r *panicRig) *graph.Graph {
			child := r.capture(r.body)
			defer child.Close()
			g, _ := r.build(graph.Child{Graph: child}, graph.Child{Graph: child})
			return g
		},
		"clone": func(r *panicRig) *graph.Graph {
			g := r.capture(r.body)
			defer g.Close()
			return gt.Own(g.Clone())(r.t)
		},
		"captured conditional": func(r *panicRig) *graph.Graph {
			return r.capture(func(s *cuda.Stream) error { return graph.If(s, graph.Value(r.index), r.body, nil) })
		},
		"added conditional": func(r *panicRig) *graph.Graph {
			g, _ := r.build()
			gt.Get(g.If(graph.Value(r.index), func(body *graph.Graph) error { return gt.Err(body.Add(r.node())) }, nil))(r.t)
			return g
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newPanicRig(t)
			g, side := build(r), r.Stream()
			e := gt.Own(g.Instantiate())(t)
			gt.Do(t, g.Close(), r.Module.Close())
			for i, index := range []int{0, 1, 2, 0, 0, 3} {
				s := []*cuda.Stream{r.S, side}[i%2]
				gt.Do(t, r.replay(e, s, index))
				r.Hears(s, index)
			}
			gt.Do(t, r.replay(e, side, 4), e.Close())
			r.Hears(r.S)
			r.Hears(side, 4)
		})
	}
}

func TestReplaysInFlightKeepTheirPanicsApart(t *testing.T) {
	r := newPanicRig(t)
	g, k := r.capture(r.body), gt.Load(t, r.Dev)
	first, second := gt.Own(g.Instantiate())(t), gt.Own(gt.Own(g.Clone())(t).Instantiate())(t)
	events := []*cuda.Event{r.Event(), r.Event(), r.Event(), r.Event()}
	release := k.Block(t, r.S)
	for i, index := range []int{0, 1, 0, 2} {
		gt.Do(t, r.replay([]*graph.Exec{first, second}[i/2], r.S, index), events[i].Record(r.S))
	}
	release()
	panicky.Want(t, events[3].Synchronize(t.Context()), 1, 2)
	panicky.Want(t, events[2].Synchronize(t.Context()), 1)
	panicky.Want(t, events[0].Synchronize(t.Context()))
	r.Hears(r.S, 1, 2)
}

func TestGoroutinesThatShareAGraphHearOfTheirOwnLaunches(t *testing.T) {
	r := newPanicRig(t)
	child, flag := r.capture(r.body), r.index
	var all sync.WaitGroup
	for id := range 4 {
		// Each parent sets the index for the child that they share. A launch is a turn as a whole.
		s, own, random := r.Stream(), r.Word(), rand.New(rand.NewPCG(2, uint64(id)))
		g, _ := r.build(graph.Memcpy[int32]{Dst: flag, Src: own}, graph.Child{Graph: child})
		e := gt.Own(g.Instantiate())(t)
		all.Go(func() {
			for round := range testenv.Size(300, 50) {
				index := random.IntN(2) * (1 + id + 4*round)
				panicky.Want(t, errors.Join(cuda.Fill(s, own, int32(index)), e.Launch(s), cuda.Fill(s, own, 0), e.Launch(s)))
				r.Hears(s, index)
			}
		})
	}
	all.Wait()
}

func TestReplaysNeedNoLaunchOfTheirOwn(t *testing.T) {
	r := newPanicRig(t)
	g, _ := r.build(r.node(), r.node())
	e, side, launches := gt.Own(g.Instantiate())(t), r.Stream(), 0
	gt.Replace(t, &ffi.Driver, "cuLaunchKernelEx", func(*libcuda.CUlaunchConfig, libcuda.CUfunction, *unsafe.Pointer, *unsafe.Pointer) error {
		launches++
		return nil
	})
	for _, s := range []*cuda.Stream{r.S, side, r.S} {
		for i := range 100 {
			gt.Do(t, r.replay(e, s, i/50*i))
		}
		r.Hears(s, 50)
	}
	equal(t, launches, 0)
}

func TestGraphsThatAreNeverWaitedForHoldFewMailboxes(t *testing.T) {
	r := newPanicRig(t)
	var runner graph.Runner
	defer runner.Close()
	e, side, event := gt.Own(r.capture(r.body).Instantiate())(t), r.Stream(), r.Event()
	for range testenv.Size(1000, 500) {
		gt.Do(t, e.Launch(r.S), e.Launch(side), runner.Run(side, r.body), event.Record(side))
		// A raw wait keeps the queues short, and tells the streams nothing.
		gt.Do(t, r.Dev.Do(func() error { return libcuda.EventSynchronize(event.Raw()) }))
	}
	if n := (*core.DeviceRef)(r.Dev).Peek().MailboxesInUse(); n > 500 {
		t.Errorf("%d mailboxes are in use", n)
	}
}

func TestUpdatesChangeWhatPanics(t *testing.T) {
	r := newPanicRig(t)
	var runner graph.Runner
	defer runner.Close()
	_, calm := r.marking(0)
	g, nodes := r.build(calm)
	updated, set, edited := gt.Own(g.Instantiate())(t), gt.Own(g.Instantiate())(t), gt.Own(g.Instantiate())(t)
	for name, run := range map[string]func(func(*cuda.Stream) error, graph.Kernel) error{
		"Update": func(body func(*cuda.Stream) error, _ graph.Kernel) error {
			return errors.Join(updated.Update(r.capture(body)), updated.Launch(r.S))
		},
		"Exec.Set": func(_ func(*cuda.Stream) error, p graph.Kernel) error {
			return errors.Join(set.Set(nodes[0], p), set.Launch(r.S))
		},
		"Node.Set": func(_ func(*cuda.Stream) error, p graph.Kernel) error {
			return errors.Join(nodes[0].Set(p), edited.Update(g), edited.Launch(r.S))
		},
		"Runner": func(body func(*cuda.Stream) error, _ graph.Kernel) error { return runner.Run(r.S, body) },
	} {
		t.Log(name)
		for _, index := range []int{0, 1, 0, 2} { // The entry changes each time, too.
			gt.Do(t, run(r.marking(index)))
			r.Hears(r.S, index)
		}
		gt.Do(t, run(r.marking(3)), run(r.marking(0)), run(r.marking(4)))
		r.Hears(r.S, 3, 4)
	}
	equal(t, runner.Stats().Builds, 1)
}

func TestEventNodesCarryPanics(t *testing.T) {
	r := newPanicRig(t)
	done, side := r.Event(), r.Stream()
	producer, _ := r.build(r.node(), graph.RecordEvent{Event: done})
	consumer, _ := r.build(graph.WaitEvent{Event: done})
	produce, consume := gt.Own(producer.Instantiate())(t), gt.Own(consumer.Instantiate())(t)
	for _, index := range []int{1, 0, 2} {
		gt.Do(t, r.replay(produce, r.S, index), consume.Launch(side))
		panicky.Want(t, done.Synchronize(t.Context()), index)
		r.Hears(side, index)
		r.Hears(r.S, index)
	}
	gt.Do(t, r.Run(side, r.x, 3), r.S.WaitStream(side), r.replay(produce, r.S, 0))
	panicky.Want(t, done.Synchronize(t.Context()), 3)
	panicky.Want(t, r.Dev.Synchronize(t.Context()), 3)
}

func TestARawLaunchsPanicGoesToTheDevice(t *testing.T) {
	r := newPanicRig(t)
	e := gt.Own(r.capture(r.body).Instantiate())(t)
	gt.Do(t, cuda.Fill(r.S, r.index, 1), r.S.Do(func(raw libcuda.CUstream) error { return libcuda.GraphLaunch(e.Raw(), raw) }))
	r.Hears(r.S)
	gt.Do(t, r.replay(e, r.S, 2))
	r.Hears(r.S, 2)
	panicky.Want(t, r.Dev.Synchronize(t.Context()), 1)
}

func TestSnapshotsShowAGoKernelAsItWasLaunched(t *testing.T) {
	r := newPanicRig(t)
	snap := func(index int) *snapshot.Graph {
		body, _ := r.marking(index)
		return gt.Get(r.capture(body).Snapshot())(t)
	}
	fast, general := snap(0), snap(1)
	if k := fast.Nodes[0].Kernel; k.Name != "mark[int32]" || len(k.Args) != 2 {
		t.Errorf("got %+v", k)
	}
	equal(t, len(gt.Get(snapshot.Diff(fast, snap(0)))(t).Changes), 0)
	if changes := gt.Get(snapshot.Diff(fast, general))(t).Changes; len(changes) != 1 || !changes[0].Updatable {
		t.Errorf("a change of one argument gives %+v", changes)
	}
}
