package graph_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestEdgesAreAddedAndRemoved(t *testing.T) {
	r := newRig(t)
	g, n := r.chainOf(r.add(r.x, 1), graph.Memset[int32]{Dst: r.x, Value: 10})
	r.run(g)
	gt.Holds(t, r.s, r.x, 10)
	gt.Do(t, g.RemoveEdge(n[0], n[1]), g.AddEdge(n[1], n[0], graph.EdgeData{}))
	r.run(g)
	gt.Holds(t, r.s, r.x, 11)

	_, foreign := r.chainOf(graph.Empty{})
	gt.Refused(t, g.AddEdge(n[1], n[0], graph.EdgeData{}), cuda.ErrInvalid, "already")
	gt.Refused(t, g.RemoveEdge(n[0], n[1]), cuda.ErrInvalid, "no edge")
	gt.Refused(t, g.AddEdge(n[0], n[0], graph.EdgeData{}), cuda.ErrInvalid, "twice")
	gt.Refused(t, g.AddEdge(n[0], n[1], graph.Programmatic()), cuda.ErrInvalid, "between kernels")
	gt.Refused(t, gt.Err(g.Add(graph.Empty{}, foreign...)), cuda.ErrInvalid, "another graph")

	gt.Do(t, g.AddEdge(n[0], n[1], graph.EdgeData{}))
	_, err := g.Instantiate()
	gt.Refused(t, err, libcuda.CUDA_ERROR_INVALID_VALUE, "cycle")
	if e, ok := errors.AsType[*graph.InstantiateError](err); !ok || e.Result != libcuda.CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE {
		t.Errorf("got %v", err)
	}
}

func TestRemovingANodeLetsGoOfItsMemory(t *testing.T) {
	r := newRig(t)
	before := gt.Used(t, r.dev)
	x := gt.Get(cuda.Upload(r.s, make([]int32, words)))(t)
	g, n := r.chainOf(r.add(r.x, 1), r.add(x, 1), graph.Empty{})
	exec := r.run(g)
	gt.Do(t, x.Close(), n[1].Remove(), exec.Launch(r.s))
	equal(t, gt.Used(t, r.dev)-before, 4*words)
	gt.Do(t, exec.Close())
	equal(t, gt.Used(t, r.dev), before)
	equal(t, listing(r.snapshot(g)), "kernel add, empty")
	equal(t, gt.Get(g.Nodes())(t), []graph.Node{n[0], n[2]})
	gt.Refused(t, n[1].Remove(), cuda.ErrClosed, "removed")
	gt.Refused(t, gt.Err(g.Add(graph.Empty{}, n[1])), cuda.ErrClosed, "removed")
	equal(t, n[1].Raw(), 0)
}

func TestACloneIsChangedApart(t *testing.T) {
	r := newRig(t)
	g := r.capture(r.adding(r.x, 1, 10))
	second := gt.Get(g.Nodes())(t)[1]
	gt.Do(t, second.SetLabel("second"))
	clone := gt.Own(g.Clone())(t)
	twin := gt.Get(clone.Find(second))(t)
	equal(t, gt.Get(twin.Params())(t), nil)
	gt.Do(t, twin.Set(r.add(r.x, 100)))
	r.run(g)
	r.run(clone)
	gt.Holds(t, r.s, r.x, 112)
	equal(t, listing(r.snapshot(clone)), `kernel add, kernel add "second"; 0>1`)
	gt.Refused(t, gt.Err(clone.Find(r.chain(g, graph.Empty{})[0])), cuda.ErrInvalid, "no copy")
}

func TestCaptureIntoAGraph(t *testing.T) {
	r := newRig(t)
	fork, y := gt.Own(r.dev.NewStream())(t), r.ints(0)
	g, first := r.chainOf(graph.Memset[int32]{Dst: r.x, Value: 5})
	last := gt.Get(g.Capture(r.s, func(s *cuda.Stream) error {
		gt.Refused(t, gt.Err(g.Add(graph.Empty{})), cuda.ErrCapturing)
		return cmp.Or(fork.WaitStream(s), r.adding(r.x, 1)(s), graph.Label(fork, "aside", r.adding(y, 1)))
	}, first...))(t)
	gt.Get(g.Add(graph.Memcpy[int32]{Dst: y, Src: r.x}, last...))(t)
	r.run(g)
	gt.Holds(t, r.s, y, 6)
	equal(t, listing(r.snapshot(g)), `memset, kernel add, kernel add "aside", memcpy; 0>1 0>2 1>3 2>3`)
	equal(t, gt.Get(g.Capture(r.s, r.adding(r.x), first...))(t), first)
}

func TestAFailedCaptureSpoilsTheGraphItAddedTo(t *testing.T) {
	boom := errors.New("boom")
	for want, body := range map[string]func(*cuda.Stream) error{
		"boom":                func(*cuda.Stream) error { panic(boom) },
		"cuStreamSynchronize": func(s *cuda.Stream) error { return s.Do(libcuda.StreamSynchronize) },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			g, _ := r.chainOf(r.add(r.x, 1))
			exec := r.run(g)
			_, err := g.Capture(r.s, func(s *cuda.Stream) error { return cmp.Or(r.adding(r.x, 100)(s), body(s)) })
			testenv.WantError(t, err, want)
			gt.Refused(t, gt.Err(g.Instantiate()), cuda.ErrInvalid, "can only be closed", want)
			gt.Do(t, g.Close(), exec.Launch(r.s))
			testenv.WantError(t, exec.Update(r.capture(r.adding(r.x, 1, 1))), "TOPOLOGY")
			gt.Holds(t, r.s, r.x, 2)
		})
	}
}

func TestLabelsNest(t *testing.T) {
	r := newRig(t)
	step := func(s *cuda.Stream) error {
		return cmp.Or(r.adding(r.x, 1)(s), graph.Label(s, "layer 3", func(s *cuda.Stream) error {
			return cmp.Or(graph.Label(s, "attention", r.adding(r.x, 1)), r.adding(r.x, 1)(s))
		}))
	}
	equal(t, listing(r.snapshot(r.capture(step))), `kernel add, kernel add "layer 3/attention", kernel add "layer 3"; 0>1 1>2`)
	gt.Do(t, step(r.s))
	gt.Holds(t, r.s, r.x, 3)
}
