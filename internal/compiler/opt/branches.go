package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// selectBranches computes both sides of a branch where that is cheap, and selects the result.
// It also joins the branches of && and || into one.
func selectBranches(f *ir.Func) (changed bool) {
	for _, b := range slices.Backward(f.Blocks) {
		for b.End == ir.Branch && (closeDiamond(f, b) || absorbArm(f, b, 0) || absorbArm(f, b, 1)) {
			changed = true
		}
	}
	return changed
}

// isCheapArm reports whether a block runs only after one branch, and may as well run before it.
func isCheapArm(b *ir.Block) bool {
	const most = 6
	if len(b.Preds) != 1 || len(b.Phis) != 0 || len(b.Values) > 3*most {
		return false
	}
	cost := 0
	for _, v := range b.Values {
		if v.Op != ir.Rounded && !isCheap(v) {
			return false
		}
		cost += weight(v)
	}
	return cost <= most
}

func isCheap(v *ir.Value) bool {
	return v.Op.Pure() && !slices.Contains([]ir.Op{ir.Div, ir.DivU, ir.Rem, ir.RemU, ir.FDiv, ir.Sqrt, ir.PureAsm, ir.Opaque}, v.Op)
}

// weight is a rough count of the instructions that a value becomes.
func weight(v *ir.Value) int {
	switch v.Op {
	case ir.Rounded, ir.SExt, ir.ZExt, ir.Trunc, ir.Bitcast, ir.Extract, ir.Local, ir.FNeg, ir.FAbs, ir.Not:
		return 0
	case ir.Offset:
		if _, offset := v.Split(); offset != 0 {
			return 0
		}
	}
	return 1
}

// closeDiamond handles a branch whose two arms jump to one block.
func closeDiamond(f *ir.Func, b *ir.Block) bool {
	yes, no := b.Succs[0], b.Succs[1]
	if yes.End != ir.Jump || no.End != ir.Jump || yes.Succs[0] != no.Succs[0] || !isCheapArm(yes) || !isCheapArm(no) || !fewDiffer(yes.Succs[0], yes, no) {
		return false
	}
	b.Append(no.Values...)
	bypass(no)
	no.Values = nil
	no.KeepOnly(nil)
	absorb(f, b, 0)
	return true
}

// absorbArm handles a branch of which one arm can go on to the other.
func absorbArm(f *ir.Func, b *ir.Block, side int) bool {
	arm, join := b.Succs[side], b.Succs[1-side]
	if arm == b || !slices.Contains(arm.Succs, join) || !isCheapArm(arm) || !fewDiffer(join, arm, b) {
		return false
	}
	absorb(f, b, side)
	return true
}

// fewDiffer reports whether merging two edges into a block would take few selections.
func fewDiffer(join, a, b *ir.Block) bool {
	const most = 6
	count := 0
	for _, phi := range join.Phis {
		if phi.From(a) != phi.From(b) {
			count++
		}
	}
	return count <= most
}

// absorb moves an arm into b, given that it leads to b's other successor.
func absorb(f *ir.Func, b *ir.Block, side int) {
	arm, join, to := b.Succs[side], b.Succs[1-side], f.At(b)
	b.Append(arm.Values...)
	arm.Values = nil
	entered := b.Cond
	if side == 1 {
		entered = to.Do(ir.Not, entered)
	}
	for _, phi := range join.Phis {
		phi.Args[slices.Index(join.Preds, arm)] = to.Do(ir.Select, entered, phi.From(arm), phi.From(b))
	}
	switch {
	case arm.End == ir.Jump:
	case arm.Succs[1] == join:
		arm.Cond = to.Do(ir.And, entered, arm.Cond)
	default:
		arm.Cond = to.Do(ir.Or, to.Do(ir.Not, entered), arm.Cond)
	}
	b.KeepOnly(nil)
	b.TakeEnd(arm)
}

// threadBranches finds the small blocks whose branch is decided by where they were entered from,
// as after an inlined function has returned true or false. Such an edge gets a copy of the block.
func threadBranches(f *ir.Func) (changed bool) {
	const most = 4
	flow, touched := f.Flow(), map[*ir.Block]bool{}
	var regions [][]*ir.Block
	var deciding [][]*ir.Block
	for _, b := range f.Blocks {
		if b.End != ir.Branch || len(b.Phis) == 0 || len(b.Values) > most || touched[b] || flow.IsHeader(b) ||
			slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return !isCheap(v) }) {
			continue
		}
		preds := slices.DeleteFunc(slices.Clone(b.Preds), func(p *ir.Block) bool {
			_, decided := evaluate(b.Cond, constantsFrom(b, p))
			return !decided
		})
		if len(preds) > 0 {
			regions, deciding = append(regions, []*ir.Block{b}), append(deciding, preds)
			touched[b.Succs[0]], touched[b.Succs[1]] = true, true
		}
	}
	if regions == nil {
		return false
	}
	isolate(f, regions)
	for i, region := range regions {
		b := region[0]
		for _, p := range deciding[i] {
			p.Redirect(b, f.CopyBlocks(region, entering(b, p))[b])
		}
	}
	return true
}

// entering returns the values of a block's phis on the edge from one predecessor.
func entering(b, pred *ir.Block) map[*ir.Value]*ir.Value {
	values := map[*ir.Value]*ir.Value{}
	for _, phi := range b.Phis {
		values[phi] = phi.From(pred)
	}
	return values
}

// constantsFrom is like entering, for only the constants.
func constantsFrom(b, pred *ir.Block) map[*ir.Value]int64 {
	known := map[*ir.Value]int64{}
	for _, phi := range b.Phis {
		if arg := phi.From(pred); arg.Op == ir.Const {
			known[phi] = arg.Int
		}
	}
	return known
}

// evaluate returns the bits of a value, if a few pure operations give them from known ones.
func evaluate(v *ir.Value, known map[*ir.Value]int64) (int64, bool) {
	steps := 32
	var eval func(v *ir.Value) (int64, bool)
	eval = func(v *ir.Value) (int64, bool) {
		var args [3]int64
		if n, ok := known[v]; ok {
			return n, true
		}
		if steps--; v.Op == ir.Const || steps < 0 || !v.Op.Pure() || len(v.Args) > len(args) {
			return v.Int, v.Op == ir.Const
		}
		for i, arg := range v.Args {
			n, ok := eval(arg)
			if !ok {
				return 0, false
			}
			args[i] = n
		}
		return v.Eval(args)
	}
	return eval(v)
}
