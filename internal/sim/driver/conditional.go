package driver

import (
	"slices"

	cu "github.com/cugo/cugo/sys/libcuda"
)

type condition struct {
	handle  cu.CUgraphConditionalHandle
	initial uint32
	used    bool
}

type conditional struct {
	structural
	kind cu.CUgraphConditionalNodeType
	rank int // of its condition among the graph's
}

func (d *Driver) graphConditionalHandleCreate(handle *cu.CUgraphConditionalHandle, owner cu.CUgraph, _ cu.CUcontext, initial, _ uint32) error {
	return with(d, d.graphs, owner, func(g *graph) error {
		c := &condition{handle: cu.CUgraphConditionalHandle(d.newHandle()), initial: initial}
		g.conditions = append(g.conditions, c)
		return put(handle, c.handle)
	})
}

func conditionalNode(g *graph, p *cu.CUDA_CONDITIONAL_NODE_PARAMS) (*node, error) {
	rank := slices.IndexFunc(g.conditions, func(c *condition) bool { return c.handle == p.Handle && !c.used })
	most := map[cu.CUgraphConditionalNodeType]uint32{cu.CU_GRAPH_COND_TYPE_IF: 2, cu.CU_GRAPH_COND_TYPE_WHILE: 1, cu.CU_GRAPH_COND_TYPE_SWITCH: 1 << 20}[p.Type]
	if rank < 0 || p.Size < 1 || p.Size > most {
		return nil, cu.CUDA_ERROR_INVALID_VALUE
	}
	g.conditions[rank].used = true
	n := &node{op: conditional{structural(cu.CU_GRAPH_NODE_TYPE_CONDITIONAL), p.Type, rank}}
	for range p.Size {
		n.bodies = append(n.bodies, new(graph))
	}
	return n, nil
}

// reportBodies gives the caller the handles of a conditional's bodies.
func (n *node) reportBodies(p *cu.CUDA_CONDITIONAL_NODE_PARAMS) {
	// The collector cannot see into the caller's union, so the node keeps the list.
	for _, body := range n.bodies {
		n.reported = append(n.reported, body.handle)
	}
	p.PhGraph_out = &n.reported[0]
}

// branch runs a conditional node.
func (d *Driver) branch(t *task, n *node, c conditional) error {
	value := t.replay.conditions[uint64(n.graph.conditions[c.rank].handle)]
	if c.kind == cu.CU_GRAPH_COND_TYPE_WHILE {
		return d.repeat(t, "a while node", func() (bool, error) {
			if value.Load() == 0 {
				return false, nil
			}
			return true, d.play(t, n.bodies[0])
		})
	}
	chosen := value.Load()
	if c.kind == cu.CU_GRAPH_COND_TYPE_IF {
		chosen = flag[uint32](chosen == 0)
	}
	if chosen >= uint32(len(n.bodies)) {
		return nil
	}
	return d.play(t, n.bodies[chosen])
}
