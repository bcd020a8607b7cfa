package fusion

import (
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
)

// These are the ways in which threads pass numbers to each other. The texts are known to parse.
var (
	butterfly, _ = ir.ParseAssembly("shfl.sync.bfly.b32 $0, $1, $2, 31, -1;", []ir.Type{ir.I32}, []ir.Type{ir.I32, ir.I32})
	fromLane, _  = ir.ParseAssembly("shfl.sync.idx.b32 $0, $1, $2, 31, -1;", []ir.Type{ir.I32}, []ir.Type{ir.I32, ir.I32})
	barrier, _   = ir.ParseAssembly("bar.sync 0;", nil, nil)
)

func (g *generator) synchronize() { g.Emit(ir.Value{Op: ir.Asm, Type: ir.Tuple, Aux: barrier}) }

// shuffle returns the x of another thread of the warp: the one whose index differs in the bits of
// which, for butterfly, or the one with that index.
func (g *generator) shuffle(how *ir.Assembly, x, which *ir.Value) *ir.Value {
	switch n := g.asBits(x); {
	case x.Type == ir.Bool:
		return g.With(ir.Ne, g.shuffle(how, n, which), 0)
	case n.Type == ir.I64:
		half := func(shift int64) *ir.Value {
			return g.With(ir.Shl, g.Convert(ir.ZExt, ir.I64, g.shuffle(how, g.Do(ir.Trunc, g.With(ir.ShrU, n, shift)), which)), shift)
		}
		return g.Convert(ir.Bitcast, x.Type, g.Do(ir.Or, half(0), half(32)))
	default:
		return g.Convert(ir.Bitcast, x.Type, g.Extract(g.Emit(ir.Value{Op: ir.Asm, Type: ir.Tuple, Args: []*ir.Value{n, which}, Aux: how}), 0, ir.I32))
	}
}

// parts is how a number lies in shared memory or in a variable.
type parts []ir.Scalar

func (list parts) read(b *ir.Builder, p *ir.Value) (x scalar.Value) {
	for i, part := range list {
		x = append(x, b.Load(b.Field(p, int64(i)*part.Size()), part))
	}
	return x
}

func (list parts) write(b *ir.Builder, p *ir.Value, x scalar.Value) {
	for i, part := range list {
		b.Store(b.Field(p, int64(i)*part.Size()), x[i], part.Width)
	}
}
