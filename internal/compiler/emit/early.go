package emit

import (
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// waits says where the early form of an entry waits for the kernel before it. That is as late as can be, so that the
// parameters are fetched and the addresses computed meanwhile: before a thread's first access, and before it returns or
// enters a loop without having made one.
type waits struct {
	before map[*ir.Value]bool
	atEnd  map[*ir.Block]bool
}

func placeWaits(f *ir.Func) waits {
	w, nest := waits{map[*ir.Value]bool{}, map[*ir.Block]bool{}}, f.Nest()
	loops := func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return nest.Order(p) >= nest.Order(b) })
	}
	seen := map[*ir.Block]bool{}
	for todo := []*ir.Block{f.Blocks[0]}; len(todo) > 0; todo = todo[1:] {
		b := todo[0]
		if seen[b] {
			continue
		}
		seen[b] = true
		switch i := slices.IndexFunc(b.Values, touchesMemory); {
		case i >= 0:
			w.before[b.Values[i]] = true
		case len(b.Succs) == 0 || slices.ContainsFunc(b.Succs, loops):
			w.atEnd[b] = true
		default:
			todo = append(todo, b.Succs...)
		}
	}
	return w
}

// touchesMemory counts inline PTX that is pure too if it has an address, since that is how a texture is read.
func touchesMemory(v *ir.Value) bool {
	switch v.Op {
	case ir.Asm:
		return !strings.HasPrefix(v.Aux.(*ir.Assembly).Text, abi.Settled)
	case ir.PureAsm:
		return strings.Contains(v.Aux.(*ir.Assembly).Text, "[")
	}
	return v.Op.HasEffect() || v.Op == ir.Load || v.Op == ir.LoadVector
}
