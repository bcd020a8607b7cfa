package expr

import (
	"cmp"
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// Eval queues the computing of x into a new, contiguous tensor, which the caller closes. It does not
// wait for the device, and can be captured. The first use of a formula builds its kernels, which later
// calls share, whatever their sizes and constants.
func Eval[T Element](s *cuda.Stream, x Expr[T]) (*tensor.Tensor[T], error) {
	n, err := nodeOf(x)
	var t *tensor.Tensor[T]
	if err == nil {
		t, err = evaluate[T](s, "expr.Eval", n)
	}
	return t, fail(s, "expr.Eval", err)
}

// evaluate is Eval for a node, on behalf of the named operation.
func evaluate[T Element](s *cuda.Stream, name string, n *node) (*tensor.Tensor[T], error) {
	t, err := newResult[T](s, name, n.Shape)
	if err != nil {
		return nil, err
	}
	if err := submit(s, name, fusion.Assignment{To: typed.Untyped(t), From: n}); err != nil {
		_ = t.Close() // The first error is the cause.
		return nil, err
	}
	return t, nil
}

// newResult is tensor.Alloc for a tensor that is about to be filled.
func newResult[T Element](s *cuda.Stream, name string, shape []int) (*tensor.Tensor[T], error) {
	v, err := strided.NewResult((*core.Stream)(s), name, shape, dtype.SizeOf[T]())
	return typed.As[tensor.Tensor[T]](v), err
}

// Assign queues the computing of x, broadcast if need be, into any view that can be written. x may
// use dst, or overlap it in any way: the result is as if x were computed first. Assign does not wait
// for the device, and can be captured.
func Assign[T Element](s *cuda.Stream, dst *tensor.Tensor[T], x Expr[T]) error {
	const name = "expr.Assign"
	out := To(dst, x)
	if out.err != nil {
		return fail(s, name, out.err)
	}
	return submit(s, name, fusion.Assignment{To: out.to, From: out.from})
}

// An Output is an expression and the place for its value. [To] and [Into] make one for [EvalAll].
type Output struct {
	from *node
	err  error
	to   *strided.View
	// alloc stands in for to. It returns a new tensor, and a function that gives it to the caller.
	alloc func(*cuda.Stream) (to *strided.View, deliver func(), err error)
}

// To returns an output that stores x in dst, as [Assign] does.
func To[T Element](dst *tensor.Tensor[T], x Expr[T]) Output {
	from, err := nodeOf(x)
	to := typed.Untyped(dst)
	if err == nil {
		if err = to.Err(); err == nil {
			err = checkStretches(from.Shape, to.Layout().Shape)
		}
		if err != nil {
			err = fmt.Errorf("the destination: %w", err)
		}
	}
	return Output{from: from, to: to, err: err}
}

// Into returns an output that stores x in a new tensor, as [Eval] does, and sets *result to it.
// The caller closes the tensor.
func Into[T Element](result **tensor.Tensor[T], x Expr[T]) Output {
	from, err := nodeOf(x)
	if result == nil {
		err = cmp.Or(err, fault.Invalidf("the pointer to the result is nil"))
	}
	return Output{from: from, err: err, alloc: func(s *cuda.Stream) (*strided.View, func(), error) {
		t, err := tensor.Alloc[T](s, from.Shape...)
		return typed.Untyped(t), func() { *result = t }, err
	}}
}

// EvalAll queues the computing of several outputs, of any types and shapes, so that what they share
// is computed once. The results are as if all were computed before any was stored, and their
// destinations must not overlap each other. If it fails, it makes no tensor. EvalAll does not wait for
// the device, and can be captured.
func EvalAll(s *cuda.Stream, outputs ...Output) error {
	return evaluateAll(s, "expr.EvalAll", outputs...)
}

func evaluateAll(s *cuda.Stream, name string, outputs ...Output) (err error) {
	if err := checkOutputs(outputs); err != nil {
		return fail(s, name, err)
	}
	assignments := make([]fusion.Assignment, len(outputs))
	for i, out := range outputs {
		if out.alloc != nil {
			to, deliver, allocErr := out.alloc(s)
			if allocErr != nil {
				return fail(s, name, allocErr)
			}
			defer func() {
				if err == nil {
					deliver()
				} else {
					_ = to.Close() // The first error is the cause.
				}
			}()
			out.to = to
		}
		assignments[i] = fusion.Assignment{To: out.to, From: out.from}
	}
	return submit(s, name, assignments...)
}

func checkOutputs(outputs []Output) error {
	for i, out := range outputs {
		if out.from == nil || out.err != nil {
			return fmt.Errorf("output %d: %w", i, cmp.Or(out.err, fault.Unset("output")))
		}
	}
	return nil
}

// Explain returns a line for each kernel or routine, such as a sort, that [Eval] of x would queue.
// It needs no stream, and builds no kernel. The text is for people, and may change.
func Explain[T Element](x Expr[T]) ([]string, error) {
	n, err := nodeOf(x)
	if err != nil {
		return nil, fault.Wrap("expr.Explain", err)
	}
	return fusion.Explain(n), nil
}

// ExplainAll is [Explain] for [EvalAll]. It describes each output as if it went to a new tensor.
func ExplainAll(outputs ...Output) ([]string, error) {
	if err := checkOutputs(outputs); err != nil {
		return nil, fault.Wrap("expr.ExplainAll", err)
	}
	nodes := make([]*node, len(outputs))
	for i, out := range outputs {
		nodes[i] = out.from
	}
	return fusion.Explain(nodes...), nil
}

func submit(s *cuda.Stream, name string, assignments ...fusion.Assignment) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error { return fusion.Run(op, assignments...) })
}

// fail names the operation in err, and tells the scope of s, if it has one.
func fail(s *cuda.Stream, name string, err error) error { return (*core.Stream)(s).Fail(name, err) }
