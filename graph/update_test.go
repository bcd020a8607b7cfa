package graph_test

import (
	"cmp"
	"errors"
	"fmt"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func (r *rig) refusal(err error, result graph.UpdateResult, text string) graph.UpdateError {
	r.t.Helper()
	gt.Refused(r.t, err, libcuda.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, result.String(), text)
	e, _ := errors.AsType[*graph.UpdateError](err)
	return *cmp.Or(e, new(graph.UpdateError))
}

func TestUpdate(t *testing.T) {
	r := newRig(t)
	exec := r.run(r.capture(r.adding(r.x, 1, 2)))
	gt.Do(t, exec.Update(r.capture(r.adding(r.x, 10, 20))), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 33)
}

func TestARefusedUpdateSaysWhatChanged(t *testing.T) {
	r := newRig(t)
	y, z, host := r.ints(0), r.ints(0), gt.Own(cuda.AllocPinned[int32](r.dev, 1))(t)
	count := graph.Kernel{Kernel: r.CountOther, Args: []any{r.x, int32(0), int32(0), y}}
	// Node 3 joins nodes 1 and 2, which follow node 0.
	diamond := func(side graph.Params) (*graph.Graph, []graph.Node) {
		g, n := r.chainOf(r.add(r.x, 1), side)
		n = append(n, gt.Get(g.Add(graph.Memset[int32]{Dst: y}, n[0]))(t))
		gt.Do(t, n[1].SetLabel("load weights"))
		return g, append(n, gt.Get(g.Add(graph.Empty{}, n[1], n[2]))(t))
	}
	load := graph.Memcpy[int32]{Dst: z, Src: r.x}
	old, _ := diamond(load)
	exec := r.run(old)
	launches := int32(1)
	for _, c := range []struct {
		side       graph.Params
		change     func(*graph.Graph, []graph.Node) error
		result     graph.UpdateResult
		node, from snapshot.Path
		text       string
	}{
		{load, func(g *graph.Graph, n []graph.Node) error { return gt.Err(g.Add(count, n[3])) },
			graph.UpdateTopologyChanged, nil, nil, "kernel count_other was added after node 3"},
		{load, func(_ *graph.Graph, n []graph.Node) error { return n[2].Remove() },
			graph.UpdateTopologyChanged, nil, nil, "node 2 (memset) was removed"},
		{load, func(g *graph.Graph, n []graph.Node) error {
			return cmp.Or(g.RemoveEdge(n[0], n[2]), g.AddEdge(n[1], n[2], graph.EdgeData{}))
		},
			graph.UpdateTopologyChanged, snapshot.Path{2}, snapshot.Path{1}, `node 2 (memset): now depends on node 1 (memcpy "load weights"); node 2 (memset): no longer depends on node 0 (kernel add)`},
		{load, func(g *graph.Graph, n []graph.Node) error {
			return cmp.Or(g.RemoveEdge(n[1], n[3]), g.AddEdge(n[1], n[3], graph.EdgeData{}))
		},
			graph.UpdateNodeTypeChanged, snapshot.Path{2}, nil, "node 3 (empty): the order of its dependencies changed from [1 2] to [2 1]"},
		{count, nil, graph.UpdateNodeTypeChanged, snapshot.Path{1}, nil, `type changed from memcpy "load weights" to kernel count_other "load weights"`},
		{graph.Memcpy[int32]{Dst: z, Src: host}, nil,
			graph.UpdateParametersChanged, snapshot.Path{1}, nil, `node 1 (memcpy "load weights"): source changed from device to host memory`},
	} {
		next, n := diamond(c.side)
		if c.change != nil {
			gt.Do(t, c.change(next, n))
		}
		e := r.refusal(exec.Update(next), c.result, c.text)
		equal(t, []snapshot.Path{e.Node, e.From}, []snapshot.Path{c.node, c.from})
		gt.Do(t, exec.Launch(r.s))
		launches++
		gt.Holds(t, r.s, z, launches)
	}
}

func TestARefusalIsExplainedAgainstWhatTheExecutableHas(t *testing.T) {
	r := newRig(t)
	g, n := r.chainOf(r.add(r.x, 1))
	exec := r.run(g)
	gt.Do(t, n[0].Set(r.add(r.x, 2)), exec.Update(g), n[0].Set(r.add(r.x, 3)), gt.Err(g.Add(graph.Empty{}, n...)))
	e := r.refusal(exec.Update(g), graph.UpdateTopologyChanged, "empty was added after node 0")
	equal(t, fmt.Sprint(e.Changes), "[node 0 (kernel add): argument 2 changed from 0x2 to 0x3 empty was added after node 0]")

	next := r.capture(r.adding(r.x, 4))
	gt.Do(t, exec.Update(next), next.Close(), g.Close())
	r.refusal(exec.Update(r.newGraph()), graph.UpdateTopologyChanged, "node 0 (kernel add) was removed")
}

func TestARefusalNamesANodeInABody(t *testing.T) {
	r := newRig(t)
	c := graph.Value(r.x)
	exec := r.run(r.capture(block{when(c, r.increase(r.x, 1))}.capture))
	e := r.refusal(exec.Update(r.capture(block{when(c, assign(r.x, 1))}.capture)), graph.UpdateNodeTypeChanged, "node 1/0/0 (memset): type changed from kernel add")
	equal(t, e.Node, snapshot.Path{1, 0, 0})
}

const clusterPTX = `.version 8.0
.target sm_90
.address_size 64
.entry size(.param .u64 out) {
	.reg .b64 a; .reg .b32 n;
	ld.param.u64 a, [out]; mov.u32 n, %cluster_nctarank; st.u32 [a], n;
}`

func TestAChangedClusterTakesEffectOrIsRefused(t *testing.T) {
	r := newRig(t)
	if !r.hasClusters() {
		t.Skip("clusters need compute capability 9.0")
	}
	size := gt.Get(gt.Own(r.dev.LoadModule([]byte(clusterPTX)))(t).Kernel("size"))(t)
	launch := func(cluster int) graph.Kernel {
		return graph.Kernel{Kernel: size, Config: cuda.LaunchConfig{Grid: cuda.Dim3{X: 12}, Cluster: cuda.Dim3{X: cluster}}, Args: []any{r.x}}
	}
	captured := func(cluster int) *graph.Graph {
		return r.capture(func(s *cuda.Stream) error { return size.Launch(s, launch(cluster).Config, r.x) })
	}
	check := func(how string, from, to int, exec *graph.Exec) {
		t.Helper()
		gt.Do(t, cuda.Fill(r.s, r.x, -1), exec.Launch(r.s))
		if got := gt.Get(cuda.Download(r.s, r.x))(t)[0]; int(got) != max(to, 1) {
			t.Errorf("%s from clusters of %d to %d: the kernel saw %d", how, from, to, got)
		}
	}
	for _, from := range []int{0, 2, 4} {
		for _, to := range []int{0, 2, 3, 4} {
			exec := r.run(captured(from))
			update := func(next *graph.Graph) {
				t.Helper()
				if err := exec.Update(next); from == to {
					gt.Do(t, err)
				} else {
					equal(t, r.refusal(err, graph.UpdateAttributesChanged, "node 0 (kernel size): cluster changed from").Node, snapshot.Path{0})
				}
				check("an update", from, from, exec)
			}
			update(captured(to))

			g, n := r.chainOf(launch(from))
			exec = r.run(g)
			for range 2 { // before and after the graph's own node is set
				if err := exec.Set(n[0], launch(to)); from == to {
					gt.Do(t, err)
				} else {
					gt.Refused(t, err, cuda.ErrInvalid, "attributes")
				}
				gt.Do(t, n[0].Set(launch(to)))
			}
			update(g)
			check("setting the node", from, to, r.run(g))
		}
	}

	var runner graph.Runner
	defer runner.Close()
	for _, cluster := range []int{2, 4, 2, 4} {
		gt.Do(t, runner.Run(r.s, func(s *cuda.Stream) error { return size.Launch(s, launch(cluster).Config, r.x) }))
		gt.Holds(t, r.s, r.x, int32(cluster))
	}
	equal(t, runner.Stats().Rebuilds, map[graph.UpdateResult]int{graph.UpdateAttributesChanged: 1})
}

func TestOtherChangedAttributesTakeEffectOrAreRefused(t *testing.T) {
	r := newRig(t)
	x := r.ints(make([]int32, 20_000)...)
	reverse := gt.Get(r.Kernel("reverse"))(t)
	with := func(change func(*graph.Kernel)) *graph.Graph {
		p := graph.Kernel{Kernel: reverse, Config: cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Block: cuda.Dim3{X: 64}, SharedBytes: 4}, Args: []any{x, int32(1)}}
		change(&p)
		g, _ := r.chainOf(p)
		return g
	}
	plain, urgent := with(func(*graph.Kernel) {}), with(func(p *graph.Kernel) { p.Priority = -1 })
	exec := r.run(plain)
	r.refusal(exec.Update(with(func(p *graph.Kernel) { p.Config.Cooperative = true })), graph.UpdateAttributesChanged, "cooperative changed from false to true")
	r.refusal(gt.Own(plain.Instantiate(graph.WithNodePriorities()))(t).Update(urgent), graph.UpdateAttributesChanged, "priority changed from 0 to -1")

	gt.Do(t, exec.Update(urgent), exec.Update(with(func(p *graph.Kernel) { p.Config.SharedBytes, p.Args[1] = 4*x.Len(), int32(x.Len()) })))
	gt.Do(t, cuda.Fill(r.s, gt.Get(x.Slice(0, 1))(t), 9), exec.Launch(r.s))
	gt.Holds(t, r.s, gt.Get(x.Slice(x.Len()-1, x.Len()))(t), 9)
}
