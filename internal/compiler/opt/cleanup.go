package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// Clean applies the cheap passes in turn until they find nothing more to do.
func Clean(f *ir.Func) {
	const mostRounds = 200 // The function is right after any number.
	for round, changed := 0, true; changed && round < mostRounds; round++ {
		changed = straighten(f)
		changed = promote(f) || changed
		changed = number(f) || changed
		changed = sweep(f) || changed
		if !changed {
			changed = selectBranches(f) || threadBranches(f)
		}
	}
}

// straighten removes branches that go only one way, phis that have only one value, and jumps
// that are not needed.
func straighten(f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		if i := slices.IndexFunc(b.Values, alwaysFails); i >= 0 && (i+1 < len(b.Values) || b.End != ir.Unreachable) {
			b.Values, changed = b.Values[:i+1], true
			b.KeepOnly(nil)
		}
		if b.End == ir.Branch && b.Cond.Op == ir.Const {
			b.KeepOnly(b.Succs[1-b.Cond.Int])
			changed = true
		}
	}
	f.Sort()
	removeTrivialPhis(f)
	for _, b := range f.Blocks {
		for b.End == ir.Jump && len(b.Succs[0].Preds) == 1 {
			next := b.Succs[0]
			b.Append(next.Values...)
			b.TakeEnd(next)
			next.Values, next.Preds, changed = nil, nil, true
		}
	}
	for _, b := range f.Blocks[1:] {
		if b.End == ir.Jump && len(b.Values)+len(b.Phis) == 0 {
			changed = bypass(b) || changed
		}
	}
	f.Sort()
	return changed
}

func alwaysFails(v *ir.Value) bool { return v.Op == ir.Check && v.Args[0].IsConst(0) }

// bypass leads the predecessors of an empty block straight to its successor, where they can be told apart there.
func bypass(b *ir.Block) (changed bool) {
	next := b.Succs[0]
	for _, p := range slices.Clone(b.Preds) {
		if !slices.Contains(p.Succs, next) {
			next.AddPredLike(p, b, unchanged)
			p.ReplaceSucc(b, next)
			b.RemovePred(p)
			changed = true
		}
	}
	return changed
}

func unchanged(v *ir.Value) *ir.Value { return v }

func removeTrivialPhis(f *ir.Func) {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for _, phi := range b.Phis {
				if only := onlyOperand(phi); only != nil && phi.Resolved() == phi {
					phi.ReplaceWith(only)
					changed = true
				}
			}
		}
	}
	f.Resolve()
}

// onlyOperand returns a phi's one operand apart from itself, or nil.
func onlyOperand(phi *ir.Value) (only *ir.Value) {
	for _, arg := range phi.Args {
		if arg = arg.Resolved(); arg != phi && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}

// rebuild shows each value to change, which may emit others before it. If change returns a value,
// that takes its place.
func rebuild(f *ir.Func, change func(b *ir.Builder, v *ir.Value) *ir.Value) {
	for _, b := range f.Blocks {
		values, to := b.Values, f.At(b)
		b.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			v.ResolveArgs()
			to.Pos = v.Pos
			if other := change(to, v); other != nil {
				v.ReplaceWith(other)
			} else {
				b.Values = append(b.Values, v)
			}
		}
	}
	f.Resolve()
}

// sweep removes the values that nothing needs.
func sweep(f *ir.Func) (changed bool) {
	live := make([]bool, f.ValueIDs())
	var work []*ir.Value
	need := func(v *ir.Value) {
		if v != nil && !live[v.ID] {
			live[v.ID], work = true, append(work, v)
		}
	}
	for _, b := range f.Blocks {
		need(b.Cond)
		for _, v := range b.Values {
			if v.Op.HasEffect() && v.Op != ir.Rounded {
				need(v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, arg := range v.Args {
			need(arg)
		}
	}
	dead := func(v *ir.Value) bool {
		if v.Op == ir.Rounded {
			v = v.Args[0]
		}
		changed = changed || !live[v.ID]
		return !live[v.ID]
	}
	for _, b := range f.Blocks {
		b.Phis, b.Values = slices.DeleteFunc(b.Phis, dead), slices.DeleteFunc(b.Values, dead)
	}
	return changed
}
