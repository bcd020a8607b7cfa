package graph_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/stir"
	"github.com/cugo/cugo/internal/testutil/stir/byhand"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
)

// A stirrer is a rig with kernels in Go.
type stirrer struct {
	*rig
	k *stir.Kernels
}

func newStirrer(t *testing.T) stirrer {
	r := newRig(t)
	return stirrer{r, gt.Own(stir.LoadKernels(r.dev))(t)}
}

// words returns buffers of one element, which hold 1, 2 and so on.
func (r stirrer) words(n int) (words []*cuda.Buffer[uint32]) {
	for i := range n {
		words = append(words, gt.Own(cuda.Upload(r.s, []uint32{uint32(i + 1)}))(r.t))
	}
	return words
}

// slowly is how long a kernel dawdles for its successor to overtake it on a GPU.
func slowly() int {
	if sim.Enabled() {
		return 0
	}
	return 20_000
}

func (r stirrer) stir(s *cuda.Stream, dst, src *cuda.Buffer[uint32]) error {
	return r.k.Stir(s, cuda.Linear(dst.Len()), dst, src, slowly())
}

func (r stirrer) node(dst, src *cuda.Buffer[uint32]) graph.Kernel {
	return r.k.StirNode(cuda.Linear(dst.Len()), dst, src, slowly())
}

func (r *rig) optimize(g *graph.Graph) *graph.Graph {
	r.t.Helper()
	return gt.Own(g.Optimize())(r.t)
}

// edges returns a graph's edges, as in "0>1 1>2", without their data.
func (r *rig) edges(g *graph.Graph) string { return edgesOf(r.snapshot(g), false) }

func edgesOf(g *snapshot.Graph, onlyProgrammatic bool) string {
	var list []string
	for _, e := range g.Edges {
		if !onlyProgrammatic || e.Data == graph.Programmatic() {
			list = append(list, fmt.Sprint(e.From.Index, ">", e.To.Index))
		}
	}
	return strings.Join(list, " ")
}

// hindered fails unless the report names the node, for a reason with those words.
func hindered(t *testing.T, g *graph.Graph, node int, words string) {
	t.Helper()
	if !slices.ContainsFunc(g.Optimization().Obstacles, func(o graph.Obstacle) bool { return o.Node[0] == node && strings.Contains(o.Reason, words) }) {
		t.Errorf("node %d should be hindered by %q, and the report is\n%s", node, words, g.Optimization())
	}
}

func TestOptimizeKeepsOnlyTheEdgesThatDataNeeds(t *testing.T) {
	r := newStirrer(t)
	w, halves := r.words(4), gt.Own(cuda.Upload(r.s, []uint32{5, 6}))(t)
	low, high := gt.Get(halves.Slice(0, 1))(t), gt.Get(halves.Slice(1, 2))(t)
	g := r.capture(func(s *cuda.Stream) error {
		return cmp.Or(
			cuda.Fill(s, w[0], 9),
			graph.Label(s, "readers", func(s *cuda.Stream) error { return cmp.Or(r.stir(s, low, w[0]), r.stir(s, high, w[0])) }),
			cuda.Fill(s, w[1], 3),
			r.stir(s, w[0], w[1]), // It follows the readers, and so need not name the first fill.
			cuda.Copy(s, w[2], high))
	})
	fast := r.optimize(g)
	equal(t, r.edges(fast), "0>1 0>2 1>4 2>4 3>4 2>5")
	equal(t, r.edges(g), "0>1 1>2 2>3 3>4 4>5")
	equal(t, r.snapshot(fast).Nodes, r.snapshot(g).Nodes)
	equal(t, fast.Optimization(), &graph.Optimization{Nodes: 6, Removed: 3, Added: 4, DepthBefore: 6, Depth: 3})
	if g.Optimization() != nil {
		t.Error("the original has a report")
	}
	found := gt.Get(fast.Find(gt.Get(g.Nodes())(t)[1]))(t)
	equal(t, gt.Get(found.Snapshot())(t).Label, "readers")
	equal(t, r.snapshot(r.optimize(fast)), r.snapshot(fast))
	equal(t, r.edges(r.optimize(gt.Own(g.Clone())(t))), r.edges(fast))

	r.run(g)
	want := gt.Get(cuda.Download(r.s, w[2]))(t)
	gt.Do(t, cuda.Fill(r.s, high, 6), cuda.Fill(r.s, w[2], 0), g.Close())
	r.run(fast)
	gt.Holds(t, r.s, w[2], want...)
}

func TestANodeWithUnknownAccessesKeepsItsPlace(t *testing.T) {
	r := newStirrer(t)
	w := r.words(5)
	get := func(name string) *cuda.Kernel { return gt.Get(r.Kernel(name))(t) }
	one := cuda.LaunchConfig{}
	for reason, queue := range map[string]func(s *cuda.Stream) error{
		"Go function": func(s *cuda.Stream) error { return s.Callback(func() error { return nil }) },
		"raw calls": func(s *cuda.Stream) error {
			return s.Do(func(raw libcuda.CUstream) error { return libcuda.MemsetD32Async(w[4].Raw(), 0, 1, raw) }, w[4])
		},
		"by a raw call":     func(s *cuda.Stream) error { return libcuda.MemsetD32Async(w[4].Raw(), 0, 1, s.Raw()) },
		"Unordered":         func(s *cuda.Stream) error { return cuda.Fill(s, w[4].Unordered(), 0) },
		"makes addresses":   func(s *cuda.Stream) error { return r.k.StirAt(s, one, uintptr(w[4].Raw())) },
		"follow a pointer":  func(s *cuda.Stream) error { return r.Add.Launch(s, one, r.x.Raw(), int32(1), int32(1)) },
		"writes a variable": func(s *cuda.Stream) error { return get("weigh").Launch(s, one) },
		"calls a function":  func(s *cuda.Stream) error { return get("hello").Launch(s, one, int32(1)) },
	} {
		fast := r.optimize(r.capture(func(s *cuda.Stream) error {
			return cmp.Or(cuda.Fill(s, w[0], 0), cuda.Fill(s, w[1], 0), queue(s), cuda.Fill(s, w[2], 0), cuda.Fill(s, w[3], 0))
		}))
		if got := r.edges(fast); got != "1>2 0>2 2>3 2>4" {
			t.Errorf("%s: the edges are %s", reason, got)
		}
		hindered(t, fast, 2, reason)
	}
}

func TestKernelsInCxxMoveIfTheyKeepToTheirBuffers(t *testing.T) {
	r := newRig(t)
	a, b, weights := r.ints(0), r.ints(0), gt.Get(cuda.Global[int32](r.Module, "weights"))(t)
	fast := r.optimize(r.capture(func(s *cuda.Stream) error {
		return cmp.Or(r.adding(a, 1)(s), r.adding(b, 2)(s), r.adding(a, 3)(s), cuda.Fill(s, weights, 0))
	}))
	equal(t, listing(r.snapshot(fast)), "kernel add, kernel add, kernel add, memset; 0>2 1>3 2>3") // Any of them may read the variable.
	equal(t, fast.Optimization().Obstacles, nil)
}

func TestTwoBorrowsOfOneRangeStayInOrder(t *testing.T) {
	r := newStirrer(t)
	w := r.words(2)
	alias := gt.Own(cuda.Borrow[uint32](r.dev, w[0].Raw(), 1, nil))(t)
	equal(t, r.edges(r.optimize(r.capture(func(s *cuda.Stream) error {
		return cmp.Or(cuda.Fill(s, w[0], 0), cuda.Fill(s, w[1], 0), cuda.Fill(s, alias, 1))
	}))), "0>2")
}

func TestOrdersThatWereAskedForStay(t *testing.T) {
	r := newStirrer(t)
	w, fork := r.words(6), gt.Own(r.dev.NewStream())(t)
	fill := func(words ...int) func(*cuda.Stream) error {
		return func(s *cuda.Stream) (err error) {
			for _, i := range words {
				err = cmp.Or(err, cuda.Fill(s, w[i], 0))
			}
			return err
		}
	}

	waits := r.capture(func(s *cuda.Stream) error {
		return cmp.Or(fill(0, 1)(s), fork.WaitStream(s), fill(2, 3)(fork), s.WaitStream(fork))
	})
	equal(t, r.edges(r.optimize(waits)), "1>2 0>2 1>3 0>3")

	pieces, first := r.chainOf(graph.Memset[uint32]{Dst: w[0]})
	last := gt.Get(pieces.Capture(r.s, fill(1, 2), first...))(t)
	gt.Get(pieces.Add(graph.Memset[uint32]{Dst: w[3]}, last...))(t)
	equal(t, r.edges(r.optimize(pieces)), "0>1 0>2 2>3 1>3")

	edited := r.capture(fill(0, 1, 2, 3))
	nodes := gt.Get(edited.Nodes())(t)
	gt.Do(t, edited.RemoveEdge(nodes[1], nodes[2]), edited.AddEdge(nodes[1], nodes[2], graph.EdgeData{}))
	equal(t, r.edges(r.optimize(edited)), "1>2 0>2 1>3 0>3")

	// A later capture that is put before an earlier one.
	reversed := r.capture(fill(0, 1))
	last = gt.Get(reversed.Capture(r.s, fill(2, 3)))(t)
	gt.Do(t, reversed.AddEdge(last[0], gt.Get(reversed.Nodes())(t)[0], graph.EdgeData{}))
	equal(t, r.edges(r.optimize(reversed)), "3>0 2>0 3>1 2>1")

	changed := r.capture(fill(0, 1, 2, 3, 4))
	nodes = gt.Get(changed.Nodes())(t)
	gt.Do(t, nodes[1].Set(graph.Memset[uint32]{Dst: w[2]}), nodes[4].Remove())
	fast := r.optimize(changed)
	equal(t, r.edges(fast), "0>1 1>2 1>3")
	hindered(t, fast, 1, "set by hand")

	gt.Do(t, changed.AddEdge(nodes[3], nodes[0], graph.EdgeData{}))
	gt.Refused(t, gt.Err(changed.Optimize()), cuda.ErrInvalid, "cycle")
}

func TestOnlyAKernelThatWaitsFirstStartsEarly(t *testing.T) {
	r := newStirrer(t)
	if !r.hasClusters() {
		t.Skip("programmatic edges need compute capability 9.0")
	}
	w := r.words(2)
	asInts, byHand := gt.Get(cuda.Cast[int32](w[0]))(t), gt.Own(byhand.LoadKernels(r.dev))(t)
	body := func(s *cuda.Stream) error {
		return cmp.Or(
			r.stir(s, w[0], w[1]), r.stir(s, w[1], w[0]), r.stir(s, w[0], w[1]),
			r.adding(asInts, 5)(s), // It does not wait.
			r.stir(s, w[1], w[0]),
			byHand.Stir(s, cuda.LaunchConfig{}, w[1]), // Nothing tells what it does before its wait.
			cuda.Copy(s, w[0], w[1]), r.stir(s, w[1], w[0]),
			r.k.Stir(s, cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Cooperative: true}, w[0], w[1], 0), r.stir(s, w[1], w[0]),
			r.stir(s, w[0].Unordered(), w[1]), r.stir(s, w[1], w[0]))
	}
	fast := r.optimize(r.capture(body))
	equal(t, edgesOf(r.snapshot(fast), true), "0>1 1>2 3>4")
	equal(t, fast.Optimization().Programmatic, 3)

	gt.Do(t, body(r.s))
	want := gt.Get(cuda.Download(r.s, w[1]))(t)
	e := gt.Own(fast.Instantiate())(t)
	for range 20 {
		gt.Do(t, cuda.Fill(r.s, w[0], 1), cuda.Fill(r.s, w[1], 2), e.Launch(r.s))
		gt.Holds(t, r.s, w[1], want...)
	}
}

func TestALargeKernelIsNotStartedEarly(t *testing.T) {
	r := newStirrer(t)
	if !r.hasClusters() {
		t.Skip("programmatic edges need compute capability 9.0")
	}
	w := r.words(4)
	chain := func(s *cuda.Stream, dst, src *cuda.Buffer[uint32]) (err error) {
		for _, blocks := range []int{1, 513, 1, 512, 256} {
			err = cmp.Or(err, r.k.Stir(s, cuda.Blocks(blocks, 256), dst, src, 0))
		}
		return err
	}
	alone := r.optimize(r.capture(func(s *cuda.Stream) error { return chain(s, w[0], w[1]) }))
	equal(t, edgesOf(r.snapshot(alone), true), "1>2 2>3 3>4")
	beside := r.optimize(r.capture(func(s *cuda.Stream) error { return cmp.Or(chain(s, w[0], w[1]), cuda.Fill(s, w[2], 0)) }))
	equal(t, edgesOf(r.snapshot(beside), true), "1>2 3>4")
}

func TestKernelsThatEachNeedTheCacheTakeTurns(t *testing.T) {
	r := newStirrer(t)
	cache := gt.Get(r.dev.Attribute(libcuda.CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE))(t)
	n := cache / 4 / 4 // Two buffers fill half of it.
	var x [4]*cuda.Buffer[uint32]
	for i := range x {
		x[i] = gt.Own(cuda.Alloc[uint32](r.s, n))(t)
	}
	pair := func(cfg cuda.LaunchConfig) *graph.Graph {
		return r.optimize(r.capture(func(s *cuda.Stream) error {
			return cmp.Or(r.k.Stir(s, cfg, x[0], x[1], 0), r.k.Stir(s, cfg, x[2], x[3], 0))
		}))
	}
	equal(t, r.edges(pair(cuda.Linear(1))), "")
	large := pair(cuda.Linear(n))
	equal(t, r.edges(large), "0>1")
	hindered(t, large, 1, "L2 cache")
}

func TestADisabledNodeKeepsAProgrammaticChainInOrder(t *testing.T) {
	r := newStirrer(t)
	w := r.words(2)
	step := func(s *cuda.Stream, rounds int) error { return r.k.Stir(s, cuda.Linear(1), w[0], w[1], rounds) }
	fast := r.optimize(r.capture(func(s *cuda.Stream) error { return cmp.Or(step(s, 10*slowly()), step(s, 0), step(s, 1)) }))
	gt.Do(t, step(r.s, 10*slowly()), step(r.s, 1))
	want := gt.Get(cuda.Download(r.s, w[0]))(t)
	e := gt.Own(fast.Instantiate())(t)
	gt.Do(t, e.SetEnabled(gt.Get(fast.Nodes())(t)[1], false))
	for range 5 {
		gt.Do(t, cuda.Fill(r.s, w[0], 1), e.Launch(r.s))
		gt.Holds(t, r.s, w[0], want...)
	}
}

func TestCallsThatShareAWorkspaceOrATemporaryStayInOrder(t *testing.T) {
	r := newStirrer(t)
	matrix := func() cublas.Matrix[float32] {
		return cublas.NewMatrix(gt.Own(cuda.Upload(r.s, []float32{1, 2, 3, 4}))(t), 2, 2)
	}
	a, b, c := matrix(), matrix(), matrix()
	products := r.optimize(r.capture(func(s *cuda.Stream) error {
		return cmp.Or(cublas.Gemm(s, 1, a, a, 0, b), cublas.Gemm(s, 1, a, a, 0, c))
	}))
	report := products.Optimization()
	equal(t, report.Depth, report.DepthBefore)
	hindered(t, products, report.Nodes-1, "workspace")

	w := r.words(2)
	temporaries := r.optimize(r.capture(func(s *cuda.Stream) (err error) {
		for i, out := range w {
			x, allocErr := cuda.Alloc[uint32](s, 1<<18)
			first, _ := x.Slice(0, 1)
			err = cmp.Or(err, allocErr, cuda.Fill(s, x, uint32(10+i)), cuda.Copy(s, out, first), x.Close())
		}
		return err
	}))
	equal(t, r.edges(temporaries), "0>1 1>2 2>3")
	hindered(t, temporaries, 2, "temporary")
	r.run(temporaries)
	gt.Holds(t, r.s, w[0], 10)
	gt.Holds(t, r.s, w[1], 11)
}

func TestAnOptimisedGraphIsUpdatedFromALikeOne(t *testing.T) {
	r := newStirrer(t)
	pairs := func(w ...*cuda.Buffer[uint32]) *graph.Graph {
		return r.optimize(r.capture(func(s *cuda.Stream) error {
			return cmp.Or(cuda.Fill(s, w[0], 7), cuda.Fill(s, w[1], 8), cuda.Copy(s, w[2], w[0]), cuda.Copy(s, w[3], w[1]))
		}))
	}
	v, w := r.words(4), r.words(4)
	first, second := pairs(v...), pairs(w...)
	e := gt.Own(first.Instantiate())(t)
	equal(t, gt.Get(snapshot.Diff(r.snapshot(first), r.snapshot(second)))(t).Update.Result, graph.UpdateSuccess)
	gt.Do(t, e.Update(second), e.Launch(r.s))
	gt.Holds(t, r.s, w[3], 8)
	gt.Holds(t, r.s, v[3], 4)
	gt.Refused(t, e.Update(pairs(w[0], w[0], w[2], w[3])), libcuda.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "TOPOLOGY_CHANGED")
	gt.Refused(t, e.Set(gt.Get(first.Nodes())(t)[0], graph.Memset[uint32]{Dst: v[0]}), cuda.ErrInvalid, "another optimised graph")
}

func TestNewParametersMustSuitTheEdgesThatAreLeft(t *testing.T) {
	r := newStirrer(t)
	w := r.words(6)
	fast := r.optimize(r.capture(func(s *cuda.Stream) error { return cmp.Or(r.stir(s, w[0], w[1]), r.stir(s, w[2], w[3])) }))
	nodes, e := gt.Get(fast.Nodes())(t), gt.Own(fast.Instantiate())(t)
	for _, set := range []func(graph.Node, graph.Params) error{e.Set, graph.Node.Set} {
		gt.Refused(t, set(nodes[1], r.node(w[2], w[0])), cuda.ErrInvalid, "beside node 0", "before the graph is optimised")
		gt.Refused(t, set(nodes[1], r.k.StirAtNode(cuda.Linear(1), 0)), cuda.ErrInvalid, "beside node 0")
		gt.Do(t, set(nodes[1], r.node(w[2], w[1])), set(nodes[1], r.node(w[4], w[3])))
		gt.Refused(t, set(nodes[0], r.node(w[0], w[4])), cuda.ErrInvalid, "beside node 1")
		gt.Do(t, set(nodes[0], r.node(w[0], w[2]))) // The other node has let go of it.
	}

	if r.hasClusters() {
		chain := r.optimize(r.capture(func(s *cuda.Stream) error { return cmp.Or(r.stir(s, w[0], w[1]), r.stir(s, w[1], w[0])) }))
		nodes = gt.Get(chain.Nodes())(t)
		gt.Refused(t, nodes[1].Set(r.add(r.x, 1)), cuda.ErrInvalid, "start early")
		gt.Do(t, nodes[1].Set(r.k.StirNode(cuda.Linear(1), w[5], w[0], 0)), cuda.Fill(r.s, w[5], 0))
		r.run(chain)
		gt.Holds(t, r.s, w[5], gt.Get(cuda.Download(r.s, w[0]))(t)...)
		gt.Do(t, nodes[0].Set(r.add(r.x, 1)))
	}
}

func TestAGraphThatCannotBeCopiedIsOptimisedInPlace(t *testing.T) {
	r := newStirrer(t)
	w, rounds := r.words(4), r.ints(3)
	round := func(s *cuda.Stream) error {
		return cmp.Or(r.stir(s, w[0], w[1]), r.stir(s, w[1], w[0]), r.stir(s, w[0], w[1]), r.stir(s, w[2], w[3]), r.adding(rounds, -1)(s))
	}
	gt.Do(t, round(r.s), round(r.s), round(r.s))
	want := gt.Get(cuda.Download(r.s, w[0]))(t)
	gt.Do(t, cuda.Fill(r.s, w[0], 1), cuda.Fill(r.s, w[1], 2), cuda.Fill(r.s, rounds, 3))

	g := r.capture(func(s *cuda.Stream) error { return graph.While(s, graph.Value(rounds), round) })
	fast := r.optimize(g)
	equal(t, edgesOf(r.snapshot(fast).Nodes[1].Bodies[0], false), "0>1 1>2 4>5 2>5 3>5")
	equal(t, fast.Optimization().InPlace, true)
	gt.Do(t, g.Close())
	r.run(fast)
	gt.Holds(t, r.s, w[0], want...)

	allocating := r.capture(round)
	_, buf, err := graph.Alloc[int32](allocating, 1)
	gt.Own(buf, err)(t)
	before := r.edges(allocating)
	stuck := r.optimize(allocating)
	equal(t, r.edges(stuck), before)
	hindered(t, stuck, 5, "allocation")
}

func TestTheReportNamesEachReasonOnce(t *testing.T) {
	r := newRig(t)
	other := r.ints(0)
	callback := func(s *cuda.Stream) error { return s.Callback(func() error { return nil }) }
	fast := r.optimize(r.capture(func(s *cuda.Stream) error {
		return cmp.Or(r.adding(r.x, 1)(s), r.adding(other, 1)(s), graph.Label(s, "log", callback), callback(s))
	}))
	equal(t, fast.Optimization().String(), `4 nodes; the longest chain went from 4 to 3; edges removed: 1, added: 1, programmatic: 0
node 2 "log" (cuda.Stream.Callback) and 1 more: it calls a Go function`)
}

// Many writers and then many readers of the whole would need an edge for each pair.
func TestALargeGraphGetsFewEdges(t *testing.T) {
	r := newStirrer(t)
	const n = 500
	parts, sums := gt.Own(cuda.Alloc[uint32](r.s, n))(t), gt.Own(cuda.Alloc[uint32](r.s, n*n))(t)
	fast := r.optimize(r.capture(func(s *cuda.Stream) (err error) {
		for i := range n {
			err = cmp.Or(err, cuda.Fill(s, gt.Get(parts.Slice(i, i+1))(t), uint32(i)))
		}
		for i := range n {
			err = cmp.Or(err, cuda.Copy(s, gt.Get(sums.Slice(i*n, i*n+n))(t), parts))
		}
		return err
	}))
	equal(t, fast.Optimization().Depth, 3)
	equal(t, len(r.snapshot(fast).Edges), 2*n-1)
	r.run(fast)
	gt.Holds(t, r.s, gt.Get(sums.Slice(n*n-2, n*n))(t), n-2, n-1)
}

// Two kernels on forks wait for each other, so an edge that was added between them would make them give up.
func TestOptimizeAddsNoOrder(t *testing.T) {
	r := newRig(t)
	cudatest.NeedGPU(t, "the simulator runs branches one after another")
	meet, fork := gt.Get(r.Kernel("meet"))(t), gt.Own(r.dev.NewStream())(t)
	weights, count, outs := r.ints(7), r.ints(0).Unordered(), []*cuda.Buffer[int32]{r.ints(0), r.ints(0)}
	r.run(r.optimize(r.capture(func(s *cuda.Stream) (err error) {
		err = fork.WaitStream(s)
		for i, on := range []*cuda.Stream{s, fork} {
			err = cmp.Or(err, cuda.Fill(on, outs[i], 0), meet.Launch(on, cuda.LaunchConfig{}, weights, count, int32(2), time.Second, outs[i]))
		}
		return cmp.Or(err, s.WaitStream(fork))
	})))
	gt.Holds(t, r.s, outs[0], 7)
	gt.Holds(t, r.s, outs[1], 7)
}
