package einsum

import (
	"fmt"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/tensorop"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// patient reports whether a task is worth the milliseconds of cuTENSOR's slower choice of a
// kernel. For long sums with too few results to fill the GPU, that is the worse one.
func (c *compiler) patient(t task) bool {
	const leastTerms, longSum, fewResults = 1 << 27, 1 << 12, 1 << 21
	all := t.a.indices | t.b.indices
	return c.size(all) >= leastTerms && (c.size(all&^t.kept) < longSum || c.size(t.kept) >= fewResults)
}

func (c *compiler) describe(t task, d *term) *tensorop.Problem {
	p := &tensorop.Problem{Kind: tensorop.Contraction}
	switch {
	case t.b != nil && (t.a.indices|t.b.indices)&^t.kept == 0 && t.a.indices&t.b.indices != 0:
		// As a contraction, this is a batch of tiny products, and ten times slower.
		p.Kind, p.Combine = tensorop.Trinary, [2]ct.Operator{ct.CUTENSOR_OP_MUL, ct.CUTENSOR_OP_ADD}
	case t.b != nil && c.tf32 && c.elem.Real() == dtype.F32:
		p.Precision = tensorop.TF32
	case t.b != nil:
	case t.a.indices&^t.kept != 0:
		p.Kind, p.Combine[0] = tensorop.Reduction, ct.CUTENSOR_OP_ADD
	default:
		p.Kind = tensorop.Permutation
	}
	for _, t := range []*term{t.a, t.b, d} {
		if t == nil {
			continue
		}
		o := tensorop.Operand{Type: c.elem, Align: t.align}
		for index := range t.indices.all() {
			o.Modes = append(o.Modes, tensorop.Mode{Name: int32(index), Extent: c.extents[index], Stride: t.strides[index]})
		}
		p.Operands = append(p.Operands, o)
	}
	return p
}

// cutensorMethods returns cuTENSOR's choice for a task and, when tuning, its next ones.
func (c *compiler) cutensorMethods(t task) (methods []*method, err error) {
	d := c.destination(t)
	problem, choices := c.describe(t, d), []tensorop.Settings{{}}
	if problem.Kind == tensorop.Contraction && (c.tune || c.patient(t)) {
		choices = []tensorop.Settings{{Algorithm: ct.CUTENSOR_ALGO_DEFAULT_PATIENT}, {}}
	}
	if problem.Kind == tensorop.Contraction && c.tune {
		for rank := 1; rank <= 3; rank++ {
			choices = append(choices, tensorop.Settings{Algorithm: ct.CUTENSOR_ALGO_DEFAULT_PATIENT, Rank: rank}, tensorop.Settings{Rank: rank})
		}
	}
	for _, s := range choices {
		var plan *tensorop.Plan
		plan, err = tensorop.NewPlan(c.op, problem, s)
		if tensorop.Refused(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		methods = append(methods, cutensorMethod(plan, problem.Kind, t.alpha, d))
		if !c.tune {
			break
		}
	}
	if len(methods) == 0 {
		return nil, fmt.Errorf("cuTENSOR refuses the step %s: %w", c.formula(t, d), err)
	}
	return methods, nil
}

func cutensorMethod(plan *tensorop.Plan, kind tensorop.Kind, alpha float64, d *term) *method {
	m := &method{engine: CuTENSOR, name: "cuTENSOR " + kind.String(), d: d, scratch: plan.Workspace(), release: plan.Release}
	if kind == tensorop.Trinary {
		m.name = "cuTENSOR element-wise product"
	}
	m.run = func(op *core.Op, at addresses) error {
		args := tensorop.Args{Scalars: [3]complex128{complex(alpha, 0)}, Operands: [4]address{at.a, at.d}, Result: at.d}
		if at.b != 0 {
			args.Operands = [4]address{at.a, at.b, at.d}
		}
		if kind == tensorop.Trinary {
			args.Scalars[1] = 1
		}
		return plan.Run(op, args, at.scratch)
	}
	return m
}
