package expr

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr/internal/counter"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A Generator is a source of random arrays, for [Uniform], [Normal] and [Integers]. Each element is a
// function of a seed, a counter and its row-major position, so the simulator and a GPU draw the same
// numbers. The counter is on the device, and goes up by one for each random array in an evaluation. So
// each evaluation, and each launch of a graph, draws new numbers, while an expression that is used twice
// in one evaluation has the same elements both times. Goroutines and streams may share a Generator.
// Its numbers are not fit for cryptography.
type Generator struct {
	seed    uint64
	counter *tensor.Tensor[uint64]
}

// NewGenerator returns a generator on the device of s, which the caller closes. It cannot be captured.
func NewGenerator(s *cuda.Stream, seed uint64) (*Generator, error) {
	zero, err := tensor.Upload(s, []uint64{0})
	if err != nil {
		return nil, fail(s, "expr.NewGenerator", err)
	}
	return &Generator{seed, zero}, nil
}

// Counter returns a view of the counter, which has no axes and starts at 0. Download it to save the
// generator's state, and fill it to go back to one.
func (g *Generator) Counter() *tensor.Tensor[uint64] {
	if err := g.err(); err != nil {
		return typed.As[tensor.Tensor[uint64]](strided.Failed(err))
	}
	return g.counter.Reshape()
}

// Close drops your reference to the counter. Work that is queued or captured keeps its own.
func (g *Generator) Close() error {
	if g == nil {
		return nil
	}
	return fault.Wrap("expr.Generator.Close", typed.Untyped(g.counter).Close())
}

func (g *Generator) err() error {
	if g == nil || g.counter == nil {
		return fault.Unset("generator")
	}
	err := g.counter.Err()
	if errors.Is(err, fault.ErrClosed) {
		return fault.Closed("generator")
	}
	return err
}

// Uniform returns random numbers from 0 up to but without 1. So are both parts of a complex one.
func Uniform[T Inexact](g *Generator, shape ...int) Expr[T] {
	return exprOf[T](g.draw(scalar.Uniform(dtype.Of[T]()), shape))
}

// Normal returns normally distributed numbers with a mean of 0 and a variance of 1. Each part of a
// complex one has half of that variance.
func Normal[T Inexact](g *Generator, shape ...int) Expr[T] {
	return exprOf[T](g.draw(scalar.Normal(dtype.Of[T]()), shape))
}

// Integers returns random integers from low up to but without high, which is above it.
func Integers[T Integer](g *Generator, low, high T, shape ...int) Expr[T] {
	if low >= high {
		return exprOf[T](nil, fault.Invalidf("there is no integer from %d up to %d", low, high))
	}
	return exprOf[T](g.draw(scalar.Integers(dtype.Of[T]()), shape, literal(low), literal(high)))
}

// draw applies a random function to the seed, the counter's next value, each position, and its own arguments.
func (g *Generator) draw(fn *scalar.Func, shape []int, args ...*node) (*node, error) {
	if err := cmp.Or(g.err(), strided.CheckShape(shape)); err != nil {
		return nil, err
	}
	next := fusion.Call(&fusion.Routine{
		Name:    "advance the generator",
		Results: []fusion.Result{{Type: dtype.U64}},
		Declare: g.declare,
		Run:     g.advance,
	})[0]
	l := strided.RowMajor(shape)
	return mapped(fn, append([]*node{literal(g.seed), next, fusion.Ramp(l.Shape, l.Strides)}, args...)...)
}

func (g *Generator) declare(op *core.Op) error {
	if err := g.err(); err != nil {
		return err
	}
	if _, err := typed.Untyped(g.counter).Use(op, core.Write, dtype.U64.Size, 1); err != nil {
		return fmt.Errorf("the generator: %w", err)
	}
	return nil
}

var counterProgram = launch.Program{PTX: counter.PTX}

func (g *Generator) advance(op *core.Op, out, _ []place) error {
	step := counter.Step{Counter: int(typed.Untyped(g.counter).Span().Address()), Old: int(out[0].Addr)}
	return counterProgram.Launch(op, "advance", launch.Dim3{X: 1}, 1, launch.Bytes(dtype.BytesOf(&step)))
}
