package bounds

import (
	"math"
	"math/bits"
	"strings"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// compute returns the span of an operation's true result, from those of its operands.
func (a *analysis) compute(v *ir.Value, known *facts) span {
	arg := func(i int) span { return a.spanOf(v.Args[i], known) }
	switch v.Op {
	case ir.Param:
		return a.parameter(v)
	case ir.Special:
		return a.register(v.Aux.String())
	case ir.Phi:
		return a.merge(v)
	case ir.Select:
		side := func(i int) span {
			return a.spanOf(v.Args[i], a.assume(known, ir.Condition{Value: v.Args[0], Holds: i == 1}))
		}
		if v.Type.IsInt() {
			return a.union(side(1), side(2))
		}
	case ir.Add, ir.Sub: // The form will use the facts.
		x, y := a.def(v.Args[0]), a.def(v.Args[1])
		if a.depth > 0 {
			x, y = arg(0), arg(1)
		}
		if v.Op == ir.Sub {
			y = a.negate(y)
		}
		return span{a.plus(x.lo, y.lo), a.plus(x.hi, y.hi)}
	case ir.Mul:
		return a.product(arg(0), arg(1))
	case ir.SExt, ir.Trunc:
		return a.def(v.Args[0])
	case ir.ZExt:
		if x := arg(0); x.natural() {
			return x
		}
		return between(0, math.MaxUint32)
	case ir.Div, ir.DivU, ir.Rem, ir.RemU:
		return a.division(v, arg(0), arg(1))
	case ir.Min, ir.Max, ir.MinU, ir.MaxU:
		return a.extreme(v, arg(0), arg(1))
	case ir.And, ir.Or, ir.Xor:
		if !v.Type.IsInt() {
			break
		}
		x, y := arg(0), arg(1)
		s := a.bitwise(v, x, y)
		if v.Op == ir.And && x.fixed() && y.fixed() {
			both := a.apply(abi.LowBits, x.lo.launch, y.lo.launch)
			s = span{limit{s.lo.static, both, false}, limit{s.hi.static, both, false}}
		}
		return s
	case ir.Shl, ir.Shr, ir.ShrU:
		return a.shift(v, arg(0), arg(1))
	case ir.SignExtend:
		return between(-1<<(v.Int-1), 1<<(v.Int-1)-1)
	case ir.Clz, ir.Popc:
		return between(0, 8*v.Args[0].Type.Size())
	case ir.Load:
		return held(v.Scalar())
	}
	return anyOf(v.Type)
}

func held(s ir.Scalar) span {
	switch n := 8 * s.Size(); {
	case s.Type == ir.Bool:
		return between(0, math.MaxUint8)
	case s.Width == ir.Whole:
		return anyOf(s.Type)
	case s.Width.Signed():
		return between(-1<<(n-1), 1<<(n-1)-1)
	default:
		return between(0, 1<<n-1)
	}
}

func (a *analysis) parameter(v *ir.Value) span {
	const longest = 1 << 56 // A buffer's elements have a size, and addresses have fewer bits than this.
	s := held(v.Scalar())
	if v.Symbol().InSlice(v.Int, 1) && v.Type == ir.I64 {
		s = between(0, longest)
	}
	s.lo.launch = a.argument(v)
	s.hi.launch = s.lo.launch
	return s
}

func (a *analysis) register(name string) span {
	name, letter, _ := strings.Cut(name, ".")
	axis := strings.Index("xyz", letter)
	size := func(source abi.Source, least, most int64) span {
		s := between(least, most)
		s.lo.launch = a.input(abi.Input{Source: source, Index: axis})
		s.hi.launch = s.lo.launch
		return s
	}
	block, grid := size(abi.BlockDim, 1, [...]int64{1024, 1024, 64}[axis]), size(abi.GridDim, 1, [...]int64{math.MaxInt32, 65535, 65535}[axis])
	if n := a.BlockDim[axis]; n != 0 {
		block = point(int64(n))
	}
	switch name {
	case "ntid":
		return block
	case "nctaid":
		return grid
	case "tid":
		return span{exactly(0), a.plus(block.hi, exactly(-1))}
	case "ctaid":
		return span{exactly(0), a.plus(grid.hi, exactly(-1))}
	case "laneid":
		return span{exactly(0), exactly(31)}
	case string(ir.DynamicSharedBytes):
		return size(abi.SharedBytes, 0, 1<<24)
	}
	return anyOf(ir.I32)
}

// merge returns the span of a phi that is not in a cycle.
func (a *analysis) merge(phi *ir.Value) (s span) {
	if !phi.Type.IsInt() || a.nest.IsHeader(phi.Block) {
		return anyOf(phi.Type)
	}
	for i, pred := range phi.Block.Preds {
		t := a.spanOf(phi.Args[i], a.onEdge(pred, phi.Block))
		if i > 0 {
			t = a.union(s, t)
		}
		s = t
	}
	return s
}

func (a *analysis) division(v *ir.Value, x, y span) span {
	if (v.Op == ir.DivU || v.Op == ir.RemU) && !x.natural() {
		if v.Op == ir.RemU && y.lo.static.atLeast(1) {
			return span{exactly(0), a.plus(y.hi, exactly(-1))}
		}
		return anyOf(v.Type)
	}
	switch {
	case !y.lo.static.atLeast(1):
		return anyOf(v.Type)
	case v.Op == ir.Div, v.Op == ir.DivU:
		return a.refine(anyOf(v.Type), a.quotient(x, y))
	}
	return a.refine(anyOf(v.Type), a.remainder(x, y))
}

func (a *analysis) extreme(v *ir.Value, x, y span) span {
	switch natural := x.natural() && y.natural(); {
	case v.Op == ir.Min, v.Op == ir.MinU && natural:
		return span{a.combine(abi.Min, x.lo, y.lo), a.better(abi.Min, x.hi, y.hi)}
	case v.Op == ir.Max, natural:
		return span{a.better(abi.Max, x.lo, y.lo), a.combine(abi.Max, x.hi, y.hi)}
	case v.Op == ir.MinU && y.natural():
		return span{exactly(0), y.hi}.loosely()
	}
	return anyOf(v.Type)
}

func (a *analysis) bitwise(v *ir.Value, x, y span) span {
	switch {
	case v.Op == ir.And && x.natural() && y.natural() && x.hi.launch.known:
		s := span{exactly(0), a.better(abi.Min, x.hi, y.hi)}
		s.hi.loose = s.hi.loose || v.Args[1].Op != ir.Const || v.Args[1].Int&(v.Args[1].Int+1) != 0
		return s
	case v.Op == ir.And && y.natural():
		return span{exactly(0), y.hi}.loosely()
	case v.Op == ir.And && x.natural():
		return span{exactly(0), x.hi}.loosely()
	}
	// No result has more significant bits than an operand.
	width := 0
	for _, l := range []limit{x.lo, x.hi, y.lo, y.hi} {
		width = max(width, bits.Len64(uint64(l.static.n^l.static.n>>63)))
	}
	s := between(-1<<width, 1<<width-1)
	if x.natural() && y.natural() {
		s.lo, s.hi.launch = exactly(0), a.plus(x.hi, y.hi).launch
	}
	return s.loosely()
}

func (a *analysis) shift(v *ir.Value, x, count span) span {
	width := 8 * v.Type.Size()
	switch fixed := v.Args[1].Op == ir.Const && count.within(1, 62); {
	case v.Op == ir.Shl && count.within(0, 62):
		return a.product(x, between(1<<count.lo.static.n, 1<<count.hi.static.n))
	case v.Op == ir.Shl:
		return anyOf(v.Type)
	case fixed && (v.Op == ir.Shr || x.natural()):
		divisor := exactly(1 << v.Args[1].Int)
		return span{a.combine(abi.Divide, x.lo, divisor), a.combine(abi.Divide, x.hi, divisor)}
	case x.natural():
		return span{exactly(0), x.hi}.loosely()
	case v.Op == ir.ShrU && count.within(1, width):
		return between(0, 1<<(width-count.lo.static.n)-1)
	}
	return anyOf(v.Type)
}
