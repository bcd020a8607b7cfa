package bounds

import (
	"math"
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// defineCounters defines those phis of a loop's header that move in one direction.
func (a *analysis) defineCounters(l *ir.Loop) {
	var iterations *atom
	var followers []counter
	for _, phi := range l.Header.Phis {
		if !phi.Type.IsInt() {
			continue
		}
		c := counter{analysis: a, Loop: l, phi: phi, outside: a.atEnd[l.Preheader]}
		c.start = a.spanOf(phi.From(l.Preheader), c.outside)
		step, minus := l.Step(phi)
		if step == nil {
			if s, ok := c.geometric(phi.From(l.Latch)); ok {
				a.values[phi] = &integer{formOf(a.newAtom(phi, s)), s, true}
			}
			continue
		}
		progress := c.defineSum(step, minus, 1)
		if progress == nil {
			progress = c.defineSum(step, minus, -1)
		}
		if progress == nil {
			followers = append(followers, c)
		} else if step.Op == ir.Const && step.Int != 0 {
			iterations = progress
		}
	}
	for _, c := range followers {
		if iterations != nil {
			c.follow(iterations)
		}
	}
}

// follow handles a counter that the loop does not test, given the number of iterations so far.
func (c counter) follow(iterations *atom) {
	step, minus := c.Step(c.phi)
	size, moved := c.form(step), formOf(iterations)
	factor := size.n
	if len(size.terms) > 0 {
		product := c.newAtom(nil, c.product(c.spanOfForm(size, c.nothing), iterations.span))
		product.factors, factor, moved = []form{size, moved}, 1, formOf(product)
	}
	if minus {
		factor = -factor
	}
	if f, ok := c.form(c.phi.From(c.Preheader)).add(factor, moved); ok && factor != math.MinInt64 {
		if s, ok := c.fit(c.phi, c.spanOfForm(f, c.outside)); ok {
			c.values[c.phi] = &integer{f, s, true}
		}
	}
}

type counter struct {
	*analysis
	*ir.Loop
	phi     *ir.Value
	start   span
	outside *facts
}

// last returns an upper limit of direction × phi in the iterations that get to the latch, and how
// far the test looks ahead of phi. That limit holds only if looking ahead does not wrap.
func (c counter) last(direction int64) (last limit, ahead int64, ok bool) {
	for _, cond := range c.Stays() {
		op, x, end, _ := cond.Comparison()
		if direction < 0 {
			x, end = end, x
		}
		if op != ir.Lt && op != ir.Le || c.Contains(end.Block) {
			continue
		}
		if x.Op == ir.SExt {
			x = x.Args[0]
		}
		base, offset := x.Split()
		if base != c.phi || offset < -small || offset > small || ok && offset != ahead {
			continue
		}
		this := c.plus(c.towards(direction, c.spanOf(end, c.outside)).hi, exactly(-gap(op)-direction*offset))
		if ok {
			this = c.better(abi.Min, last, this)
		}
		last, ahead, ok = this, offset, true
	}
	return last, ahead, ok
}

// towards returns the span of direction × s.
func (c counter) towards(direction int64, s span) span {
	if direction < 0 {
		return c.negate(s)
	}
	return s
}

// settle returns the counter's span, and reports whether it keeps the counter and its test from wrapping.
func (c counter) settle(s span, ahead int64) (span, bool) {
	s, ok := c.fit(c.phi, s)
	tested := span{c.plus(s.lo, exactly(ahead)), c.plus(s.hi, exactly(ahead))}
	return s, ok && tested.within(c.phi.Type.Limits())
}

// defineSum handles a counter that goes up or down by a fixed step. Its form is its first value
// plus an atom for its progress, which ties the two together and shows the size of the steps.
// It returns that atom, or nil if the loop's tests do not bound the counter.
func (c counter) defineSum(step *ir.Value, minus bool, direction int64) *atom {
	last, ahead, ok := c.last(direction)
	if !ok {
		return nil
	}
	forwards := direction
	if minus {
		forwards = -direction
	}
	size := c.towards(forwards, c.spanOf(step, c.outside))
	if !size.natural() {
		if forwards < 0 || !c.speculateAtLeast(step, 0) {
			return nil
		}
		size = c.spanOf(step, c.outside)
	}
	start := c.towards(direction, c.start)
	reached := span{start.lo, c.combine(abi.Max, start.hi, c.plus(last, size.hi))}
	s, ok := c.settle(c.towards(direction, reached), ahead)
	if !ok {
		return nil
	}
	reached = c.towards(direction, s)
	unit, units := c.form(step).primitive()
	progress := c.newAtom(nil, span{exactly(0), c.combine(abi.Divide, c.plus(reached.hi, c.times(start.lo, -1)), exactly(unit))})
	if _, varying := units.split(); len(varying.terms) == 0 && len(units.terms) > 0 {
		progress.multiple = c.apply(abi.Max, c.towards(forwards, c.spanOfForm(units, c.nothing)).hi.launch, constant(1))
	}
	f, ok := c.form(c.phi.From(c.Preheader)).add(direction*unit, formOf(progress))
	if !ok {
		f = formOf(c.newAtom(c.phi, s))
	}
	c.values[c.phi] = &integer{f, s, true}
	return progress
}

// geometric returns the span of a counter that is divided or multiplied by a constant.
func (c counter) geometric(next *ir.Value) (span, bool) {
	if len(next.Args) != 2 || next.Args[0] != c.phi || next.Args[1].Op != ir.Const || next.Args[1].Int < 1 {
		return span{}, false
	}
	shrinks := slices.Contains([]ir.Op{ir.Div, ir.DivU, ir.Shr, ir.ShrU}, next.Op)
	if !shrinks && next.Op != ir.Mul || !c.start.natural() && !c.speculateAtLeast(c.phi.From(c.Preheader), 0) {
		return span{}, false
	}
	if shrinks {
		return span{exactly(0), c.start.hi}, true
	}
	last, ahead, ok := c.last(1)
	if !ok {
		return span{}, false
	}
	hi := c.combine(abi.Max, c.start.hi, c.times(last, next.Args[1].Int))
	hi.loose = true // It stops at a power, which may be far below.
	return c.settle(span{c.notNegative(c.start.lo), hi}, ahead)
}
