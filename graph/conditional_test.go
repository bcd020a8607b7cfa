package graph_test

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"sync"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

//go:generate go tool cugo gen --arch compute_60 --images-only -o testdata testdata/loop.cu

// A statement is a piece of a program, as it is captured and as it is built.
type statement struct {
	capture func(*cuda.Stream) error
	build   func(g *graph.Graph, after ...graph.Node) (graph.Node, error)
}

type block []statement

func (b block) capture(s *cuda.Stream) (err error) {
	for _, st := range b {
		err = cmp.Or(err, st.capture(s))
	}
	return err
}

func (b block) build(g *graph.Graph) error {
	var last []graph.Node
	for _, st := range b {
		n, err := st.build(g, last...)
		if last = []graph.Node{n}; err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) increase(x *cuda.Buffer[int32], by int32) statement {
	return statement{r.adding(x, by), func(g *graph.Graph, after ...graph.Node) (graph.Node, error) { return g.Add(r.add(x, by), after...) }}
}

func assign(x *cuda.Buffer[int32], value int32) statement {
	return statement{
		func(s *cuda.Stream) error { return cuda.Fill(s, x, value) },
		func(g *graph.Graph, after ...graph.Node) (graph.Node, error) {
			return g.Add(graph.Memset[int32]{Dst: x, Value: value}, after...)
		},
	}
}

func when(c graph.Condition, then ...statement) statement {
	return statement{
		func(s *cuda.Stream) error { return graph.If(s, c, block(then).capture, nil) },
		func(g *graph.Graph, after ...graph.Node) (graph.Node, error) {
			return g.If(c, block(then).build, nil, after...)
		},
	}
}

func either(c graph.Condition, then, otherwise block) statement {
	return statement{
		func(s *cuda.Stream) error { return graph.If(s, c, then.capture, otherwise.capture) },
		func(g *graph.Graph, after ...graph.Node) (graph.Node, error) {
			return g.If(c, then.build, otherwise.build, after...)
		},
	}
}

func while(c graph.Condition, body ...statement) statement {
	return statement{
		func(s *cuda.Stream) error { return graph.While(s, c, block(body).capture) },
		func(g *graph.Graph, after ...graph.Node) (graph.Node, error) {
			return g.While(c, block(body).build, after...)
		},
	}
}

func choose(c graph.Condition, cases ...block) statement {
	var captures []func(*cuda.Stream) error
	var builds []func(*graph.Graph) error
	for _, b := range cases {
		captures, builds = append(captures, b.capture), append(builds, b.build)
	}
	return statement{
		func(s *cuda.Stream) error { return graph.Switch(s, c, captures...) },
		func(g *graph.Graph, after ...graph.Node) (graph.Node, error) { return g.Switch(c, builds, after...) },
	}
}

// bothWays runs a test with graphs that are captured, and with ones that are built.
func bothWays(t *testing.T, test func(r *rig, graphOf func(...statement) *graph.Graph)) {
	t.Run("captured", func(t *testing.T) {
		r := newRig(t)
		test(r, func(b ...statement) *graph.Graph { return r.capture(block(b).capture) })
	})
	t.Run("built", func(t *testing.T) {
		r := newRig(t)
		test(r, func(b ...statement) *graph.Graph {
			g := r.newGraph()
			gt.Do(t, block(b).build(g))
			return g
		})
	})
}

func TestBranches(t *testing.T) {
	bothWays(t, func(r *rig, graphOf func(...statement) *graph.Graph) {
		input := r.ints(0)
		c, add := graph.Value(input), func(v int32) block { return block{r.increase(r.x, v)} }
		g := graphOf(assign(r.x, 0), when(c, add(1)...), either(c, add(10), add(20)), choose(c, add(100), nil, add(300)))
		exec := gt.Own(g.Instantiate())(r.t)
		for value, want := range map[int32]int32{0: 120, 1: 11, 2: 311, 3: 11, 256: 11, -1: 11} {
			gt.Do(r.t, cuda.Fill(r.s, input, value), exec.Launch(r.s))
			gt.Holds(r.t, r.s, r.x, want)
		}
		snap := r.snapshot(g)
		equal(r.t, listing(snap), "memset, kernel set_condition, conditional {kernel add}, kernel set_condition, conditional {kernel add} {kernel add}, "+
			"kernel set_condition, conditional {kernel add} {} {kernel add}; 0>1 1>2 2>3 3>4 4>5 5>6")
		equal(r.t, []snapshot.Conditional{*snap.Nodes[4].Conditional, *snap.Nodes[6].Conditional}, []snapshot.Conditional{{Kind: "if"}, {Kind: "switch"}})
	})
}

func TestLoopsNestAndAreUpdated(t *testing.T) {
	bothWays(t, func(r *rig, graphOf func(...statement) *graph.Graph) {
		i, j := r.ints(0), r.ints(0)
		program := func(outer, inner int32) *graph.Graph {
			return graphOf(assign(r.x, 0), assign(i, outer), while(graph.Value(i),
				r.increase(i, -1), assign(j, inner),
				while(graph.Value(j), r.increase(j, -1), r.increase(r.x, 1), when(graph.Value(j), r.increase(r.x, 100)))))
		}
		g := program(3, 4)
		exec := r.run(g)
		gt.Holds(r.t, r.s, r.x, 3*4+3*3*100)
		equal(r.t, *r.snapshot(g).Nodes[3].Bodies[0].Nodes[3].Conditional, snapshot.Conditional{Kind: "while"})
		next := program(2, 2)
		gt.Do(r.t, exec.Update(next), g.Close(), next.Close(), exec.Launch(r.s))
		gt.Holds(r.t, r.s, r.x, 2*2+2*100)
		gt.Do(r.t, exec.Update(program(0, 5)), exec.Launch(r.s))
		gt.Holds(r.t, r.s, r.x, 0)
	})
}

func TestAConditionOfOneByteAndABodysMemoryStayAlive(t *testing.T) {
	bothWays(t, func(r *rig, graphOf func(...statement) *graph.Graph) {
		flags, scratch := gt.Get(cuda.Upload(r.s, []bool{true, false, true, true}))(r.t), gt.Get(cuda.Alloc[int32](r.s, 1))(r.t)
		flag := func(i int) graph.Condition { return graph.Value(gt.Get(flags.Slice(i, i+1))(r.t)) }
		g := graphOf(when(flag(1), r.increase(r.x, 1)), when(flag(2), assign(scratch, 7), r.increase(r.x, 10)))
		exec := gt.Own(g.Instantiate())(r.t)
		gt.Do(r.t, flags.Close(), scratch.Close(), g.Close())
		others := []*cuda.Buffer[int32]{r.ints(0x100), r.ints(0x100)}
		gt.Do(r.t, exec.Launch(r.s))
		gt.Holds(r.t, r.s, r.x, 10)
		gt.Holds(r.t, r.s, others[0], 0x100)
		gt.Holds(r.t, r.s, others[1], 0x100)
	})
}

func TestAKernelSetsAHandle(t *testing.T) {
	r := newRig(t)
	countDown := gt.Get(gt.Own(r.dev.LoadModule(gt.Get(os.ReadFile("testdata/loop.ptx"))(t)))(t).Kernel("count_down"))(t)
	left, v := r.ints(0), gt.Own(cuda.Upload(r.s, []float32{1}))(t)
	captured := r.capture(func(s *cuda.Stream) error {
		h, err := graph.NewConditionalHandle(s, 1)
		return cmp.Or(err, graph.While(s, h, func(s *cuda.Stream) error {
			return cmp.Or(graph.Label(s, "round", r.adding(r.x, 1)), cublas.Scal(s, 2, cublas.NewVector(v)), countDown.Launch(s, cuda.LaunchConfig{}, h, left))
		}))
	})
	equal(t, r.snapshot(captured).Nodes[0].Bodies[0].Nodes[0].Label, "round")
	built := r.newGraph()
	h := gt.Get(built.NewConditionalHandle(1))(t)
	var inBody []graph.Node
	loop := gt.Get(built.While(h, func(body *graph.Graph) error {
		inBody = r.chain(body, graph.Kernel{Kernel: countDown, Args: []any{h, left}})
		return nil
	}))(t)
	inBody = append(inBody, r.chain(gt.Get(loop.Bodies())(t)[0], r.add(r.x, 10))...)

	execs := []*graph.Exec{gt.Own(captured.Instantiate())(t), gt.Own(built.Instantiate())(t)}
	for _, exec := range append(execs, execs...) { // The handle is 1 again at each launch.
		gt.Do(t, cuda.Fill(r.s, left, 3), exec.Launch(r.s))
	}
	gt.Holds(t, r.s, r.x, 66)
	gt.Holds(t, r.s, v, 64)
	gt.Do(t, execs[1].Set(inBody[1], r.add(r.x, 100)), cuda.Fill(r.s, left, 2), execs[1].Launch(r.s))
	gt.Holds(t, r.s, r.x, 266)
}

func TestAForbiddenNodeInABodyIsNamed(t *testing.T) {
	r := newRig(t)
	c, event, nothing := graph.Value(r.x), gt.Own(r.dev.NewEvent())(t), func() error { return nil }
	const rule = "node cannot be in the body of a conditional, which holds only kernel"
	for kind, body := range map[string]func(*graph.Graph) error{
		"host":         func(g *graph.Graph) error { return gt.Err(g.Add(graph.Host{Func: nothing})) },
		"event-record": func(g *graph.Graph) error { return gt.Err(g.Add(graph.RecordEvent{Event: event})) },
		"memory-alloc": func(g *graph.Graph) error { _, _, err := graph.Alloc[byte](g, 1); return err },
	} {
		g := r.newGraph()
		gt.Refused(t, gt.Err(g.While(c, body)), cuda.ErrInvalid, "graph.Graph.While", kind+" "+rule)
		gt.Refused(t, gt.Err(g.Instantiate()), cuda.ErrInvalid, "can only be closed")
	}
	_, err := graph.Capture(r.s, func(s *cuda.Stream) error {
		_ = graph.While(s, c, func(s *cuda.Stream) error { return s.Callback(nothing) })
		return nil
	})
	gt.Refused(t, err, cuda.ErrInvalid, "host "+rule)

	// Inside a child graph, only the driver finds it.
	child, nodes := r.chainOf(graph.Empty{}, graph.Host{Func: nothing})
	g := r.newGraph()
	gt.Do(t, nodes[1].SetLabel("log"), gt.Err(g.While(c, func(body *graph.Graph) error { return gt.Err(body.Add(graph.Child{Graph: child})) })))
	_, err = g.Instantiate()
	testenv.WantError(t, err, `node 1/0/0/0/1 (host "log"): a host `+rule)
	if e, ok := errors.AsType[*graph.InstantiateError](err); ok {
		equal(t, e.Node, snapshot.Path{1, 0, 0, 0, 1})
	}
}

func TestTheRulesOfConditionalsAreNamed(t *testing.T) {
	r := newRig(t)
	c, empty := graph.Value(r.x), block(nil)
	g := r.newGraph()
	h := gt.Get(g.NewConditionalHandle(0))(t)
	testenv.WantError(t, gt.Err(g.Instantiate()), "a ConditionalHandle serves no conditional node")
	n := gt.Get(g.If(h, empty.build, nil))(t)
	body := gt.Get(n.Bodies())(t)[0]
	gt.Refused(t, gt.Err(g.If(h, empty.build, nil)), libcuda.CUDA_ERROR_INVALID_VALUE, "serves one node")
	gt.Refused(t, gt.Err(g.If(nil, empty.build, nil)), cuda.ErrInvalid, "condition")
	gt.Refused(t, gt.Err(g.Switch(c, nil)), cuda.ErrInvalid, "body")
	gt.Refused(t, gt.Err(g.While(graph.Value(r.ints(1, 2)), empty.build)), cuda.ErrInvalid, "2 elements")
	gt.Refused(t, graph.If(r.s, c, empty.capture, nil), cuda.ErrInvalid, "not being captured")
	gt.Refused(t, n.Remove(), cuda.ErrInvalid, "cannot be removed")
	gt.Refused(t, gt.Err(body.Instantiate()), cuda.ErrInvalid, "body of a conditional")
	gt.Refused(t, gt.Err(body.Add(graph.Empty{}, n)), cuda.ErrInvalid, "another graph or body")
	gt.Do(t, body.Close())
	exec := r.run(g)
	testenv.WantError(t, gt.Err(g.Instantiate()), "one executable at a time")
	testenv.WantError(t, gt.Err(g.Clone()), "cannot be copied")
	gt.Do(t, r.s.Synchronize(t.Context()), exec.Close())
	r.run(g)
}

func TestAFailedBodyFailsTheCapture(t *testing.T) {
	boom := errors.New("boom")
	for name, c := range map[string]struct {
		body func(outer, s *cuda.Stream) error
		want string
	}{
		"error":   {func(_, _ *cuda.Stream) error { return boom }, "body 0: boom"},
		"panic":   {func(_, _ *cuda.Stream) error { panic(boom) }, "panicked: boom"},
		"wait":    {func(_, s *cuda.Stream) error { return s.Synchronize(t.Context()) }, "waiting for the stream"},
		"outside": {func(outer, _ *cuda.Stream) error { _ = outer.Callback(t.Context().Err); return nil }, "the stream that it is given"},
		"raw":     {func(_, s *cuda.Stream) error { return s.Do(libcuda.StreamSynchronize) }, "cuStreamSynchronize"},
		"goexit":  {func(_, _ *cuda.Stream) error { runtime.Goexit(); return nil }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var wg sync.WaitGroup
			wg.Go(func() {
				_, err := graph.Capture(r.s, func(outer *cuda.Stream) error {
					_ = graph.If(outer, graph.Value(r.x), func(s *cuda.Stream) error { return cmp.Or(r.adding(r.x, 100)(s), c.body(outer, s)) }, nil)
					return nil
				})
				testenv.WantError(t, err, c.want)
			})
			wg.Wait()
			r.run(r.capture(block{r.increase(r.x, 1), when(graph.Value(r.x), r.increase(r.x, 1))}.capture))
			gt.Holds(t, r.s, r.x, 2)
		})
	}
}
