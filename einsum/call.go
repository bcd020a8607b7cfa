package einsum

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A plan is a [Plan] without its type parameter.
type plan struct {
	*network
	settings
	id       int64
	elem     *dtype.Type
	programs *library.Cache[*program]
}

var lastPlan atomic.Int64

func viewOf[T Element](t *tensor.Tensor[T]) *strided.View { return typed.Untyped(t) }

// fail names the operation in err, and tells the scope of s, if it has one.
func fail(s *cuda.Stream, name string, err error) error { return (*core.Stream)(s).Fail(name, err) }

func checkOpen[T Element](operands []*tensor.Tensor[T]) error {
	for i, t := range operands {
		if err := t.Err(); err != nil {
			return fmt.Errorf("%s: %w", operandName(i), err)
		}
	}
	return nil
}

func newPlan[T Element](expr string, operands []*tensor.Tensor[T], s settings, programs *library.Cache[*program]) (*plan, error) {
	e, err := parse(expr)
	if err != nil {
		return nil, err
	}
	shapes := make([][]int, len(operands))
	for i, t := range operands {
		shapes[i] = t.Shape()
	}
	n, err := e.bind(shapes)
	if err == nil {
		err = s.check()
	}
	return &plan{n, s, lastPlan.Add(1), dtype.Of[T](), programs}, err
}

// A call is a stream's room for one evaluation.
type call struct {
	places []strided.Place // of the operands, and then of the result
	key    []byte
}

// submit runs f once the operands are checked and found.
func submit[T Element](p *plan, s *cuda.Stream, name string, operands []*tensor.Tensor[T], f func(*core.Op, *call) error) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		c := core.Local[call](op)
		if len(operands) != len(p.inputs) {
			return fault.Invalidf("the plan for %q takes %d operands, not %d", p.expression, len(p.inputs), len(operands))
		}
		c.places = c.places[:0]
		defer func() { clear(c.places) }() // They would keep forgotten tensors from the collector.
		for i, t := range operands {
			if err := p.take(op, c, viewOf(t), core.Read); err != nil {
				return fmt.Errorf("%s: %w", operandName(i), err)
			}
		}
		return f(op, c)
	})
}

// take declares the access to the next operand or to the result, and adds its place to the call.
func (p *plan) take(op *core.Op, c *call, v *strided.View, access core.Access) error {
	place, err := v.Use(op, access, p.elem.Size, p.elem.Size)
	if want := p.shapes[len(c.places)]; err == nil && !slices.Equal(place.Shape, want) {
		err = fault.Invalidf("it has the shape %s, and %q needs %s", strided.Format(place.Shape), p.expression, strided.Format(want))
	}
	c.places = append(c.places, place)
	return err
}

func eval[T Element](p *plan, s *cuda.Stream, name string, operands []*tensor.Tensor[T]) (*tensor.Tensor[T], error) {
	view, err := strided.NewResult((*core.Stream)(s), name, p.resultShape(), dtype.SizeOf[T]())
	if err != nil {
		return nil, fail(s, name, err)
	}
	dst := typed.As[tensor.Tensor[T]](view)
	if err := run(p, s, name, dst, operands); err != nil {
		_ = dst.Close() // The first error is the cause.
		return nil, err
	}
	return dst, nil
}

func run[T Element](p *plan, s *cuda.Stream, name string, dst *tensor.Tensor[T], operands []*tensor.Tensor[T]) error {
	return submit(p, s, name, operands, func(op *core.Op, c *call) error { return p.run(op, c, viewOf(dst)) })
}

func (p *plan) run(op *core.Op, c *call, dst *strided.View) error {
	err := p.take(op, c, dst, core.Write)
	result := c.places[len(p.inputs)]
	if err == nil {
		err = result.CheckWritable()
	}
	if err != nil {
		return fmt.Errorf("the result: %w", err)
	}
	if i := slices.IndexFunc(c.places[:len(p.inputs)], result.Overlaps); i >= 0 {
		return fault.Invalidf("the result overlaps %s", operandName(i))
	}
	prog, err := p.program(op, c)
	var workspace address
	switch {
	case err != nil || prog.workspace == 0:
	case p.programs == &oneShotPrograms:
		workspace, err = op.BriefWorkspace(prog.workspace)
	default:
		workspace, err = op.Workspace(prog.workspace)
	}
	if err != nil {
		return err
	}
	return prog.run(op, c.places, workspace)
}

// program returns the steps for a call's layouts.
func (p *plan) program(op *core.Op, c *call) (*program, error) {
	c.key = library.AppendKey(c.key[:0], int(p.id), op.Device().Ordinal)
	for _, place := range c.places {
		c.key = library.AppendKey(library.AppendKey(c.key, strided.Alignment(place.Addr)), place.Strides...)
	}
	if prog, known := p.programs.Get(c.key); known {
		return prog, nil
	}
	compiler := compiler{network: p.network, settings: p.settings, op: op, elem: p.elem, places: c.places}
	compiler.tune = p.tune && !op.Capturing()
	prog, err := compiler.compile()
	if err != nil || compiler.tune != p.tune { // A later run can still be tuned.
		return prog, err
	}
	return p.programs.Add(c.key, prog), nil
}
