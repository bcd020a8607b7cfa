package einsum

import (
	"fmt"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A Plan evaluates one expression on operands of fixed shapes. It holds no tensor and no
// device memory, needs no Close, and any stream and goroutine may share it.
//
// Its steps depend on strides and alignment too. It works them out again for each new
// layout of its operands and its result, and keeps up to 256. What it reports is for the
// operands that it was made with, and a contiguous result.
type Plan[T Element] struct {
	_     [0]*Plan[T] // rules out conversions to other types
	plan  *plan
	first *program
}

// NewPlan plans an expression for tensors like the given ones, on s's device.
func NewPlan[T Element](s *cuda.Stream, expr string, operands []*tensor.Tensor[T], opts ...Option) (*Plan[T], error) {
	const name = "einsum.NewPlan"
	if err := checkOpen(operands); err != nil {
		return nil, fail(s, name, err)
	}
	p, err := newPlan(expr, operands, *option.Apply(new(settings), opts), new(library.Cache[*program]))
	if err != nil {
		return nil, fail(s, name, err)
	}
	var first *program
	err = submit(p, s, name, operands, func(op *core.Op, c *call) (err error) {
		result := strided.RowMajor(p.resultShape())
		c.places = append(c.places, strided.Place{Size: p.elem.Size, Layout: &result})
		first, err = p.program(op, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Plan[T]{plan: p, first: first}, nil
}

func (p *Plan[T]) made() bool { return p != nil && p.plan != nil }

// EvalTo queues the evaluation into dst, as [EvalTo] does. Its intermediate results are in
// the stream's workspace, which grows to the largest need and stays until the stream is
// closed; a graph has its own. So a second run with the same layouts allocates nothing, on
// the device or in Go.
func (p *Plan[T]) EvalTo(s *cuda.Stream, dst *tensor.Tensor[T], operands ...*tensor.Tensor[T]) error {
	const name = "einsum.Plan.EvalTo"
	if !p.made() {
		return fail(s, name, fault.Unset("plan"))
	}
	return run(p.plan, s, name, dst, operands)
}

// Eval is [Plan.EvalTo] into a new, contiguous tensor, which the caller closes.
func (p *Plan[T]) Eval(s *cuda.Stream, operands ...*tensor.Tensor[T]) (*tensor.Tensor[T], error) {
	const name = "einsum.Plan.Eval"
	if !p.made() {
		return nil, fail(s, name, fault.Unset("plan"))
	}
	return eval(p.plan, s, name, operands)
}

// Shape returns the result's shape, in a new slice.
func (p *Plan[T]) Shape() []int {
	if !p.made() {
		return nil
	}
	return slices.Clone(p.plan.resultShape())
}

// Operations returns the number of multiplications and additions of elements in a run.
func (p *Plan[T]) Operations() (total float64) {
	if p.made() {
		for _, s := range p.first.steps {
			total += p.plan.operationsOf(s.task)
		}
	}
	return total
}

// Workspace returns the bytes of device memory that a run needs beside its operands and
// its result.
func (p *Plan[T]) Workspace() int {
	if !p.made() {
		return 0
	}
	return p.first.workspace
}

// Engine returns the engine of the plan's steps, or Auto if it uses both.
func (p *Plan[T]) Engine() Engine {
	if !p.made() {
		return Auto
	}
	uses := func(e Engine) bool {
		return slices.ContainsFunc(p.first.steps, func(s step) bool { return s.engine == e })
	}
	switch {
	case !uses(CuTENSOR):
		return CuBLAS
	case !uses(CuBLAS):
		return CuTENSOR
	}
	return Auto
}

// String returns the plan's totals, and a line for each step. There #0 is the first operand,
// t1 is the first step's result, indices go from the largest stride to the smallest, and α is
// an ellipsis's last axis.
func (p *Plan[T]) String() string {
	if !p.made() {
		return "no plan"
	}
	engine := p.Engine().String()
	if p.Engine() == Auto {
		engine = "cuTENSOR and cuBLAS"
	}
	return fmt.Sprintf("%s on %s: %s operations, %s of workspace", p.plan.expression, engine, formatCount(p.Operations()), formatBytes(p.Workspace())) +
		p.plan.table(p.first)
}
