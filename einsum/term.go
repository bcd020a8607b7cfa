package einsum

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/strided"
)

// A term is a tensor that a step reads or writes, as a stride for each of its indices.
// It lacks an index along which it only repeats.
type term struct {
	indices set
	strides [mostIndices]int
	align   int
	reach   int // in elements

	slot   int // among the operands and the result, or inWorkspace
	offset int // in the workspace, in bytes
	label  string
}

const inWorkspace = -1

// given returns an operand or the result. An index that it has twice goes down a diagonal.
func (n *network) given(slot int, p strided.Place) *term {
	t := &term{align: strided.Alignment(p.Addr), reach: p.Reach(), slot: slot}
	for axis, index := range n.axes[slot] {
		if index >= 0 && p.Strides[axis] != 0 {
			t.indices |= 1 << index
			t.strides[index] += p.Strides[axis]
		}
	}
	return t
}

// packed returns a term in the workspace with the given indices, the fastest first.
func (n *network) packed(order []int) *term {
	t := &term{align: workspaceAlign, reach: 1, slot: inWorkspace}
	for _, index := range order {
		t.indices |= 1 << index
		t.strides[index], t.reach = t.reach, t.reach*n.extents[index]
	}
	return t
}

// sorted returns those of the indices that t has, its fastest first.
func (t *term) sorted(indices set) []int {
	return slices.SortedStableFunc((indices & t.indices).all(), func(i, j int) int { return cmp.Compare(t.strides[i], t.strides[j]) })
}

// loops returns the axes of a kernel that reads a and b, which may be nil, and writes to.
func (n *network) loops(to, a, b *term) (axes []kernels.Axis) {
	b = cmp.Or(b, &term{})
	for index := range (to.indices | a.indices | b.indices).all() {
		axes = append(axes, kernels.NewAxis(n.extents[index], to.strides[index], a.strides[index], b.strides[index]))
	}
	return axes
}

// spell returns the names of t's indices, the slowest first.
func (n *network) spell(t *term) string {
	var names []rune
	for _, index := range slices.Backward(t.sorted(t.indices)) {
		names = append(names, n.names[index])
	}
	return string(names)
}
