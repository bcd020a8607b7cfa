package lower

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// operations has, for each operator, what it is on signed integers, unsigned ones and floats.
var operations = map[token.Token][3]ir.Op{
	token.ADD: {ir.Add, ir.Add, ir.FAdd}, token.SUB: {ir.Sub, ir.Sub, ir.FSub}, token.MUL: {ir.Mul, ir.Mul, ir.FMul},
	token.QUO: {ir.Div, ir.DivU, ir.FDiv}, token.REM: {ir.Rem, ir.RemU},
	token.AND: {ir.And, ir.And}, token.AND_NOT: {ir.And, ir.And}, token.OR: {ir.Or, ir.Or}, token.XOR: {ir.Xor, ir.Xor},
	token.SHL: {ir.Shl, ir.Shl}, token.SHR: {ir.Shr, ir.ShrU},
	token.LSS: {ir.Lt, ir.LtU, ir.FLt}, token.LEQ: {ir.Le, ir.LeU, ir.FLe},
}

// choose picks the operation for a type. A narrow unsigned integer is never negative in its register.
func (c *Compiler) choose(ops [3]ir.Op, t types.Type) ir.Op {
	switch {
	case is(t, types.IsFloat|types.IsComplex):
		return ops[2]
	case is(t, types.IsUnsigned) && c.shapeOf(t).leaves[0].Width == ir.Whole:
		return ops[1]
	}
	return ops[0]
}

// wrapped returns an integer as a type of its size or less holds it.
func (k *kernel) wrapped(x *ir.Value, t types.Type) value {
	return scalars(k.Extend(x, k.shapeOf(t).leaves[0].Width))
}

func (f *frame) binary(v *ssa.BinOp) value {
	x, y, t := f.get(v.X), f.get(v.Y), v.X.Type()
	switch {
	case v.Op.Precedence() == token.EQL.Precedence():
		return scalars(f.compare(v.Op, x, y, t))
	case is(t, types.IsString):
		return f.concatenate(x, y)
	case is(t, types.IsComplex) && (v.Op == token.MUL || v.Op == token.QUO):
		// Go's compiler works these out in float64, also for a complex64.
		wide := types.Typ[types.Complex128]
		return f.convert(f.complexProduct(v.Op, f.convert(x, t, wide), f.convert(y, t, wide)), wide, t)
	case is(t, types.IsFloat|types.IsComplex):
		var result value
		for i := range x.leaves {
			result.leaves = append(result.leaves, f.Do(operations[v.Op][2], x.leaves[i], y.leaves[i]))
		}
		return result
	}
	right := y.leaves[0]
	switch v.Op {
	case token.SHL, token.SHR:
		right = f.shiftCount(right, v.Y.Type())
	case token.QUO, token.REM:
		f.check(f.With(ir.Ne, right, 0), failure("integer divide by zero"))
	case token.AND_NOT:
		right = f.With(ir.Xor, right, -1)
	}
	return f.wrapped(f.Do(f.choose(operations[v.Op], t), x.leaves[0], right), t)
}

func (k *kernel) complexProduct(op token.Token, x, y value) value {
	if op == token.QUO {
		return k.runtime("DivideComplex", x, y)
	}
	product := func(i, j int) *ir.Value { return k.Do(ir.FMul, x.leaves[i], y.leaves[j]) }
	return scalars(k.Do(ir.FSub, product(0, 0), product(1, 1)), k.Do(ir.FAdd, product(0, 1), product(1, 0)))
}

// shiftCount returns a count of bits as an I32.
func (f *frame) shiftCount(n *ir.Value, t types.Type) *ir.Value {
	if !is(t, types.IsUnsigned) {
		f.check(f.Do(ir.Le, f.Const(n.Type, 0), n), failure("negative shift amount"))
	}
	if n.Type == ir.I64 {
		return f.Do(ir.Trunc, f.With(ir.MinU, n, 64))
	}
	return n
}

func (k *kernel) compare(op token.Token, x, y value, t types.Type) *ir.Value {
	switch {
	case op == token.EQL:
		return k.equal(x, y, t)
	case op == token.NEQ:
		return k.Do(ir.Not, k.equal(x, y, t))
	case op == token.GTR:
		return k.compare(token.LSS, y, x, t)
	case op == token.GEQ:
		return k.compare(token.LEQ, y, x, t)
	case is(t, types.IsString):
		return k.With(operations[op][0], k.compareStrings(x, y), 0)
	}
	return k.Do(k.choose(operations[op], t), x.leaves[0], y.leaves[0])
}

func (k *kernel) equal(x, y value, t types.Type) *ir.Value {
	if k.shapeOf(t).large {
		truth := ir.Scalar{Type: ir.Bool}
		same := k.variable(types.Typ[types.Bool])
		k.Store(same, k.Bool(true), ir.Whole)
		k.eachPart(t, func(part types.Type, at []*ir.Value) {
			here := k.equal(k.load(at[0], part), k.load(at[1], part), part)
			k.Store(same, k.Do(ir.And, here, k.Load(same, truth)), ir.Whole)
		}, x.home, y.home)
		return k.Load(same, truth)
	}
	same := k.Bool(true)
	parts := func(part types.Type, offset int64) {
		same = k.Do(ir.And, same, k.equal(k.part(x, t, part, offset), k.part(y, t, part, offset), part))
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		for size, i := k.shapeOf(u.Elem()).size, int64(0); size > 0 && i < u.Len(); i++ {
			parts(u.Elem(), i*size)
		}
	case *types.Struct:
		for i, offset := range offsets(u) {
			if u.Field(i).Name() != "_" {
				parts(u.Field(i).Type(), offset)
			}
		}
	case *types.Interface:
		return k.equalInterfaces(x, y)
	default:
		return k.equalBasic(x, y, t)
	}
	return same
}

func (k *kernel) equalBasic(x, y value, t types.Type) *ir.Value {
	a, b := x.leaves[0], y.leaves[0]
	switch {
	case is(t, types.IsString):
		return k.With(ir.Eq, k.compareStrings(x, y), 0)
	case is(t, types.IsComplex):
		return k.Do(ir.And, k.Do(ir.FEq, a, b), k.Do(ir.FEq, x.leaves[1], y.leaves[1]))
	case a.Type == ir.Bool:
		return k.Do(ir.Not, k.Do(ir.Xor, a, b))
	case a.Type.IsFloat():
		return k.Do(ir.FEq, a, b)
	}
	return k.Do(ir.Eq, a, b) // A slice or a function can only be compared with nil.
}

// widen returns an integer as an I64.
func (k *kernel) widen(x *ir.Value, t types.Type) *ir.Value {
	if x.Type == ir.I64 {
		return x
	}
	return k.Convert(k.choose([3]ir.Op{ir.SExt, ir.ZExt}, t), ir.I64, x)
}

func (f *frame) convert(v value, from, to types.Type) (result value) {
	if is(from, types.IsString) || is(to, types.IsString) {
		return f.convertString(v, from, to)
	}
	x, t := v.leaves[0], f.shapeOf(to).leaves[0].Type
	switch {
	case x.Type == ir.Ptr && t == ir.Ptr:
		if pointer, ok := to.Underlying().(*types.Pointer); ok {
			f.checkAligned(x, source.Sizes.Alignof(pointer.Elem()))
		}
		return v
	case x.Type == ir.Ptr, t == ir.Ptr:
		return scalars(f.Convert(ir.Bitcast, t, x))
	case x.Type.IsFloat() && t.IsFloat():
		for _, x := range v.leaves {
			result.leaves = append(result.leaves, f.Convert(ir.FConvert, t, x))
		}
		return result
	case t.IsFloat():
		return scalars(f.Convert(f.choose([3]ir.Op{ir.IntToFloat, ir.UintToFloat}, from), t, x))
	case x.Type.IsFloat():
		x = f.Convert(f.choose([3]ir.Op{ir.FloatToInt, ir.FloatToUint}, to), t, x)
	case t == ir.I64:
		x = f.widen(x, from)
	case x.Type == ir.I64:
		x = f.Do(ir.Trunc, x)
	}
	return f.wrapped(x, to)
}
