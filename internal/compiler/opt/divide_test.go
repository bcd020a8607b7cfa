package opt

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cugo/cugo/internal/compiler/ir"
)

func TestReciprocalsGiveTheQuotient(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{2, 3, 5, 6, 7, 10, 641, 1000003, math.MaxInt32, math.MinInt32, math.MaxUint32, math.MaxInt64, math.MinInt64}
	for shift := range 63 {
		numbers = append(numbers, 1<<shift, 1<<shift+1, r.Int64()>>shift|1)
	}
	for _, n := range numbers {
		numbers = append(numbers, -n)
	}
	for _, typ := range []ir.Type{ir.I32, ir.I64} {
		for op := ir.Div; op <= ir.RemU; op++ {
			f := ir.NewFunc("k")
			b := f.At(f.Blocks[0])
			out, want := &ir.Symbol{Space: ir.Global}, []*ir.Value{}
			for _, n := range numbers {
				d := f.Const(typ, n)
				least, greatest := typ.Limits()
				last := greatest / max(1, d.Int, -d.Int) * d.Int // An error shows first at the largest multiples.
				for _, n := range []int64{0, -1, d.Int, d.Int - 1, least, greatest, last, last - 1, -last, 1 - last, int64(r.Uint64())} {
					x := f.Const(typ, n)
					v := f.NewValue(ir.Value{Op: op, Type: typ, Args: []*ir.Value{x, d}})
					if expected := b.Emit(*v); expected.Op == ir.Const {
						if x.Int >= 0 && r.IntN(2) == 0 {
							v.Flags = ir.NoWrap
						}
						b.Block.Append(v)
						b.Store(b.Addr(out), v, ir.Whole)
						want = append(want, expected)
					}
				}
			}
			divideByConstants(f)
			for v := range f.All() {
				if v.Op != ir.Store {
					continue
				}
				if got := v.Args[1]; got != want[0] {
					t.Fatalf("%s %s gives %s, want %s", op, typ, got, want[0])
				}
				want = want[1:]
			}
		}
	}
}
