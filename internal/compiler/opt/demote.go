package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// isolate prepares regions of blocks for being copied. A value that is used outside its region,
// other than by a phi on an edge from it, goes through a variable instead. Each copy then stores
// to that variable, and promote works out which one reaches a use.
func isolate(f *ir.Func, regions [][]*ir.Block) {
	keepTuplesWhole(f)
	region := make([]int, f.BlockIDs())
	for i, blocks := range regions {
		for _, b := range blocks {
			region[b.ID] = i + 1
		}
	}
	variables := map[*ir.Value]*ir.Value{}
	var escaping []*ir.Value
	use := func(v *ir.Value, in *ir.Block) *ir.Value {
		if v.Block == nil || region[v.Block.ID] == 0 || region[v.Block.ID] == region[in.ID] {
			return v
		}
		if variables[v] == nil {
			variables[v] = f.NewValue(ir.Value{Op: ir.Local, Type: ir.Ptr, Block: f.Blocks[0], Aux: &ir.Symbol{Name: "copied", Space: ir.Private, Size: 8, Align: 8}})
			escaping = append(escaping, v)
		}
		return f.At(in).Load(variables[v], ir.Scalar{Type: v.Type})
	}
	for _, b := range f.Blocks {
		values := b.Values
		b.Values = make([]*ir.Value, 0, len(values))
		for _, v := range values {
			for i, arg := range v.Args {
				v.Args[i] = use(arg, b)
			}
			b.Values = append(b.Values, v)
		}
		if b.Cond != nil {
			b.Cond = use(b.Cond, b)
		}
		for _, s := range b.Succs {
			i := slices.Index(s.Preds, b)
			for _, phi := range s.Phis {
				phi.Args[i] = use(phi.Args[i], b)
			}
		}
	}
	var locals []*ir.Value
	for _, v := range escaping {
		f.At(v.Block).Store(variables[v], v, ir.Whole)
		locals = append(locals, variables[v])
	}
	f.Blocks[0].Values = append(locals, f.Blocks[0].Values...)
}

// keepTuplesWhole moves each Extract to the block of its tuple, since a tuple cannot pass through a variable.
func keepTuplesWhole(f *ir.Func) {
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			if v.Op != ir.Extract || v.Args[0].Block == b {
				return false
			}
			v.Args[0].Block.Append(v)
			return true
		})
	}
}
