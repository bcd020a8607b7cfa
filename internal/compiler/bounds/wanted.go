package bounds

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// wanted returns the integers that serve as indices or counters, or that those are computed from.
// It stops at what looks like a hash, which is meant to be large.
func wanted(f *ir.Func) map[*ir.Value]bool {
	const largeFactor = 1 << 20
	set := map[*ir.Value]bool{}
	var want func(v *ir.Value)
	want = func(v *ir.Value) {
		large := func(arg *ir.Value) bool {
			return arg.Op == ir.Const && (arg.Int > largeFactor || arg.Int < -largeFactor)
		}
		if set[v] || !v.Type.IsInt() || v.Op == ir.Mul && slices.ContainsFunc(v.Args, large) {
			return
		}
		set[v] = true
		switch v.Op {
		case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.Min, ir.Max, ir.Shr, ir.Select, ir.Phi, ir.SExt, ir.ZExt:
			for _, arg := range v.Args {
				want(arg)
			}
		}
	}
	checked := map[*ir.Value]bool{}
	for v := range f.All() {
		if v.Op == ir.Check {
			checked[v.Args[0]] = true
		}
	}
	for v := range f.All() {
		data := slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Op == ir.Load && arg.Type == ir.I64 })
		if v.Op == ir.Offset || checked[v] && (v.Op == ir.LtU || v.Op == ir.LeU) || (v.Op == ir.Lt || v.Op == ir.Le) && !data {
			for _, arg := range v.Args {
				want(arg)
			}
		}
	}
	return set
}
