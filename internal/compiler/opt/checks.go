package opt

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// markGathers gives [ir.Gather] to the checks of indices that were loaded in the same iteration.
// It must run before any pass draws conclusions from checks.
func markGathers(f *ir.Func) {
	nest, loaded := f.Nest(), make([]bool, f.ValueIDs())
	for v := range f.All() {
		fresh := func(arg *ir.Value) bool { return loaded[arg.ID] && nest.Of(arg.Block) == nest.Of(v.Block) }
		loaded[v.ID] = v.Op == ir.Load || v.Op.Pure() && slices.ContainsFunc(v.Args, fresh)
		if isIndexCheck(v) && fresh(v.Args[0].Args[0]) {
			v.Flags |= ir.Gather
		}
	}
}

func isIndexCheck(v *ir.Value) bool {
	return v.Op == ir.Check && v.Aux.(*ir.Site).Kind == ir.IndexCheck && v.Args[0].Op == ir.LtU
}

// lowerChecks turns checks into branches.
//
// A branch for each check would keep the loads between them from being in flight together. So
// the checks between two writes are made in as few stages as their operands allow, with one
// branch for each stage. When that branch is taken, a copy of the original code finds the check
// that fails first, so the panic is the one that Go would give.
func lowerChecks(f *ir.Func) {
	const most = 32 // checks in a run, which bounds the size of the copies
	l := &lowering{Builder: f.At(nil)}
	for _, b := range slices.Clone(f.Blocks) {
		if !slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.Check }) && !dividesBeforeLoading(b) {
			continue
		}
		values, end := b.Values, f.NewBlock()
		end.TakeEnd(b)
		l.Block, b.Values = b, nil
		start, checks := 0, 0
		for i, v := range values {
			if v.Op == ir.Check {
				checks++
			}
			if v.Op.Writes() || checks == most || i == len(values)-1 {
				l.lower(values[start : i+1])
				start, checks = i+1, 0
			}
		}
		l.Block.TakeEnd(end)
	}
}

// dividesBeforeLoading reports whether a block gains from the same order without having checks.
// A division or a root of floats becomes a branch too, so a few loads should start before it.
func dividesBeforeLoading(b *ir.Block) bool {
	const most = 16 // Each holds a register meanwhile.
	divided, late := false, 0
	for _, v := range b.Values {
		divided = divided || v.Op == ir.FDiv || v.Op == ir.Sqrt
		if divided && v.Op == ir.Load {
			if late++; reach(v.Args[0])&inGlobal == 0 {
				return false
			}
		}
	}
	return 0 < late && late <= most
}

type lowering struct {
	*ir.Builder
	report *ir.Block // where all the failures go
}

// lower places a run of values of which only the last may write.
func (l *lowering) lower(run []*ir.Value) {
	waiting := map[*ir.Value]bool{}
	for _, v := range run {
		waiting[v] = true
	}
	var place func(v *ir.Value)
	place = func(v *ir.Value) {
		if waiting[v] {
			waiting[v] = false
			for _, arg := range v.Args {
				place(arg)
			}
			l.Block.Append(v)
		}
	}
	for _, s := range stagesOf(run) {
		if s.checks != nil {
			l.Pos = s.checks[0].Pos
			all := l.Bool(true)
			for _, cond := range decisive(s.checks) {
				place(cond)
				all = l.Do(ir.And, all, cond)
			}
			hot, cold := l.NewBlock(), l.NewBlock()
			l.Block.BranchTo(all, hot, cold)
			l.Block = cold
			l.findFailure(run, waiting, s.checks[len(s.checks)-1])
			for _, check := range s.checks {
				waiting[check] = false
			}
			l.Block = hot
		}
		for _, load := range s.loads {
			place(load)
		}
	}
	for _, v := range run {
		place(v)
	}
}

// A stage is checks that are made together, and the loads that can follow them.
type stage struct {
	checks, loads []*ir.Value
}

func stagesOf(run []*ir.Value) (stages []stage) {
	// after has the first stage that can test a value, which is above 0 if it depends on a load.
	after := map[*ir.Value]int{}
	anyCheck, plainCheck := 0, 0 // the last stages with a check, and with one that no load may pass
	for _, v := range run {
		n := 0
		for _, arg := range v.Args {
			n = max(n, after[arg])
		}
		switch v.Op {
		case ir.Check:
			n = after[v.Args[0]]
			if anyCheck = max(anyCheck, n); v.Flags&ir.Gather == 0 || !isIndexCheck(v) || after[v.Args[0].Args[0]] == 0 {
				plainCheck = max(plainCheck, n)
			}
		case ir.Load:
			if n = max(n-1, plainCheck); after[v.Args[0]] > 0 {
				n = max(n, anyCheck)
			}
			after[v] = n + 1
		default:
			after[v] = n
			continue
		}
		for len(stages) <= n {
			stages = append(stages, stage{})
		}
		if v.Op == ir.Check {
			stages[n].checks = append(stages[n].checks, v)
		} else {
			stages[n].loads = append(stages[n].loads, v)
		}
	}
	return stages
}

// decisive returns the checks' conditions, but for those of indices that lie between two others.
func decisive(checks []*ir.Value) (conds []*ir.Value) {
	for _, check := range checks {
		below, above := false, false
		for _, other := range checks {
			if isIndexCheck(check) && isIndexCheck(other) && check.Args[0].Args[1] == other.Args[0].Args[1] {
				base, offset := splitIndex(check.Args[0].Args[0])
				otherBase, otherOffset := splitIndex(other.Args[0].Args[0])
				below = below || base == otherBase && (otherOffset < offset || base == nil)
				above = above || base == otherBase && otherOffset > offset
			}
		}
		if !below || !above {
			conds = append(conds, check.Args[0])
		}
	}
	return conds
}

// splitIndex returns an index as a base, which is nil for a constant, and a small offset.
func splitIndex(i *ir.Value) (base *ir.Value, offset int64) {
	const small = 1 << 20
	if i.Op == ir.Const && i.Int >= 0 {
		return nil, i.Int
	}
	if base, offset = i.Split(); offset < -small || offset > small {
		return i, 0
	}
	return base, offset
}

// findFailure emits the checks that are still waiting, one by one, up to last. One of them fails.
func (l *lowering) findFailure(run []*ir.Value, waiting map[*ir.Value]bool, last *ir.Value) {
	copies := map[*ir.Value]*ir.Value{}
	var again func(v *ir.Value) *ir.Value
	again = func(v *ir.Value) *ir.Value {
		if waiting[v] && copies[v] == nil {
			c := *v
			c.Args = nil
			for _, arg := range v.Args {
				c.Args = append(c.Args, again(arg))
			}
			copies[v] = l.Emit(c)
		}
		return cmp.Or(copies[v], v)
	}
	for _, v := range run[:slices.Index(run, last)+1] {
		if v.Op != ir.Check || !waiting[v] {
			continue
		}
		l.Pos = v.Pos
		report := []*ir.Value{l.Floating(ir.Value{Op: ir.SiteID, Type: ir.I32, Aux: v.Aux}), l.Const(ir.I64, 0), l.Const(ir.I64, 0)}
		for i, number := range v.Args[1:] {
			report[i+1] = again(number)
		}
		if v == last {
			l.Block.JumpTo(l.reportBlock(report))
			return
		}
		next := l.NewBlock()
		l.Block.BranchTo(again(v.Args[0]), next, l.reportBlock(report))
		l.Block = next
	}
}

// reportBlock returns the block that reports a panic, prepared for one more predecessor.
func (l *lowering) reportBlock(args []*ir.Value) *ir.Block {
	if l.report == nil {
		l.report = l.NewBlock()
		l.report.End = ir.Exit
		l.At(l.report).Do(ir.Report, l.NewPhi(l.report, ir.I32), l.NewPhi(l.report, ir.I64), l.NewPhi(l.report, ir.I64))
	}
	for i, phi := range l.report.Phis {
		phi.Args = append(phi.Args, args[i])
	}
	return l.report
}
