// Package bounds finds the range of every integer in a kernel. It removes the checks and
// branches that the ranges decide, and computes in 32 bits what fits there.
//
// A range has two parts. One is constant, and holds in every launch. The other is a formula of
// the arguments and the launch's shape. For a kernel's fast entry, the pass assumes that those
// formulas keep the indices small and within their slices, and a [Guard] collects the
// assumptions for the host to test.
package bounds

import (
	"math"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// small is the most that the guard lets an index be. It leaves room for adding a little.
const small = math.MaxInt32 - 1<<24

type analysis struct {
	*Guard // nil in a general entry
	*ir.Func
	nest   *ir.Nest
	wanted map[*ir.Value]bool // what is worth assuming to be small

	values         map[*ir.Value]*integer
	atoms, sources int
	atEnd          map[*ir.Block]*facts
	nothing        *facts
	closer         map[closerKey]span
	depth          int // of closer looks that are under way
}

// An integer is what is known of a value wherever it is used.
type integer struct {
	form  form
	span  span
	exact bool // Its operation did not wrap.
}

type closerKey struct {
	atom  *atom
	known *facts
}

// Apply runs the pass. guard is nil for an entry that must be right for any launch.
func Apply(f *ir.Func, guard *Guard) {
	a := &analysis{Guard: guard, Func: f, nest: f.Nest(), values: map[*ir.Value]*integer{}, atEnd: map[*ir.Block]*facts{}, nothing: new(facts), closer: map[closerKey]span{}}
	if guard != nil {
		a.wanted = wanted(f)
	}
	decided := map[*ir.Value]*ir.Value{} // values by simpler ones, and checks that cannot fail by nil
	for _, b := range f.Blocks {
		known := a.nothing
		if len(b.Preds) == 1 {
			known = a.onEdge(b.Preds[0], b)
		} else if parent := a.nest.Parent(b); parent != nil {
			known = a.atEnd[parent]
		}
		if l := a.nest.Of(b); l != nil && l.Header == b {
			a.defineCounters(l)
		}
		for v := range b.All() {
			switch {
			case v.Type.IsInt():
				if same := a.identity(v, known); same != nil {
					decided[v], a.values[v] = same, a.integer(same)
				} else if a.values[v] == nil {
					a.define(v, known)
				}
			case v.Op.ComparesInts():
				if result, ok := a.decide(v, known); ok {
					decided[v] = a.Bool(result)
				}
			case v.Op != ir.Check:
			case a.passes(v.Args[0], known):
				decided[v] = nil
			case v.Flags&ir.Gather == 0:
				known = a.assume(known, ir.Condition{Value: v.Args[0], Holds: true})
			}
		}
		a.atEnd[b] = known
	}
	a.rewrite(decided)
}

// integer returns what is known of a value that has been defined, or that needs no defining.
func (a *analysis) integer(v *ir.Value) *integer {
	if a.values[v] == nil {
		a.define(v, a.nothing)
	}
	return a.values[v]
}

func (a *analysis) form(v *ir.Value) form { return a.integer(v).form }

func (a *analysis) def(v *ir.Value) span { return a.integer(v).span }

// spanOf returns the span of a value where some facts hold.
func (a *analysis) spanOf(v *ir.Value, known *facts) span {
	i := a.integer(v)
	if v.Op == ir.Const || known == a.nothing {
		return i.span
	}
	return a.refine(i.span, a.spanOfForm(i.form, known))
}

// spanOfAtom uses the facts on an atom's operands, which may have been tested after it was computed.
func (a *analysis) spanOfAtom(t *atom, known *facts) span {
	const deepest = 4
	v := t.value
	if t.factors != nil {
		return a.refine(t.span, a.product(a.spanOfForm(t.factors[0], a.nothing), a.spanOfForm(t.factors[1], known.about(t.factors[1]))))
	}
	if v == nil || !v.Op.Pure() || v.Op.Floats() || len(known.natural) == 0 || a.depth == deepest {
		return t.span
	}
	s, ok := a.closer[closerKey{t, known}]
	if !ok {
		a.depth++
		if s = a.compute(v, known); a.values[v].exact || s.within(v.Type.Limits()) {
			s = a.refine(t.span, s)
		} else {
			s = t.span
		}
		if t.uniform {
			s.lo.launch, s.hi.launch = t.span.lo.launch, t.span.hi.launch
		}
		a.depth--
		a.closer[closerKey{t, known}] = s
	}
	return s
}

func (a *analysis) define(v *ir.Value, known *facts) {
	if v.Op == ir.Const {
		a.values[v] = &integer{form{n: v.Int}, point(v.Int), true}
		return
	}
	if v.Op == ir.Div || v.Op == ir.Rem || v.Op == ir.DivU || v.Op == ir.RemU {
		a.speculateAtLeast(v.Args[1], 1)
	}
	s := a.compute(v, known)
	f, linear := a.linear(v)
	if linear {
		s = a.refine(s, a.spanOfForm(f, known))
	}
	s, exact := a.fit(v, s)
	if !exact {
		s = anyOf(v.Type)
	}
	if !exact || !linear {
		f = formOf(a.newAtom(v, s))
	}
	a.values[v] = &integer{f, s, exact}
}

func (a *analysis) newAtom(v *ir.Value, s span) *atom {
	a.atoms++
	t := &atom{value: v, span: s, order: a.atoms, uniform: s.fixed()}
	if !t.uniform {
		t.order += math.MaxInt32 / 2
	}
	switch {
	case t.uniform:
	case v == nil || v.Op == ir.Special || v.Op == ir.Phi:
		t.sources, a.sources = 1<<(a.sources%64), a.sources+1
	case v.Op.Pure():
		for _, arg := range v.Args {
			if arg.Type.IsInt() {
				t.sources |= a.form(arg).sources()
			}
		}
	}
	return t
}

// linear returns the form of a value, if it does not wrap.
func (a *analysis) linear(v *ir.Value) (form, bool) {
	switch v.Op {
	case ir.Add:
		return a.form(v.Args[0]).add(1, a.form(v.Args[1]))
	case ir.Sub:
		return a.form(v.Args[0]).add(-1, a.form(v.Args[1]))
	case ir.Mul:
		if factor := a.form(v.Args[1]); len(factor.terms) == 0 {
			return form{}.add(factor.n, a.form(v.Args[0]))
		}
	case ir.SExt, ir.Trunc:
		return a.form(v.Args[0]), true
	case ir.ZExt:
		return a.form(v.Args[0]), a.def(v.Args[0]).natural() || a.wanted[v] && a.speculateAtLeast(v.Args[0], 0)
	}
	return form{}, false
}

// fit reports whether the true result of an operation, which has the span s, fits in its type.
// For a value that is wanted, the guard makes sure that it is small.
func (a *analysis) fit(v *ir.Value, s span) (span, bool) {
	if !v.Type.IsInt() {
		return s, true
	}
	if a.wanted[v] && s.lo.launch.known && s.hi.launch.known {
		if !s.hi.static.atMost(small) && a.require(s.hi.launch, small) {
			s.hi.static = constant(small)
		}
		if !s.lo.static.atLeast(-small) && a.require(a.times(s.lo, -1).launch, small) {
			s.lo.static = constant(-small)
		}
	}
	return s, s.within(v.Type.Limits())
}

// speculateAtLeast reports whether a value is at least n. The guard makes sure of that for a uniform one.
func (a *analysis) speculateAtLeast(v *ir.Value, n int64) bool {
	i := a.integer(v)
	if i.span.lo.static.atLeast(n) {
		return true
	}
	if _, varying := i.form.split(); len(varying.terms) > 0 && n > 0 || i.span.lo.loose || !a.require(a.times(i.span.lo, -1).launch, -n) {
		return false
	}
	i.span.lo.static = constant(n)
	if t := i.form.terms; len(t) == 1 && t[0].factor == 1 && i.form.n == 0 && t[0].uniform {
		t[0].span.lo.static = constant(n)
	}
	return true
}
