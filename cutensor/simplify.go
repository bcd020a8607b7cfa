package cutensor

import (
	"slices"

	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/internal/transfer"
)

// simplify rewrites what cuTENSOR does not take: an old result that is laid out unlike the
// new, and extents and strides of 0.
func (c *call) simplify(old strided.Place) error {
	last := len(c.operands) - 1
	switch result := &c.operands[last]; {
	case c.kind == tensorop.Permutation:
	case sameStrides(old, c.result):
		c.args.Operands[last], result.Align = old.Addr, strided.Alignment(old.Addr|c.result.Addr)
	default:
		if err := kernels.Assign(c.op, c.result, old); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(c.extents, func(e extent) bool { return e.n == 0 }) {
		return c.reduceNothing()
	}
	for i := range last {
		o := &c.operands[i]
		if c.kind.Sums() && slices.ContainsFunc(o.Modes, c.unread) {
			if err := c.expand(i); err != nil {
				return err
			}
		}
		o.Modes = slices.DeleteFunc(o.Modes, func(m tensorop.Mode) bool { return m.Stride == 0 })
	}
	return nil
}

// unread reports whether no input has a stride along a mode.
func (c *call) unread(m tensorop.Mode) bool {
	return !slices.ContainsFunc(c.operands[:len(c.operands)-1], func(o tensorop.Operand) bool {
		at := o.Find(m.Name)
		return at >= 0 && o.Modes[at].Stride != 0
	})
}

// expand copies an input, so that it has strides along the modes that would otherwise be lost.
func (c *call) expand(i int) error {
	o, n := &c.operands[i], 1
	var axes []kernels.Axis
	for k, m := range o.Modes {
		if m.Stride != 0 || c.unread(m) {
			axes = append(axes, kernels.UnaryAxis(m.Extent, n, m.Stride))
			o.Modes[k].Stride, n = n, n*m.Extent
		}
	}
	addr, err := c.op.Scratch(n * o.Type.Size)
	if err != nil {
		return err
	}
	from := c.args.Operands[i]
	c.args.Operands[i], o.Align = addr, strided.Alignment(addr)
	return kernels.Copy(c.op, addr, from, o.Type.Size, axes)
}

// reduceNothing turns a reduction of no elements into alpha·identity + beta·result.
func (c *call) reduceNothing() error {
	last := len(c.operands) - 1
	elem, identity := c.operands[last].Type, complex128(0)
	if c.combine[0] == Mul {
		identity = 1
	}
	host := new(dtype.Scalars)
	host.Set(0, elem, identity)
	addr, err := c.op.Scratch(elem.Size)
	if err != nil {
		return err
	}
	c.operands[1], c.operands[last] = c.operands[last], c.operands[1]
	c.operands[0] = tensorop.Operand{Type: elem, Align: elem.Size}
	c.kind, c.combine, c.precision, c.operands = tensorop.Binary, [2]BinaryOp{Add}, DefaultPrecision, c.operands[:2]
	c.args.Operands[0], c.args.Operands[1] = addr, c.args.Operands[last]
	return transfer.Fill(c.op, addr, elem.Size, dtype.BytesOf(host)[:elem.Size])
}
