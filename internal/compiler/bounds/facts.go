package bounds

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// facts is what the branches and checks on the way to some place say. It is never changed.
type facts struct {
	natural []form // These are at least 0.
	nonzero []form
	// A guard that ignored a condition might turn away launches that are right. partial says that
	// one on an index could not be put in these terms. obscure says that of another kind, such as a
	// test of data, which may still be what keeps a thread from reaching for a missing neighbour.
	partial, obscure bool
}

// mostFacts bounds the time for each question. The oldest facts are dropped.
const mostFacts = 40

func (k *facts) with(f form) *facts {
	more := *k
	more.natural = append(slices.Clip(k.natural[max(0, len(k.natural)-mostFacts+1):]), f)
	return &more
}

// about returns the facts that mention the last atom of a form, and none that came later.
func (k *facts) about(f form) *facts {
	last := f.terms[len(f.terms)-1].atom
	return &facts{natural: slices.DeleteFunc(slices.Clone(k.natural), func(fact form) bool { return fact.terms[len(fact.terms)-1].atom != last })}
}

// onEdge returns the facts at the start of a block, when it is entered from a predecessor.
func (a *analysis) onEdge(from, to *ir.Block) *facts {
	if from.End != ir.Branch {
		return a.atEnd[from]
	}
	return a.assume(a.atEnd[from], ir.Condition{Value: from.Cond, Holds: from.Succs[0] == to})
}

// assume returns the facts with a condition added.
func (a *analysis) assume(known *facts, cond ir.Condition) *facts {
	for _, c := range cond.Parts() {
		op, x, y, ok := c.Comparison()
		switch {
		case ok:
			known = a.assumeComparison(known, op, x, y)
		case c.Value.Op == ir.Param && c.Holds:
			known = a.assumeComparison(known, ir.Ne, c.Value, a.Const(ir.I32, 0))
		case c.Value.Op == ir.Param:
			known = a.assumeComparison(known, ir.Eq, c.Value, a.Const(ir.I32, 0))
		default:
			more := *known
			more.obscure, known = true, &more
		}
	}
	return a.sharpen(known)
}

func (a *analysis) assumeComparison(known *facts, op ir.Op, x, y *ir.Value) *facts {
	fx, fy := a.form(x), a.form(y)
	more := *known
	notAbove := func(f, g form, gap int64) {
		if d, ok := difference(g, f, -gap); ok && len(d.terms) > 0 {
			more.natural = more.with(d).natural
		}
	}
	switch op {
	case ir.Eq:
		notAbove(fx, fy, 0)
		notAbove(fy, fx, 0)
	case ir.Ne:
		if d, ok := difference(fx, fy, 0); ok {
			more.nonzero = append(slices.Clip(known.nonzero[max(0, len(known.nonzero)-mostFacts/4):]), d)
		}
	case ir.Lt, ir.Le:
		notAbove(fx, fy, gap(op))
	default:
		if !a.spanOf(y, known).natural() && !a.speculateAtLeast(y, 0) {
			more.partial = more.partial || a.def(x).hi.launch.known
			break
		}
		notAbove(form{}, fx, 0)
		notAbove(fx, fy, gap(op))
	}
	for _, t := range slices.Concat(fx.terms, fy.terms) {
		periodic := t.value != nil && slices.Contains([]ir.Op{ir.Rem, ir.RemU, ir.And}, t.value.Op) // as in i%2 == 0
		more.obscure = more.obscure || !t.uniform && (periodic || !t.span.hi.launch.known || t.span.hi.loose)
	}
	return &more
}

// gap returns by how much at least a comparison's second operand exceeds the first.
func gap(op ir.Op) int64 {
	if op == ir.Lt || op == ir.LtU {
		return 1
	}
	return 0
}

// sharpen turns x ≠ y into x < y where x ≤ y is known.
func (a *analysis) sharpen(known *facts) *facts {
	for i, d := range slices.Backward(known.nonzero) {
		for _, sign := range []int64{1, -1} {
			negated, ok := form{}.add(-sign, d)
			positive, ok2 := form{n: -1}.add(sign, d)
			if uniform, _ := d.split(); ok && ok2 && len(uniform.terms) < len(d.terms) && a.upper(negated, known).static.atMost(0) {
				known = known.with(positive)
				known.nonzero = slices.Delete(slices.Clone(known.nonzero), i, i+1)
				break
			}
		}
	}
	return known
}

// excuse returns a number that is at most 0 in a launch in which no thread can get where the
// facts hold, as when an optional slice is empty. It reports whether the facts are complete.
func (a *analysis) excuse(known *facts) (n number, complete bool) {
	add := func(x number) {
		if x.base != nil {
			n = cmp.Or(a.apply(abi.Min, n, x), x)
		}
	}
	complete = !known.partial
	for _, f := range known.natural {
		add(a.apply(abi.Add, a.upper(f, a.nothing).launch, constant(1)))
	}
	for _, f := range known.nonzero {
		s := a.spanOfForm(f, a.nothing)
		if _, varying := f.split(); len(varying.terms) == 0 {
			add(a.apply(abi.Max, s.hi.launch, a.times(s.lo, -1).launch))
		} else if s.hi.launch.known {
			complete = false
		}
	}
	return n, complete
}
