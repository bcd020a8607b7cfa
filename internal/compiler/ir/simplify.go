package ir

import "math/bits"

// simplify returns a value that does what v would, or nil if v is best as it is. The rules also
// put values into standard forms, on which the passes rely:
//
//   - a constant is the second operand, and is added last, in sums and in addresses;
//   - a shift to the left by a constant is a product;
//   - a comparison of two widened I32s is done on the I32s.
func (b *Builder) simplify(v *Value) *Value {
	if v.Op == Load {
		return b.simplifyLoad(v)
	}
	if !v.Op.Pure() || len(v.Args) == 0 {
		return nil
	}
	if folded := b.fold(v); folded != nil {
		return folded
	}
	if v.Op.Commutes() && v.Args[0].Op == Const {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	switch op := v.Op; {
	case op == Select:
		return b.simplifySelect(v.Args[0], v.Args[1], v.Args[2])
	case op == Offset:
		return b.simplifyOffset(v.Args[0], v.Args[1], v.Int)
	case op == Aligned:
		if TrailingZeros(v.Args[0]) >= bits.TrailingZeros64(uint64(v.Int)) {
			return b.Bool(true)
		}
	case op == Not:
		return b.simplifyNot(v.Args[0])
	case op.ComparesInts():
		return b.simplifyComparison(op, v.Args[0], v.Args[1])
	case FEq <= op && op <= RoundEven:
		return b.simplifyFloat(v)
	case SExt <= op && op <= Bitcast:
		return b.simplifyConversion(v, v.Args[0])
	case op == Add, op == Sub, op == Mul:
		return b.simplifySum(v, v.Args[0], v.Args[1])
	case op == SignExtend:
		if x := v.Args[0]; x.Op == SignExtend && x.Int <= v.Int || x.Width.Signed() && 8*x.Scalar().Size() <= v.Int {
			return x
		}
	case op <= ShrU:
		return b.simplifyInt(op, v.Args[0], v.Args[1])
	}
	return nil
}

func (b *Builder) fold(v *Value) *Value {
	var args [3]int64
	for i, arg := range v.Args {
		if arg.Op != Const || i == len(args) {
			return nil
		}
		args[i] = arg.Int
	}
	if n, ok := v.Eval(args); ok {
		return b.Const(v.Type, n)
	}
	return nil
}

// simplifyLoad knows what parameters and tables hold.
func (b *Builder) simplifyLoad(v *Value) *Value {
	p, offset := v.Args[0].Split()
	if p.Op != Addr {
		return nil
	}
	s, what := p.Symbol(), v.Scalar()
	if offset < 0 || offset > s.Size-what.Size() || offset%what.Size() != 0 {
		return nil
	}
	switch link, isLink := s.Links[offset&^7]; {
	case s.Space == Params:
		if s.InSlice(offset, 2) {
			offset -= 8 // The capacity is the length.
		}
		return b.Floating(Value{Op: Param, Type: v.Type, Width: v.Width, Int: offset, Aux: s})
	case s.Space != Global:
	case !isLink:
		return b.Const(v.Type, s.Read(offset, what))
	case v.Type == Ptr:
		return b.Field(b.Addr(link.Symbol), link.Offset)
	}
	return nil
}

func (b *Builder) simplifyOffset(p, i *Value, scale int64) *Value {
	base, fixed := p.Split()
	switch x, c := i.Split(); {
	case scale == 0, i.IsConst(0):
		return p
	case i.Op == Const && (scale != 1 || fixed != 0):
		return b.Field(base, fixed+i.Int*scale)
	case fixed != 0, c != 0:
		return b.Field(b.Offset(base, x, scale), fixed+c*scale)
	case i.Op == Mul && i.Args[1].Op == Const:
		return b.Offset(p, i.Args[0], scale*i.Args[1].Int)
	}
	return nil
}

func (b *Builder) simplifyNot(x *Value) *Value {
	if x.Op == Not {
		return x.Args[0]
	}
	if op, left, right, ok := (Condition{x, false}).Comparison(); ok {
		return b.Do(op, left, right)
	}
	return nil
}

func (b *Builder) simplifySelect(cond, x, y *Value) *Value {
	switch {
	case cond.IsConst(1), x == y:
		return x
	case cond.IsConst(0):
		return y
	case cond.Op == Not:
		return b.Do(Select, cond.Args[0], y, x)
	case x.Type == Bool && (x.IsConst(1) || x == cond):
		return b.Do(Or, cond, y)
	case x.Type == Bool && y.IsConst(1):
		return b.Do(Or, b.Do(Not, cond), x)
	case x.Type == Bool:
		return b.Do(Or, b.Do(And, cond, x), b.Do(And, b.Do(Not, cond), y))
	case x.Op == Select && x.Args[0] == cond:
		return b.Do(Select, cond, x.Args[1], y)
	case y.Op == Select && y.Args[0] == cond:
		return b.Do(Select, cond, x, y.Args[2])
	case cond.Op != Lt && cond.Op != Le:
		return nil
	}
	lesser, greater := cond.Args[0], cond.Args[1]
	switch {
	case x == lesser && y == greater:
		return b.Do(Min, x, y)
	case x == greater && y == lesser:
		return b.Do(Max, x, y)
	}
	return nil
}

func (b *Builder) simplifyComparison(op Op, x, y *Value) *Value {
	switch {
	case x == y:
		return b.Bool(op == Eq || op == Le || op == LeU)
	case x.Type == Ptr:
		if base := x.Base().Op; y.IsConst(0) && (base == Addr || base == Local || base == Opaque) {
			return b.Bool(op == Ne)
		}
		return nil
	case op == LtU && y.IsConst(0), op == LeU && x.IsConst(0):
		return b.Bool(op == LeU)
	case x.Op == Select && y.Op == Const && x.Args[1].Op == Const && x.Args[2].Op == Const:
		return b.Do(Select, x.Args[0], b.Do(op, x.Args[1], y), b.Do(op, x.Args[2], y))
	case x.Type != I64:
		return nil
	}
	widened := func(by Op, v *Value) bool {
		return v.Op == by || v.Op == Const && (by == SExt && v.Int == wrap(I32, v.Int) || by == ZExt && v.Int>>32 == 0)
	}
	switch {
	case widened(SExt, x) && widened(SExt, y):
	case widened(ZExt, x) && widened(ZExt, y):
		if op == Lt || op == Le {
			op += LtU - Lt
		}
	default:
		return nil
	}
	return b.Do(op, b.Do(Trunc, x), b.Do(Trunc, y))
}
