package ir

import "slices"

// A Loop is a cycle of blocks with one way in. Its header has two predecessors: the preheader,
// which only jumps there, and the latch, which does likewise from inside.
type Loop struct {
	Preheader, Header, Latch *Block
	Blocks                   []*Block // in order, with those of inner loops
	Parent                   *Loop
	Depth                    int // from 1
	Innermost                bool

	nest *Nest
}

// A Nest is a function's loops. It is valid until an edge changes.
type Nest struct {
	*Flow
	Loops []*Loop // Inner ones come first.
	of    []*Loop // by the block's ID
}

// Nest gives each loop a preheader and a latch, and returns the loops. A cycle that goto has
// given several ways in is not one.
func (f *Func) Nest() *Nest {
	var loops []*Loop
	fl := f.Flow()
	type ways struct{ in, back []*Block }
	var edges []ways
	for _, b := range slices.Backward(f.Blocks) {
		var w ways
		for _, p := range b.Preds {
			if fl.Dominates(b, p) {
				w.back = append(w.back, p)
			} else {
				w.in = append(w.in, p)
			}
		}
		if w.back != nil {
			loops, edges = append(loops, &Loop{Header: b, Innermost: true}), append(edges, w)
		}
	}
	single := func(header *Block, preds []*Block) *Block {
		if len(preds) == 1 && preds[0].End == Jump && preds[0] != header {
			return preds[0]
		}
		return f.Funnel(header, preds...)
	}
	for i, l := range loops {
		l.Preheader, l.Latch = single(l.Header, edges[i].in), single(l.Header, edges[i].back)
	}
	n := &Nest{Flow: f.Flow(), Loops: loops, of: make([]*Loop, f.blocks)}
	for _, l := range loops {
		l.nest = n
		n.claim(l)
	}
	for _, l := range slices.Backward(loops) {
		l.Depth = 1
		if l.Parent != nil {
			l.Depth, l.Parent.Innermost = l.Parent.Depth+1, false
		}
	}
	for _, b := range f.Blocks {
		for l := n.of[b.ID]; l != nil; l = l.Parent {
			l.Blocks = append(l.Blocks, b)
		}
	}
	return n
}

// claim walks back from a loop's latch, and takes the blocks and the loops that are still free.
func (n *Nest) claim(l *Loop) {
	n.of[l.Header.ID] = l
	for work := []*Block{l.Latch}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := n.of[b.ID]
		if inner == nil {
			n.of[b.ID], work = l, append(work, b.Preds...)
			continue
		}
		for inner.Parent != nil {
			inner = inner.Parent
		}
		if inner != l {
			inner.Parent, work = l, append(work, inner.Preheader)
		}
	}
}

// Of returns the innermost loop around a block, or nil. The block may be nil, or new.
func (n *Nest) Of(b *Block) *Loop {
	if b == nil || b.ID >= len(n.of) {
		return nil
	}
	return n.of[b.ID]
}

// Depth returns the number of loops around a block, which may be nil.
func (n *Nest) Depth(b *Block) int {
	if l := n.Of(b); l != nil {
		return l.Depth
	}
	return 0
}

// Contains reports whether a block, which may be nil, is in the loop.
func (l *Loop) Contains(b *Block) bool {
	inner := l.nest.Of(b)
	for inner != nil && inner.Depth > l.Depth {
		inner = inner.Parent
	}
	return inner == l
}

// Any reports whether one of the loop's values passes a test.
func (l *Loop) Any(test func(*Value) bool) bool {
	return slices.ContainsFunc(l.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Values, test) })
}

// A Condition is a Bool and the value that it is known to have.
type Condition struct {
	Value *Value
	Holds bool
}

// Parts returns the simplest conditions that follow from c, through Not, And and Or.
func (c Condition) Parts() (parts []Condition) {
	const most = 16
	for work := []Condition{c}; len(work) > 0 && len(parts)+len(work) <= most; {
		c, work = work[0], work[1:]
		switch v := c.Value; {
		case v.Op == Not:
			work = append(work, Condition{v.Args[0], !c.Holds})
		case v.Op == And && c.Holds, v.Op == Or && !c.Holds:
			work = append(work, Condition{v.Args[0], c.Holds}, Condition{v.Args[1], c.Holds})
		default:
			parts = append(parts, c)
		}
	}
	return parts
}

// Comparison returns the comparison of integers that the condition says is true, if it is one.
func (c Condition) Comparison() (op Op, x, y *Value, ok bool) {
	v := c.Value
	switch {
	case !v.Op.ComparesInts():
		return 0, nil, nil, false
	case c.Holds:
		return v.Op, v.Args[0], v.Args[1], true
	}
	return [...]Op{Ne, Eq, Le, Lt, LeU, LtU}[v.Op-Eq], v.Args[1], v.Args[0], true
}

// Stays returns the conditions that hold in each iteration that reaches the latch, since the
// loop would have ended otherwise.
func (l *Loop) Stays() (conditions []Condition) {
	for b := l.Latch; b != l.Header; {
		b = l.nest.Parent(b)
		if b.End == Branch && l.nest.Of(b) == l && l.Contains(b.Succs[0]) != l.Contains(b.Succs[1]) {
			conditions = append(conditions, Condition{b.Cond, l.Contains(b.Succs[0])}.Parts()...)
		}
	}
	return conditions
}

// Step returns what each iteration adds to a Phi of the header, or subtracts if minus is set.
// It returns nil unless that is the same in all iterations.
func (l *Loop) Step(phi *Value) (step *Value, minus bool) {
	if phi.Op != Phi || phi.Block != l.Header {
		return nil, false
	}
	switch next := phi.From(l.Latch); {
	case (next.Op == Add || next.Op == Sub) && next.Args[0] == phi && !l.Contains(next.Args[1].Block):
		return next.Args[1], next.Op == Sub
	case next.Op == Add && next.Args[1] == phi && !l.Contains(next.Args[0].Block):
		return next.Args[0], false
	}
	return nil, false
}
