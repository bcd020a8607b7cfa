package lower

import (
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// contents is the meaning of an [ir.Opaque]: a function with what it has captured, or the value in an interface.
type contents struct {
	fn     *ssa.Function
	typ    types.Type
	values []value // which give the shape of the operands
}

func (c *contents) String() string { return fmt.Sprint(c.fn, c.typ) }

func (k *kernel) opaque(c contents) value {
	return scalars(k.Emit(ir.Value{Op: ir.Opaque, Type: ir.Ptr, Args: flatten(c.values...), Aux: &c}))
}

func (k *kernel) closure(fn *ssa.Function, bindings []value) value {
	return k.opaque(contents{fn: fn, values: bindings})
}

func (k *kernel) box(v value, t types.Type) value {
	return k.opaque(contents{typ: t, values: []value{v}})
}

// tabulate replaces each [ir.Opaque] by a variable, so that a table can point to it. Its first
// word is an index into [Compiler.tabulated], and each further word is one operand.
func (k *kernel) tabulate() {
	for _, b := range k.Blocks {
		values := b.Values
		k.Block, b.Values = b, nil
		for _, v := range values {
			if v.Op != ir.Opaque {
				b.Append(v)
				continue
			}
			p := k.variable(types.NewArray(types.Typ[types.Int], int64(1+len(v.Args))))
			for i, word := range append([]*ir.Value{k.int(int64(len(k.tabulated)))}, v.Args...) {
				k.Store(k.Field(p, 8*int64(i)), word, ir.Whole)
			}
			k.tabulated = append(k.tabulated, v.Aux.(*contents))
			v.ReplaceWith(p)
		}
	}
	k.Resolve()
}

// open returns what a function value or an interface holds, or nil if that is not known.
func (k *kernel) open(v value) (*contents, []value) {
	switch p := v.leaves[0]; p.Op {
	case ir.Opaque:
		c := p.Aux.(*contents)
		return c, unflatten(p.Args, c.values)
	case ir.Addr:
		c := k.tabulated[p.Symbol().Read(0, ir.Scalar{Type: ir.I64})]
		args := flatten(c.values...)
		for i, like := range args {
			args[i] = k.Load(k.Field(p, 8*int64(1+i)), ir.Scalar{Type: like.Type})
		}
		return c, unflatten(args, c.values)
	}
	return nil, nil
}

func (k *kernel) unbox(v value) (t types.Type, inside value, ok bool) {
	if c, values := k.open(v); c != nil {
		return c.typ, values[0], true
	}
	return nil, value{}, false
}

func isNil(v value) bool { return v.leaves[0].IsConst(0) }

// firstIsKnown reports whether the first operand is nil, or holds something that is known.
func firstIsKnown(args []value) bool {
	op := args[0].leaves[0].Op
	return op == ir.Opaque || op == ir.Addr || isNil(args[0])
}

const unknownType = "the type in this interface is not known until the kernel runs: use a type parameter, or a struct with a field that says which kind it is"

// callIndirect calls a function value, or a method of an interface.
func (f *frame) callIndirect(call *ssa.Call) value {
	method, refusal := call.Call.Method, "which function this calls is not known until the kernel runs: call each one by its name, in a switch"
	if method != nil {
		refusal = unknownType
	}
	return f.when(step{
		ready: firstIsKnown, refusal: refusal, result: call.Type(),
		do: func(args []value) value {
			c, inside := f.open(args[0])
			switch {
			case c == nil:
				return f.fail(failure("invalid memory address or nil pointer dereference"))
			case method != nil:
				return f.invoke(f.program.LookupMethod(c.typ, method.Pkg(), method.Name()), append(inside, args[1:]...), nil, nil)
			}
			return f.invoke(c.fn, args[1:], inside, nil)
		},
	}, append([]value{f.get(call.Call.Value)}, f.getAll(call.Call.Args)...)...)
}

func (f *frame) assert(v *ssa.TypeAssert) value {
	return f.when(step{
		ready: firstIsKnown, refusal: unknownType, result: v.Type(),
		do: func(args []value) value {
			t, result, ok := f.unbox(args[0])
			if wanted, isInterface := v.AssertedType.Underlying().(*types.Interface); isInterface {
				result, ok = args[0], ok && types.Implements(t, wanted)
			} else {
				ok = ok && types.Identical(t, v.AssertedType)
			}
			switch {
			case !ok && !v.CommaOk:
				return f.fail(message("interface conversion: " + mismatch(v.X.Type(), t, v.AssertedType)))
			case !ok:
				result = f.zero(v.AssertedType)
			case !v.CommaOk:
				return result
			}
			return value{tuple: []value{result, scalars(f.Bool(ok))}}
		},
	}, f.get(v.X))
}

// mismatch words a failed type assertion as Go does. held is nil if the interface is.
func mismatch(static, held, asserted types.Type) string {
	wanted, toInterface := asserted.Underlying().(*types.Interface)
	switch {
	case held == nil && toInterface:
		return "interface is nil, not " + runtimeName(asserted)
	case held == nil:
		return fmt.Sprintf("%s is nil, not %s", runtimeName(static), runtimeName(asserted))
	case toInterface:
		missing, _ := types.MissingMethod(held, wanted, true)
		return fmt.Sprintf("%s is not %s: missing method %s", runtimeName(held), runtimeName(asserted), missing.Name())
	}
	return fmt.Sprintf("%s is %s, not %s", runtimeName(static), runtimeName(held), runtimeName(asserted))
}

// runtimeName returns a type as Go's runtime prints it.
func runtimeName(t types.Type) string {
	if i, ok := types.Unalias(t).(*types.Interface); ok && i.Empty() {
		return "interface {}"
	}
	return types.TypeString(types.Unalias(t), (*types.Package).Name)
}

func (k *kernel) equalInterfaces(x, y value) *ir.Value {
	return k.when(step{
		ready: func(args []value) bool {
			return isNil(args[0]) || isNil(args[1]) || firstIsKnown(args) && firstIsKnown(args[1:])
		},
		refusal: unknownType, result: types.Typ[types.Bool],
		do: func(args []value) value {
			t, a, ok := k.unbox(args[0])
			u, b, both := k.unbox(args[1])
			switch {
			case !ok || !both:
				return scalars(k.Do(ir.Eq, args[0].leaves[0], args[1].leaves[0]))
			case !types.Identical(t, u):
				return scalars(k.Bool(false))
			case !types.Comparable(t):
				site := failure("comparing uncomparable type " + runtimeName(t))
				site.Pos = k.Pos
				k.Check(k.Bool(false), &site)
				return scalars(k.Bool(false))
			}
			return scalars(k.equal(a, b, t))
		},
	}, x, y).leaves[0]
}
