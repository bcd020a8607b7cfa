package lower

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// view returns a slice, a string or a pointer to an array as an address, a length and a capacity.
func (f *frame) view(v ssa.Value) (p, length, capacity *ir.Value, elem types.Type) {
	if pointer, ok := v.Type().Underlying().(*types.Pointer); ok {
		array := pointer.Elem().Underlying().(*types.Array)
		return f.pointer(v), f.int(array.Len()), f.int(array.Len()), array.Elem()
	}
	leaves := f.get(v).leaves
	return leaves[0], leaves[1], leaves[len(leaves)-1], elemOf(v.Type())
}

// bound returns an index or a slice's bound as an I64.
func (f *frame) bound(v ssa.Value) *ir.Value { return f.widen(f.get(v).leaves[0], v.Type()) }

func (f *frame) checkedIndex(v ssa.Value, length *ir.Value) *ir.Value {
	i, site := f.bound(v), outOfRange("index out of range [{x}] with length {y}", "index out of range [{x}]", v.Type())
	site.Kind = ir.IndexCheck
	f.check(f.Do(ir.LtU, i, length), site, i, length)
	return i
}

func (f *frame) indexAddr(v *ssa.IndexAddr) *ir.Value {
	p, length, _, elem := f.view(v.X)
	return f.Offset(p, f.checkedIndex(v.Index, length), f.shapeOf(elem).size)
}

func (f *frame) index(v *ssa.Index) value {
	x := f.get(v.X)
	if array, ok := v.X.Type().Underlying().(*types.Array); ok {
		return f.element(x, array, f.checkedIndex(v.Index, f.int(array.Len())))
	}
	return f.load(f.Offset(x.leaves[0], f.checkedIndex(v.Index, x.leaves[1]), 1), v.Type())
}

// slice checks the bounds from the last to the first, as Go does.
func (f *frame) slice(v *ssa.Slice) value {
	p, length, capacity, elem := f.view(v.X)
	limit := " with length {y}"
	if _, ok := v.X.Type().Underlying().(*types.Slice); ok {
		limit = " with capacity {y}"
	}
	within := func(bound ssa.Value, otherwise, most *ir.Value, text, negative string) *ir.Value {
		if bound == nil {
			return otherwise
		}
		const prefix = "slice bounds out of range "
		n := f.bound(bound)
		f.check(f.Do(ir.LeU, n, most), outOfRange(prefix+text, prefix+negative, bound.Type()), n, most)
		return n
	}
	var low, high *ir.Value
	if v.Max != nil {
		capacity = within(v.Max, nil, capacity, "[::{x}]"+limit, "[::{x}]")
		high = within(v.High, nil, capacity, "[:{x}:{y}]", "[:{x}:]")
		low = within(v.Low, f.int(0), high, "[{x}:{y}:]", "[{x}::]")
	} else {
		high = within(v.High, length, capacity, "[:{x}]"+limit, "[:{x}]")
		low = within(v.Low, f.int(0), high, "[{x}:{y}]", "[{x}:]")
	}
	result := scalars(f.Offset(p, low, f.shapeOf(elem).size), f.Do(ir.Sub, high, low))
	if !is(v.Type(), types.IsString) {
		result.leaves = append(result.leaves, f.Do(ir.Sub, capacity, low))
	}
	return result
}

func (f *frame) arrayPointer(v *ssa.SliceToArrayPointer) value {
	p, length, _, _ := f.view(v.X)
	n := f.int(elemOf(v.Type()).Underlying().(*types.Array).Len())
	f.check(f.Do(ir.LeU, n, length), outOfRange("cannot convert slice with length {y} to array or pointer to array with length {x}", "", types.Typ[types.Uint]), n, length)
	return scalars(p)
}

// makeSlice takes a capacity that turns out to be a constant, as Go does for its stack.
func (f *frame) makeSlice(v *ssa.MakeSlice) value {
	return f.when(step{
		ready: func(args []value) bool {
			return args[1].leaves[0].Op == ir.Const && uint64(args[1].leaves[0].Int) < 1<<32
		},
		refusal: "make needs the heap unless its size is a constant: use an array, gpu.DynamicShared, or a slice from the host",
		result:  v.Type(),
		do: func(args []value) value {
			length, capacity := args[0].leaves[0], args[1].leaves[0]
			f.check(f.Do(ir.LeU, length, capacity), failure("makeslice: len out of range"))
			array := types.NewArray(elemOf(v.Type()), capacity.Int)
			p := f.variable(array)
			f.clear(p, array)
			return scalars(p, length, capacity)
		},
	}, scalars(f.bound(v.Len)), scalars(f.bound(v.Cap)))
}

// copySlice copies backwards if the destination starts within the source. It waits for the passes
// to show that it cannot, since comparing addresses would keep an array out of the registers.
func (k *kernel) copySlice(dst, src value, elem types.Type) value {
	n, size := k.Do(ir.Min, dst.leaves[1], src.leaves[1]), k.shapeOf(elem).size
	k.when(step{
		ready: func(args []value) bool { return k.startsWithin(args[0].leaves[0], args[0].leaves[1]) != nil },
		do: func(args []value) value {
			to, from, n := args[0].leaves[0], args[0].leaves[1], args[0].leaves[2]
			move := func(i *ir.Value) { k.store(k.Offset(to, i, size), k.load(k.Offset(from, i, size), elem), elem) }
			backwards := k.startsWithin(to, from)
			if backwards == nil {
				backwards = k.Do(ir.LtU, k.Do(ir.Sub, k.Convert(ir.Bitcast, ir.I64, to), k.Convert(ir.Bitcast, ir.I64, from)), k.With(ir.Mul, n, size))
			}
			k.either(backwards,
				func() { k.loop(n, func(i *ir.Value) { move(k.Do(ir.Sub, k.With(ir.Sub, n, 1), i)) }) },
				func() { k.loop(n, move) })
			return value{}
		},
	}, scalars(dst.leaves[0], src.leaves[0], n))
	return scalars(n)
}

// startsWithin returns whether a copy must go backwards, if that is plain from the addresses, and otherwise nil.
func (k *kernel) startsWithin(to, from *ir.Value) *ir.Value {
	toBase, toOffset := to.Split()
	fromBase, fromOffset := from.Split()
	variable := func(p *ir.Value) bool { return p.Op == ir.Local || p.Op == ir.Addr && !p.Symbol().Dynamic }
	switch a, b := to.Base(), from.Base(); {
	case toBase == fromBase:
		return k.Bool(toOffset > fromOffset)
	case a != b && (variable(a) && (variable(b) || b.Op == ir.Param) || variable(b) && a.Op == ir.Param):
		return k.Bool(false)
	}
	return nil
}
