package einsum

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/engine/kernels"
)

// ownMethods returns the cuBLAS engine's ways to do a task, the cheapest first. If there
// are none, the error says why.
func (c *compiler) ownMethods(t task) (methods []*method, err error) {
	d := c.destination(t)
	if t.b == nil && t.a.indices&^t.kept == 0 && t.alpha == 1 {
		axes, size := c.loops(d, t.a, nil), c.elem.Size
		return []*method{{engine: CuBLAS, name: "permute kernel", d: d, run: func(op *core.Op, at addresses) error {
			return kernels.Copy(op, at.d, at.a, size, axes)
		}}}, nil
	}
	a, b := t.a, t.b
	swapped := b != nil && c.size(b.indices) > c.size(a.indices)
	if swapped {
		a, b = b, a
	}
	axes := c.loops(d, a, b)
	inputs := 2
	if b == nil {
		inputs = 1
	}
	sum, err := kernels.NewSum(axes, inputs, c.elem, c.elem, t.alpha)
	if err == nil {
		methods = append(methods, kernelMethod("reduce kernel", sum, d, swapped))
	}
	// A step that takes little longer than a launch is not worth planning, or loading, more for.
	const aboutALaunch = 8e-6
	if b == nil || err == nil && sum.Time() < aboutALaunch && !c.tune && c.pick == nil {
		return methods, err
	}
	if product, ok := kernels.NewProduct(axes, c.elem, t.alpha); ok {
		methods = append(methods, kernelMethod("tile kernel", product, d, swapped))
	}
	if a.indices&b.indices&^t.kept != 0 {
		methods = append(methods, c.gemmMethods(t)...)
	}
	slices.SortStableFunc(methods, func(a, b *method) int { return cmp.Compare(a.cost, b.cost) })
	return methods, err
}

// A kernel is one of package kernels', planned for a task. Its first input is the larger.
type kernel interface {
	Time() float64
	Workspace() int
	Run(op *core.Op, to, a, b, workspace address) error
}

// kernelMethod runs a kernel that writes d. swapped says that its first input is the task's second.
func kernelMethod(name string, k kernel, d *term, swapped bool) *method {
	return &method{engine: CuBLAS, name: name, d: d, scratch: k.Workspace(), cost: k.Time(), run: func(op *core.Op, at addresses) error {
		if swapped {
			at.a, at.b = at.b, at.a
		}
		return k.Run(op, at.d, at.a, at.b, at.scratch)
	}}
}
