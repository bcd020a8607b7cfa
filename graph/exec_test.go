package graph_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

const words = 1 << 20

func TestCloneOutlivesEverythingItUses(t *testing.T) {
	r := newRig(t)
	out := gt.Own(cuda.Alloc[int32](r.s, words))(t)
	before := gt.Used(t, r.dev)
	x := gt.Get(cuda.Upload(r.s, slices.Repeat([]int32{5}, words)))(t)
	calls := 0
	g := gt.Get(graph.Capture(r.s, func(s *cuda.Stream) error {
		return cmp.Or(r.adding(x, 1)(s), cuda.Copy(s, out, x), s.Callback(func() error { calls++; return nil }))
	}))(t)
	clone := gt.Get(g.Clone())(t)
	gt.Do(t, g.Close(), x.Close(), r.Close())
	exec := gt.Get(clone.Instantiate())(t)
	gt.Do(t, clone.Close())
	core.Collect()

	other := gt.Get(cuda.Upload(r.s, slices.Repeat([]int32{-1}, words)))(t)
	gt.Do(t, exec.Launch(r.s), exec.Launch(r.s), other.Close())
	gt.Holds(t, r.s, out, slices.Repeat([]int32{7}, words)...)
	if used := gt.Used(t, r.dev); used != before+4*words || calls != 2 {
		t.Errorf("%d bytes more are used while the executable is open; %d calls", used-before, calls)
	}
	gt.Do(t, exec.Close())
	if used := gt.Used(t, r.dev); used != before || core.RegisteredCallbacks() != 0 {
		t.Errorf("%d bytes and %d callbacks remain after the last Close", used-before, core.RegisteredCallbacks())
	}
	gt.Refused(t, exec.Launch(r.s), cuda.ErrClosed)
	gt.Refused(t, gt.Err(g.Instantiate()), cuda.ErrClosed)
}

func TestQueuedLaunchOutlivesUpdateAndClose(t *testing.T) {
	r := newRig(t)
	other := gt.Own(r.dev.NewStream())(t)
	checking := func(value int32) *graph.Graph {
		x := gt.Get(cuda.Upload(other, slices.Repeat([]int32{value}, words)))(t)
		defer x.Close()
		return gt.Get(graph.Capture(other, func(s *cuda.Stream) error {
			return r.CountOther.Launch(s, cuda.Linear(words), x, value, int32(words), r.x)
		}))(t)
	}
	first, second := checking(1), checking(2)
	exec := gt.Get(first.Instantiate())(t)
	release := r.Block(t, r.s)
	gt.Do(t, exec.Launch(r.s), first.Close(), exec.Update(second), second.Close(), exec.Launch(r.s), exec.Close())
	core.Reap()
	for range 4 {
		gt.Own(cuda.Upload(other, slices.Repeat([]int32{-1}, words)))(t)
	}
	gt.Do(t, other.Synchronize(t.Context()))
	release()
	gt.Holds(t, r.s, r.x, 0)
}

func TestCallbackFailureGoesToTheLaunchingStream(t *testing.T) {
	r := newRig(t)
	other, boom := gt.Own(r.dev.NewStream())(t), errors.New("boom")
	exec := gt.Own(r.capture(func(s *cuda.Stream) error { return s.Callback(func() error { return boom }) }).Instantiate())(t)
	gt.Do(t, exec.Launch(other))
	gt.Refused(t, other.Synchronize(t.Context()), boom)
	gt.Do(t, r.s.Synchronize(t.Context()))
}

func TestGraphsFromManyGoroutines(t *testing.T) {
	r := newRig(t)
	g := r.capture(r.adding(r.x, 1))
	exec := r.run(g)
	var wg sync.WaitGroup
	for range 16 {
		s := gt.Own(r.dev.NewStream())(t)
		wg.Go(func() {
			for range 20 {
				next, errNext := graph.Capture(s, r.adding(r.x, 1))
				clone, errClone := g.Clone()
				if err := errors.Join(errNext, errClone, exec.Update(next), exec.Launch(s), exec.Update(clone), next.Close(), clone.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	gt.Do(t, r.dev.Synchronize(t.Context()))
	gt.Holds(t, r.s, r.x, 1+16*20)
}

func TestForgottenGraphsAreReclaimed(t *testing.T) {
	r := newRig(t)
	gt.Forget(t, func() {
		g := gt.Get(graph.Capture(r.s, r.adding(gt.Get(cuda.Upload(r.s, []int32{0}))(t), 1)))(t)
		gt.Do(t, gt.Get(g.Instantiate())(t).Launch(r.s))
	})
}

func TestLaunchDoesNotAllocate(t *testing.T) {
	r := newRig(t)
	exec := r.run(r.capture(r.adding(r.x, 1)))
	gt.NoAllocs(t, func() {
		if err := cmp.Or(exec.Launch(r.s), r.s.Synchronize(context.Background())); err != nil {
			t.Fatal(err)
		}
	})
}

func TestExecSetsEachTypeOfNode(t *testing.T) {
	r := newRig(t)
	filled, copied, fromChild, words := r.ints(0, 0), r.ints(0), r.ints(0), gt.Own(cuda.AllocPinned[uint32](r.dev, 1))(t)
	events := []*cuda.Event{gt.Own(r.dev.NewEvent())(t), gt.Own(r.dev.NewEvent())(t)}
	called := 0
	params := func(v int32) []graph.Params {
		source, child := gt.Get(cuda.Upload(r.s, []int32{v}))(t), r.newGraph()
		t.Cleanup(func() { gt.Do(t, source.Close()) })
		r.chain(child, r.add(fromChild, v))
		return []graph.Params{
			r.add(r.x, v), graph.Memset[int32]{Dst: gt.Get(filled.Slice(0, int(v)))(t), Value: v}, graph.Memcpy[int32]{Dst: copied, Src: source},
			graph.Host{Func: func() error { called = int(v); return nil }}, graph.Child{Graph: child},
			graph.WaitEvent{Event: events[v-1]}, graph.RecordEvent{Event: events[v-1]}, graph.BatchMemOp{Ops: []graph.MemOp{graph.WriteValue(words, uint32(v))}},
		}
	}
	check := func(v, sum int32) {
		t.Helper()
		gt.Holds(t, r.s, r.x, sum)
		gt.Holds(t, r.s, fromChild, sum)
		gt.Holds(t, r.s, copied, v)
		gt.Holds(t, r.s, gt.Get(filled.Slice(0, int(v)))(t), slices.Repeat([]int32{v}, int(v))...)
		equal(t, []int{called, int(words.Data()[0])}, []int{int(v), int(v)})
		gt.Do(t, gt.Err(cuda.Elapsed(t.Context(), events[0], events[v-1]))) // It fails for one that was never recorded.
	}
	g, nodes := r.chainOf(params(1)...)
	exec := r.run(g)
	check(1, 1)
	for i, p := range params(2) {
		gt.Do(t, exec.Set(nodes[i], p))
	}
	gt.Do(t, exec.Launch(r.s))
	check(2, 3)

	r.run(g) // The graph is as it was.
	check(1, 4)
	for i, p := range params(2) {
		if _, isChild := p.(graph.Child); isChild {
			gt.Refused(t, nodes[i].Set(p), cuda.ErrInvalid, "cannot set the parameters of a graph node")
		} else {
			gt.Do(t, nodes[i].Set(p))
		}
	}
	gt.Do(t, r.adding(fromChild, 1)(r.s))
	r.run(g)
	check(2, 6)
}

func TestExecSetKeepsAliveOnlyWhatItUses(t *testing.T) {
	r := newRig(t)
	out := gt.Own(cuda.Alloc[int32](r.s, words))(t)
	g, nodes := r.chainOf(graph.Memcpy[int32]{Dst: out, Src: gt.Own(cuda.Alloc[int32](r.s, words))(t)})
	exec := gt.Own(g.Instantiate())(t)
	before := gt.Used(t, r.dev)
	for v := range int32(5) {
		x := gt.Get(cuda.Upload(r.s, slices.Repeat([]int32{v}, words)))(t)
		gt.Do(t, exec.Set(nodes[0], graph.Memcpy[int32]{Dst: out, Src: x}), x.Close())
		other := gt.Get(cuda.Upload(r.s, slices.Repeat([]int32{-1}, words)))(t)
		gt.Do(t, exec.Launch(r.s), other.Close())
		gt.Holds(t, r.s, out, slices.Repeat([]int32{v}, words)...)
	}
	equal(t, gt.Used(t, r.dev)-before, 4*words)
	gt.Do(t, exec.Update(g))
	equal(t, gt.Used(t, r.dev), before)
}

func TestExecSetRefusals(t *testing.T) {
	r := newRig(t)
	host := gt.Own(cuda.AllocPinned[int32](r.dev, 1))(t)
	g, nodes := r.chainOf(r.add(r.x, 1), graph.Memcpy[int32]{Dst: r.ints(0), Src: r.x}, graph.Empty{})
	exec := r.run(g)
	_, foreign := r.chainOf(r.add(r.x, 1))
	cooperative := r.add(r.x, 5)
	cooperative.Config.Cooperative = true
	gt.Refused(t, exec.Set(foreign[0], r.add(r.x, 5)), cuda.ErrInvalid, "not from the graph")
	gt.Refused(t, exec.Set(nodes[1], r.add(r.x, 5)), cuda.ErrInvalid, "a memcpy node cannot take the parameters of a kernel node")
	gt.Refused(t, exec.Set(nodes[0], cooperative), cuda.ErrInvalid, "attributes")
	gt.Refused(t, exec.Set(nodes[1], graph.Memcpy[int32]{Dst: host, Src: r.x}), libcuda.CUDA_ERROR_INVALID_VALUE, "same kinds of memory")
	gt.Refused(t, exec.Set(r.chain(g, r.add(r.x, 5))[0], r.add(r.x, 5)), libcuda.CUDA_ERROR_INVALID_VALUE, "added after")
	gt.Refused(t, exec.SetEnabled(nodes[2], false), cuda.ErrInvalid, "empty node cannot be disabled")
	gt.Do(t, g.Close())
	gt.Refused(t, exec.Set(nodes[0], r.add(r.x, 5)), cuda.ErrClosed)
	gt.Do(t, exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 2)
}

func TestAnOptionsRefusalNamesTheNode(t *testing.T) {
	r := newRig(t)
	g, nodes := r.chainOf(r.add(r.x, 1))
	exec := gt.Own(g.Instantiate(graph.WithDeviceLaunch()))(t)
	gt.Do(t, exec.Upload(r.s), exec.Launch(r.s), gt.Err(g.Add(graph.Host{Func: t.Context().Err}, nodes...)))
	gt.Holds(t, r.s, r.x, 1)
	testenv.WantError(t, gt.Err(g.Instantiate(graph.WithDeviceLaunch())), "node 1 (host): the options do not allow such a node")
}

func TestDisabledNodesArePassedOver(t *testing.T) {
	r := newRig(t)
	g, nodes := r.chainOf(r.add(r.x, 1), r.add(r.x, 10), r.add(r.x, 100))
	exec := gt.Own(g.Instantiate())(t)
	gt.Do(t, exec.Upload(r.s), exec.SetEnabled(nodes[1], false), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 101)
	gt.Do(t, exec.Update(r.capture(r.adding(r.x, 2, 20, 200))), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 303)
	equal(t, []bool{gt.Get(exec.Enabled(nodes[0]))(t), gt.Get(exec.Enabled(nodes[1]))(t)}, []bool{true, false})
	gt.Do(t, exec.SetEnabled(nodes[1], true), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 525)
}

func TestOneGraphFromManyGoroutines(t *testing.T) {
	r := newRig(t)
	g, first := r.chainOf(r.add(r.x, 0))
	exec := r.run(g)
	sums := make([]*cuda.Buffer[int32], 8)
	var wg sync.WaitGroup
	for i := range sums {
		sums[i] = r.ints(0)
		s := gt.Own(r.dev.NewStream())(t)
		wg.Go(func() {
			last := first[0]
			for range 20 {
				n, errAdd := g.Add(r.add(sums[i], 0), last)
				spare, errSpare := g.Add(graph.Empty{})
				e, errExec := g.Instantiate()
				if err := errors.Join(errAdd, errSpare, errExec, n.Set(r.add(sums[i], 1)), n.SetLabel("mine"), g.AddEdge(n, spare, graph.EdgeData{}), spare.Remove(),
					gt.Err(g.Snapshot()), e.Close(), exec.Set(first[0], r.add(r.x, 1)), exec.Launch(s)); err != nil {
					t.Error(err)
				}
				last = n
			}
		})
	}
	wg.Wait()
	r.run(g)
	for _, sum := range sums {
		gt.Holds(t, r.s, sum, 20)
	}
	gt.Do(t, r.dev.Synchronize(t.Context()))
	gt.Holds(t, r.s, r.x, 8*20)
}
