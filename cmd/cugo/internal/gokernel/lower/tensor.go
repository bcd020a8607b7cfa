package lower

import (
	"go/types"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// checkAxis checks a tensor's index as a slice's is checked, so that the guard can take it over.
func (k *kernel) checkAxis(index, extent *ir.Value) {
	site := outOfRange("index out of range [{x}] with length {y}", "index out of range [{x}]", types.Typ[types.Int])
	site.Kind, site.Pos = ir.IndexCheck, k.Pos
	k.Check(k.Do(ir.LtU, index, extent), &site, index, extent)
}
