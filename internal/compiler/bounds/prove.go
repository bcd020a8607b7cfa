package bounds

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// excess returns upper limits of numbers that are all at most 0 only if a comparison is true.
func (a *analysis) excess(op ir.Op, x, y *ir.Value, known *facts) []limit {
	over := func(x, y *ir.Value, gap int64) limit {
		// The spans know what the guard has been asked for, and the forms what cancels.
		l := a.plus(a.plus(a.def(x).hi, a.times(a.def(y).lo, -1)), exactly(gap))
		if d, ok := difference(a.form(x), a.form(y), gap); ok {
			return a.refine(span{hi: l}, span{hi: a.upper(d, known)}).hi
		}
		return l
	}
	switch op {
	case ir.Eq:
		return []limit{over(x, y, 0), over(y, x, 0)}
	case ir.Ne:
		if below := over(x, y, 1); below.static.atMost(0) {
			return []limit{below}
		}
		return []limit{over(y, x, 1)}
	case ir.Lt, ir.Le:
		return []limit{over(x, y, gap(op))}
	}
	return []limit{over(a.Const(x.Type, 0), x, 0), over(x, y, gap(op))}
}

// always reports whether a comparison is true in every launch.
func (a *analysis) always(op ir.Op, x, y *ir.Value, known *facts) bool {
	return !slices.ContainsFunc(a.excess(op, x, y, known), func(l limit) bool { return !l.static.atMost(0) })
}

// identity returns the operand that an operation always gives back as it is, or nil.
func (a *analysis) identity(v *ir.Value, known *facts) *ir.Value {
	switch v.Op {
	case ir.Min, ir.Max, ir.MinU, ir.MaxU:
		notAbove := ir.Le
		if v.Op == ir.MinU || v.Op == ir.MaxU {
			notAbove = ir.LeU
		}
		for i, lesser := range v.Args {
			if greater := v.Args[1-i]; a.always(notAbove, lesser, greater, known) {
				if v.Op == ir.Min || v.Op == ir.MinU {
					return lesser
				}
				return greater
			}
		}
	case ir.And:
		if mask := v.Args[1]; mask.Op == ir.Const && mask.Int&(mask.Int+1) == 0 && a.spanOf(v.Args[0], known).within(0, mask.Int) {
			return v.Args[0]
		}
	case ir.SignExtend:
		if a.spanOf(v.Args[0], known).within(-1<<(v.Int-1), 1<<(v.Int-1)-1) {
			return v.Args[0]
		}
	}
	return nil
}

// decide returns the result of a comparison, if it is the same in every launch.
func (a *analysis) decide(v *ir.Value, known *facts) (result, ok bool) {
	for _, holds := range []bool{true, false} {
		op, x, y, _ := ir.Condition{Value: v, Holds: holds}.Comparison()
		if x.Type.IsInt() && a.always(op, x, y, known) {
			return holds, true
		}
	}
	return false, false
}

// passes reports whether a check's condition holds, if need be because the guard sees to it.
func (a *analysis) passes(cond *ir.Value, known *facts) bool {
	if cond.Op == ir.Aligned {
		return a.Align(cond.Args[0], cond.Int)
	}
	if !cond.Op.ComparesInts() {
		return false
	}
	var needed []number
	for _, l := range a.excess(cond.Op, cond.Args[0], cond.Args[1], known) {
		switch {
		case l.static.atMost(0), a.Guard != nil && l.launch.atMost(0):
		case l.launch.base == nil || l.loose:
			return false
		default:
			needed = append(needed, l.launch)
		}
	}
	if needed == nil {
		return true
	}
	excuse, complete := a.excuse(known)
	if shift, _ := a.form(cond.Args[0]).split(); known.obscure && len(shift.terms) < len(a.form(cond.Args[0]).terms) {
		complete = complete && shift.n == 0 && len(shift.terms) == 0
	}
	for _, n := range needed {
		complete = complete && a.require(cmp.Or(a.apply(abi.Min, n, excuse), n), 0)
	}
	return complete
}
