package einsum

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/tensor"
)

// Element is the types that can be contracted.
type Element interface {
	half.Float16 | half.BFloat16 | float32 | float64 | complex64 | complex128
}

// Eval queues the evaluation of an expression into a new, contiguous tensor, which the
// caller closes. To choose an engine or other options, make a [Plan].
func Eval[T Element](s *cuda.Stream, expr string, operands ...*tensor.Tensor[T]) (*tensor.Tensor[T], error) {
	const name = "einsum.Eval"
	p, err := oneShot(expr, operands)
	if err != nil {
		return nil, fail(s, name, err)
	}
	return eval(p, s, name, operands)
}

// EvalTo is [Eval] into dst, which may be any view of the result's shape that can be
// written and shares no element with an operand.
func EvalTo[T Element](s *cuda.Stream, dst *tensor.Tensor[T], expr string, operands ...*tensor.Tensor[T]) error {
	const name = "einsum.EvalTo"
	p, err := oneShot(expr, operands)
	if err != nil {
		return fail(s, name, err)
	}
	return run(p, s, name, dst, operands)
}

// The plans of Eval and EvalTo share one cache of programs.
var (
	oneShotPlans    library.Cache[*plan]
	oneShotPrograms library.Cache[*program]
)

func oneShot[T Element](expr string, operands []*tensor.Tensor[T]) (*plan, error) {
	if err := checkOpen(operands); err != nil {
		return nil, err
	}
	key := append(library.AppendKey(make([]byte, 0, 256), int(dtype.Of[T]().Data), len(expr)), expr...)
	for _, t := range operands {
		shape := viewOf(t).Layout().Shape
		key = library.AppendKey(library.AppendKey(key, len(shape)), shape...)
	}
	if p, known := oneShotPlans.Get(key); known {
		return p, nil
	}
	p, err := newPlan(expr, operands, settings{}, &oneShotPrograms)
	if err != nil {
		return nil, err
	}
	return oneShotPlans.Add(key, p), nil
}
