package einsum

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
)

// ownMethods returns the cuBLAS engine's ways to do a task, the cheapest first. If there
// are none, the error says why.
func (c *compiler) ownMethods(t task) (methods []*method, err error) {
	d := c.destination(t)
	if t.b == nil && t.a.indices&^t.kept == 0 && t.alpha == 1 {
		axes, size := c.loops(d, t.a, nil), c.elem.Size
		return []*method{{engine: CuBLAS, name: "permute kernel", d: d, run: func(op *core.Op, at addresses) error {
			return strided.Copy(op, at.d, at.a, size, axes)
		}}}, nil
	}
	if t.b != nil && t.a.indices&t.b.indices&^t.kept != 0 {
		methods = c.gemmMethods(t)
	}
	m, err := c.sumMethod(t, d)
	if err == nil {
		methods = append(methods, m)
	}
	slices.SortStableFunc(methods, func(a, b *method) int { return cmp.Compare(a.cost, b.cost) })
	return methods, err
}

// sumMethod does a task in one kernel that reuses nothing that it reads. That suits sums,
// element-wise and outer products, products with a vector, and anything small.
func (c *compiler) sumMethod(t task, d *term) (*method, error) {
	a, b, swapped := t.a, t.b, t.b != nil && c.size(t.b.indices) > c.size(t.a.indices)
	if swapped {
		a, b = b, a
	}
	sum, err := strided.NewSum(c.loops(d, a, b), c.elem, c.elem, t.alpha)
	if err != nil {
		return nil, err
	}
	return &method{engine: CuBLAS, name: "reduce kernel", d: d, scratch: sum.Workspace(), cost: c.sumCost(t), run: func(op *core.Op, at addresses) error {
		if swapped {
			at.a, at.b = at.b, at.a
		}
		return sum.Run(op, at.d, at.a, at.b, at.scratch)
	}}, nil
}
