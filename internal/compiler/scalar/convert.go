package scalar

import (
	"math"
	"slices"
	"sync"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/dtype"
)

// Convert returns the conversion between two types, which is that of NumPy's astype. Integers wrap,
// a complex number loses its imaginary part, and whatever is not 0 is true. A float is truncated to
// an integer, and saturates if it is out of range; NaN gives 0. A float64 is rounded only once on its
// way to a float of 8 or 16 bits, and an integer goes through float32.
func Convert(to, from *dtype.Type) *Func { return conversions()[[2]*dtype.Type{to, from}] }

var conversions = sync.OnceValue(func() map[[2]*dtype.Type]*Func {
	all := make(map[[2]*dtype.Type]*Func, len(allTypes)*len(allTypes))
	for _, to := range allTypes {
		for _, from := range allTypes {
			all[[2]*dtype.Type{to, from}] = &Func{Name: "convert", Params: []*dtype.Type{from}, Result: to, Size: 2,
				Inline: func(b *ir.Builder, args []Value) Value { return functions().convert(b, to, from, args[0]) }}
		}
	}
	return all
})

func isSigned(t *dtype.Type) bool {
	return slices.Contains([]*dtype.Type{dtype.I8, dtype.I16, dtype.I32, dtype.I64}, t)
}

// isEncoded reports whether t is a float that a register holds as an integer.
func isEncoded(t *dtype.Type) bool { return t == dtype.F16 || t == dtype.BF16 || t.IsFP8() }

func (t table) convert(b *ir.Builder, to, from *dtype.Type, x Value) Value {
	switch {
	case to == from:
		return x
	case from.IsComplex() && (to.IsComplex() || to == dtype.Bool):
		re, im := t.convert(b, to.Real(), from.Real(), x[:1])[0], t.convert(b, to.Real(), from.Real(), x[1:])[0]
		if to == dtype.Bool {
			return Value{b.Do(ir.Or, re, im)}
		}
		return Value{re, im}
	case from.IsComplex():
		return t.convert(b, to, from.Real(), x[:1])
	case to.IsComplex():
		re := t.convert(b, to.Real(), from, x)[0]
		return Value{re, b.Const(re.Type, 0)}
	case isEncoded(from):
		return t.convert(b, to, dtype.F32, t.find("widen", from).Inline(b, []Value{x}))
	case isEncoded(to) && from == dtype.F64:
		return t.giving("narrow_once", to).Inline(b, []Value{x})
	case isEncoded(to):
		return t.giving("narrow", to).Inline(b, []Value{t.convert(b, dtype.F32, from, x)})
	}
	return Value{convertRegister(b, to, from, x[0])}
}

// convertRegister converts between bools, integers, float32 and float64.
func convertRegister(b *ir.Builder, to, from *dtype.Type, x *ir.Value) *ir.Value {
	part := Parts(to)[0]
	switch t := part.Type; {
	case x.Type == ir.Bool && t.IsFloat():
		return b.Do(ir.Select, x, b.Float(t, 1), b.Float(t, 0))
	case x.Type == ir.Bool:
		return b.Do(ir.Select, x, b.Const(t, 1), b.Const(t, 0))
	case t == ir.Bool && x.Type.IsFloat():
		return b.Do(ir.Not, b.With(ir.FEq, x, 0))
	case t == ir.Bool:
		return b.With(ir.Ne, x, 0)
	case x.Type.IsFloat() && t.IsFloat():
		return b.Convert(ir.FConvert, t, x)
	case x.Type.IsFloat():
		return saturate(b, to, x)
	case t.IsFloat() && isSigned(from):
		return b.Convert(ir.IntToFloat, t, x)
	case t.IsFloat():
		return b.Convert(ir.UintToFloat, t, x)
	case t == x.Type:
		return b.Extend(x, part.Width)
	case t == ir.I32:
		return b.Extend(b.Do(ir.Trunc, x), part.Width)
	case isSigned(from):
		return b.Do(ir.SExt, x)
	}
	return b.Do(ir.ZExt, x)
}

// saturate converts a float to an integer. The instruction's result is used only where the IR defines it.
func saturate(b *ir.Builder, to *dtype.Type, x *ir.Value) *ir.Value {
	t, op, bits, least := Parts(to)[0].Type, ir.FloatToUint, 8*to.Size, int64(0)
	if isSigned(to) {
		op, bits = ir.FloatToInt, bits-1
		least = -1 << bits
	}
	low := b.Const(t, least)
	if least != 0 {
		low = b.Do(ir.Select, b.Do(ir.FEq, x, x), low, b.Const(t, 0))
	}
	n := b.Do(ir.Select, b.Do(ir.FLt, b.Float(x.Type, float64(least)), x), b.Convert(op, t, x), low)
	return b.Do(ir.Select, b.Do(ir.FLe, b.Float(x.Type, math.Ldexp(1, bits)), x), b.Const(t, 1<<bits-1), n)
}
