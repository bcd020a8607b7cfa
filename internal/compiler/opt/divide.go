package opt

import (
	"math/big"
	"math/bits"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// divideByConstants multiplies by a reciprocal instead, as Granlund and Montgomery describe in
// "Division by Invariant Integers using Multiplication". The driver's compiler does not.
func divideByConstants(f *ir.Func) {
	rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op < ir.Div || v.Op > ir.RemU || v.Args[1].Op != ir.Const || v.Args[1].Int == 0 {
			return nil
		}
		x, d := v.Args[0], v.Args[1]
		var q *ir.Value
		if v.Op == ir.Div || v.Op == ir.Rem {
			q = signedQuotient(b, x, d.Int)
		} else {
			q = unsignedQuotient(b, x, uint64(d.Int)&(1<<(8*x.Type.Size())-1), v.Flags&ir.NoWrap != 0)
		}
		if v.Op == ir.Div || v.Op == ir.DivU {
			return q
		}
		return b.Do(ir.Sub, x, b.Do(ir.Mul, q, d))
	})
}

// reciprocal returns the low 64 bits of 2**exponent / d + 1.
func reciprocal(exponent int64, d uint64) int64 {
	n := new(big.Int).Lsh(big.NewInt(1), uint(exponent))
	n.Div(n, new(big.Int).SetUint64(d))
	return int64(n.And(n, new(big.Int).SetUint64(1<<64-1)).Uint64() + 1)
}

// unsignedQuotient has a shorter way if x is known to leave its top bit clear.
func unsignedQuotient(b *ir.Builder, x *ir.Value, d uint64, small bool) *ir.Value {
	width, log := 8*x.Type.Size(), int64(bits.Len64(d-1))
	switch {
	case bits.OnesCount64(d) == 1:
		return b.With(ir.ShrU, x, log)
	case small:
		return b.With(ir.ShrU, b.With(ir.MulHighU, x, reciprocal(width-1+log, d)), log-1)
	}
	// The reciprocal has one bit more than fits, which adds x.
	high := b.With(ir.MulHighU, x, reciprocal(width+log, d))
	return b.With(ir.ShrU, b.Do(ir.Add, high, b.With(ir.ShrU, b.Do(ir.Sub, x, high), 1)), log-1)
}

func signedQuotient(b *ir.Builder, x *ir.Value, d int64) (q *ir.Value) {
	size := uint64(max(d, -d))
	width, log := 8*x.Type.Size(), int64(bits.Len64(size-1))
	if sign := b.With(ir.Shr, x, width-1); bits.OnesCount64(size) == 1 {
		q = b.With(ir.Shr, b.Do(ir.Add, x, b.With(ir.ShrU, sign, width-log)), log)
	} else {
		high := b.Do(ir.Add, b.With(ir.MulHigh, x, reciprocal(width-1+log, size)), x)
		q = b.Do(ir.Sub, b.With(ir.Shr, high, log-1), sign)
	}
	if d < 0 {
		return b.Do(ir.Sub, b.Const(x.Type, 0), q)
	}
	return q
}
