package lower

import (
	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// Elementwise translates a function of numbers to the form of an [ir.Body].
func (c *Compiler) Elementwise(marked source.Kernel) (*ir.Func, error) {
	fn := marked.Func
	k := c.start(c.function(fn).name, c.position(fn, fn.Pos(), nil), mostInKernel)
	k.NoFuse, k.Pos = marked.NoFuse, k.Func.Pos
	operands, count := &ir.Symbol{Name: "operands", Space: ir.Params, Layout: new(abi.Type)}, int64(0)
	args := make([]value, len(fn.Params))
	for i, p := range fn.Params {
		for _, l := range c.shapeOf(p.Type()).leaves {
			args[i].leaves = append(args[i].leaves, k.Emit(ir.Value{Op: ir.Param, Type: l.Type, Width: l.Width, Int: count, Aux: operands}))
			count++
		}
	}
	if result := k.inline(fn, args, nil, false); k.Block != nil {
		k.Emit(ir.Value{Op: ir.Return, Args: result.leaves})
	}
	return k.Func, k.finish()
}
