package graph

import (
	"strings"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// labelled is a range of a level's nodes.
type labelled struct {
	label      string
	first, end uintptr
}

// Label calls body, and gives a label to the nodes that the capture of s gains
// meanwhile. Labels nest, as in "layer 3/attention", and show in snapshots and in
// the errors of updates. Outside a capture it only calls body.
func Label(s *cuda.Stream, label string, body func(s *cuda.Stream) error) error {
	const name = "graph.Label"
	if body == nil {
		return core.Wrap(name, core.Unset("body"))
	}
	part := labelled{label: label}
	is, err := capturing(name, s, func(_ *core.Op, l *level, _ []libcuda.CUgraphNode) error {
		return libcuda.GraphGetNodes(l.raw, nil, &part.first)
	})
	if err != nil {
		return err
	}
	if err := body(s); err != nil || !is {
		return err
	}
	_, err = capturing(name, s, func(_ *core.Op, l *level, _ []libcuda.CUgraphNode) error {
		err := libcuda.GraphGetNodes(l.raw, nil, &part.end)
		l.labelled = append(l.labelled, part)
		return err
	})
	return err
}

// applyLabels gives the records the labels from captures. It must come before a label is
// read or a node is removed. The driver lists nodes only all at once, so doing this for each
// label, or for each capture, would take quadratic time. The caller has the structure lock.
func (l *level) applyLabels() error {
	if l.labelled == nil {
		return nil
	}
	nodes, err := nodesOf(l.raw)
	if err != nil {
		return err
	}
	for _, part := range l.labelled {
		for i := part.first; i < min(part.end, uintptr(len(nodes))); i++ {
			r := l.record(nodes[i])
			r.label = strings.TrimSuffix(part.label+"/"+r.label, "/")
		}
	}
	l.labelled = nil
	return nil
}
