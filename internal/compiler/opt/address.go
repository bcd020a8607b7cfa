package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// splitAddresses takes an index apart where its terms change at different rates. The constant
// becomes part of the instruction, and what a loop does not change can be hoisted.
func splitAddresses(f *ir.Func) { splitAll(f, f.Nest().Depth) }

// splitConstants takes out only the constants. After unrolling, hoisting would need a register
// for each copy's address.
func splitConstants(f *ir.Func) { splitAll(f, func(*ir.Block) int { return 0 }) }

func splitAll(f *ir.Func, loops func(*ir.Block) int) {
	rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.Offset {
			return nil
		}
		return splitAddress(b, loops, v)
	})
}

type addressTerm struct {
	index *ir.Value // of either width
	scale int64
}

func splitAddress(b *ir.Builder, loops func(*ir.Block) int, v *ir.Value) *ir.Value {
	const most = 6
	// depth is that of the outermost loop that a value could be hoisted to.
	var depth func(v *ir.Value, levels int) int
	depth = func(v *ir.Value, levels int) (d int) {
		switch {
		case v.Op == ir.Const:
			return -1
		case levels == 0 || !v.Op.Pure() || v.Op.Floats():
			return loops(v.Block)
		}
		for _, arg := range v.Args {
			d = max(d, depth(arg, levels-1))
		}
		return d
	}
	var terms []addressTerm
	var add func(i *ir.Value, scale int64)
	add = func(i *ir.Value, scale int64) {
		switch {
		case i.Op == ir.SExt:
			add(i.Args[0], scale)
		case exact(i) && i.Op == ir.Mul && i.Args[1].Op == ir.Const:
			add(i.Args[0], scale*i.Args[1].Int)
		case exact(i) && (i.Op == ir.Add || i.Op == ir.Sub) && len(terms) < most && depth(i.Args[0], 3) != depth(i.Args[1], 3):
			add(i.Args[0], scale)
			if i.Op == ir.Sub {
				scale = -scale
			}
			add(i.Args[1], scale)
		default:
			terms = append(terms, addressTerm{i, scale})
		}
	}
	p := v
	for ; p.Op == ir.Offset && len(terms) < most; p = p.Args[0] {
		add(p.Args[1], p.Int)
	}
	slices.Reverse(terms)
	slices.SortStableFunc(terms, func(x, y addressTerm) int { return depth(x.index, 3) - depth(y.index, 3) })
	for _, t := range terms {
		p = b.Offset(p, widen(b, t.index), t.scale)
	}
	return p
}

// walkAddresses finds the addresses that an innermost loop moves by a distance that is not a
// constant, such as p + k×n for its counter k. Each becomes a pointer that the loop advances.
func walkAddresses(f *ir.Func) {
	for _, l := range f.Nest().Loops {
		_, unrolled := counterOf(l)
		for _, b := range l.Blocks {
			for _, v := range b.Values {
				if l.Innermost && v.Op == ir.Offset && !l.Contains(v.Args[0].Block) && reach(v)&inGlobal != 0 {
					walk(f, l, v, unrolled)
				}
			}
		}
	}
	f.Resolve()
}

// exact reports whether an operation on indices gives what it would in 64 bits.
func exact(v *ir.Value) bool { return v.Type == ir.I64 || v.Flags&ir.NoWrap != 0 }

func walk(f *ir.Func, l *ir.Loop, v *ir.Value, unrolled bool) {
	k, factor := v.Args[1], f.Const(ir.I64, 1)
	if k.Op == ir.SExt {
		k = k.Args[0]
	}
	if k.Op == ir.Mul && exact(k) {
		if k, factor = k.Args[0], k.Args[1]; l.Contains(factor.Block) {
			k, factor = factor, k
		}
	}
	step, minus := l.Step(k)
	if step == nil || minus || !exact(k.From(l.Latch)) || l.Contains(factor.Block) {
		return
	}
	// An address that is one instruction from the counter gains only if the copies of the body can share the pointer.
	if factor.Op == ir.Const && (step.Op == ir.Const || !unrolled) {
		return
	}
	before, after := f.At(l.Preheader), f.At(l.Latch)
	before.Pos, after.Pos = v.Pos, v.Pos
	times := func(x *ir.Value) *ir.Value { return before.Do(ir.Mul, widen(before, x), widen(before, factor)) }
	p := f.NewPhi(l.Header, ir.Ptr, nil, nil)
	p.Flags = ir.Open
	inside := slices.Index(l.Header.Preds, l.Latch)
	p.Args[1-inside] = before.Offset(v.Args[0], times(k.From(l.Preheader)), v.Int)
	p.Args[inside], p.Flags = after.Offset(p, times(step), v.Int), 0
	v.ReplaceWith(p)
}

func widen(b *ir.Builder, x *ir.Value) *ir.Value {
	if x.Type == ir.I32 {
		return b.Convert(ir.SExt, ir.I64, x)
	}
	return x
}
