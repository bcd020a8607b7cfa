package bounds

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// An atom is an integer that is not a sum of others.
type atom struct {
	value *ir.Value // nil for the progress of a loop's counter
	span  span      // wherever it is defined
	// uniform says that it has one value in a whole launch, which the guard can work out.
	uniform bool
	// multiple, if known, is a positive number that divides it.
	multiple number
	// factors, if there are any, are two forms whose product it is.
	factors []form
	// sources is a set of bits for the thread indices and the counters that it depends on.
	sources uint64
	// order is higher for later atoms, and for all that are not uniform.
	order int
}

type term struct {
	*atom
	factor int64
}

// A form is a sum of multiples of atoms and a constant, in true integers that never wrap.
type form struct {
	terms []term // by their order
	n     int64
}

func formOf(a *atom) form { return form{terms: []term{{a, 1}}} }

// add returns f + k×g. It fails if the result would be long, or would overflow.
func (f form) add(k int64, g form) (sum form, ok bool) {
	const mostTerms, mostFactor = 10, 1 << 40
	product, ok := exactProduct(k, g.n)
	if ok {
		sum.n, ok = abi.Apply(abi.Add, f.n, product)
	}
	sum.terms = slices.Clone(f.terms)
	for _, t := range g.terms {
		i, found := slices.BinarySearchFunc(sum.terms, t, func(a, b term) int { return a.order - b.order })
		if !found {
			sum.terms = slices.Insert(sum.terms, i, term{atom: t.atom})
		}
		product, exact := exactProduct(k, t.factor)
		ok = ok && exact && -mostFactor < product && product < mostFactor
		if sum.terms[i].factor += product; sum.terms[i].factor == 0 {
			sum.terms = slices.Delete(sum.terms, i, i+1)
		}
	}
	return sum, ok && len(sum.terms) <= mostTerms
}

// difference returns f - g + n.
func difference(f, g form, n int64) (form, bool) {
	d, ok := f.add(-1, g)
	d, ok2 := d.add(1, form{n: n})
	return d, ok && ok2
}

func (f form) factorOf(a *atom) int64 {
	for _, t := range f.terms {
		if t.atom == a {
			return t.factor
		}
	}
	return 0
}

func (f form) sources() (set uint64) {
	for _, t := range f.terms {
		set |= t.sources
	}
	return set
}

// opposes reports whether a term depends on something that one of the other sign in f depends on
// too. The two may then never be at their limits together.
func (t term) opposes(f form) bool {
	return slices.ContainsFunc(f.terms, func(u term) bool { return t.sources&u.sources != 0 && sign(t.factor) != sign(u.factor) })
}

// split returns the part of f that is uniform, with its constant, and the rest.
func (f form) split() (uniform, varying form) {
	i := 0
	for i < len(f.terms) && f.terms[i].uniform {
		i++
	}
	return form{f.terms[:i], f.n}, form{terms: f.terms[i:]}
}

// primitive returns the greatest number that divides all of f, and f divided by it.
func (f form) primitive() (divisor int64, rest form) {
	divisor = f.n
	for _, t := range f.terms {
		for n := t.factor; n != 0; {
			divisor, n = n, divisor%n
		}
	}
	if divisor = max(divisor, -divisor); divisor <= 1 {
		return 1, f
	}
	rest.n = f.n / divisor
	for _, t := range f.terms {
		rest.terms = append(rest.terms, term{t.atom, t.factor / divisor})
	}
	return divisor, rest
}
