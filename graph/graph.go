// Package graph records GPU work once and replays it with one call.
//
// [Capture] records what a function queues on a stream. [Graph.Instantiate]
// turns the record into an [Exec], which launches faster than the same calls
// made one by one, and [Exec.Update] changes it in place.
//
// A graph, its clones, their executables and their running launches each keep
// alive the buffers and modules that they use, so those may be closed at any
// time. All objects may be used from several goroutines. Errors are those of
// package cuda.
package graph

import (
	"errors"
	"sync"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Graph is recorded work: nodes, and edges that order them.
type Graph struct {
	h    *core.Handle
	raw  libcuda.CUgraph
	uses *core.Set
}

// structure guards every call on a graph but a launch. One lock for each graph
// would not do: the driver links a graph with its clones and executables, and
// crashes if two of them are changed or destroyed at once. No reference may be
// dropped under it, since freeing a graph takes it.
var structure sync.Mutex

func exclusively(f func() error) error {
	structure.Lock()
	defer structure.Unlock()
	return f()
}

// newGraph takes over raw and a reference to uses.
func newGraph(dev *core.Device, raw libcuda.CUgraph, uses *core.Set) *Graph {
	free := func() error {
		return errors.Join(exclusively(func() error { return libcuda.GraphDestroy(raw) }), uses.Release())
	}
	return &Graph{h: core.NewHandle(&core.Resource{What: "graph", Dev: dev, Free: free}), raw: raw, uses: uses}
}

// Capture calls body and records, without running it, the work that is queued
// on s meanwhile, by any goroutine. The caller closes the result. It is
// cuStreamBeginCapture in relaxed mode, so other streams are not affected.
//
// Arguments are recorded by value, and buffers by address. Another stream joins
// the capture when it waits for s ([cuda.Stream.WaitStream]), and s must wait
// for it in turn before body returns.
//
// The capture fails if body returns an error or panics, or if it tries what a
// graph cannot hold: a wait for s, or a copy from or to a Go slice. The error
// names the first cause. However body ends, the streams are usable afterwards.
func Capture(s *cuda.Stream, body func(s *cuda.Stream) error) (*Graph, error) {
	const name = "graph.Capture"
	if body == nil {
		return nil, core.Wrap(name, core.Unset("body"))
	}
	stream := (*core.Stream)(s)
	raw, uses, err := stream.Capture(name, func() error { return body(s) })
	if err != nil {
		return nil, err
	}
	return newGraph(stream.Handle().Device(), raw, uses), nil
}

func (g *Graph) handle() *core.Handle {
	if g == nil {
		return nil
	}
	return g.h
}

// held runs f with the context current and the graph alive.
func (g *Graph) held(name string, f func() error) error {
	if g.handle() == nil {
		return core.Wrap(name, core.Unset("graph"))
	}
	return g.h.Do(name, f)
}

// do is held with the structure lock.
func (g *Graph) do(name string, f func() error) error {
	return g.held(name, func() error { return exclusively(f) })
}

// Clone returns an independent copy, by cuGraphClone. The caller closes it.
func (g *Graph) Clone() (clone *Graph, err error) {
	err = g.do("graph.Graph.Clone", func() error {
		var raw libcuda.CUgraph
		if err := libcuda.GraphClone(&raw, g.raw); err != nil {
			return err
		}
		clone = newGraph(g.h.Device(), raw, g.uses.Retain())
		return nil
	})
	return clone, err
}

// NumNodes returns the number of nodes.
func (g *Graph) NumNodes() (int, error) {
	var n uintptr
	err := g.do("graph.Graph.NumNodes", func() error { return libcuda.GraphGetNodes(g.raw, nil, &n) })
	return int(n), err
}

// nodes lists the nodes in the order in which they were added. The caller holds
// the structure lock.
func (g *Graph) nodes() ([]libcuda.CUgraphNode, error) {
	var n uintptr
	if err := libcuda.GraphGetNodes(g.raw, nil, &n); err != nil || n == 0 {
		return nil, err
	}
	nodes := make([]libcuda.CUgraphNode, n)
	return nodes, libcuda.GraphGetNodes(g.raw, &nodes[0], &n)
}

// Close drops your reference. Clones and executables keep working.
func (g *Graph) Close() error { return core.Wrap("graph.Graph.Close", g.handle().Close()) }

// Raw returns the driver's handle, or 0 after Close. What raw calls add to the
// graph is not kept alive by it.
func (g *Graph) Raw() libcuda.CUgraph {
	if g.handle() == nil || g.h.Err() != nil {
		return 0
	}
	return g.raw
}
