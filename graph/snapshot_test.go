package graph_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestASnapshotKeepsEdgeDataAndNeverChanges(t *testing.T) {
	r := newRig(t)
	if !r.hasClusters() {
		t.Skip("programmatic launches need compute capability 9.0")
	}
	y := r.ints(0)
	g := r.capture(func(s *cuda.Stream) error {
		return cmp.Or(r.adding(r.x, 1)(s), r.Add.Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Programmatic: true}, y, int32(1), int32(1)))
	})
	n := append(gt.Get(g.Nodes())(t), r.chain(g, r.add(r.ints(0), 1))...)
	gt.Do(t, g.AddEdge(n[0], n[2], graph.EdgeData{FromPort: libcuda.CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER}), g.AddEdge(n[1], n[2], graph.Programmatic()))
	r.run(g)
	gt.Holds(t, r.s, y, 1)
	snap := r.snapshot(g)
	before := gt.Get(json.Marshal(snap))(t)

	gt.Do(t, g.RemoveEdge(n[0], n[1]), n[0].Set(r.add(y, 99)), n[1].SetLabel("later"), n[2].Remove())
	equal(t, listing(r.snapshot(g)), `kernel add, kernel add "later"`)
	gt.Do(t, g.Close(), r.Close())
	equal(t, listing(snap), "kernel add, kernel add, kernel add; 0>1(programmatic) 0>2(launch order) 1>2(programmatic)")
	equal(t, snap.Edges[0].String(), "node 0 (kernel add) -> node 1 (kernel add) [programmatic]")
	equal(t, snap.Edges[0].HasData, true)
	equal(t, string(gt.Get(json.Marshal(snap))(t)), string(before))
	gt.Refused(t, gt.Err(g.Snapshot()), cuda.ErrClosed)
}

func TestASnapshotReadsALibrarysKernels(t *testing.T) {
	r := newRig(t)
	const n = 256
	matrix := func() cublas.Matrix[float32] {
		return cublas.NewMatrix(gt.Own(cuda.Alloc[float32](r.s, n*n))(t), n, n)
	}
	a, c := matrix(), matrix()
	snap := r.snapshot(r.capture(func(s *cuda.Stream) error { return cublas.Gemm(s, 1, a, a, 0, c) }))
	kernels := 0
	for _, node := range snap.Nodes {
		if k := node.Kernel; k != nil && k.Name != "" && k.Grid[0] > 0 {
			kernels++
		}
	}
	if kernels == 0 || kernels != gt.Get(snap.Summary())(t).Types[graph.NodeKernel] {
		t.Errorf("got %s", listing(snap))
	}
}

// dump returns the graph as the driver itself prints it.
func (r *rig) dump(g *graph.Graph, flags libcuda.CUgraphDebugDot_flags) *snapshot.Graph {
	path := filepath.Join(r.t.TempDir(), "graph.dot")
	gt.Do(r.t, r.dev.Do(func() error { return libcuda.GraphDebugDotPrint(g.Raw(), ffi.CString(path), uint32(flags)) }))
	return gt.Get(snapshot.Read(gt.Own(os.Open(path))(r.t)))(r.t)
}

func TestTheDriversDumpsAgreeWithSnapshots(t *testing.T) {
	cudatest.NeedGPU(t, "only the real driver writes its DOT")
	b := newBuilder(t)
	b.memories[0] = b.memories[1] // A dump does not tell another graph's allocation from a buffer.
	for seed := range uint64(60) {
		g := b.build(b.randomPlan(seed))
		want := b.snapshot(g)
		for _, flags := range []libcuda.CUgraphDebugDot_flags{libcuda.CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE, 0} {
			if changes := gt.Get(snapshot.Diff(want, b.dump(g, flags)))(t).Changes; len(changes) > 0 {
				t.Errorf("seed %d, flags %d: %s\n%v", seed, flags, listing(want), changes)
			}
		}
	}
}

func BenchmarkSnapshot(b *testing.B) {
	dev, s := gt.Open(b)
	k, x := gt.Load(b, dev), gt.Own(cuda.Alloc[int32](s, 1))(b)
	for _, n := range []int{10_000, 100_000} {
		g := gt.Own(graph.Capture(s, func(s *cuda.Stream) (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = k.Add.Launch(s, cuda.Linear(1), x, int32(i), int32(1))
			}
			return err
		}))(b)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if got := len(gt.Get(g.Snapshot())(b).Nodes); got != n {
					b.Fatal(got, " nodes")
				}
			}
		})
	}
}

// labelledChain adds n nodes to a graph, each by a capture of its own and with its number as its label.
func (r *rig) labelledChain(n int) *graph.Graph {
	g := r.newGraph()
	var last []graph.Node
	for i := range n {
		last = gt.Get(g.Capture(r.s, func(s *cuda.Stream) error { return graph.Label(s, fmt.Sprint(i), r.adding(r.x, 1)) }, last...))(r.t)
	}
	return g
}

func TestALabelCoversTheForksOfItsCapture(t *testing.T) {
	r := newRig(t)
	fork, y := gt.Own(r.dev.NewStream())(t), r.ints(0)
	g, first := r.chainOf(r.add(r.x, 1))
	gt.Get(g.Capture(r.s, func(s *cuda.Stream) error {
		return cmp.Or(fork.WaitStream(s), r.adding(y, 1)(fork), graph.Label(s, "both", func(s *cuda.Stream) error {
			return cmp.Or(r.adding(y, 1)(fork), graph.Label(s, "inner", r.adding(r.x, 1)))
		}), r.adding(y, 1)(fork))
	}, first...))(t)
	var labels []string
	for _, n := range r.snapshot(g).Nodes {
		labels = append(labels, n.Label)
	}
	equal(t, labels, []string{"", "", "both", "both/inner", ""})
}

func TestLabelsAndIndicesFollowChanges(t *testing.T) {
	r := newRig(t)
	describe := func(g *graph.Graph) (text string) {
		for _, n := range gt.Get(g.Nodes())(t) {
			s := gt.Get(n.Snapshot())(t)
			text += fmt.Sprintf("%d:%s ", s.Index, s.Label)
		}
		return text
	}
	equal(t, describe(gt.Own(r.labelledChain(2).Clone())(t)), "0:0 1:1 ")
	renamed, shortened := r.labelledChain(2), r.labelledChain(3)
	gt.Do(t, gt.Get(renamed.Nodes())(t)[0].SetLabel("first"), gt.Get(shortened.Nodes())(t)[0].Remove())
	equal(t, describe(renamed), "0:first 1:1 ")
	equal(t, describe(shortened), "0:1 1:2 ")
	gt.Get(shortened.Add(graph.Empty{}))(t)
	equal(t, describe(shortened), "0:1 1:2 2: ")
	gt.Do(t, gt.Get(shortened.Nodes())(t)[1].Remove())
	equal(t, describe(shortened), "0:1 1: ")
}

// BenchmarkPieces builds and reads a graph node by node. The time for each should not grow.
func BenchmarkPieces(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		perNode := func(name string, f func(r *rig, g *graph.Graph)) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				r := newRig(b)
				g := r.labelledChain(n)
				for b.Loop() {
					f(r, g)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/node")
			})
		}
		perNode("capture", func(r *rig, _ *graph.Graph) { gt.Get(r.labelledChain(n).Snapshot())(r.t) })
		perNode("one capture", func(r *rig, _ *graph.Graph) {
			r.capture(func(s *cuda.Stream) (err error) {
				for i := 0; i < n && err == nil; i++ {
					err = graph.Label(s, fmt.Sprint(i), r.adding(r.x, 1))
				}
				return err
			})
		})
		perNode("snapshot", func(r *rig, g *graph.Graph) {
			for _, node := range gt.Get(g.Nodes())(r.t) {
				gt.Get(node.Snapshot())(r.t)
			}
		})
	}
}
