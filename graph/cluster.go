package graph

import (
	"slices"

	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/sys/libcuda"
)

// Driver 580 accepts an update that changes a kernel's cluster size, and goes on
// launching the old size. Libraries such as cuBLAS choose cluster sizes too, so
// every update has to read them all from the graph.

// A cluster is a kernel that has a cluster size.
type cluster struct {
	place int // in the order in which an update pairs the nodes
	size  snapshot.Dim3
}

type clusterScan struct {
	ordered bool // Without it, the places mean nothing.
	visited int
	found   []cluster
	value   libcuda.CUkernelNodeAttrValue
}

// clusters needs the family's lock. If two graphs give the same, an update from
// one to the other changes no cluster size.
func (l *level) clusters() ([]cluster, error) {
	var scan clusterScan
	if err := scan.level(l); err != nil || scan.found == nil {
		return nil, err // Most graphs end here, without their edges being read.
	}
	scan = clusterScan{ordered: true}
	err := scan.level(l)
	return scan.found, err
}

func (s *clusterScan) level(l *level) error {
	list := nodesOf
	if s.ordered {
		list = pairingOrder
	}
	nodes, err := list(l.raw)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = s.node(l, nodes[i])
	}
	return err
}

func (s *clusterScan) node(l *level, raw libcuda.CUgraphNode) error {
	s.visited++
	kind, err := typeOf(raw)
	switch {
	case err != nil:
	case kind == NodeKernel:
		err = libcuda.GraphKernelNodeGetAttribute(raw, libcuda.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &s.value)
		if size := clusterSize(&s.value); size != (snapshot.Dim3{}) {
			s.found = append(s.found, cluster{s.visited, size})
		}
	default:
		var bodies []*level
		bodies, err = bodiesOf(raw, kind, l.records[raw])
		for i := 0; i < len(bodies) && err == nil; i++ {
			err = s.level(bodies[i])
		}
	}
	return err
}

// pairingOrder lists the last leaves first, and then each node's dependencies.
func pairingOrder(g libcuda.CUgraph) ([]libcuda.CUgraphNode, error) {
	order, deps, err := topologyOf(g)
	slices.Reverse(order)
	listed := make(map[libcuda.CUgraphNode]bool, len(deps))
	for i := 0; i < len(order); i++ {
		for _, dep := range deps[order[i]] {
			if !listed[dep] {
				order, listed[dep] = append(order, dep), true
			}
		}
	}
	return order, err
}
