package lower

import (
	"fmt"
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// failure returns a site with the text of one of Go's run-time errors.
func failure(text string) ir.Site { return ir.Site{Site: abi.Site{Text: "runtime error: " + text}} }

// outOfRange returns the site for a bound of the type t. Go leaves the limit out if the bound is negative.
func outOfRange(text, negative string, t types.Type) ir.Site {
	s := failure(text)
	if s.Numbers, s.Unsigned = true, is(t, types.IsUnsigned); !s.Unsigned {
		s.Negative = failure(negative).Text
	}
	return s
}

// check makes the thread panic unless cond holds, if the function has its checks.
func (f *frame) check(cond *ir.Value, site ir.Site, numbers ...*ir.Value) {
	if !f.unchecked {
		site.Pos = f.Pos
		f.Check(cond, &site, numbers...)
	}
}

// pointer returns an operand that is about to be followed.
func (f *frame) pointer(v ssa.Value) *ir.Value {
	p := f.get(v).leaves[0]
	switch v.(type) {
	case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.FreeVar:
	default:
		f.checkNil(p)
	}
	return p
}

func (f *frame) checkNil(p *ir.Value) {
	site := failure("invalid memory address or nil pointer dereference")
	site.Kind = ir.NilCheck
	f.check(f.With(ir.Ne, p, 0), site)
}

// checkAligned keeps the device from a fault, which would end its use.
func (f *frame) checkAligned(p *ir.Value, bytes int64) {
	if bytes > 1 {
		f.check(f.Emit(ir.Value{Op: ir.Aligned, Type: ir.Bool, Args: []*ir.Value{p}, Int: bytes}), failure(fmt.Sprintf("the address is not a multiple of %d", bytes)))
	}
}

// fail ends the current path with a panic.
func (k *kernel) fail(site ir.Site, numbers ...*ir.Value) value {
	site.Pos = k.Pos
	k.Check(k.Bool(false), &site, numbers...)
	k.Block = nil
	return value{}
}

func message(text string) ir.Site { return ir.Site{Site: abi.Site{Text: text}} }

// panic reports as much of its operand as can be known: a constant string, an integer, or else the type.
func (f *frame) panic(operand ssa.Value) {
	f.when(step{ready: firstIsKnown, do: func(args []value) value {
		t, v, ok := f.unbox(args[0])
		switch {
		case isNil(args[0]):
			return f.fail(message("panic called with nil argument"))
		case !ok:
			return f.fail(message("a value that is not known until the kernel runs"))
		case is(t, types.IsString):
			return f.panicWithString(v)
		case runtimeName(t) == "*errors.errorString":
			return f.panicWithString(f.load(v.leaves[0], types.Typ[types.String]))
		case is(t, types.IsInteger):
			return f.fail(ir.Site{Site: abi.Site{Text: "{x}", Numbers: true, Unsigned: is(t, types.IsUnsigned)}}, f.widen(v.leaves[0], t), f.int(0))
		}
		return f.fail(message("a value of type " + f.typeName(t)))
	}}, f.get(operand))
	f.Block = nil
}

func (k *kernel) panicWithString(s value) value {
	k.when(step{ready: firstIsText, do: func(args []value) value {
		if isText(args[0]) {
			return k.fail(message(textOf(args[0])))
		}
		return k.fail(message("a string that is not known until the kernel runs"))
	}}, s)
	k.Block = nil
	return value{}
}

// panicsWith returns the text of the error that a load fetches from a package-level variable, if
// all that is done with it is to panic.
func (f *frame) panicsWith(load *ssa.UnOp) (text string, ok bool) {
	g, isGlobal := load.X.(*ssa.Global)
	if !isGlobal || !types.IsInterface(load.Type()) {
		return "", false
	}
	rest := load.Block().Instrs
	for _, instr := range rest[slices.Index(rest, ssa.Instruction(load))+1:] {
		switch instr.(type) {
		case *ssa.DebugRef, *ssa.ChangeInterface:
		case *ssa.Panic:
			f.moveTo(instr.Pos())
			return f.errorText(g), true
		default:
			return "", false
		}
	}
	return "", false
}

// errorText returns the text of a variable such as errors.New("text"), or else its name.
func (f *frame) errorText(g *ssa.Global) string {
	switch g.String() {
	case "math/bits.divideError":
		return failure("integer divide by zero").Text
	case "math/bits.overflowError":
		return failure("integer overflow").Text
	}
	if init, _ := f.program.Initializer(g.Object().(*types.Var)); init != nil {
		for _, instr := range init.Blocks[0].Instrs {
			if call, ok := instr.(*ssa.Call); ok && call.Call.Value.String() == "errors.New" {
				if text, ok := call.Call.Args[0].(*ssa.Const); ok {
					f.Used[g.Pos()] = true
					return constant.StringVal(text.Value)
				}
			}
		}
	}
	return g.Name()
}
