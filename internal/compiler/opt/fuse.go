package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// fuse turns x×y + z into one operation, which Go allows unless the product was converted
// explicitly. A product that is needed as it is stays rounded everywhere, so that all its uses
// see one number. Nothing is fused later, not even by the driver, so the simulator, the device
// and both entries of a kernel give the same bits.
func fuse(f *ir.Func) {
	rounded := map[*ir.Value]bool{}
	var round func(v *ir.Value)
	round = func(v *ir.Value) {
		if rounded[v] = true; v.Op == ir.FNeg {
			round(v.Args[0])
		}
	}
	for v := range f.All() {
		if v.Op == ir.FNeg || (v.Op == ir.FAdd || v.Op == ir.FSub) && v.Args[0] != v.Args[1] {
			continue
		}
		for _, arg := range v.Args {
			round(arg)
		}
	}
	rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.Rounded {
			return v.Args[0]
		}
		if !f.NoFuse && (v.Op == ir.FAdd || v.Op == ir.FSub) {
			fuseSum(b, v, rounded)
		}
		return nil
	})
}

// fuseSum changes a sum into an FMA, if one of its operands is a product that need not be rounded.
func fuseSum(b *ir.Builder, v *ir.Value, rounded map[*ir.Value]bool) {
	for i, product := range slices.Backward(v.Args) {
		negated := i == 1 && v.Op == ir.FSub
		if product.Op == ir.FNeg {
			product, negated = product.Args[0], !negated
		}
		if product.Op != ir.FMul || rounded[product] {
			continue
		}
		x, z := product.Args[0], v.Args[1-i]
		if negated {
			x = b.Do(ir.FNeg, x)
		}
		if i == 0 && v.Op == ir.FSub {
			z = b.Do(ir.FNeg, z)
		}
		v.Op, v.Args = ir.FMA, []*ir.Value{x, product.Args[1], z}
		return
	}
}
