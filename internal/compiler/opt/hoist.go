package opt

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// hoist moves out of loops what is the same in each iteration: pure values, and the loads and
// checks at the start of the header, which always run at least once.
func hoist(f *ir.Func) {
	nest := f.Nest()
	for _, l := range nest.Loops {
		changing := written(l.Blocks...)
		for _, b := range l.Blocks {
			if nest.Of(b) != l {
				continue
			}
			always, lead := nest.Dominates(b, l.Latch), leader{loop: l, changing: changing, blocked: b != l.Header}
			b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
				moves := lead.takes(v) || v.Op.Pure() && (always || isCheap(v) && !v.Type.IsFloat()) && invariant(l, v)
				if moves {
					l.Preheader.Append(v)
				}
				return moves
			})
		}
	}
}

func invariant(l *ir.Loop, v *ir.Value) bool {
	return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return l.Contains(arg.Block) })
}

// A leader picks the loads and checks that can be done before a loop, from those that its first
// iteration starts with. It is shown the values in order.
type leader struct {
	loop     *ir.Loop
	changing spaces
	blocked  bool // by a check that stays, which later loads may depend on
	wrote    bool // so a later panic must wait
}

func (d *leader) takes(v *ir.Value) bool {
	switch {
	case d.blocked:
	case v.Op == ir.Load:
		return invariant(d.loop, v) && reach(v.Args[0])&d.changing == 0
	case v.Op == ir.Check:
		d.blocked = d.wrote || !invariant(d.loop, v)
		return !d.blocked
	case v.Op.Writes():
		d.wrote = true
	}
	return false
}

// hoistGuarded does the same for the loads and checks that follow the header's test in an
// innermost loop. They run before the loop only if that test would pass.
func hoistGuarded(f *ir.Func) {
	for _, l := range f.Nest().Loops {
		header := l.Header
		if !l.Innermost || header.End != ir.Branch || l.Contains(header.Succs[0]) == l.Contains(header.Succs[1]) ||
			slices.ContainsFunc(header.Values, func(v *ir.Value) bool { return !isCheap(v) }) {
			continue
		}
		side := slices.IndexFunc(header.Succs, l.Contains)
		body, guarded := header.Succs[side], f.NewBlock()
		lead := leader{loop: l, changing: written(l.Blocks...)}
		body.Values = slices.DeleteFunc(body.Values, func(v *ir.Value) bool {
			moves := lead.takes(v) || isCheap(v) && invariant(l, v) && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Block == guarded })
			if moves {
				guarded.Append(v)
			}
			return moves
		})
		if len(guarded.Values) > 0 {
			guard(f, l, guarded, side)
		}
	}
}

// guard puts a block before a loop, under a copy of the header's test.
func guard(f *ir.Func, l *ir.Loop, guarded *ir.Block, side int) {
	before, first := f.At(l.Preheader), entering(l.Header, l.Preheader)
	for _, v := range l.Header.Values {
		c := *v
		c.Args = slices.Clone(v.Args)
		for i, arg := range c.Args {
			c.Args[i] = cmp.Or(first[arg], arg)
		}
		first[v] = before.Emit(c)
	}
	join := f.Funnel(l.Header, l.Preheader)
	l.Preheader.KeepOnly(nil)
	targets := [2]*ir.Block{join, join}
	targets[side] = guarded
	l.Preheader.BranchTo(cmp.Or(first[l.Header.Cond], l.Header.Cond), targets[0], targets[1])
	guarded.JumpTo(join)

	// Each value becomes a phi in place, so that its uses need not be found.
	copies := map[*ir.Value]*ir.Value{}
	for i, v := range guarded.Values {
		c := f.NewValue(*v)
		guarded.Values[i], copies[v] = c, c
		for j, arg := range c.Args {
			c.Args[j] = cmp.Or(copies[arg], arg)
		}
		if v.Type != ir.Void {
			unused := f.Const(v.Type, 0)
			if base := c.Base(); base.Block != guarded { // This keeps a pointer in its space.
				unused = base
			}
			*v = ir.Value{ID: v.ID, Op: ir.Phi, Type: v.Type, Block: join, Args: []*ir.Value{unused, c}}
			join.Phis = append(join.Phis, v)
		}
	}
}
