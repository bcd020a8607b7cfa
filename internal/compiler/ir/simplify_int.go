package ir

import (
	"cmp"
	"math/bits"
)

// simplifySum has the rules for Add, Sub and Mul.
func (b *Builder) simplifySum(v, x, y *Value) *Value {
	xs, xc := x.Split()
	switch op := v.Op; {
	case y.IsConst(0) && op == Mul:
		return y
	case y.IsConst(bit(op == Mul)):
		return x
	case op == Sub && y.Op == Const:
		return b.exact(Add, x, -y.Int, v)
	case op == Add && y.Op == Const && xc != 0:
		return b.exact(Add, xs, xc+y.Int, v, x)
	case op == Sub:
		if difference := b.simplifyDifference(x, y); difference != nil {
			return difference
		}
	}
	if v.Type != I64 {
		return nil // The rest would lose NoWrap, which only narrow indices need.
	}
	ys, yc := y.Split()
	// Multiplying out (x+c)×y lets neighbouring rows share x×y. With the large constants of a
	// hash, these rules would only add products.
	const near, far = 64, 1 << 31
	within := func(n, most int64) bool { return -most <= n && n <= most }
	scaled := func(v *Value) bool { return v.Op == Mul && v.Args[1].Op == Const && within(v.Args[1].Int, far) }
	switch {
	case !within(xc, far) || !within(yc, far) || y.Op == Const && !within(y.Int, far):
	case v.Op != Mul && y.Op != Const && (xc != 0 || yc != 0):
		return b.Do(Add, b.Do(v.Op, xs, ys), b.Do(v.Op, b.Const(I64, xc), b.Const(I64, yc)))
	case v.Op != Mul:
	case xc != 0 && (y.Op == Const || within(xc, near)):
		return b.Do(Add, b.Do(Mul, xs, y), b.With(Mul, y, xc))
	case yc != 0 && within(yc, near):
		return b.Do(Add, b.Do(Mul, x, ys), b.With(Mul, x, yc))
	case y.Op == Const && scaled(x):
		return b.Do(Mul, x.Args[0], b.Do(Mul, x.Args[1], y))
	case scaled(x):
		return b.Do(Mul, b.Do(Mul, x.Args[0], y), x.Args[1])
	case scaled(y):
		return b.Do(Mul, b.Do(Mul, x, y.Args[0]), y.Args[1])
	}
	return nil
}

// exact emits an operation on x and n. It cannot wrap if n fits and those that it replaces could not.
func (b *Builder) exact(op Op, x *Value, n int64, replaced ...*Value) *Value {
	var flags Flags
	if x.Type == I32 && n == wrap(I32, n) {
		flags = NoWrap
	}
	for _, v := range replaced {
		flags &= v.Flags
	}
	return b.Emit(Value{Op: op, Type: x.Type, Flags: flags, Args: []*Value{x, b.Const(x.Type, n)}})
}

func (b *Builder) simplifyDifference(x, y *Value) *Value {
	if x == y {
		return b.Const(x.Type, 0)
	}
	for i := range 2 {
		if x.Op == Add && x.Args[i] == y {
			return x.Args[1-i]
		}
		if y.Op != Mul {
			continue
		}
		if q := y.Args[i]; q.Op == Div && q.Args[0] == x && q.Args[1] == y.Args[1-i] {
			return b.Do(Rem, x, q.Args[1])
		}
	}
	return nil
}

// simplifyInt has the rules for the other operations on two integers or Bools.
func (b *Builder) simplifyInt(op Op, x, y *Value) *Value {
	if x == y && Min <= op && op <= Or {
		return x
	}
	if x == y && op == Xor {
		return b.Const(x.Type, 0)
	}
	if y.Op != Const {
		if x.Type == I32 && (op == Or || op == Xor) {
			return cmp.Or(b.rotation(x, y), b.rotation(y, x))
		}
		return nil
	}
	ones, width, n := int64(-1), 8*x.Type.Size(), unsigned(y.Type, y.Int)
	if x.Type == Bool {
		ones = 1
	}
	// A small constant that is added to a multiple of a power of two has the low bits to itself.
	if base, c := x.Split(); c > 0 && (op == And || op == Shr || op == ShrU) {
		switch free := TrailingZeros(base); {
		case free < bits.Len64(uint64(c)):
		case op == And && free >= bits.Len64(n):
			return b.Const(x.Type, c&y.Int)
		case op != And && n >= uint64(bits.Len64(uint64(c))):
			return b.Do(op, base, y)
		}
	}
	if op == And && TrailingZeros(x) >= bits.Len64(n) && x.Type != Bool {
		return b.Const(x.Type, 0)
	}
	switch {
	case y.Int == 0 && op >= Or, y.Int == ones && op == And, y.Int == 1 && (op == Div || op == DivU):
		return x
	case y.Int == 0 && op == And, y.Int == ones && op == Or:
		return y
	case x.Type == Bool:
		return b.Do(Not, x)
	case y.Int == -1 && op == Div:
		return b.Do(Sub, b.Const(x.Type, 0), x)
	case op == Rem && (y.Int == 1 || y.Int == -1), (op == Shl || op == ShrU) && n >= uint64(width):
		return b.Const(x.Type, 0)
	case op == Shl:
		return b.With(Mul, x, 1<<n)
	case op == DivU && bits.OnesCount64(n) == 1:
		return b.With(ShrU, x, int64(bits.TrailingZeros64(n)))
	case op == RemU && bits.OnesCount64(n) == 1:
		return b.With(And, x, y.Int-1)
	case And <= op && op <= Xor && x.Op == op && x.Args[1].Op == Const:
		return b.Do(op, x.Args[0], b.Do(op, x.Args[1], y))
	case op == And && (x.Width == Uint8 && n&0xff == 0xff || x.Width == Uint16 && n&0xffff == 0xffff):
		return x
	}
	return nil
}

// rotation returns the Rotate whose two halves are given, or nil.
func (b *Builder) rotation(left, right *Value) *Value {
	if left.Op != Mul || right.Op != ShrU || left.Args[0] != right.Args[0] || right.Args[1].Op != Const {
		return nil
	}
	if n := 32 - right.Args[1].Int; 0 < n && n < 32 && left.Args[1].IsConst(wrap(I32, 1<<n)) {
		return b.With(Rotate, left.Args[0], n)
	}
	return nil
}

// TrailingZeros returns how many low bits of an integer or a pointer are surely 0.
func TrailingZeros(v *Value) int { return TrailingZerosGiven(v, func(*Value) int { return 0 }) }

// TrailingZerosGiven is [TrailingZeros] for a caller that knows more about Params.
func TrailingZerosGiven(v *Value, ofParam func(*Value) int) int {
	const all = 64
	steps, assumed := 64, map[*Value]bool{}
	var of func(v *Value) int
	of = func(v *Value) int {
		if steps--; steps < 0 {
			return 0
		}
		switch v.Op {
		case Const:
			return bits.TrailingZeros64(uint64(v.Int))
		case Param:
			return ofParam(v)
		case Addr, Local:
			return bits.TrailingZeros64(uint64(v.Symbol().Align))
		case Add, Sub, Or, Xor, Min, Max:
			return min(of(v.Args[0]), of(v.Args[1]))
		case Select:
			return min(of(v.Args[1]), of(v.Args[2]))
		case Mul:
			return min(all, of(v.Args[0])+of(v.Args[1]))
		case And:
			return max(of(v.Args[0]), of(v.Args[1]))
		case Offset:
			return min(of(v.Args[0]), of(v.Args[1])+bits.TrailingZeros64(uint64(v.Int)))
		case SExt, ZExt, Trunc, Shl:
			return of(v.Args[0])
		case Phi:
			// No operation above gives fewer zeros than the least that its operands have, so what
			// holds for a phi's other operands holds for those that depend on it.
			if assumed[v] {
				return all
			}
			if v.Flags&Open != 0 {
				return 0
			}
			assumed[v] = true
			defer delete(assumed, v)
			least := all
			for _, arg := range v.Args {
				least = min(least, of(arg.Resolved()))
			}
			return least
		}
		return 0
	}
	return of(v)
}
