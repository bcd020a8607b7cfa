package bounds

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// rewrite applies what the analysis has found. A 64-bit operation whose result fits in 32 bits
// becomes a 32-bit one that is widened, and the builder then removes the widenings between them.
func (a *analysis) rewrite(decided map[*ir.Value]*ir.Value) {
	n := &narrowing{analysis: a, changed: map[*ir.Value]*ir.Value{}}
	var phis [][2]*ir.Value
	for _, b := range a.Blocks {
		values, to := b.Values, a.At(b)
		b.Values = nil
		for _, phi := range slices.Clone(b.Phis) {
			if phi.Type == ir.I64 && n.fits(phi) {
				narrow := a.NewPhi(b, ir.I32)
				narrow.Flags = ir.Open
				n.changed[phi], phis = to.Convert(ir.SExt, ir.I64, narrow), append(phis, [2]*ir.Value{phi, narrow})
			}
		}
		for _, v := range values {
			to.Pos = v.Pos
			switch simpler, ok := decided[v]; {
			case !ok:
				n.keep(to, v)
			case simpler != nil:
				n.changed[v] = n.current(to, simpler)
			}
		}
	}
	for _, pair := range phis {
		for i, pred := range pair[0].Block.Preds {
			to := a.At(pred)
			pair[1].Args = append(pair[1].Args, to.Do(ir.Trunc, n.current(to, pair[0].Args[i])))
		}
		pair[1].Flags = 0
	}
	for old, changed := range n.changed {
		old.ReplaceWith(changed)
	}
	a.Resolve()
}

type narrowing struct {
	*analysis
	changed map[*ir.Value]*ir.Value
}

func (n *narrowing) fits(v *ir.Value) bool { return n.def(v).within(ir.I32.Limits()) }

// current returns what has become of a value.
func (n *narrowing) current(b *ir.Builder, v *ir.Value) *ir.Value {
	if v.Op == ir.Param && v.Type == ir.I64 && n.values[v] != nil && n.fits(v) {
		return b.Convert(ir.SExt, ir.I64, b.Floating(ir.Value{Op: ir.Param, Type: ir.I32, Int: v.Int, Aux: v.Aux}))
	}
	return cmp.Or(n.changed[v], v)
}

func (n *narrowing) keep(b *ir.Builder, v *ir.Value) {
	c, narrow := *v, false
	if op, x, y := n.rangeTest(v); x != nil {
		n.changed[v] = b.Do(op, n.current(b, x), n.current(b, y))
		return
	}
	if v.Type.IsInt() {
		c.Op = n.cheaper(v)
		operandsFit := !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Type == ir.I64 && !n.fits(arg) })
		switch c.Op {
		case ir.Add, ir.Sub, ir.Mul, ir.Select, ir.And, ir.Or, ir.Xor, ir.Shl: // The low bits depend on no others.
			narrow = n.fits(v)
		case ir.Div, ir.Rem, ir.Min, ir.Max, ir.Shr:
			narrow = n.fits(v) && operandsFit
		case ir.DivU, ir.RemU, ir.MinU, ir.MaxU, ir.ShrU:
			narrow = operandsFit && n.natural(v.Args...)
		}
		switch c.Op {
		case ir.Add, ir.Sub, ir.Mul:
			if narrow && operandsFit && n.values[v].exact {
				c.Flags |= ir.NoWrap
			}
		case ir.Div, ir.Rem:
			if n.natural(v.Args[1]) {
				c.Flags |= ir.NoWrap
			}
		case ir.DivU, ir.RemU:
			if n.natural(v.Args[0]) {
				c.Flags |= ir.NoWrap
			}
		}
	}
	narrow = narrow && v.Type == ir.I64
	c.Args = nil
	for _, arg := range v.Args {
		if arg = n.current(b, arg); narrow && arg.Type == ir.I64 {
			arg = b.Do(ir.Trunc, arg)
		}
		c.Args = append(c.Args, arg)
	}
	if narrow {
		c.Type = ir.I32
		n.changed[v] = b.Convert(ir.SExt, ir.I64, b.Emit(c))
	} else {
		n.changed[v] = b.Emit(c)
	}
}

// rangeTest returns the one unsigned comparison that does for "0 <= i && i < n", or for its opposite.
func (n *narrowing) rangeTest(v *ir.Value) (op ir.Op, x, y *ir.Value) {
	if v.Type != ir.Bool || v.Op != ir.And && v.Op != ir.Or {
		return 0, nil, nil
	}
	for i, first := range v.Args {
		low, zero, index, _ := ir.Condition{Value: first, Holds: v.Op == ir.And}.Comparison()
		high, same, end, _ := ir.Condition{Value: v.Args[1-i], Holds: v.Op == ir.And}.Comparison()
		switch {
		case low != ir.Le || high != ir.Lt || !zero.IsConst(0) || index != same || !n.natural(end):
		case v.Op == ir.And:
			return ir.LtU, index, end
		default:
			return ir.LeU, end, index
		}
	}
	return 0, nil, nil
}

func (n *narrowing) natural(values ...*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return !n.def(v).natural() })
}

// cheaper returns the operation that serves best, given the signs of the operands.
func (n *narrowing) cheaper(v *ir.Value) ir.Op {
	switch {
	case v.Op == ir.Div && n.natural(v.Args...):
		return ir.DivU
	case v.Op == ir.Rem && n.natural(v.Args...):
		return ir.RemU
	case v.Op == ir.ZExt && n.natural(v.Args...):
		return ir.SExt
	}
	return v.Op
}
