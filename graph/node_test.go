package graph_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

// Semaphores, allocations and conditionals have files of their own.

func address(m interface{ Raw() libcuda.CUdeviceptr }) snapshot.Address {
	return snapshot.Address(m.Raw())
}

// stillBusy fails the test if s finishes soon.
func (r *rig) stillBusy(s *cuda.Stream) {
	r.t.Helper()
	e := gt.Own(r.dev.NewEvent())(r.t)
	gt.Do(r.t, e.Record(s))
	if time.Sleep(20 * time.Millisecond); gt.Get(e.Done())(r.t) {
		r.t.Error("the stream did not wait")
	}
}

func TestNodeTypesHaveTheDriversValues(t *testing.T) {
	for raw, kind := range map[libcuda.CUgraphNodeType]graph.NodeType{
		libcuda.CU_GRAPH_NODE_TYPE_KERNEL: graph.NodeKernel, libcuda.CU_GRAPH_NODE_TYPE_MEMCPY: graph.NodeMemcpy,
		libcuda.CU_GRAPH_NODE_TYPE_MEMSET: graph.NodeMemset, libcuda.CU_GRAPH_NODE_TYPE_HOST: graph.NodeHost,
		libcuda.CU_GRAPH_NODE_TYPE_GRAPH: graph.NodeGraph, libcuda.CU_GRAPH_NODE_TYPE_EMPTY: graph.NodeEmpty,
		libcuda.CU_GRAPH_NODE_TYPE_WAIT_EVENT: graph.NodeWaitEvent, libcuda.CU_GRAPH_NODE_TYPE_EVENT_RECORD: graph.NodeEventRecord,
		libcuda.CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL: graph.NodeExternalSemaphoresSignal, libcuda.CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT: graph.NodeExternalSemaphoresWait,
		libcuda.CU_GRAPH_NODE_TYPE_MEM_ALLOC: graph.NodeMemoryAlloc, libcuda.CU_GRAPH_NODE_TYPE_MEM_FREE: graph.NodeMemoryFree,
		libcuda.CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: graph.NodeBatchMemOp, libcuda.CU_GRAPH_NODE_TYPE_CONDITIONAL: graph.NodeConditional,
	} {
		equal(t, graph.NodeType(raw), kind)
	}
	for i := range graph.UpdateAttributesChanged + 1 {
		equal(t, i.String(), libcuda.CUgraphExecUpdateResult(i).String())
	}
}

func TestKernelNode(t *testing.T) {
	r := newRig(t)
	_, greatest, err := r.dev.PriorityRange()
	p := graph.Kernel{Kernel: r.Add, Args: []any{r.x, int32(7), int32(1)}, Priority: greatest,
		Config: cuda.LaunchConfig{Grid: cuda.Dim3{X: 2}, Block: cuda.Dim3{X: 32}, SharedBytes: 60 << 10, Cooperative: true}}
	g, nodes := r.chainOf(p, graph.Kernel{Kernel: gt.Get(r.Kernel("space::generic<int, 4>"))(t), Args: []any{r.ints(0)}})
	p.Args[1] = int32(-1)
	gt.Do(t, err, gt.Own(g.Instantiate(graph.WithNodePriorities()))(t).Launch(r.s))
	gt.Holds(t, r.s, r.x, 7)

	snap := r.snapshot(g)
	equal(t, *snap.Nodes[0].Kernel, snapshot.Kernel{
		Symbol: "add", Name: "add", Grid: snapshot.Dim3{2, 1, 1}, Block: snapshot.Dim3{32, 1, 1}, SharedBytes: 60 << 10, Cooperative: true, Priority: greatest,
		Args: [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(r.x.Raw())), {7, 0, 0, 0}, {1, 0, 0, 0}},
	})
	equal(t, snap.Nodes[1].Kernel.Name, "space::generic<int, 4>")
	equal(t, gt.Get(nodes[1].Snapshot())(t), snap.Nodes[1])

	gt.Do(t, nodes[0].SetPriority(0))
	got, _ := gt.Get(nodes[0].Params())(t).(graph.Kernel)
	equal(t, []any{got.Args[1], got.Config, got.Priority, gt.Get(nodes[0].Snapshot())(t).Kernel.Priority}, []any{int32(7), p.Config, 0, 0})
}

func TestMemcpyNode(t *testing.T) {
	r := newRig(t)
	host, managed := gt.Own(cuda.AllocPinned[int32](r.dev, 12))(t), gt.Own(cuda.AllocManaged[int32](r.dev, 8))(t)
	whole, corner := r.ints(make([]int32, 12)...), r.ints(make([]int32, 4)...)
	g, _ := r.chainOf(
		graph.Memcpy[int32]{Dst: whole, Src: host},
		graph.Memcpy[int32]{Dst: corner, Src: whole, Region: graph.Region{Width: 2, Height: 2}, SrcPitch: cuda.Pitch{Row: 3}},
		graph.Memcpy[int32]{Dst: managed, Src: whole, Region: graph.Region{Width: 2, Height: 2, Depth: 2}, SrcPitch: cuda.Pitch{Row: 3, Plane: 6}})
	copy(host.Data(), []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}) // It is read at the launch.
	r.run(g)
	gt.Holds(t, r.s, corner, 0, 1, 3, 4)
	gt.Holds(t, r.s, managed, 0, 1, 3, 4, 6, 7, 9, 10)

	place := func(kind snapshot.Memory, at snapshot.Address, pitch, rows int) snapshot.Place {
		return snapshot.Place{Memory: kind, Address: at, Pitch: pitch, Rows: rows}
	}
	for i, want := range []*snapshot.Copy{
		snapshot.NewCopy(place("host", address(host), 0, 0), place("device", address(whole), 0, 0), 48, 1, 1),
		snapshot.NewCopy(place("device", address(whole), 12, 0), place("device", address(corner), 8, 0), 8, 2, 1),
		snapshot.NewCopy(place("device", address(whole), 12, 2), place("managed", address(managed), 8, 2), 8, 2, 2),
	} {
		equal(t, *r.snapshot(g).Nodes[i].Copy, *want)
	}
}

func TestMemsetNode(t *testing.T) {
	r := newRig(t)
	x, wide := r.ints(make([]int32, 6)...), gt.Own(cuda.Upload(r.s, []float64{1, 2}))(t)
	g, _ := r.chainOf(graph.Memset[int32]{Dst: x, Value: 9}, graph.Memset[int32]{Dst: x, Value: 5, Region: graph.Region{Width: 2, Height: 2}, Pitch: 4}, graph.Memset[float64]{Dst: wide})
	r.run(g)
	gt.Holds(t, r.s, x, 5, 5, 9, 9, 5, 5)
	gt.Holds(t, r.s, wide, 0, 0)
	snap := r.snapshot(g)
	equal(t, *snap.Nodes[0].Fill, snapshot.Fill{Address: address(x), Value: 9, ElementSize: 4, Width: 6, Height: 1})
	equal(t, *snap.Nodes[1].Fill, snapshot.Fill{Address: address(x), Value: 5, ElementSize: 4, Width: 2, Height: 2, Pitch: 16})
}

func TestNodesOfMoreThan4GiB(t *testing.T) {
	cudatest.NeedGPU(t, "it touches 8 GiB")
	r := newRig(t)
	const n = 1<<32 + 16
	x, y := gt.Own(cuda.Alloc[byte](r.s, n))(t), gt.Own(cuda.Alloc[byte](r.s, n))(t)
	g, _ := r.chainOf(graph.Memset[byte]{Dst: x, Value: 7}, graph.Memset[byte]{Dst: y, Value: 1}, graph.Memcpy[byte]{Dst: y, Src: x})
	r.run(g)
	gt.Holds(t, r.s, gt.Get(y.Slice(n-2, n))(t), 7, 7)
}

func TestHostNode(t *testing.T) {
	r := newRig(t)
	host, boom := gt.Own(cuda.AllocPinned[int32](r.dev, 1))(t), errors.New("boom")
	var seen []int32
	g, _ := r.chainOf(r.add(r.x, 3), graph.Memcpy[int32]{Dst: host, Src: r.x}, graph.Host{Func: func() error {
		if seen = append(seen, host.Data()[0]); len(seen) == 2 {
			return boom
		}
		return nil
	}})
	gt.Do(t, r.run(g).Launch(r.s))
	gt.Refused(t, r.s.Synchronize(t.Context()), boom)
	equal(t, seen, []int32{3, 6})
	equal(t, listing(r.snapshot(g)), "kernel add, memcpy, host; 0>1 1>2")
}

func TestChildNodeIsACopyThatKeepsItsMemory(t *testing.T) {
	r := newRig(t)
	source := gt.Get(cuda.Upload(r.s, []int32{5}))(t)
	inner, nodes := r.chainOf(graph.Memcpy[int32]{Dst: r.x, Src: source}, r.add(r.x, 1))
	gt.Do(t, nodes[0].SetLabel("load"))
	middle, _ := r.chainOf(graph.Child{Graph: inner}, r.add(r.x, 10))
	outer, _ := r.chainOf(graph.Child{Graph: middle})
	gt.Do(t, nodes[1].Set(r.add(r.x, 1000)), inner.Close(), middle.Close(), source.Close())
	r.ints(-1)
	r.run(outer)
	gt.Holds(t, r.s, r.x, 16)
	equal(t, listing(r.snapshot(outer)), `graph {graph {memcpy "load", kernel add; 0>1}, kernel add; 0>1}`)
}

func TestEmptyNodeOrdersOthers(t *testing.T) {
	r := newRig(t)
	y, host := r.ints(0), gt.Own(cuda.AllocPinned[int32](r.dev, 1))(t)
	g, read := r.chainOf(graph.Memcpy[int32]{Dst: host, Src: y})
	slow := r.chain(g, graph.Host{Func: func() error { time.Sleep(10 * time.Millisecond); return nil }}, r.add(y, 4))
	gt.Do(t, g.AddEdge(gt.Get(g.Add(graph.Empty{}, slow[1], r.chain(g, r.add(r.x, 1))[0]))(t), read[0], graph.EdgeData{}))
	r.run(g)
	gt.Holds(t, r.s, host, 4)
	equal(t, listing(r.snapshot(g)), "memcpy, host, kernel add, kernel add, empty; 4>0 1>2 2>4 3>4")
}

func TestEventNodes(t *testing.T) {
	r := newRig(t)
	producer, consumer := gt.Own(r.dev.NewStream())(t), gt.Own(r.dev.NewStream())(t)
	ready, done, out := gt.Own(r.dev.NewEvent())(t), gt.Own(r.dev.NewEvent())(t), r.ints(0)
	g, _ := r.chainOf(graph.WaitEvent{Event: ready}, r.add(r.x, 1), graph.RecordEvent{Event: done})
	exec := gt.Own(g.Instantiate())(t)
	gt.Do(t, r.s.Synchronize(t.Context()))
	release := r.Block(t, producer)
	gt.Do(t, r.adding(r.x, 10)(producer), ready.Record(producer), exec.Launch(r.s), consumer.WaitEvent(done), cuda.Copy(consumer, out, r.x))
	r.stillBusy(r.s)
	r.stillBusy(consumer)
	release()
	gt.Holds(t, consumer, out, 11)
	gt.Do(t, ready.Close(), done.Close(), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 12)
	equal(t, listing(r.snapshot(g)), "wait-event, kernel add, event-record; 0>1 1>2")
}

func TestBatchMemOpNode(t *testing.T) {
	r := newRig(t)
	narrow, wide := gt.Own(cuda.AllocPinned[uint32](r.dev, 1))(t), gt.Own(cuda.AllocPinned[uint64](r.dev, 1))(t)
	global := gt.Get(cuda.Global[uint32](r.Module, "total"))(t)
	g, _ := r.chainOf(graph.BatchMemOp{Ops: []graph.MemOp{
		graph.WaitValue(narrow, libcuda.CU_STREAM_WAIT_VALUE_GEQ, 3), graph.WriteValue(wide, 1<<40),
		graph.WaitValue(wide, libcuda.CU_STREAM_WAIT_VALUE_EQ, 1<<40), graph.WriteValue(global, 77),
	}})
	word := &narrow.Data()[0]
	*word, wide.Data()[0] = 2, 0
	defer atomic.StoreUint32(word, 4)
	r.run(g)
	r.stillBusy(r.s)
	atomic.StoreUint32(word, 4)
	gt.Holds(t, r.s, wide, 1<<40)
	gt.Holds(t, r.s, global, 77)
	equal(t, r.snapshot(g).Nodes[0].MemOps, []snapshot.MemOp{
		{Op: "WAIT_VALUE_32", Address: address(narrow), Value: 3}, {Op: "WRITE_VALUE_64", Address: address(wide), Value: 1 << 40},
		{Op: "WAIT_VALUE_64", Address: address(wide), Value: 1 << 40}, {Op: "WRITE_VALUE_32", Address: address(global), Value: 77},
	})

	// The driver would refuse these only at the launch.
	for _, m := range []cuda.Memory[uint32]{gt.Own(cuda.Alloc[uint32](r.s, 1))(t), gt.Own(cuda.AllocManaged[uint32](r.dev, 1))(t)} {
		gt.Refused(t, gt.Err(g.Add(graph.BatchMemOp{Ops: []graph.MemOp{graph.WriteValue(m, 1)}})), cuda.ErrInvalid, "must be pinned")
	}
}

func TestBadParametersAddNothing(t *testing.T) {
	r := newRig(t)
	g, four, closed := r.newGraph(), r.ints(1, 2, 3, 4), r.ints(0)
	word := gt.Own(cuda.AllocPinned[uint32](r.dev, 2))(t)
	gone := r.newGraph()
	gt.Do(t, closed.Close(), gone.Close())
	region := func(w, h, d int) graph.Region { return graph.Region{Width: w, Height: h, Depth: d} }
	for _, c := range []struct {
		p    graph.Params
		want string
	}{
		{nil, "parameters"},
		{graph.Kernel{}, "kernel"},
		{graph.Kernel{Kernel: r.Add, Args: []any{r.x, 1, int32(1)}}, "argument 2"},
		{graph.Kernel{Kernel: r.Add}, "3 arguments"},
		{graph.Kernel{Kernel: r.Add, Config: cuda.LaunchConfig{Programmatic: true}}, "AddEdge"},
		{graph.Memcpy[int32]{Dst: four, Src: r.x}, "4 elements and the source 1"},
		{graph.Memcpy[int32]{Dst: r.x}, "buffer"},
		{graph.Memcpy[int32]{Dst: r.x, Src: cuda.Host([]int32{1})}, "Go slice"},
		{graph.Memcpy[int32]{Dst: four, Src: r.ints(1, 2, 3, 4), Region: region(2, 3, 0)}, "too few"},
		{graph.Memcpy[int32]{Dst: four, Src: r.ints(1, 2, 3, 4), Region: region(2, 1<<62, 1<<62)}, "too few"},
		{graph.Memcpy[int32]{Dst: four, Src: r.ints(1, 2, 3, 4), Region: region(2, -1, 0)}, "no elements"},
		{graph.Memcpy[int32]{Dst: four, Src: r.ints(1, 2, 3, 4), Region: region(2, 2, 0), SrcPitch: cuda.Pitch{Row: 1}}, "pitch"},
		{graph.Memset[int32]{Dst: four, Region: region(-1, 0, 0)}, "region"},
		{graph.Memset[int32]{Dst: four, Region: region(2, 3, 0)}, "within 4 elements"},
		{graph.Memset[int32]{Dst: four, Region: region(0, 2, 0)}, "region"},
		{graph.Memset[float64]{Dst: gt.Own(cuda.Alloc[float64](r.s, 1))(t), Value: 1}, "cuda.Fill"},
		{graph.Host{}, "callback"},
		{graph.Child{}, "child graph"},
		{graph.WaitEvent{}, "event"},
		{graph.RecordEvent{}, "event"},
		{graph.SignalSemaphores{}, "empty"},
		{graph.WaitSemaphores{{}}, "semaphore"},
		{graph.Free[int32]{Buffer: four}, "graph.Alloc"},
		{graph.BatchMemOp{}, "1 to 255"},
		{graph.BatchMemOp{Ops: make([]graph.MemOp, 1)}, "buffer"},
		{graph.BatchMemOp{Ops: []graph.MemOp{graph.WriteValue(word, 1)}}, "2 elements"},
		{graph.BatchMemOp{Ops: slices.Repeat([]graph.MemOp{graph.WriteValue(gt.Get(word.Slice(0, 1))(t), 1)}, 256)}, "not 256"},
	} {
		gt.Refused(t, gt.Err(g.Add(c.p)), cuda.ErrInvalid, "graph.Graph.Add", c.want)
	}
	for _, p := range []graph.Params{r.add(closed, 1), graph.Memset[int32]{Dst: closed}, graph.Child{Graph: gone}} {
		gt.Refused(t, gt.Err(g.Add(p)), cuda.ErrClosed)
	}
	equal(t, gt.Get(g.NumNodes())(t), 0)
}

func TestAKernelNodeWithNothingToCoverDoesNothing(t *testing.T) {
	r := newRig(t)
	full, empty := r.add(r.x, 1), r.add(r.x, 100)
	empty.Config = cuda.Linear(0)
	g, nodes := r.chainOf(empty, full)
	exec := r.run(g)
	gt.Holds(t, r.s, r.x, 1)
	gt.Do(t, exec.Set(nodes[0], full), exec.Launch(r.s), exec.Set(nodes[1], empty), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 4)
}

func TestNodesAreCheckedAsLaunchesAre(t *testing.T) {
	r := newRig(t)
	wrong, noGrid := r.add(r.x, 1), r.add(r.x, 1)
	wrong.Args[1], noGrid.Config.Grid.X = float32(1), 0
	g, nodes := r.chainOf(r.add(r.x, 1))
	exec := gt.Own(g.Instantiate())(t)
	for want, p := range map[string]graph.Kernel{"argument 2: the kernel takes .u32, not float32": wrong, "the grid's X is 0": noGrid} {
		for _, err := range []error{gt.Err(g.Add(p)), nodes[0].Set(p), exec.Set(nodes[0], p)} {
			gt.Refused(t, err, cuda.ErrInvalid, want)
		}
	}
	x := r.ints(1, 2, 3)
	gt.Refused(t, gt.Err(g.Add(graph.Memcpy[int32]{Dst: gt.Get(x.Slice(1, 3))(t), Src: gt.Get(x.Slice(0, 2))(t)})), cuda.ErrInvalid, "overlap")
}
