package lower

import (
	"cmp"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

func (f *frame) call(call *ssa.Call) value {
	switch callee := call.Call.Value.(type) {
	case *ssa.Builtin:
		return f.builtin(call, callee.Name(), f.getAll(call.Call.Args))
	case *ssa.Function:
		return f.invoke(callee, f.getAll(call.Call.Args), nil, call)
	}
	return f.callIndirect(call)
}

// invoke calls a function that is known. site is nil unless the call names the function.
func (f *frame) invoke(fn *ssa.Function, args, bindings []value, site *ssa.Call) value {
	key := f.kernel.function(fn).key
	if result, ok := f.intrinsic(key, fn, args, site); ok {
		return result
	}
	if key == "math/rand/v2.runtime_rand" || key == "math/rand.globalRand" {
		return f.refuse("the shared generator belongs to Go's runtime: give each thread its own, as in rand.New(rand.NewPCG(seed, thread)) of math/rand/v2")
	}
	if !f.onHost {
		fn = cmp.Or(f.replacements[key], fn)
	}
	if err := f.program.Body(fn); err != nil {
		return f.refuse("%s does not compile: %v", f.kernel.function(fn).name, err)
	}
	if len(fn.Blocks) == 0 {
		return f.refuse("%s", f.noBody(fn))
	}
	return f.inline(fn, args, bindings, site == nil)
}

// noBody explains a function that has no code for a kernel.
func (f *frame) noBody(fn *ssa.Function) string {
	name, path := f.kernel.function(fn).name, ""
	pkg := new(source.Package)
	if object := fn.Object(); object != nil && object.Pkg() != nil {
		path, pkg = object.Pkg().Path(), cmp.Or(f.program.Package(object.Pkg()), pkg)
	}
	switch {
	case path == "fmt", path == "log":
		return name + " needs the heap and the operating system: print with gpu.Printf, and panic with a constant string"
	case path == "sync", path == "sync/atomic":
		return name + " works only between goroutines: use gpu.SyncThreads and package gpu's atomics"
	case pkg.Host:
		return name + " needs Go's runtime or the operating system: call it on the host, and pass the result"
	}
	return name + " is not written in Go: call it on the host, and pass the result"
}

// runtime calls a function of package device that always returns.
func (k *kernel) runtime(name string, args ...value) value {
	fn := k.support.Func(name)
	if err := k.program.Body(fn); err != nil {
		k.err = err
	}
	result := k.inline(fn, args, nil, false)
	if k.Block == nil { // The translation has failed. This lets the caller end its instruction.
		k.Block = k.NewBlock()
		var zeros []value
		for _, t := range resultTypes(fn.Signature.Results()) {
			zeros = append(zeros, k.zero(t))
		}
		return pack(zeros)
	}
	return result
}

func (f *frame) builtin(call *ssa.Call, name string, args []value) value {
	var t types.Type
	if len(args) > 0 {
		t = call.Call.Args[0].Type()
		switch t.Underlying().(type) {
		case *types.Map:
			return f.refuse(noMaps)
		case *types.Chan:
			return f.refuse(noChannels)
		}
	}
	switch name {
	case "len", "cap":
		return scalars(f.length(args[0], t, name == "cap"))
	case "min", "max":
		result := args[0]
		for _, arg := range args[1:] {
			result = f.extreme(name == "max", result, arg, call.Type())
		}
		return result
	case "copy":
		return f.copySlice(args[0], args[1], elemOf(t))
	case "clear":
		f.loop(args[0].leaves[1], func(i *ir.Value) { f.clear(f.Offset(args[0].leaves[0], i, f.shapeOf(elemOf(t)).size), elemOf(t)) })
		return value{}
	case "real", "SliceData", "StringData":
		return scalars(args[0].leaves[0])
	case "imag":
		return scalars(args[0].leaves[1])
	case "complex":
		return scalars(args[0].leaves[0], args[1].leaves[0])
	case "Add":
		return scalars(f.Offset(args[0].leaves[0], f.bound(call.Call.Args[1]), 1))
	case "Slice", "String":
		p, n := args[0].leaves[0], f.bound(call.Call.Args[1])
		f.check(f.Do(ir.Le, f.int(0), n), failure("unsafe."+name+": len out of range"))
		f.check(f.Do(ir.Or, f.With(ir.Ne, p, 0), f.With(ir.Eq, n, 0)), failure("unsafe."+name+": ptr is nil and len is not zero"))
		return scalars([]*ir.Value{p, n, n}[:len(f.shapeOf(call.Type()).leaves)]...)
	case "Sizeof":
		return scalars(f.int(f.shapeOf(t).size))
	case "Alignof":
		return scalars(f.int(source.Sizes.Alignof(t)))
	case "ssa:wrapnilchk":
		f.checkNil(args[0].leaves[0])
		return args[0]
	case "ssa:deferstack":
		return f.zero(call.Type())
	case "append":
		return f.refuse("append may need the heap: fill an array or a slice, and count its elements")
	case "print", "println":
		return f.refuse("a kernel prints with gpu.Printf, not with %s", name)
	case "recover":
		return f.refuse("a kernel cannot recover: a panic ends its thread, and the host gets it as an error")
	}
	return f.refuse("a kernel cannot call %s", name)
}

func (k *kernel) length(v value, t types.Type, capacity bool) *ir.Value {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return k.int(array.Len())
	}
	if capacity {
		return v.leaves[2]
	}
	return v.leaves[1]
}

func (k *kernel) extreme(greatest bool, x, y value, t types.Type) value {
	ops := [3]ir.Op{ir.Min, ir.MinU, ir.FMin}
	if greatest {
		ops = [3]ir.Op{ir.Max, ir.MaxU, ir.FMax}
	}
	if !is(t, types.IsString) {
		return scalars(k.Do(k.choose(ops, t), x.leaves[0], y.leaves[0]))
	}
	first := k.Do(ir.Xor, k.With(ir.Lt, k.compareStrings(x, y), 0), k.Bool(greatest))
	return scalars(k.Do(ir.Select, first, x.leaves[0], y.leaves[0]), k.Do(ir.Select, first, x.leaves[1], y.leaves[1]))
}
