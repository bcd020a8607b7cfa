package bounds

import (
	"cmp"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A limit is two bounds on one side of an integer. Either may be missing.
type limit struct {
	static number // a constant, which holds in every launch
	launch number // what the guard can work out for one launch
	// loose says that the integer may stay far from the bound for the launch, so that a correct
	// program could fail a test of it.
	loose bool
}

func exactly(n int64) limit { return limit{static: constant(n), launch: constant(n)} }

// A span is the limits of an integer.
type span struct {
	lo, hi limit
}

func point(n int64) span { return span{exactly(n), exactly(n)} }

// between returns the span of a number about which a launch tells nothing.
func between(lo, hi int64) span {
	return span{limit{static: constant(lo)}, limit{static: constant(hi)}}
}

func anyOf(t ir.Type) span { return between(t.Limits()) }

// within tests both ends against both numbers, since the ends cross where no thread can get.
func (s span) within(lo, hi int64) bool {
	return s.lo.static.atLeast(lo) && s.hi.static.atMost(hi) && s.lo.static.n <= hi && s.hi.static.n >= lo
}

func (s span) natural() bool { return s.lo.static.atLeast(0) }

// fixed reports whether the integer has one value in a whole launch, which the guard can work out.
func (s span) fixed() bool { return s.lo.launch.known && s.lo.launch == s.hi.launch }

func (s span) loosely() span {
	s.lo.loose, s.hi.loose = true, true
	return s
}

// combine applies an operation to both kinds of bound.
func (g *Guard) combine(op int64, x, y limit) limit {
	return limit{g.apply(op, x.static, y.static), g.apply(op, x.launch, y.launch), x.loose || y.loose}
}

func (g *Guard) plus(x, y limit) limit { return g.combine(abi.Add, x, y) }

func (g *Guard) times(x limit, n int64) limit { return g.combine(abi.Multiply, x, exactly(n)) }

func (g *Guard) negate(s span) span { return span{g.times(s.hi, -1), g.times(s.lo, -1)} }

// better returns the better of two limits that both hold: op is Min for upper ones and Max for lower.
func (g *Guard) better(op int64, x, y limit) limit {
	both := g.combine(op, x, y)
	both.static = cmp.Or(both.static, x.static, y.static)
	both.launch = cmp.Or(both.launch, x.launch, y.launch)
	return both
}

// union returns the span of an integer that lies in one of two.
func (g *Guard) union(s, t span) span {
	return span{g.combine(abi.Min, s.lo, t.lo), g.combine(abi.Max, s.hi, t.hi)}
}

// refine returns what a closer look has found, completed from what was known before.
func (g *Guard) refine(before, closer span) span {
	side := func(op int64, before, closer limit) limit {
		static := cmp.Or(g.apply(op, before.static, closer.static), before.static, closer.static)
		if !closer.launch.known {
			closer = before
		}
		closer.static = static
		return closer
	}
	return span{side(abi.Max, before.lo, closer.lo), side(abi.Min, before.hi, closer.hi)}
}

func (g *Guard) product(s, t span) span {
	mul := func(x, y limit) limit { return g.combine(abi.Multiply, x, y) }
	if s.natural() && t.natural() {
		return span{mul(g.floor(s), g.floor(t)), mul(s.hi, t.hi)}
	}
	corners := [...]limit{mul(s.lo, t.lo), mul(s.lo, t.hi), mul(s.hi, t.lo), mul(s.hi, t.hi)}
	result := span{corners[0], corners[0]}
	for _, c := range corners[1:] {
		result = g.union(result, span{c, c})
	}
	return result
}

// floor returns a lower limit that is not negative, for a natural span.
func (g *Guard) floor(s span) limit {
	if s.fixed() {
		return s.lo
	}
	return g.notNegative(s.lo)
}

func (g *Guard) notNegative(x limit) limit { return g.combine(abi.Max, x, exactly(0)) }

// quotient returns the span of s / t, rounded towards zero, for a t that is positive.
func (g *Guard) quotient(s, t span) span {
	part := func(s span) span {
		return span{g.combine(abi.Divide, g.notNegative(s.lo), t.hi), g.combine(abi.Divide, g.notNegative(s.hi), t.lo)}
	}
	result := part(s)
	if !s.natural() {
		below := g.negate(part(g.negate(s)))
		result = span{g.plus(result.lo, below.lo), g.plus(result.hi, below.hi)}
	}
	return result
}

// remainder returns the span of s % t, for a t that is positive.
func (g *Guard) remainder(s, t span) span {
	most := g.plus(t.hi, exactly(-1))
	result := span{exactly(0), g.better(abi.Min, most, g.notNegative(s.hi))}
	if !s.natural() {
		below := g.notNegative(g.times(s.lo, -1))
		below.static = g.better(abi.Min, below, most).static
		result.lo = g.times(below, -1)
	}
	if s.fixed() && t.fixed() {
		result.lo.launch = g.plus(s.lo, g.times(g.product(g.quotient(s, t), t).lo, -1)).launch
		result.hi.launch = result.lo.launch
	}
	return result
}
