package graph_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

// A product adds A·A to C, where A is the 2×2 identity.
type product struct {
	*rig
	a, c *cuda.Buffer[float32]
	base int // the device's memory before it
}

func newProduct(r *rig) *product {
	p := &product{rig: r, a: gt.Own(cuda.Upload(r.s, []float32{1, 0, 0, 1}))(r.t), c: gt.Own(cuda.Upload(r.s, make([]float32, 4)))(r.t)}
	p.base = gt.Used(r.t, r.dev)
	return p
}

func (p *product) queue(s *cuda.Stream) error {
	a := cublas.NewMatrix(p.a, 2, 2)
	return cublas.Gemm(s, 1, a, a, 1, cublas.NewMatrix(p.c, 2, 2))
}

// workspaces returns how many of cuBLAS's workspaces are allocated now.
func (p *product) workspaces() int {
	size := 4 << 20
	if p.hasClusters() {
		size = 32 << 20
	}
	return (gt.Get(p.dev.MemoryInfo())(p.t).Used - p.base) / size
}

func (p *product) ran(times float32) { gt.Holds(p.t, p.s, p.c, times, 0, 0, times) }

func TestQueuedStepsShareAWorkspace(t *testing.T) {
	p := newProduct(newRig(t))
	runner := gt.Own(new(graph.Runner), nil)(t)
	gt.Do(t, runner.Run(p.s, p.queue)) // Loading cuBLAS's code would wait for the blocked stream.
	release := p.Block(t, p.s)
	for range 100 {
		gt.Do(t, runner.Run(p.s, p.queue))
	}
	equal(t, p.workspaces(), 1)
	release()
	p.ran(101)

	gt.Do(t, runner.Close())
	equal(t, gt.Used(t, p.dev), p.base)
}

func TestARunnerBoundsWhatItsQueuedStepsHold(t *testing.T) {
	r := newRig(t)
	runner, before, most := gt.Own(new(graph.Runner), nil)(t), gt.Used(t, r.dev), 0
	const size = 128 << 20
	for range testenv.Size(30, 8) {
		temporary := gt.Get(cuda.Alloc[byte](r.s, size))(t)
		gt.Do(t, runner.Run(r.s, func(s *cuda.Stream) error {
			return cmp.Or(cuda.Fill(s, gt.Get(temporary.Slice(0, 4))(t), 0), r.Delay(s, 5*time.Millisecond))
		}), temporary.Close())
		most = max(most, gt.Get(r.dev.MemoryInfo())(t).Used-before)
	}
	if most > 5*size {
		t.Errorf("the steps held %d MiB", most>>20)
	}
}

func TestConditionalsShareAWorkspace(t *testing.T) {
	p := newProduct(newRig(t))
	yes := graph.Value(p.ints(1))
	g := p.capture(func(s *cuda.Stream) (err error) {
		for range 100 {
			err = cmp.Or(err, graph.If(s, yes, func(s *cuda.Stream) error { return cmp.Or(p.queue(s), graph.If(s, yes, p.queue, nil)) }, nil))
		}
		return cmp.Or(err, p.queue(s))
	})
	equal(t, p.workspaces(), 1)
	p.run(g)
	p.ran(201)
}

func TestAGraphThatIsBuiltInPiecesSharesAWorkspace(t *testing.T) {
	p := newProduct(newRig(t))
	g, yes := p.newGraph(), graph.Value(p.ints(1))
	body := func(body *graph.Graph) error { return gt.Err(body.Capture(p.s, p.queue)) }
	var last []graph.Node
	for range 30 {
		last = []graph.Node{gt.Get(g.If(yes, body, body, last...))(t)}
		last = gt.Get(g.Capture(p.s, p.adding(p.x, 1), last...))(t)
		last = gt.Get(g.Capture(p.s, p.queue, gt.Get(g.Add(p.add(p.x, 1), last...))(t)))(t)
	}
	equal(t, p.workspaces(), 1)
	p.run(g)
	p.ran(60)
}

func TestBranchesHaveWorkspacesOfTheirOwn(t *testing.T) {
	r := newRig(t)
	p, fork, inner, yes := newProduct(r), gt.Own(r.dev.NewStream())(t), gt.Own(r.dev.NewStream())(t), graph.Value(r.ints(1))
	beside := func(s, fork *cuda.Stream, body func(*cuda.Stream) error) error {
		return cmp.Or(fork.WaitStream(s), p.queue(fork), body(s), s.WaitStream(fork))
	}
	g := r.capture(func(s *cuda.Stream) error {
		return beside(s, fork, func(s *cuda.Stream) error {
			return graph.If(s, yes, func(s *cuda.Stream) error { return beside(s, inner, p.queue) }, nil)
		})
	})
	equal(t, p.workspaces(), 3)
	gt.Do(t, g.Close())

	g = r.newGraph()
	first := gt.Get(g.Capture(r.s, p.queue))(t)
	left, right := gt.Get(g.Capture(r.s, p.queue, first...))(t), gt.Get(g.Capture(r.s, p.queue, first...))(t)
	gt.Get(g.Capture(r.s, p.queue, slices.Concat(left, right)...))(t)
	equal(t, p.workspaces(), 2)
}

func TestCallsThatShareAWorkspaceMustStayInOrder(t *testing.T) {
	p := newProduct(newRig(t))
	g := p.newGraph()
	first := gt.Get(g.Capture(p.s, p.queue))(t)[0]
	between := gt.Get(g.Add(graph.Empty{}, first))(t)
	gt.Get(g.Capture(p.s, p.queue, between))(t)
	clone := gt.Own(g.Clone())(t)
	gt.Do(t, clone.RemoveEdge(gt.Get(clone.Find(first))(t), gt.Get(clone.Find(between))(t)), g.RemoveEdge(first, between))
	for _, err := range []error{gt.Err(g.Instantiate()), gt.Err(g.Clone()), gt.Err(clone.Instantiate())} {
		gt.Refused(t, err, cuda.ErrInvalid, "share a workspace")
	}
	gt.Do(t, g.AddEdge(first, between, graph.EdgeData{}))
	p.run(g)
	p.ran(2)
}
