package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cugo/cugo/internal/base/intervals"
)

// A Prediction is what cuGraphExecUpdate would answer.
//
// It follows driver 580 on one device, for an executable that was instantiated
// without flags, kernels that launch no others, and memory that is allocated. An edge
// whose data neither graph has, as in two dumps, is taken to have kept it.
type Prediction struct {
	// Known is false if a snapshot lacks something that could decide the result.
	Known  bool
	Result UpdateResult
	Node   Path   // in the new graph, where the driver would stop; nil for the graph as a whole
	Reason string // for a refusal, or for not knowing
	// Ignored is a kernel whose cluster size has changed, or nil. The driver accepts
	// that and keeps the old size, so graph.Exec.Update refuses it.
	Ignored Path
}

// String returns the result's C name, or "unknown".
func (p Prediction) String() string {
	if !p.Known {
		return "unknown"
	}
	return p.Result.String()
}

// A pairing matches the nodes of two graphs as the driver does. It pairs the last
// leaves first, and works back through each pair's dependencies in their order.
type pairing struct {
	old, next     *Graph
	oldIn, nextIn [][]int
	toOld, toNext []int // -1 until a node is paired
	queue         []int // of next's nodes
	at            Path
	lacksEdgeData Path // the first node with an edge whose data only one side has
}

func unpaired(n int) []int { return slices.Repeat([]int{-1}, n) }

// pair walks the graphs, and calls visit for each pair. It returns the first
// refusal, its own or visit's, or nil.
func pair(old, next *Graph, at Path, visit func(old, next *Node, at Path) *Prediction) (*pairing, *Prediction) {
	oldLinks, nextLinks := old.links(), next.links()
	p := &pairing{old: old, next: next, oldIn: oldLinks.in, nextIn: nextLinks.in, toOld: unpaired(len(next.Nodes)), toNext: unpaired(len(old.Nodes)), at: at}
	oldLeaves, nextLeaves := without(oldLinks.out), without(nextLinks.out)
	switch {
	case len(old.Nodes) != len(next.Nodes):
		return p, topology(nil, "the number of nodes changed from %d to %d", len(old.Nodes), len(next.Nodes))
	case len(oldLeaves) != len(nextLeaves):
		var spare Path
		if more := len(nextLeaves) - len(oldLeaves); more > 0 {
			spare = at.with(nextLeaves[more-1])
		}
		return p, topology(spare, "the number of leaves changed from %d to %d", len(oldLeaves), len(nextLeaves))
	}
	for i, leaf := range slices.Backward(nextLeaves) {
		p.match(oldLeaves[i], leaf)
	}
	for ; len(p.queue) > 0; p.queue = p.queue[1:] {
		if refusal := p.step(p.queue[0], visit); refusal != nil {
			return p, refusal
		}
	}
	return p, nil
}

func refused(result UpdateResult, at Path, reason string) *Prediction {
	return &Prediction{Known: true, Result: result, Node: at, Reason: reason}
}

func topology(at Path, format string, args ...any) *Prediction {
	return refused(UpdateTopologyChanged, at, fmt.Sprintf(format, args...))
}

// match reports whether two nodes are, or can now be, a pair.
func (p *pairing) match(i, j int) bool {
	if p.toOld[j] < 0 && p.toNext[i] < 0 {
		p.toOld[j], p.toNext[i], p.queue = i, j, append(p.queue, j)
	}
	return p.toOld[j] == i
}

func (p *pairing) step(j int, visit func(old, next *Node, at Path) *Prediction) *Prediction {
	i, at := p.toOld[j], p.at.with(j)
	if before, after := len(p.oldIn[i]), len(p.nextIn[j]); before != after {
		return topology(at, "the number of its dependencies changed from %d to %d", before, after)
	}
	if refusal := visit(&p.old.Nodes[i], &p.next.Nodes[j], at); refusal != nil {
		return refusal
	}
	for k, e := range p.nextIn[j] {
		before, after := p.old.Edges[p.oldIn[i][k]], p.next.Edges[e]
		if before.HasData && after.HasData && before.Data != after.Data {
			return topology(at, "its edge from %s changed from %s to %s", after.From, before.Data, after.Data)
		}
		// Only an edge from a kernel can be other than plain.
		if kind := p.next.Nodes[after.From.Index].Type; before.HasData != after.HasData && p.lacksEdgeData == nil && (kind == NodeKernel || !kind.known()) {
			p.lacksEdgeData = at
		}
		if !p.match(before.From.Index, after.From.Index) {
			return topology(at, "its dependency on %s does not match the old one on %s", after.From, before.From)
		}
	}
	return nil
}

func predict(old, next *Graph) Prediction {
	p := &predictor{allocated: next.allocated()}
	return *cmp.Or(p.walk(old, next, nil), &Prediction{Known: true, Ignored: p.ignored})
}

type predictor struct {
	allocated func(Address) bool // by the new graph
	ignored   Path
}

func (g *Graph) allocated() func(Address) bool {
	var ranges intervals.Set[Address]
	for _, n := range g.Nodes {
		if a := n.Allocation; a != nil {
			ranges.Add(a.Address, a.Address+Address(max(a.Bytes, 0)))
		}
	}
	return ranges.Contains
}

// walk returns the first refusal or doubt, or nil.
func (p *predictor) walk(old, next *Graph, at Path) *Prediction {
	oldRanks, nextRanks := old.conditionalRanks(), next.conditionalRanks()
	paired, refusal := pair(old, next, at, func(old, next *Node, at Path) *Prediction {
		c := compareNodes(old, next)
		if d, found := c.refusal(); found {
			return refused(d.result, at, d.String())
		}
		if p.ignored == nil && slices.ContainsFunc(c.deltas, func(d delta) bool { return d.result == ignored }) {
			p.ignored = at
		}
		if c.unsure == "" && (!old.Knows(DetailDependencyOrder) || !next.Knows(DetailDependencyOrder)) {
			c.unsure = DetailDependencyOrder
		}
		switch {
		case c.unsure != "":
			return &Prediction{Node: at, Reason: fmt.Sprintf("a snapshot lacks the %s of node %s (%s)", c.unsure, at, next)}
		case old.Fill != nil && next.Fill != nil && *old.Fill != *next.Fill && p.allocated(next.Fill.Address):
			return &Prediction{Node: at, Reason: fmt.Sprintf("node %s (%s) is in the graph's own allocation, where the driver changes a memset only while that is allocated", at, next)}
		case oldRanks[old.Index] != nextRanks[next.Index]:
			return refused(UpdateNotSupported, at, "the conditions were made in another order")
		}
		for b := range min(len(old.Bodies), len(next.Bodies)) {
			if refusal := p.walk(old.Bodies[b], next.Bodies[b], at.with(b)); refusal != nil {
				return refusal
			}
		}
		return nil
	})
	// A changed edge would be refused before whatever was found later, as a change of topology.
	if at := paired.lacksEdgeData; at != nil && (refusal == nil || refusal.Known && refusal.Result != UpdateTopologyChanged) {
		return &Prediction{Node: at, Reason: fmt.Sprintf("one snapshot lacks the data of an edge to node %s, such as whether it is programmatic", at)}
	}
	return refusal
}

// conditionalRanks numbers the conditional nodes from 1. The driver pairs their
// conditions in the order of making, which is taken to be that of the nodes.
func (g *Graph) conditionalRanks() map[int]int {
	ranks := map[int]int{}
	for i := range g.Nodes {
		if g.Nodes[i].Type == NodeConditional {
			ranks[i] = len(ranks) + 1
		}
	}
	return ranks
}
