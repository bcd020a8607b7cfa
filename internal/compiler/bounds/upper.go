package bounds

import (
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// upper returns an upper limit of a form, where some facts hold.
func (a *analysis) upper(f form, known *facts) limit {
	s := search{analysis: a, known: known, steps: 96}
	return s.upper(f, 0)
}

func (a *analysis) spanOfForm(f form, known *facts) (s span) {
	if negated, ok := (form{}).add(-1, f); ok {
		s.lo = a.times(a.upper(negated, known), -1)
	}
	s.hi = a.upper(f, known)
	return s
}

// A search removes a form's atoms one by one, the latest first, as Fourier and Motzkin's method
// does. It tries the atom's own limit, and each fact that can cancel it, and keeps the best.
type search struct {
	*analysis
	known *facts
	steps int // that are left for trying facts
}

// upper takes the facts that it must not use again as a set of bits.
func (s *search) upper(f form, used uint64) limit {
	if len(f.terms) == 0 {
		return exactly(f.n)
	}
	last := f.terms[len(f.terms)-1]
	rest, own := form{f.terms[:len(f.terms)-1], f.n}, s.spanOfAtom(last.atom, s.known)
	if last.factor < 0 {
		own.hi = own.lo
	}
	// The atom's own limit is tried last, since the facts are more likely to be worth the steps.
	var found []limit
	for i := len(s.known.natural) - 1; i >= 0 && s.steps > 0; i-- {
		if fact := s.known.natural[i]; used>>i&1 == 0 && fact.factorOf(last.atom)*sign(last.factor) < 0 {
			s.steps--
			found = append(found, s.cancel(f, last, fact, used|1<<i)...)
		}
	}
	if len(rest.terms) > 0 && s.steps > 0 {
		found = append(found, s.substitute(rest, last, used)...)
	}
	best := s.plus(s.times(own.hi, last.factor), s.upper(rest, used))
	best.loose = best.loose || last.opposes(rest)
	for _, l := range found {
		if last.uniform { // The guard knows it exactly.
			l = limit{static: l.static}
		} else if !l.launch.known {
			l.loose = true
		}
		best = s.better(abi.Min, best, l)
	}
	return best
}

func sign(n int64) int64 { return n>>63 | 1 }

// cancel returns limits of f from adding a multiple of a fact to it, which removes its last term.
func (s *search) cancel(f form, last term, fact form, used uint64) (found []limit) {
	try := func(fact form, slack limit) {
		if factor := fact.factorOf(last.atom); last.factor%factor == 0 {
			k := -last.factor / factor
			if sum, ok := f.add(k, fact); ok {
				found = append(found, s.plus(s.upper(sum, used), s.times(slack, k)))
			}
		}
	}
	try(fact, exactly(0))
	if last.uniform {
		return found
	}
	// If the varying part moves in steps, it cannot use all the room that the rest leaves.
	uniform, varying := fact.split()
	divisor, varying := varying.primitive()
	stepped := len(varying.terms) == 1 && last.multiple.known
	if divisor > 1 || stepped {
		slack := s.combine(abi.Divide, s.upper(uniform, used), exactly(divisor))
		if stepped {
			slack.launch = s.apply(abi.Multiply, s.apply(abi.Divide, slack.launch, last.multiple), last.multiple)
		}
		try(varying, slack)
	}
	return found
}

// substitute returns limits of rest + last from the operands of a Min or a Max, which may
// cancel with the rest as the atom itself cannot.
func (s *search) substitute(rest form, last term, used uint64) (found []limit) {
	v := last.value
	if v == nil || v.Op != ir.Min && v.Op != ir.Max {
		return nil
	}
	s.steps -= 2
	for _, arg := range v.Args {
		sum, ok := rest.add(last.factor, s.form(arg))
		if !ok {
			return nil
		}
		found = append(found, s.upper(sum, used))
	}
	if (v.Op == ir.Min) == (last.factor > 0) {
		return []limit{s.better(abi.Min, found[0], found[1])}
	}
	return []limit{s.combine(abi.Max, found[0], found[1])}
}
