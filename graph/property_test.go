package graph_test

import (
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

// A plan is a graph to build. Each node has a few small numbers that decide its parameters.
type plan []planNode

type planNode struct {
	kind    graph.NodeType
	choices [6]int
	deps    []planEdge
}

type planEdge struct {
	from int
	data graph.EdgeData
}

// A builder makes random plans, and their graphs.
type builder struct {
	*rig
	*rand.Rand
	kinds      []graph.NodeType
	memories   [4]cuda.Memory[uint32]
	events     [2]*cuda.Event
	word       *cuda.Pinned[uint32]
	semaphores [2]*graph.Semaphore
	freeable   [16]*cuda.Buffer[int32] // two for each place in a plan
	made       []io.Closer
}

func newBuilder(t *testing.T) *builder {
	r := newRig(t)
	const n = 4096
	b := &builder{rig: r, word: gt.Own(cuda.AllocPinned[uint32](r.dev, 1))(t), events: [2]*cuda.Event{gt.Own(r.dev.NewEvent())(t), gt.Own(r.dev.NewEvent())(t)}}
	owner := r.newGraph()
	_, ofGraph, err := graph.Alloc[uint32](owner, n)
	gt.Own(ofGraph, err)(t)
	r.run(owner)
	b.memories = [4]cuda.Memory[uint32]{ofGraph, gt.Own(cuda.Alloc[uint32](r.s, n))(t), gt.Own(cuda.AllocPinned[uint32](r.dev, n))(t), gt.Own(cuda.AllocManaged[uint32](r.dev, n))(t)}
	for i := range b.freeable {
		_, _, b.freeable[i], _ = r.allocating(256 << (i % 2))
	}
	b.kinds = slices.Repeat([]graph.NodeType{graph.NodeKernel, graph.NodeKernel, graph.NodeMemcpy, graph.NodeMemset}, 3)
	for kind := range graph.NodeConditional + 1 {
		b.kinds = append(b.kinds, kind)
	}
	for i := range b.semaphores {
		if _, b.semaphores[i], _ = r.semaphore(); b.semaphores[i] == nil {
			b.kinds = slices.DeleteFunc(b.kinds, func(k graph.NodeType) bool {
				return k == graph.NodeExternalSemaphoresSignal || k == graph.NodeExternalSemaphoresWait
			})
		}
	}
	t.Cleanup(b.clear)
	return b
}

func (b *builder) clear() {
	for _, c := range b.made {
		gt.Do(b.t, c.Close())
	}
	b.made = nil
}

func (b *builder) randomNode() (n planNode) {
	n.kind = b.kinds[b.IntN(len(b.kinds))]
	for i := range n.choices {
		n.choices[i] = b.IntN(12)
	}
	return n
}

func (b *builder) randomData() graph.EdgeData {
	return []graph.EdgeData{{}, graph.Programmatic(), {FromPort: libcuda.CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER}}[max(b.IntN(8)-5, 0)]
}

func (b *builder) randomPlan(seed uint64) (p plan) {
	b.Rand = rand.New(rand.NewPCG(seed, 0))
	density := b.Float64()
	for i := range 1 + b.IntN(5) {
		n := b.randomNode()
		for _, from := range b.Perm(i) {
			if b.Float64() < density {
				n.deps = append(n.deps, planEdge{from, b.randomData()})
			}
		}
		p = append(p, n)
	}
	return p
}

// mutate returns a copy with one random change, whose edges still all lead forwards.
func (b *builder) mutate(p plan) plan {
	p = slices.Clone(p)
	i := b.IntN(len(p))
	n := &p[i]
	n.deps = slices.Clone(n.deps)
	dep, other := b.IntN(max(len(n.deps), 1)), b.IntN(max(i, 1))
	free := i > 0 && !slices.ContainsFunc(n.deps, func(e planEdge) bool { return e.from == other })
	switch choice := b.IntN(16); {
	case choice == 0:
		p = append(p, b.randomNode())
		p[len(p)-1].deps = []planEdge{{from: i}}
	case choice == 1 && len(p) > 1:
		p = p[:len(p)-1]
	case choice == 2 || choice == 3:
		n.kind = b.randomNode().kind
	case choice == 4 && free:
		n.deps = append(n.deps, planEdge{from: other})
	case choice == 5 && len(n.deps) > 0:
		n.deps = slices.Delete(n.deps, dep, dep+1)
	case choice == 6 && len(n.deps) > 0 && free:
		n.deps[dep].from = other
	case choice == 7 && len(n.deps) > 0:
		n.deps[dep].data = b.randomData()
	case choice == 8 && len(n.deps) > 1:
		slices.Reverse(n.deps)
	default:
		n.choices[b.IntN(len(n.choices))] = b.IntN(12)
	}
	return p
}

func (b *builder) kernel(c [6]int) graph.Kernel {
	k := b.add(b.x, int32(c[0]))
	if c[0]%2 == 0 {
		k.Kernel, k.Args = b.CountOther, append(k.Args, b.x)
	}
	k.Config.Grid.X, k.Config.Cooperative, k.Priority, k.Config.SharedBytes = 4+4*(c[1]%2), c[2]%3 == 0, -(c[3] % 2), 16*c[5]
	if b.hasClusters() {
		k.Config.Cluster.X = 2 * (c[4] % 3)
	}
	return k
}

// part returns the first or the second half of one of the memories, from an offset.
func (b *builder) part(kind, half, offset int) (m cuda.Memory[uint32]) {
	from, to := 2048*half+4*offset, 2048*(half+1)
	switch all := b.memories[kind%4].(type) {
	case *cuda.Pinned[uint32]:
		return gt.Get(all.Slice(from, to))(b.t)
	case *cuda.Managed[uint32]:
		return gt.Get(all.Slice(from, to))(b.t)
	case *cuda.Buffer[uint32]:
		m = gt.Get(all.Slice(from, to))(b.t)
	}
	return m
}

// body returns a function that adds a short chain to a graph.
func (b *builder) body(c [6]int) func(*graph.Graph) error {
	return func(g *graph.Graph) error {
		b.chain(g, []graph.Params{b.add(b.x, 1), b.params(planNode{kind: graph.NodeType(c[1] % 3), choices: [6]int{c[2], 0, c[3], c[3]}}, 0)}[c[0]%4/3:]...)
		return nil
	}
}

func (b *builder) params(n planNode, place int) graph.Params {
	c := n.choices
	region := graph.Region{Width: 1 + 20*(c[2]%3), Height: 1 + c[3]%4/2*(1+c[3]%2)}
	semaphores := []graph.SemaphoreValue{{Semaphore: b.semaphores[c[0]%2], Value: uint64(c[1])}, {Semaphore: b.semaphores[1-c[0]%2]}}[:1+c[2]%2]
	switch n.kind {
	case graph.NodeKernel:
		return b.kernel(c)
	case graph.NodeMemcpy:
		return graph.Memcpy[uint32]{Dst: b.part(c[0], 0, c[5]%3/2), Src: b.part(c[1], 1, c[5]%2), Region: region, SrcPitch: cuda.Pitch{Row: 64 << (c[4] % 2)}, DstPitch: cuda.Pitch{Row: 64}}
	case graph.NodeMemset:
		return graph.Memset[uint32]{Dst: b.part(c[0], 0, c[5]%2), Value: uint32(c[1]), Region: region, Pitch: 64 << (c[4] % 2)}
	case graph.NodeHost:
		return graph.Host{Func: func() error { return nil }}
	case graph.NodeGraph:
		child := gt.Get(graph.New(b.dev))(b.t)
		b.made = append(b.made, child)
		gt.Do(b.t, b.body(c)(child))
		return graph.Child{Graph: child}
	case graph.NodeWaitEvent:
		return graph.WaitEvent{Event: b.events[c[0]%2]}
	case graph.NodeEventRecord:
		return graph.RecordEvent{Event: b.events[c[0]%2]}
	case graph.NodeExternalSemaphoresSignal:
		return graph.SignalSemaphores(semaphores)
	case graph.NodeExternalSemaphoresWait:
		return graph.WaitSemaphores(semaphores)
	case graph.NodeMemoryFree:
		return graph.Free[int32]{Buffer: b.freeable[2*place+c[0]%2]}
	case graph.NodeBatchMemOp:
		ops := []graph.MemOp{graph.WriteValue(b.word, uint32(c[2])), graph.WaitValue(b.word, libcuda.CU_STREAM_WAIT_VALUE_GEQ, 0)}
		return graph.BatchMemOp{Ops: slices.Repeat(ops[c[1]%2:][:1], 1+c[0]%2)}
	}
	return graph.Empty{}
}

func (b *builder) addNode(g *graph.Graph, n planNode, place int) (graph.Node, error) {
	switch c := n.choices; n.kind {
	case graph.NodeMemoryAlloc:
		node, buf, err := graph.Alloc[byte](g, 4096<<(c[0]%3*5))
		b.made = append(b.made, buf)
		return node, err
	case graph.NodeMemcpy:
		if p, _ := b.params(n, place).(graph.Memcpy[uint32]); c[4] > 7 { // A captured copy declares its memory differently.
			last, err := g.Capture(b.s, func(s *cuda.Stream) error {
				if c[2] > 5 {
					return cuda.Copy(s, b.part(c[0], 0, 0), b.part(c[1], 1, 0))
				}
				return cuda.Copy2D(s, p.Dst, p.DstPitch.Row, p.Src, p.SrcPitch.Row, p.Region.Width, p.Region.Height)
			})
			return gt.Get(last, err)(b.t)[0], nil
		}
	case graph.NodeConditional:
		h, body := gt.Get(g.NewConditionalHandle(0))(b.t), b.body(c)
		switch c[4] % 4 {
		case 0:
			return g.While(h, body)
		case 1:
			return g.Switch(h, slices.Repeat([]func(*graph.Graph) error{body}, 1+c[5]%3))
		case 2:
			return g.If(h, body, body)
		}
		return g.If(h, body, nil)
	}
	return g.Add(b.params(n, place))
}

// build adds the nodes in the given order, or else in the plan's.
func (b *builder) build(p plan, order ...int) *graph.Graph {
	g, nodes := gt.Get(graph.New(b.dev))(b.t), make([]graph.Node, len(p))
	b.made = append(b.made, g)
	for i := range p {
		if order != nil {
			i = order[i]
		}
		nodes[i] = gt.Get(b.addNode(g, p[i], i))(b.t)
	}
	for i, n := range p {
		for _, e := range n.deps {
			if n.kind != graph.NodeKernel || p[e.from].kind != graph.NodeKernel || !b.hasClusters() {
				e.data = graph.EdgeData{}
			}
			gt.Do(b.t, g.AddEdge(nodes[e.from], nodes[i], e.data))
		}
	}
	return g
}

// tryUpdate updates a random graph with a mutation of it, and returns the driver's result.
func (b *builder) tryUpdate(seed uint64) graph.UpdateResult {
	t := b.t
	defer b.clear()
	first := b.randomPlan(seed)
	second := first
	for range max(b.IntN(6)-2, 1) {
		second = b.mutate(second)
	}
	var order []int
	if b.IntN(8) == 0 {
		order = b.Perm(len(second))
	}
	old, next := b.build(first), b.build(second, order...)
	before, after := gt.Get(old.Snapshot())(t), gt.Get(next.Snapshot())(t)
	diff := gt.Get(snapshot.Diff(before, after))(t)

	exec := gt.Get(old.Instantiate())(t)
	b.made = append(b.made, exec)
	err := exec.Update(next)
	ours, refused := errors.AsType[*graph.UpdateError](err)
	if ours = cmp.Or(ours, new(graph.UpdateError)); !refused {
		gt.Do(t, err)
		gt.Do(t, exec.Update(old))
	}
	// Update does not ask the driver if a cluster has changed, so ask it directly too.
	var info libcuda.CUgraphExecUpdateResultInfo
	_ = b.dev.Do(func() error { return libcuda.GraphExecUpdate(exec.Raw(), next.Raw(), &info) })
	p, result := diff.Update, graph.UpdateResult(info.Result)
	blamed := slices.IndexFunc(gt.Get(next.Nodes())(t), func(n graph.Node) bool { return n.Raw() == info.ErrorNode })
	wantResult, wantNode := p.Result, p.Node
	if p.Ignored != nil {
		wantResult, wantNode = graph.UpdateAttributesChanged, p.Ignored
	}
	explained := slices.ContainsFunc(ours.Changes, func(c snapshot.Change) bool { return !c.Updatable })
	if !p.Known || p.Result != result || len(p.Node) == 1 && p.Node[0] != blamed || ours.Result != wantResult || !slices.Equal(ours.Node, wantNode) || explained != refused {
		t.Errorf("seed %d: predicted %s at node %s, but got %s at node %d, and from Update %s at node %s\nold: %s\nnew: %s\n%v",
			seed, p, p.Node, result, blamed, ours.Result, ours.Node, listing(before), listing(after), diff.Changes)
	}
	return result
}

func TestPredictionsMatchTheDriver(t *testing.T) {
	b, results := newBuilder(t), map[graph.UpdateResult]int{}
	seeds := testenv.Size[uint64](3000, 600)
	for seed := uint64(0); seed < seeds && !t.Failed(); seed++ {
		results[b.tryUpdate(seed)]++
	}
	if t.Log(results); len(results) < 6 || results[graph.UpdateSuccess] < int(seeds/6) {
		t.Error("too few kinds of case")
	}
}
