package graph_test

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

// allocating returns a graph that allocates n elements and sets the first to 3.
func (r *rig) allocating(n int) (g *graph.Graph, last graph.Node, buf, first *cuda.Buffer[int32]) {
	g = r.newGraph()
	last, buf, err := graph.Alloc[int32](g, n)
	first = gt.Get(gt.Own(buf, err)(r.t).Slice(0, 1))(r.t)
	return g, gt.Get(g.Add(graph.Memset[int32]{Dst: first, Value: 3}, last))(r.t), buf, first
}

// reserved returns what graphs hold once all work is done.
func (r *rig) reserved() int {
	gt.Used(r.t, r.dev)
	gt.Do(r.t, graph.Trim(r.dev))
	return gt.Get(graph.MemoryInfo(r.dev))(r.t).Reserved
}

func TestAllocateUseAndFreeKeepsMemoryFlat(t *testing.T) {
	r := newRig(t)
	const n = 4096
	before := r.reserved()
	g, last, buf, first := r.allocating(n)
	last = gt.Get(g.Add(graph.Kernel{Kernel: r.CountOther, Args: []any{first, int32(0), int32(1), r.x}}, last))(t)
	gt.Get(g.Add(graph.Free[int32]{Buffer: buf}, last))(t)
	snap := r.snapshot(g)
	equal(t, listing(snap), "memory-alloc, memset, kernel count_other, memory-free; 0>1 1>2 2>3")
	equal(t, []snapshot.Allocation{*snap.Nodes[0].Allocation, *snap.Nodes[3].Allocation}, []snapshot.Allocation{{Address: address(buf), Bytes: 4 * n}, {Address: address(buf)}})

	exec := r.run(g)
	gt.Do(t, buf.Close(), r.s.Synchronize(t.Context()))
	once := gt.Get(graph.MemoryInfo(r.dev))(t)
	if min(once.Reserved, once.PeakReserved, once.PeakUsed) < 4*n {
		t.Errorf("after one launch: %+v", once)
	}
	for range 10_000 - 1 {
		gt.Do(t, exec.Launch(r.s))
	}
	gt.Holds(t, r.s, r.x, 10_000)
	equal(t, gt.Get(graph.MemoryInfo(r.dev))(t), once)
	gt.Do(t, exec.Close(), g.Close())
	equal(t, r.reserved(), before)
}

func TestAnAllocationOutlivesItsLaunch(t *testing.T) {
	r := newRig(t)
	g, _, buf, first := r.allocating(words)
	exec := r.run(g)
	gt.Holds(t, r.s, first, 3)
	gt.Refused(t, exec.Launch(r.s), libcuda.CUDA_ERROR_INVALID_VALUE, "allocated still")

	later, _ := r.chainOf(graph.Memcpy[int32]{Dst: r.x, Src: first}, graph.Free[int32]{Buffer: buf})
	freeing := r.run(later)
	gt.Holds(t, r.s, r.x, 3)
	gt.Refused(t, freeing.Launch(r.s), libcuda.CUDA_ERROR_INVALID_VALUE, "freed already")
	gt.Do(t, exec.Launch(r.s), freeing.Launch(r.s))
}

func TestCloseFreesWhatALaunchLeftAllocated(t *testing.T) {
	r := newRig(t)
	before := r.reserved()
	g, _, buf, first := r.allocating(words)
	exec := gt.Own(g.Instantiate(graph.WithAutoFree()))(t)
	gt.Do(t, exec.Launch(r.s), exec.Launch(r.s), exec.Close(), g.Close())
	if r.reserved() < before+4*words {
		t.Error("the memory went with its graph")
	}
	gt.Holds(t, r.s, first, 3)
	gt.Do(t, buf.Close())
	equal(t, r.reserved(), before)
}

func TestUpdatesOfAllocations(t *testing.T) {
	r := newRig(t)
	// build returns a graph that allocates, writes the last element, reads it into r.x and frees.
	build := func(n int, write func(last *cuda.Buffer[int32]) graph.Params) *graph.Graph {
		g := r.newGraph()
		node, buf, err := graph.Alloc[int32](g, n)
		last := gt.Get(gt.Own(buf, err)(t).Slice(n-1, n))(t)
		for _, p := range []graph.Params{write(last), graph.Memcpy[int32]{Dst: r.x, Src: last}, graph.Free[int32]{Buffer: buf}} {
			node = gt.Get(g.Add(p, node))(t)
		}
		return g
	}
	copying := func(v int32) func(*cuda.Buffer[int32]) graph.Params {
		return func(last *cuda.Buffer[int32]) graph.Params { return graph.Memcpy[int32]{Dst: last, Src: r.ints(v)} }
	}
	exec := r.run(build(1024, copying(1)))
	gt.Do(t, exec.Update(build(1<<24, copying(2))), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 2)
	plain := build(1024, func(*cuda.Buffer[int32]) graph.Params { return copying(3)(r.ints(0)) })
	r.refusal(exec.Update(plain), graph.UpdateParametersChanged, "node 1 (memcpy): destination changed from graph to device memory")

	setting := func(last *cuda.Buffer[int32]) graph.Params { return graph.Memset[int32]{Dst: last, Value: 4} }
	g := build(1024, setting)
	exec = r.run(g)
	r.refusal(exec.Update(build(1024, setting)), graph.UpdateFailed, "node 1 (memset) is in the graph's own allocation")
	gt.Do(t, exec.Update(g), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 4)
}

func TestTheRulesOfAllocationsAreNamed(t *testing.T) {
	r := newRig(t)
	g, last, buf, first := r.allocating(8)
	free := gt.Get(g.Add(graph.Free[int32]{Buffer: buf}, last))(t)
	r.run(g)
	gt.Refused(t, gt.Err(g.Add(graph.Free[int32]{Buffer: first})), cuda.ErrInvalid, "whole buffer")
	testenv.WantError(t, gt.Err(g.Add(graph.Free[int32]{Buffer: buf}, last)), "by one node")
	testenv.WantError(t, gt.Err(g.Instantiate()), "one executable at a time")
	testenv.WantError(t, gt.Err(g.Clone()), "cannot be copied")
	testenv.WantError(t, gt.Err(r.newGraph().Add(graph.Child{Graph: g})), "cannot be copied")
	testenv.WantError(t, last.Remove(), "allocation or free nodes")
	testenv.WantError(t, g.RemoveEdge(last, free), "allocation or free nodes")
	for _, n := range []int{0, -1, 1 << 62} {
		_, _, err := graph.Alloc[int32](g, n)
		gt.Refused(t, err, cuda.ErrInvalid, "graph.Alloc")
	}
}

func TestStreamWorkNeedsTheAllocation(t *testing.T) {
	r := newRig(t)
	g, _, buf, first := r.allocating(8)
	freeing, _ := r.chainOf(graph.Free[int32]{Buffer: buf})
	refused := func() {
		t.Helper()
		for _, err := range []error{cuda.Fill(r.s, first, 1), r.adding(buf, 1)(r.s), gt.Err(cuda.Download(r.s, buf))} {
			gt.Refused(t, err, cuda.ErrInvalid, "graph.Alloc is not allocated")
		}
	}
	refused()
	exec := r.run(g)
	gt.Holds(t, r.s, first, 3)
	free := r.run(freeing)
	refused()

	gt.Do(t, r.s.Do(func(raw libcuda.CUstream) error { return libcuda.GraphLaunch(exec.Raw(), raw) }, buf))
	gt.Holds(t, r.s, first, 3)
	gt.Do(t, free.Launch(r.s))
}
