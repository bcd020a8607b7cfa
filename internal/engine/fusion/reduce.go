package fusion

import (
	"slices"
)

// reduce makes a reduction part of the kernel. It can be one if it has one result for each row,
// and runs over the same extents as the others.
func (d *draft) reduce(n *Node, at *position) (int, bool) {
	x := n.args[0]
	var extents []int
	for _, axis := range n.numbers {
		if x.Shape[axis] != 1 {
			extents = append(extents, x.Shape[axis])
		}
	}
	if extents == nil {
		return d.visit(x, at), true
	}
	var rows set
	for _, c := range at.coordinates {
		rows |= c.variables()
	}
	if !d.unify(rows, extents) {
		return 0, false
	}
	coordinates, inner := slices.Clone(at.coordinates), d.inner
	for _, axis := range n.numbers {
		if x.Shape[axis] != 1 {
			coordinates[axis], inner = unit(inner[0]), inner[1:]
		}
	}
	i := d.emit(instruction{operation: reduce, typ: n.Type, fn: n.fn, bits: n.bits, node: n, args: []int{d.visit(x, d.position(coordinates))}})
	d.code[i].uses = rows
	return i, true
}

// unify reports whether the kernel can have these rows, and inner variables of these extents.
// The first reduction decides: it takes the loops of the outputs that it does not depend on,
// as in a softmax, or new ones if it depends on them all.
func (d *draft) unify(rows set, extents []int) bool {
	inner := d.inner
	if rows&^d.loops != 0 {
		return false
	}
	if inner == nil {
		for i := range d.variables {
			if (d.loops&^rows)>>i&1 != 0 {
				inner = append(inner, i)
			}
		}
	}
	if inner == nil && len(d.variables)+len(extents) <= mostVariables {
		for _, extent := range extents {
			inner = append(inner, len(d.variables))
			d.newVariable(extent, -1)
		}
	}
	if !slices.EqualFunc(inner, extents, func(i, extent int) bool { return d.variables[i].extent == extent }) || rows != d.loops&^setOf(inner) {
		return false
	}
	d.inner = inner
	return true
}

func setOf(variables []int) (s set) {
	for _, i := range variables {
		s |= 1 << i
	}
	return s
}

// halve is for a kernel whose rows are too few to fill a GPU. Its first reductions get a kernel
// in which several blocks share a row, and all that is left of each is to combine their results.
func (p *plan) halve(k *kernel) {
	var first []*Node
	nested := make([]bool, len(k.code))
	for i, in := range k.code {
		nested[i] = slices.ContainsFunc(in.args, func(arg int) bool { return nested[arg] })
		if in.operation == reduce && !nested[i] && p.halved[in.node] == nil && !slices.Contains(first, in.node) && len(first) < mostOutputs &&
			(first == nil || slices.Equal(in.node.args[0].Shape, first[0].args[0].Shape) && slices.Equal(in.node.numbers, first[0].numbers)) {
			first = append(first, in.node)
		}
		nested[i] = nested[i] || in.operation == reduce
	}
	if first == nil { // Another kernel has needed them meanwhile.
		return
	}
	shape := first[0].Shape
	d, at := p.newDraft(shape)
	d.shared = true
	var results []int
	for _, n := range first {
		i, _ := d.reduce(n, at) // It fits, since the kernel has nothing else.
		results = append(results, i)
	}
	d.arrange()
	if p.halved == nil {
		p.halved = map[*Node]*Node{}
	}
	for i, n := range first {
		partial := &Node{Type: n.Type, Shape: append([]int{d.parts}, shape...), kind: called}
		to := p.remember(partial, p.temporary(n.Type, partial.Shape))
		d.partStride, to.Strides = to.Strides[0], to.Strides[1:]
		d.store(to, at, results[i])
		p.halved[n] = Reshape(Reduce(n.fn, n.bits, partial, []int{0}), shape)
	}
	parts := d.parts
	d.arrange()
	d.parts = parts
	p.add(step{kernel: d.kernel})
}
