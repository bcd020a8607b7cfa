package einsum

import (
	"fmt"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/tensorop"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// patience is the operations from which cuTENSOR's slower, better choice of a kernel pays.
const patience = 1 << 28

func (c *compiler) describe(t task, d *term) *tensorop.Problem {
	p := &tensorop.Problem{Kind: tensorop.Contraction}
	switch {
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
	if t.b != nil && c.operations(2, t.a.indices|t.b.indices, t.kept) >= patience {
		choices = []tensorop.Settings{{Algorithm: ct.CUTENSOR_ALGO_DEFAULT_PATIENT}, {}}
	}
	if t.b != nil && c.tune {
		for rank := 1; rank <= 3; rank++ {
			choices = append(choices, tensorop.Settings{Algorithm: ct.CUTENSOR_ALGO_DEFAULT_PATIENT, Rank: rank}, tensorop.Settings{Rank: rank})
		}
	}
	for _, s := range choices {
		var plan *tensorop.Plan
		if plan, err = tensorop.NewPlan(c.op, problem, s); tensorop.Refused(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		if methods = append(methods, cutensorMethod(plan, problem.Kind, t.alpha, d)); !c.tune {
			break
		}
	}
	if len(methods) == 0 {
		return nil, fmt.Errorf("cuTENSOR refuses the step %s: %w", c.formula(t, d), err)
	}
	return methods, nil
}

var kindNames = map[tensorop.Kind]string{tensorop.Permutation: "permutation", tensorop.Reduction: "reduction", tensorop.Contraction: "contraction"}

func cutensorMethod(plan *tensorop.Plan, kind tensorop.Kind, alpha float64, d *term) *method {
	m := &method{engine: CuTENSOR, name: "cuTENSOR " + kindNames[kind], d: d, scratch: plan.Choice().Workspace, release: plan.Release}
	m.run = func(op *core.Op, at addresses) error {
		args := tensorop.Args{Scalars: [3]complex128{complex(alpha, 0)}, Operands: [4]address{at.a, at.d}, Result: at.d}
		if kind == tensorop.Contraction {
			args.Operands = [4]address{at.a, at.b, at.d}
		}
		return plan.Run(op, args, func(size int) (address, error) {
			if size > m.scratch { // It was released, and has chosen otherwise since.
				return op.Scratch(size)
			}
			return at.scratch, nil
		})
	}
	return m
}
