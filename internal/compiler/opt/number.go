package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// number simplifies each value again, and removes those that repeat a dominating one: the same
// pure operation, the same check, or a load of what is already in a register.
func number(f *ir.Func) (changed bool) {
	n := &numbering{Builder: f.At(nil), flow: f.Flow(), decided: map[*ir.Value]*ir.Value{}, checked: map[*ir.Value]bool{}, held: map[place]holding{}}
	n.writes = make([]spaces, f.BlockIDs())
	for _, b := range f.Blocks {
		n.writes[b.ID] = written(b)
	}
	n.visit(f.Blocks[0], epochs{})
	f.Resolve()
	return n.changed
}

type numbering struct {
	*ir.Builder
	flow    *ir.Flow
	writes  []spaces // by the block's ID
	changed bool

	// These describe the path of dominators that leads to the current value.
	decided map[*ir.Value]*ir.Value // the conditions of branches, as constants
	checked map[*ir.Value]bool
	held    map[place]holding
	clock   int
}

type place struct {
	address *ir.Value
	scalar  ir.Scalar
}

// A holding is what was in a place at some time.
type holding struct {
	value *ir.Value
	time  int
}

// epochs has the time of the last write to each space.
type epochs [3]int

func (n *numbering) write(e *epochs, s spaces) {
	n.clock++
	for i := range e {
		if s>>i&1 != 0 {
			e[i] = n.clock
		}
	}
}

// since reports whether one of the spaces has been written after a time.
func (e *epochs) since(time int, s spaces) bool {
	for i, last := range e {
		if s>>i&1 != 0 && last > time {
			return true
		}
	}
	return false
}

func (n *numbering) visit(b *ir.Block, e epochs) {
	defer n.Remember()()
	if len(b.Preds) > 1 {
		n.write(&e, n.writtenOnTheWayTo(b))
		n.mergePhis(b)
	} else if len(b.Preds) == 1 && b.Preds[0].End == ir.Branch {
		for _, c := range (ir.Condition{Value: b.Preds[0].Cond, Holds: b.Preds[0].Succs[0] == b}).Parts() {
			if n.decided[c.Value] == nil && c.Value.Op != ir.Const {
				n.decided[c.Value] = n.Bool(c.Holds)
				defer delete(n.decided, c.Value)
			}
		}
	}
	values := b.Values
	n.Block, b.Values = b, make([]*ir.Value, 0, len(values))
	for _, v := range values {
		for i, arg := range v.Args {
			v.Args[i] = n.current(arg)
		}
		n.Pos = v.Pos
		if v.Op == ir.Check && n.passes(v) {
			n.changed = true
		} else if kept := n.keep(v, &e); kept != v {
			v.ReplaceWith(kept)
			n.changed = true
		}
	}
	if b.Cond != nil {
		if b.Cond = n.current(b.Cond); b.Cond.Op == ir.Not {
			b.Cond, b.Succs[0], b.Succs[1] = b.Cond.Args[0], b.Succs[1], b.Succs[0]
		}
	}
	for _, child := range n.flow.Children(b) {
		n.visit(child, e)
	}
	for _, v := range b.Values {
		if v.Op == ir.Check {
			delete(n.checked, v.Args[0])
		}
	}
}

// current returns what is known of a value here.
func (n *numbering) current(v *ir.Value) *ir.Value {
	if v = v.Resolved(); v.Type == ir.Bool && n.decided[v] != nil {
		n.changed = true
		return n.decided[v]
	}
	return v
}

// passes reports whether a check cannot fail.
func (n *numbering) passes(check *ir.Value) bool {
	cond := check.Args[0]
	// A pointer with an offset comes from another, or from a slice, that has been checked.
	derived := check.Aux.(*ir.Site).Kind == ir.NilCheck && cond.Op == ir.Ne && cond.Args[0].Op == ir.Offset
	if cond.IsConst(1) || derived || n.checked[cond] {
		return true
	}
	n.checked[cond] = true
	return false
}

func (n *numbering) keep(v *ir.Value, e *epochs) *ir.Value {
	if v.Op != ir.Load && v.Op != ir.Store {
		n.write(e, writtenBy(v))
		return n.Keep(v)
	}
	at := place{v.Args[0], v.Scalar()}
	if h := n.held[at]; v.Op == ir.Load && h.value != nil && !e.since(h.time, reach(at.address)) && n.flow.Dominates(h.value.Block, n.Block) {
		if h.value.Op == ir.Store {
			return n.Extend(h.value.Args[1], v.Width)
		}
		return h.value
	}
	n.write(e, writtenBy(v))
	kept := n.Keep(v)
	if kept == v {
		n.held[at] = holding{v, n.clock}
	}
	return kept
}

// writtenOnTheWayTo returns what may be written between the end of a block's dominator and its start.
func (n *numbering) writtenOnTheWayTo(b *ir.Block) (s spaces) {
	const most = 48
	seen := []*ir.Block{n.flow.Parent(b)}
	for work := slices.Clone(b.Preds); len(work) > 0; work = work[1:] {
		if len(seen) > most {
			return anywhere
		}
		if p := work[0]; !slices.Contains(seen, p) {
			s, seen, work = s|n.writes[p.ID], append(seen, p), append(work, p.Preds...)
		}
	}
	return s
}

// mergePhis finds the phis of a block that have the same operands.
func (n *numbering) mergePhis(b *ir.Block) {
	first := map[[2]*ir.Value]*ir.Value{}
	for _, phi := range b.Phis {
		phi.ResolveArgs()
		k := [2]*ir.Value(phi.Args)
		if same := first[k]; same != nil && slices.Equal(same.Args, phi.Args) {
			phi.ReplaceWith(same)
			n.changed = true
		} else {
			first[k] = phi
		}
	}
}
