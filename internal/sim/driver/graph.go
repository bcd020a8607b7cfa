package driver

import (
	"slices"
	"unsafe"

	cu "github.com/cugo/cugo/sys/libcuda"
)

// A node never changes, so graphs, clones and executables share it.
type node struct {
	index int
	deps  []int // all lower than index
	op    operation
}

type graph struct {
	nodes   []*node
	handles []cu.CUgraphNode
}

type executable struct {
	nodes []*node
	last  *task // Its launches never overlap.
}

// newGraph returns the handle of a graph of nodes. The caller has the lock.
func (d *Driver) newGraph(nodes []*node) cu.CUgraph {
	g := &graph{nodes: nodes}
	for _, n := range nodes {
		g.handles = append(g.handles, add(d, d.nodes, n))
	}
	return add(d, d.graphs, g)
}

func (d *Driver) graphClone(clone *cu.CUgraph, handle cu.CUgraph) error {
	return with(d, d.graphs, handle, func(g *graph) error { return put(clone, d.newGraph(g.nodes)) })
}

func (d *Driver) graphDestroy(handle cu.CUgraph) error {
	return remove(d, d.graphs, handle, func(g *graph) {
		for _, n := range g.handles {
			delete(d.nodes, n)
		}
	})
}

func (d *Driver) graphGetNodes(handle cu.CUgraph, nodes *cu.CUgraphNode, count *uintptr) error {
	return with(d, d.graphs, handle, func(g *graph) error {
		if nodes == nil || count == nil {
			return put(count, uintptr(len(g.handles)))
		}
		list := unsafe.Slice(nodes, *count)
		clear(list)
		return put(count, uintptr(copy(list, g.handles)))
	})
}

func (d *Driver) graphNodeGetType(handle cu.CUgraphNode, kind *cu.CUgraphNodeType) error {
	return with(d, d.nodes, handle, func(n *node) error { return put(kind, n.op.nodeType()) })
}

func (d *Driver) graphInstantiate(exec *cu.CUgraphExec, handle cu.CUgraph, flags uint64) error {
	if flags != 0 {
		return lacking("instantiating with flags")
	}
	return with(d, d.graphs, handle, func(g *graph) error { return put(exec, add(d, d.execs, &executable{nodes: g.nodes})) })
}

func (d *Driver) graphExecDestroy(handle cu.CUgraphExec) error {
	return remove(d, d.execs, handle, func(*executable) {})
}

// graphLaunch runs the nodes one after another, which a GPU is free to do too.
func (d *Driver) graphLaunch(exec cu.CUgraphExec, handle cu.CUstream) error {
	return d.onStream(handle, func(s *stream) error {
		d.throttle(s)
		e := d.execs[exec]
		switch {
		case e == nil:
			return cu.CUDA_ERROR_INVALID_VALUE
		case s.capture != nil:
			return lacking("capturing the launch of a graph")
		}
		nodes := e.nodes
		e.last = d.push(s, &task{after: []*task{e.last}, run: func(t *task) error {
			for _, n := range nodes {
				if err := n.op.run(d, t); err != nil || t.life.err() != nil {
					return err
				}
			}
			return nil
		}})
		return nil
	})
}

func (d *Driver) graphExecUpdate(exec cu.CUgraphExec, handle cu.CUgraph, info *cu.CUgraphExecUpdateResultInfo) error {
	return with(d, d.graphs, handle, func(g *graph) error {
		e := d.execs[exec]
		if e == nil || info == nil {
			return cu.CUDA_ERROR_INVALID_VALUE
		}
		if *info = e.compare(g); info.Result != cu.CU_GRAPH_EXEC_UPDATE_SUCCESS {
			return cu.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE
		}
		e.nodes = g.nodes
		return nil
	})
}

// fanOut returns the number of nodes that depend on each.
func fanOut(nodes []*node) []int {
	counts := make([]int, len(nodes))
	for _, n := range nodes {
		for _, dep := range n.deps {
			counts[dep]++
		}
	}
	return counts
}

// compare pairs the nodes in the order in which they were captured.
func (e *executable) compare(next *graph) (info cu.CUgraphExecUpdateResultInfo) {
	if len(e.nodes) != len(next.nodes) {
		info.Result = cu.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
		return info
	}
	oldFanOut, nextFanOut := fanOut(e.nodes), fanOut(next.nodes)
	for i, n := range next.nodes {
		switch old := e.nodes[i]; {
		case !slices.Equal(old.deps, n.deps) || oldFanOut[i] != nextFanOut[i]:
			info.Result = cu.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
		case old.op.nodeType() != n.op.nodeType():
			info.Result = cu.CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED
		default:
			info.Result = old.op.replaceable(n.op)
		}
		if info.Result != cu.CU_GRAPH_EXEC_UPDATE_SUCCESS {
			info.ErrorNode = next.handles[i]
			break
		}
	}
	return info
}
