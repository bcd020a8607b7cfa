package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// splitAddresses takes an index apart where its terms change at different rates. The constant
// becomes part of the instruction, and what a loop does not change can be hoisted.
func splitAddresses(f *ir.Func) {
	nest := f.Nest()
	for _, b := range f.Blocks {
		values, to := b.Values, f.At(b)
		b.Values = nil
		for _, v := range values {
			v.ResolveArgs()
			if v.Op != ir.Offset {
				b.Values = append(b.Values, v)
				continue
			}
			to.Pos = v.Pos
			v.ReplaceWith(splitAddress(to, nest, v))
		}
	}
	f.Resolve()
}

type addressTerm struct {
	index *ir.Value // of either width
	scale int64
}

func splitAddress(b *ir.Builder, nest *ir.Nest, v *ir.Value) *ir.Value {
	const most = 6
	// depth is that of the outermost loop that a value could be hoisted to.
	var depth func(v *ir.Value, levels int) int
	depth = func(v *ir.Value, levels int) (d int) {
		switch {
		case v.Op == ir.Const:
			return -1
		case levels == 0 || !v.Op.Pure() || v.Op.Floats():
			return nest.Depth(v.Block)
		}
		for _, arg := range v.Args {
			d = max(d, depth(arg, levels-1))
		}
		return d
	}
	var terms []addressTerm
	var add func(i *ir.Value, scale int64)
	add = func(i *ir.Value, scale int64) {
		exact := i.Type == ir.I64 || i.Flags&ir.NoWrap != 0
		switch {
		case i.Op == ir.SExt:
			add(i.Args[0], scale)
		case exact && i.Op == ir.Mul && i.Args[1].Op == ir.Const:
			add(i.Args[0], scale*i.Args[1].Int)
		case exact && (i.Op == ir.Add || i.Op == ir.Sub) && len(terms) < most && depth(i.Args[0], 3) != depth(i.Args[1], 3):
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
		if t.index.Type == ir.I32 {
			t.index = b.Convert(ir.SExt, ir.I64, t.index)
		}
		p = b.Offset(p, t.index, t.scale)
	}
	return p
}

// walkAddresses turns an address such as p + k×n, for the counter k of an innermost loop, into a
// pointer that each iteration advances.
func walkAddresses(f *ir.Func) {
	for _, l := range f.Nest().Loops {
		for _, b := range l.Blocks {
			for _, v := range b.Values {
				if l.Innermost && v.Op == ir.Offset && !l.Contains(v.Args[0].Block) && reach(v)&inGlobal != 0 {
					walk(f, l, v)
				}
			}
		}
	}
	f.Resolve()
}

func walk(f *ir.Func, l *ir.Loop, v *ir.Value) {
	exact := func(v *ir.Value) bool { return v.Type == ir.I64 || v.Flags&ir.NoWrap != 0 }
	product := v.Args[1]
	if product.Op == ir.SExt {
		product = product.Args[0]
	}
	if product.Op != ir.Mul || !exact(product) {
		return
	}
	for i, k := range product.Args {
		stride := product.Args[1-i]
		step, minus := l.Step(k)
		if step == nil || step.Op != ir.Const || minus || !exact(k.From(l.Latch)) || l.Contains(stride.Block) {
			continue
		}
		before, after := f.At(l.Preheader), f.At(l.Latch)
		before.Pos, after.Pos = v.Pos, v.Pos
		widen := func(x *ir.Value) *ir.Value {
			if x.Type == ir.I32 {
				return before.Convert(ir.SExt, ir.I64, x)
			}
			return x
		}
		p := f.NewPhi(l.Header, ir.Ptr, nil, nil)
		inside := slices.Index(l.Header.Preds, l.Latch)
		p.Args[1-inside] = before.Offset(v.Args[0], before.Do(ir.Mul, widen(k.From(l.Preheader)), widen(stride)), v.Int)
		p.Args[inside] = after.Offset(p, widen(stride), step.Int*v.Int)
		v.ReplaceWith(p)
		return
	}
}
