package lower

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// get returns an operand.
func (f *frame) get(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Const:
		return f.constant(v)
	case *ssa.Global:
		return scalars(f.global(v))
	case *ssa.Function:
		return f.closure(v, nil)
	}
	return f.values[v]
}

func (f *frame) getAll(operands []ssa.Value) []value {
	values := make([]value, len(operands))
	for i, v := range operands {
		values[i] = f.get(v)
	}
	return values
}

func (k *kernel) constant(c *ssa.Const) value {
	if c.Value == nil {
		return k.zero(c.Type())
	}
	t := k.shapeOf(c.Type()).leaves[0].Type
	float := func(x constant.Value) *ir.Value {
		n, _ := constant.Float64Val(x)
		if narrow, _ := constant.Float32Val(x); t == ir.F32 {
			n = float64(narrow)
		}
		return k.Float(t, n+0) // A constant is never -0.
	}
	switch {
	case t == ir.Bool:
		return scalars(k.Bool(constant.BoolVal(c.Value)))
	case t == ir.Ptr && is(c.Type(), types.IsString):
		return k.text(constant.StringVal(c.Value))
	case is(c.Type(), types.IsComplex):
		return scalars(float(constant.Real(c.Value)), float(constant.Imag(c.Value)))
	case t.IsFloat():
		return scalars(float(c.Value))
	}
	n := constant.ToInt(c.Value)
	if signed, exact := constant.Int64Val(n); exact {
		return scalars(k.Const(t, signed))
	}
	unsigned, _ := constant.Uint64Val(n)
	return scalars(k.Const(t, int64(unsigned)))
}

const (
	noMaps     = "a kernel cannot use a map: use a slice or an array, and slices.BinarySearch if the keys are sparse"
	noChannels = "a kernel cannot use a channel: threads pass values through gpu.Shared memory, shuffles and atomics"
)

// compute translates an instruction that has a result.
func (f *frame) compute(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Phi:
		return f.phi(v)
	case *ssa.Alloc:
		return scalars(f.alloc(v))
	case *ssa.UnOp:
		return f.unary(v)
	case *ssa.BinOp:
		return f.binary(v)
	case *ssa.Call:
		return f.call(v)
	case *ssa.ChangeType:
		return f.get(v.X)
	case *ssa.ChangeInterface:
		return f.get(v.X)
	case *ssa.Convert:
		return f.convert(f.get(v.X), v.X.Type(), v.Type())
	case *ssa.Extract:
		return f.get(v.Tuple).tuple[v.Index]
	case *ssa.Field:
		return f.part(f.get(v.X), v.X.Type(), v.Type(), offsets(v.X.Type().Underlying().(*types.Struct))[v.Field])
	case *ssa.FieldAddr:
		return scalars(f.Field(f.pointer(v.X), offsets(elemOf(v.X.Type()).Underlying().(*types.Struct))[v.Field]))
	case *ssa.Index:
		return f.index(v)
	case *ssa.IndexAddr:
		return scalars(f.indexAddr(v))
	case *ssa.Slice:
		return f.slice(v)
	case *ssa.SliceToArrayPointer:
		return f.arrayPointer(v)
	case *ssa.MakeSlice:
		return f.makeSlice(v)
	case *ssa.MakeClosure:
		return f.closure(v.Fn.(*ssa.Function), f.getAll(v.Bindings))
	case *ssa.MakeInterface:
		return f.box(f.get(v.X), v.X.Type())
	case *ssa.TypeAssert:
		return f.assert(v)
	case *ssa.Range:
		if is(v.X.Type(), types.IsString) {
			return f.startRange(f.get(v.X))
		}
		return f.refuse(noMaps)
	case *ssa.Next:
		return f.nextRune(f.get(v.Iter))
	case *ssa.MakeMap, *ssa.Lookup:
		return f.refuse(noMaps)
	case *ssa.MakeChan, *ssa.Select:
		return f.refuse(noChannels)
	}
	return f.refuse("cugo cannot compile %s", v)
}

// execute translates an instruction that has no result.
func (f *frame) execute(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.DebugRef:
		// go/ssa leaves out a conversion that changes no type, though it forbids fusing.
		if !v.IsAddr && is(v.X.Type(), types.IsFloat|types.IsComplex) && f.program.IsConversion(v.Expr) {
			for _, x := range f.get(v.X).leaves {
				f.Do(ir.Rounded, x)
			}
		}
	case *ssa.Store:
		f.assign(v)
	case *ssa.Jump:
		f.leave(v.Block(), nil)
	case *ssa.If:
		f.leave(v.Block(), f.get(v.Cond).leaves[0])
	case *ssa.Return:
		results := f.getAll(v.Results)
		f.returns = append(f.returns, exit{f.Block, results})
	case *ssa.Panic:
		f.panic(v.X)
	case *ssa.RunDefers: // Any defer statement has been refused.
	case *ssa.Defer:
		f.refuse("a kernel cannot defer: make the call before each return")
	case *ssa.Go:
		f.refuse("a kernel cannot start a goroutine: call the function, or launch more threads")
	case *ssa.Send:
		f.refuse(noChannels)
	case *ssa.MapUpdate:
		f.refuse(noMaps)
	default:
		f.refuse("cugo cannot compile %s", v)
	}
}

func (f *frame) alloc(v *ssa.Alloc) *ir.Value {
	if home := f.parameterHome(v); home != nil {
		return home
	}
	p := f.variable(elemOf(v.Type()))
	f.clear(p, elemOf(v.Type()))
	return p
}

// parameterHome returns memory that can serve as a variable, if that only ever holds a
// parameter which has a home. An array in a kernel's parameters is then read where it is.
func (f *frame) parameterHome(v *ssa.Alloc) (home *ir.Value) {
	for _, user := range *v.Referrers() {
		if store, ok := user.(*ssa.Store); ok && home == nil {
			p, ok := store.Val.(*ssa.Parameter)
			if !ok || p.Pos() != v.Pos() || f.values[p].home == nil {
				return nil
			}
			home = f.values[p].home
		} else if !accesses(user, v, false) {
			return nil
		}
	}
	return home
}

func (f *frame) assign(v *ssa.Store) {
	if alloc, ok := v.Addr.(*ssa.Alloc); ok && f.parameterHome(alloc) != nil {
		return
	}
	if c, ok := v.Val.(*ssa.Const); ok && c.Value == nil {
		f.clear(f.pointer(v.Addr), elemOf(v.Addr.Type()))
		return
	}
	f.store(f.pointer(v.Addr), f.get(v.Val), elemOf(v.Addr.Type()))
}

func (f *frame) unary(v *ssa.UnOp) value {
	switch t := v.Type(); v.Op {
	case token.MUL:
		if text, ok := f.panicsWith(v); ok {
			return f.fail(message(text))
		}
		p := f.pointer(v.X)
		// "for i := range array" loads an array that nothing uses.
		if f.shapeOf(t).large && !slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool { _, ok := user.(*ssa.DebugRef); return !ok }) {
			return value{}
		}
		return f.load(p, t)
	case token.NOT:
		return scalars(f.Do(ir.Not, f.get(v.X).leaves[0]))
	case token.XOR:
		return f.wrapped(f.With(ir.Xor, f.get(v.X).leaves[0], -1), t)
	case token.SUB:
		if is(t, types.IsInteger) {
			return f.wrapped(f.Do(ir.Sub, f.zero(t).leaves[0], f.get(v.X).leaves[0]), t)
		}
		var negated value
		for _, x := range f.get(v.X).leaves {
			negated.leaves = append(negated.leaves, f.Do(ir.FNeg, x))
		}
		return negated
	}
	return f.refuse(noChannels)
}
