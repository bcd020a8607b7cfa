package driver

import (
	"bytes"
	"slices"

	cu "github.com/cugo/cugo/sys/libcuda"
)

// An update compares an executable's program with another graph, by the rules that
// driver 580 was seen to follow. It is written apart from package snapshot's
// prediction, so that each tests the other.
type update struct {
	*Driver
	flags   cu.CUgraphInstantiate_flags
	info    cu.CUgraphExecUpdateResultInfo
	changes []func()
}

func (d *Driver) graphExecUpdate(exec cu.CUgraphExec, handle cu.CUgraph, info *cu.CUgraphExecUpdateResultInfo) error {
	return with(d, d.graphs, handle, func(g *graph) error {
		e := d.execs[exec]
		if e == nil || info == nil {
			return cu.CUDA_ERROR_INVALID_VALUE
		}
		u := update{Driver: d, flags: e.flags}
		accepted := u.graph(e.edit(), g)
		if *info = u.info; !accepted {
			return cu.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE
		}
		u.apply()
		return nil
	})
}

func (u *update) apply() {
	for _, change := range u.changes {
		change()
	}
}

// refuse notes why, and returns false. Either node may be nil.
func (u *update) refuse(result cu.CUgraphExecUpdateResult, at, from *node) bool {
	if u.info.Result = result; at != nil {
		u.info.ErrorNode = at.handle
	}
	if from != nil {
		u.info.ErrorFromNode = from.handle
	}
	return false
}

func (g *graph) leaves() []*node {
	inner := map[*node]bool{}
	for _, n := range g.nodes {
		for _, e := range n.deps {
			inner[e.from] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return inner[n] })
}

// graph pairs the last leaves first, and works back through their dependencies.
func (u *update) graph(old, next *graph) bool {
	const topology = cu.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
	oldLeaves, nextLeaves := old.leaves(), next.leaves()
	switch more := len(nextLeaves) - len(oldLeaves); {
	case len(old.nodes) != len(next.nodes) || more < 0:
		return u.refuse(topology, nil, nil)
	case more > 0:
		return u.refuse(topology, nextLeaves[more-1], nil)
	}
	var queue []*node
	partner := map[*node]*node{}
	pair := func(old, next *node) bool {
		if partner[old] == nil && partner[next] == nil {
			partner[old], partner[next], queue = next, old, append(queue, next)
		}
		return partner[next] == old
	}
	for i, leaf := range slices.Backward(nextLeaves) {
		pair(oldLeaves[i], leaf)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		n, was := queue[0], partner[queue[0]]
		if len(n.deps) != len(was.deps) {
			return u.refuse(topology, n, nil)
		}
		if !u.node(was, n) {
			return false
		}
		for i, e := range n.deps {
			if e.data != was.deps[i].data || !pair(was.deps[i].from, e.from) {
				return u.refuse(topology, n, e.from)
			}
		}
	}
	u.changes = append(u.changes, func() { old.conditions = slices.Clone(next.conditions) })
	return true
}

func (u *update) node(old, next *node) bool {
	if result := u.verdict(old, next); result != cu.CU_GRAPH_EXEC_UPDATE_SUCCESS {
		return u.refuse(result, next, nil)
	}
	for i, body := range old.bodies {
		if !u.graph(body, next.bodies[i]) {
			return false
		}
	}
	op := next.op
	if l, ok := op.(*launch); ok {
		was, _ := old.op.(*launch)
		op = l.withClusterOf(was) // The driver accepts another size, and ignores it.
	}
	u.changes = append(u.changes, func() { old.op = op })
	return true
}

func (u *update) verdict(old, next *node) cu.CUgraphExecUpdateResult {
	if old.op.nodeType() != next.op.nodeType() {
		return cu.CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED
	}
	result, accepted := cu.CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, true
	switch a := old.op.(type) {
	case *launch:
		b, _ := next.op.(*launch)
		result = cu.CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED
		accepted = a.Cooperative == b.Cooperative && (*a.priority == *b.priority || u.flags&cu.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY == 0)
	case *transfer:
		b, _ := next.op.(*transfer)
		accepted = a.linear() && b.linear() && a.to.class() == b.to.class() && a.from.class() == b.from.class() ||
			a.extent == b.extent && a.to.same(b.to) && a.from.same(b.from)
	case *fill:
		b, _ := next.op.(*fill)
		accepted = a.linear() && b.linear() || a.extent == b.extent && a.to.pitch == b.to.pitch && len(a.element) == len(b.element)
		if accepted && !u.allocated(&b.to) && (a.extent != b.extent || !a.to.same(b.to) || !bytes.Equal(a.element, b.element)) {
			return cu.CU_GRAPH_EXEC_UPDATE_ERROR
		}
	case batch:
		b, _ := next.op.(batch)
		accepted = slices.EqualFunc(a, b, func(x, y cu.CUstreamBatchMemOpParams) bool { return *x.Operation() == *y.Operation() })
	case *semaphoreOp:
		b, _ := next.op.(*semaphoreOp)
		accepted = len(a.values) == len(b.values)
	case conditional:
		result, accepted = cu.CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED, old.op == next.op && len(old.bodies) == len(next.bodies)
	}
	if accepted {
		return cu.CU_GRAPH_EXEC_UPDATE_SUCCESS
	}
	return result
}

// same reports whether two boxes of one extent are the same memory.
func (b *box) same(other box) bool {
	return b.addr == other.addr && b.pitch == other.pitch && b.size == other.size
}
