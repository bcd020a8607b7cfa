package lower

import (
	"fmt"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// single has the functions of the standard library that are one operation.
var single = map[string]ir.Op{
	"math.Abs": ir.FAbs, "math.Sqrt": ir.Sqrt, "math.sqrt": ir.Sqrt, "math.FMA": ir.FMA,
	"math.Floor": ir.Floor, "math.Ceil": ir.Ceil, "math.Trunc": ir.FTrunc, "math.RoundToEven": ir.RoundEven,
	"math/bits.Reverse32": ir.Reverse, "math/bits.Reverse64": ir.Reverse,
}

// intrinsic translates a call of a function that the compiler knows by its name.
func (f *frame) intrinsic(key string, fn *ssa.Function, args []value, site *ssa.Call) (result value, ok bool) {
	if op, ok := single[key]; ok {
		return scalars(f.Do(op, flatten(args...)...)), true
	}
	if name, ok := strings.CutPrefix(key, source.GPU+"."); ok {
		return f.gpu(name, fn, args, site)
	}
	switch key {
	case source.Device + ".PureAsm":
		return f.gpu("PureAsm", fn, args, site)
	case "math.Float32bits", "math.Float64bits", "math.Float32frombits", "math.Float64frombits":
		return scalars(f.Convert(ir.Bitcast, f.shapeOf(fn.Signature.Results().At(0).Type()).leaves[0].Type, args[0].leaves[0])), true
	case "math/bits.Mul64":
		return value{tuple: []value{scalars(f.Do(ir.MulHighU, flatten(args...)...)), scalars(f.Do(ir.Mul, flatten(args...)...))}}, true
	}
	switch strings.TrimRight(key, "123468") {
	case "math/bits.OnesCount":
		return f.count(f.Do(ir.Popc, args[0].leaves[0])), true
	case "math/bits.Len":
		x := args[0].leaves[0]
		return f.count(f.Do(ir.Sub, f.Const(ir.I32, 8*x.Type.Size()), f.Do(ir.Clz, x))), true
	case "math/bits.TrailingZeros":
		width := 8 * f.shapeOf(fn.Signature.Params().At(0).Type()).size
		return f.count(f.With(ir.Min, f.Do(ir.Clz, f.Do(ir.Reverse, args[0].leaves[0])), width)), true
	}
	return value{}, false
}

func (k *kernel) count(n *ir.Value) value { return scalars(k.Convert(ir.SExt, ir.I64, n)) }

func firstIsText(args []value) bool { return isText(args[0]) }

// gpu translates the functions of gpu/intrinsic.go.
func (f *frame) gpu(name string, fn *ssa.Function, args []value, site *ssa.Call) (result value, ok bool) {
	if site == nil && (name == "Shared" || name == "Asm" || name == "PureAsm" || name == "Printf") {
		return f.refuse("gpu.%s must be called by its name, and not through a function value", name), true
	}
	switch name {
	case "OnDevice":
		result = scalars(f.Bool(!f.onHost))
	case "register":
		result = f.count(f.register(textOf(args[0])))
	case "Shared", "DynamicShared":
		result = f.sharedMemory(site, fn.TypeArgs()[0], name == "DynamicShared")
	case "Asm", "PureAsm":
		result = f.assembly(site, args[0], name == "PureAsm")
	case "Printf":
		result = f.printf(site, args[0])
	case "loadWhole", "storeWhole":
		result = f.moveWhole(fn.TypeArgs()[0], args)
	case "checkIndex":
		f.checkAxis(args[0].leaves[0], args[1].leaves[0])
	case "setConditional":
		f.Emit(ir.Value{Op: ir.Call, Args: flatten(args...), Aux: &ir.Extern{Name: "cudaGraphSetConditional"}})
	case "RequireCapability":
		if major, minor := args[0].leaves[0], args[1].leaves[0]; major.Op != ir.Const || minor.Op != ir.Const {
			return f.refuse("the compute capability must be a constant"), true
		} else if n := int(10*major.Int + minor.Int); n > f.Capability {
			f.Capability = n
		}
	case "refuse":
		result = f.when(step{ready: firstIsText, refusal: "package gpu does not support this", do: func(args []value) value { return f.refuse("%s", textOf(args[0])) }}, args...)
	default:
		return value{}, false
	}
	return result, true
}

// register returns a special register, or what the kernel's block size says that it holds.
func (k *kernel) register(name string) *ir.Value {
	kind, letter, _ := strings.Cut(name, ".")
	switch size := int64(k.BlockDim[strings.Index("xyz", letter)]); {
	case kind == "ntid" && size != 0:
		return k.Const(ir.I32, size)
	case kind == "tid" && size == 1:
		return k.Const(ir.I32, 0)
	}
	return k.Emit(ir.Value{Op: ir.Special, Type: ir.I32, Aux: ir.Register(name)})
}

var dynamicShared = &ir.Symbol{Name: "dynamic", Space: ir.Shared, Align: widest, Dynamic: true}

func (f *frame) sharedMemory(site *ssa.Call, t types.Type, dynamic bool) value {
	size := f.shapeOf(t).size
	switch {
	case has(t, notPlain) || size <= 0:
		return f.refuse("shared memory holds only numbers, and arrays and structs of them, which %s is not: keep indices in place of pointers", f.typeName(t))
	case dynamic:
		n := f.count(f.With(ir.DivU, f.register(string(ir.DynamicSharedBytes)), min(size, 1<<30))).leaves[0]
		return scalars(f.Addr(dynamicShared), n, n)
	case f.shared[site] == nil:
		f.shared[site] = &ir.Symbol{Name: "shared", Space: ir.Shared, Size: size, Align: widest}
	}
	return scalars(f.Addr(f.shared[site]))
}

// moveWhole loads or stores a value as aligned words, which a later pass joins into one instruction.
func (f *frame) moveWhole(t types.Type, args []value) value {
	size, p := f.shapeOf(t).size, args[0].leaves[0]
	if size != 4 && size != 8 && size != widest || has(t, notPlain) {
		return f.refuse("one instruction moves 4, 8 or 16 bytes of numbers, which %s is not", f.typeName(t))
	}
	f.checkAligned(p, size)
	word := f.shapeOf(t).leaves[0].Scalar
	if word.Size() < 4 {
		word = ir.Scalar{Type: ir.I32}
	}
	copied := f.variable(t)
	if len(args) > 1 {
		f.store(copied, args[1], t)
	}
	for offset := int64(0); offset < size; offset += word.Size() {
		var access *ir.Value
		if len(args) > 1 {
			access = f.Store(f.Field(p, offset), f.Load(f.Field(copied, offset), word), ir.Whole)
		} else {
			access = f.Load(f.Field(p, offset), word)
			f.Store(f.Field(copied, offset), access, ir.Whole)
		}
		if !access.Op.Pure() {
			access.Align = ir.Alignment{Unit: uint8(size), Phase: uint8(offset)}
		}
	}
	return f.load(copied, t)
}

// variadic returns the values that a call lists for its last parameter, before they were put into interfaces.
func (f *frame) variadic(call *ssa.Call) (values []value, list []types.Type, ok bool) {
	last := call.Call.Args[len(call.Call.Args)-1]
	slice, isSlice := last.(*ssa.Slice)
	if !isSlice {
		_, none := last.(*ssa.Const)
		return nil, nil, none
	}
	array, isAlloc := slice.X.(*ssa.Alloc)
	if !isAlloc || array.Comment != "varargs" {
		return nil, nil, false
	}
	for _, user := range *array.Referrers() {
		if element, ok := user.(*ssa.IndexAddr); ok {
			boxed, ok := (*element.Referrers())[0].(*ssa.Store).Val.(*ssa.MakeInterface)
			if !ok || f.shapeOf(boxed.X.Type()).large {
				return nil, nil, false
			}
			values, list = append(values, f.get(boxed.X)), append(list, boxed.X.Type())
		}
	}
	return values, list, true
}

const listOperands = "list the operands in the call itself, and let none be an interface or have more than 64 parts"

func (f *frame) assembly(site *ssa.Call, text value, pure bool) value {
	operands, _, ok := f.variadic(site)
	shape := f.shapeOf(site.Type())
	if !ok || shape.large {
		return f.refuse(listOperands)
	}
	return f.when(step{
		ready: firstIsText, refusal: "the text of inline PTX must be a constant", result: site.Type(),
		do: func(args []value) (result value) {
			v := ir.Value{Op: ir.Asm, Type: ir.Tuple, Args: flatten(args[1:]...)}
			var outputs, inputs []ir.Type
			for _, l := range shape.leaves {
				outputs = append(outputs, l.Type)
			}
			for _, arg := range v.Args {
				inputs = append(inputs, arg.Type)
			}
			parsed, err := ir.ParseAssembly(textOf(args[0]), outputs, inputs)
			if err != nil {
				return f.refuse("inline PTX: %v", err)
			}
			if v.Aux = f.intern(parsed); pure {
				v.Op = ir.PureAsm
			}
			tuple := f.Emit(v)
			for i, l := range shape.leaves {
				result.leaves = append(result.leaves, f.Extend(f.Extract(tuple, i, l.Type), l.Width))
			}
			return result
		},
	}, append([]value{text}, operands...)...)
}

// intern returns one Assembly for all that are alike, so that the passes can merge their uses.
func (c *Compiler) intern(a *ir.Assembly) *ir.Assembly {
	key := fmt.Sprintf("%d %s", a.Results, a.Text)
	if c.assemblies[key] == nil {
		c.assemblies[key] = a
	}
	return c.assemblies[key]
}
