package cutensor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

type scalars = [3]complex128

// A request is an operation without its operands.
type request struct {
	kind      tensorop.Kind
	combine   [2]BinaryOp
	scalars   scalars // The result's own factor is the last that the kind has.
	plan      *Plan
	precision Precision
}

// A call checks a request and turns it into a problem. Each stream has one, so that an
// operation that is one known kernel allocates nothing.
type call struct {
	request
	op       *core.Op
	operands []tensorop.Operand // the result last
	args     tensorop.Args
	result   strided.Place
	extents  []extent
	declared bool // The operands are blocks whose access the operation has declared.

	room [4]tensorop.Operand
	key  []byte
}

// An extent is a mode's, and the first operand that has it.
type extent struct {
	mode     rune
	n, owner int
}

// apply takes the options of an operation whose result has the given type.
func (r *request) apply(opts []Option, result *dtype.Type) {
	r.plan = &oneShot
	tf32 := false
	for _, o := range opts {
		r.plan, r.precision = cmp.Or(o.plan, r.plan), cmp.Or(o.precision, r.precision)
		tf32 = tf32 || o.tf32
	}
	if tf32 && r.kind == tensorop.Contraction && result.Real() == dtype.F32 {
		r.precision = cmp.Or(r.precision, TF32)
	}
}

// within runs f with the stream's call, once the request's options are checked.
func (r *request) within(s *cuda.Stream, name string, opts []Option, result *dtype.Type, f func(*call) error) error {
	r.apply(opts, result)
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		c := core.Local[call](op)
		if err := r.check(result); err != nil {
			return err
		}
		c.op, c.declared = op, false
		defer func() { c.plan, c.result = nil, strided.Place{} }() // They would keep forgotten objects from the collector.
		return f(c)
	})
}

func (r *request) submit(s *cuda.Stream, name string, opts []Option, operands ...operand) error {
	return r.within(s, name, opts, operands[len(operands)-1].elem, func(c *call) error { return c.run(*r, operands) })
}

func (r *request) check(result *dtype.Type) error {
	if result == nil {
		return fault.Unset("result")
	}
	if r.precision < DefaultPrecision || r.precision > FP64 {
		return fault.Invalidf("%s is unknown", r.precision)
	}
	for _, value := range r.scalars {
		if imag(value) != 0 && !result.IsComplex() {
			return fault.Invalidf("a factor is %v, but must be real for %s", value, result)
		}
	}
	switch r.kind {
	case tensorop.Trinary:
		return cmp.Or(r.combine[0].check(result), r.combine[1].check(result), r.plan.check())
	case tensorop.Binary, tensorop.Reduction:
		return cmp.Or(r.combine[0].check(result), r.plan.check())
	}
	return r.plan.check()
}

// letter returns an operand's name in its function's formula.
func (c *call) letter(i int) string {
	if i == 1 && (c.kind == tensorop.Binary || c.kind == tensorop.Reduction) {
		i++
	}
	return "ABCD"[i : i+1]
}

func (c *call) run(r request, operands []operand) error {
	c.request, c.operands, c.args, c.extents = r, c.room[:len(operands)], tensorop.Args{}, c.extents[:0]
	last := len(operands) - 1
	old, err := c.takeResult(last, &operands[last])
	if err != nil {
		return fmt.Errorf("%s: %w", c.letter(last), err)
	}
	for i := range last {
		place, err := c.locate(&operands[i], core.Read)
		if err == nil {
			err = c.take(i, &operands[i], place)
		}
		if err == nil && place.Overlaps(c.result) {
			err = fault.Invalidf("it overlaps the result")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.letter(i), err)
		}
	}
	if err := c.checkModes(operands); err != nil || c.result.Len() == 0 {
		return err
	}
	if err := c.simplify(old); err != nil {
		return err
	}
	if c.convertsBFloat16() {
		return c.convert()
	}
	if err := c.conjugateFirst(); err != nil {
		return err
	}
	if len(c.operands) == 4 {
		return c.contractInPairs()
	}
	return c.execute()
}

// locate declares an access to an operand, and returns where it is.
func (c *call) locate(o *operand, access core.Access) (strided.Place, error) {
	switch {
	case o.elem == nil:
		return strided.Place{}, fault.Unset("operand")
	case c.declared:
		return o.view.Place(o.elem.Size), nil
	}
	return o.view.Use(c.op, access, o.elem.Size, o.elem.Size)
}

// takeResult takes the last operand, and returns where its old elements are.
func (c *call) takeResult(i int, o *operand) (old strided.Place, err error) {
	access := core.Write
	if o.hasInto {
		access = core.Read
	}
	old, err = c.locate(o, access)
	if err != nil {
		return old, err
	}
	c.result = old
	if o.hasInto {
		c.result, err = o.into.Use(c.op, core.Write, old.Size, old.Size)
		if err != nil {
			return old, fmt.Errorf("the tensor that it goes into: %w", err)
		}
		if !slices.Equal(old.Shape, c.result.Shape) {
			return old, fault.Invalidf("it has the shape %s, and cannot go into %s", strided.Format(old.Shape), strided.Format(c.result.Shape))
		}
		if (old.Addr != c.result.Addr || !sameStrides(old, c.result)) && old.Overlaps(c.result) {
			return old, fault.Invalidf("it overlaps the tensor that it goes into")
		}
	}
	if c.kind == tensorop.Permutation && o.op != Identity {
		return old, fault.Invalidf("it is not read, so %s has nothing to apply to", o.op)
	}
	if err := checkDistinct(o.modes); err != nil {
		return old, err
	}
	c.args.Result = c.result.Addr
	return old, cmp.Or(c.result.CheckWritable(), c.take(i, o, c.result))
}

func checkDistinct(modes string) error {
	for _, mode := range modes {
		if strings.Count(modes, string(mode)) > 1 {
			return fault.Invalidf("only a dense input can have a mode twice, as %q has %q", modes, mode)
		}
	}
	return nil
}

func checkRank(modes string, shape []int) error {
	if n := utf8.RuneCountInString(modes); n != len(shape) {
		return fault.Invalidf("the modes %q name %d axes, and the shape is %s", modes, n, strided.Format(shape))
	}
	return nil
}

func sameStrides(a, b strided.Place) bool {
	for i, n := range a.Shape {
		if n > 1 && a.Strides[i] != b.Strides[i] {
			return false
		}
	}
	return true
}

// take describes operand i. Its modes may still have strides and extents of 0.
func (c *call) take(i int, o *operand, place strided.Place) (err error) {
	if err := checkRank(o.modes, place.Shape); err != nil {
		return err
	}
	d, axis := &c.operands[i], 0
	*d = tensorop.Operand{Type: o.elem, Align: strided.Alignment(place.Addr), Modes: d.Modes[:0]}
	for _, mode := range o.modes {
		n, stride := place.Shape[axis], place.Strides[axis]
		axis++
		if at := slices.IndexFunc(c.extents, func(e extent) bool { return e.mode == mode }); at < 0 {
			c.extents = append(c.extents, extent{mode, n, i})
		} else if e := c.extents[at]; e.n != n {
			return fault.Invalidf("the mode %q has the extent %d here, and %d in %s", mode, n, e.n, c.letter(e.owner))
		}
		if at := d.Find(mode); at >= 0 {
			d.Modes[at].Stride += stride
		} else if n != 1 {
			d.Modes = append(d.Modes, tensorop.Mode{Name: mode, Extent: n, Stride: stride})
		}
	}
	c.args.Operands[i] = place.Addr
	d.Operator, err = o.op.operator(o.elem, c.kind >= tensorop.Contraction)
	return err
}

func (c *call) checkModes(operands []operand) error {
	last := len(operands) - 1
	for _, e := range c.extents { // The result was taken first.
		switch has := func(o operand) bool { return strings.ContainsRune(o.modes, e.mode) }; {
		case e.owner != last && !c.kind.Sums():
			return fault.Invalidf("%s has the mode %q, and %s has not: to sum over it, call Reduce", c.letter(e.owner), e.mode, c.letter(last))
		case e.owner == last && c.kind.Sums() && !slices.ContainsFunc(operands[:last], has):
			return fault.Invalidf("%s has the mode %q, and no input has", c.letter(last), e.mode)
		case e.owner != last && e.n == 0 && (c.combine[0] == Max || c.combine[0] == Min):
			return fault.Invalidf("the mode %q has no elements to take the %s of", e.mode, c.combine[0])
		}
	}
	return nil
}

func (c *call) execute() error {
	problem := tensorop.Problem{
		Kind: c.kind, Operands: c.operands, Precision: tensorop.Precision(c.precision),
		Combine: [2]ct.Operator{ct.Operator(c.combine[0]), ct.Operator(c.combine[1])},
	}
	c.args.Scalars = c.scalars
	k, err := c.kernel(&problem)
	var workspace libcuda.CUdeviceptr
	switch {
	case tensorop.Refused(err):
		return c.refusal(err)
	case err != nil || k.Choice.Workspace == 0:
	case c.plan == &oneShot:
		workspace, err = c.op.BriefWorkspace(k.Choice.Workspace)
	default:
		workspace, err = c.op.Workspace(k.Choice.Workspace)
	}
	if err != nil {
		return err
	}
	return k.Run(c.op, c.args, workspace)
}

// refusal adds the likely causes to cuTENSOR's answer, which names none.
func (c *call) refusal(err error) error {
	var facts []string
	for i, o := range c.operands {
		facts = append(facts, c.letter(i)+" of "+o.Type.String())
	}
	if c.precision != DefaultPrecision {
		facts = append(facts, "the precision "+c.precision.String())
	}
	if c.plan.Algorithm != DefaultAlgorithm {
		facts = append(facts, "the algorithm "+c.plan.Algorithm.String())
	}
	if c.plan.WorkspaceLimit != 0 {
		facts = append(facts, fmt.Sprintf("at most %d bytes of workspace", max(c.plan.WorkspaceLimit, 0)))
	}
	return fmt.Errorf("cuTENSOR has no kernel for these layouts with %s: %w", strings.Join(facts, ", "), err)
}
