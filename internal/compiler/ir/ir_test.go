package ir_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// A known is a value, and the bits that it must have when the function runs.
type known struct {
	*ir.Value
	bits int64
}

// The builder may rewrite a value in any way, but running the result must give what the
// operations would have given one by one.
func TestSimplifyingKeepsResults(t *testing.T) {
	edges := []int64{0, 1, -1, 2, 3, 4, 7, 19, 31, 32, 33, 63, 64, 255, 1 << 13, math.MaxInt32, math.MinInt32, math.MaxUint32, math.MaxInt64, math.MinInt64}
	for seed := range uint64(2000) {
		r, f := rand.New(rand.NewPCG(seed, 0)), ir.NewFunc("k")
		b := f.At(f.Blocks[0])
		b.Remember()
		pool := map[ir.Type][]known{}
		pick := func(t ir.Type) known {
			if list := pool[t]; len(list) > 0 && r.IntN(3) > 0 {
				return list[len(list)-1-r.IntN(min(len(list), 4))]
			}
			c := f.Const(t, edges[r.IntN(len(edges))])
			if t == ir.Bool {
				c = f.Bool(r.IntN(2) == 0)
			}
			if r.IntN(2) == 0 {
				return known{c, c.Int}
			}
			hidden := b.Addr(&ir.Symbol{Space: ir.Private, Size: 8, Align: 8})
			b.Store(hidden, c, ir.Whole)
			return known{b.Load(hidden, ir.Scalar{Type: t}), c.Int}
		}
		const count = 40
		out := &ir.Symbol{Space: ir.Global, Size: 8 * count, Data: make([]byte, 8*count)}
		var results []known
		for len(results) < count {
			op, result, operands := randomOperation(r)
			v, bits := ir.Value{Op: op, Type: result}, [3]int64{}
			for i, t := range operands {
				x := pick(t)
				v.Args, bits[i] = append(v.Args, x.Value), x.bits
			}
			if want, defined := v.Eval(bits); defined {
				x := known{b.Emit(v), want}
				b.Store(b.Field(b.Addr(out), 8*int64(len(results))), x.Value, ir.Whole)
				pool[result], results = append(pool[result], x), append(results, x)
			}
		}
		if err := f.Verify(); err != nil {
			t.Fatal(err)
		}
		if err := f.Run(out, 1e6); err != nil {
			t.Fatal(err)
		}
		for i, x := range results {
			if got := out.Read(8*int64(i), ir.Scalar{Type: x.Type}); got != x.bits {
				t.Fatalf("seed %d: %s is %d, want %d, in\n%s", seed, x, got, x.bits, f)
			}
		}
	}
}

func randomOperation(r *rand.Rand) (op ir.Op, result ir.Type, operands []ir.Type) {
	between := func(first, last ir.Op) ir.Op { return first + ir.Op(r.IntN(int(last-first)+1)) }
	t := []ir.Type{ir.I32, ir.I64}[r.IntN(2)]
	switch r.IntN(10) {
	case 0:
		return between(ir.Eq, ir.LeU), ir.Bool, []ir.Type{t, t}
	case 1:
		return between(ir.Shl, ir.ShrU), t, []ir.Type{t, ir.I32}
	case 2:
		return between(ir.SExt, ir.ZExt), ir.I64, []ir.Type{ir.I32}
	case 3:
		return ir.Trunc, ir.I32, []ir.Type{ir.I64}
	case 4:
		t = []ir.Type{t, ir.Bool}[r.IntN(2)]
		return ir.Select, t, []ir.Type{ir.Bool, t, t}
	case 5:
		return between(ir.And, ir.Xor), ir.Bool, []ir.Type{ir.Bool, ir.Bool}
	case 6, 7:
		return between(ir.Add, ir.Mul), t, []ir.Type{t, t}
	}
	return between(ir.Add, ir.Xor), t, []ir.Type{t, t}
}

// countdown returns a function with one loop.
func countdown() (f *ir.Func, counter, next *ir.Value) {
	f = ir.NewFunc("countdown")
	header, body, done := f.NewBlock(), f.NewBlock(), f.NewBlock()
	f.Blocks[0].JumpTo(header)
	counter = f.NewPhi(header, ir.I32, f.Floating(ir.Value{Op: ir.Special, Type: ir.I32, Aux: ir.Register("tid.x")}))
	header.BranchTo(f.At(header).Do(ir.Lt, f.Const(ir.I32, 0), counter), body, done)
	next = f.At(body).With(ir.Sub, counter, 1)
	body.JumpTo(header)
	counter.Args, done.End = append(counter.Args, next), ir.Exit
	return f, counter, next
}

func TestAFunctionPrints(t *testing.T) {
	f, _, _ := countdown()
	want := `kernel countdown[]
b0: []
	jump b1
b1: [b0 b2]
	v1 = phi i32 %tid.x v7
	v3 = lt bool 0 v1
	branch v3 b2 b3
b2: [b1]
	v7 = add i32 v1 -1
	jump b1
b3: [b1]
	exit
`
	if got := f.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestALoopIsFoundAndCopied(t *testing.T) {
	original, _, _ := countdown()
	f := original.Clone()
	loops := f.Nest().Loops
	if err := f.Verify(); err != nil || len(loops) != 1 {
		t.Fatalf("%d loops, %v", len(loops), err)
	}
	l := loops[0]
	if step, minus := l.Step(l.Header.Phis[0]); !step.IsConst(-1) || minus || len(l.Stays()) != 1 || len(l.Blocks) != 2 || l.Contains(l.Preheader) {
		t.Errorf("the loop of\n%shas the step %s and the blocks %v", f, step, l.Blocks)
	}
}

func TestTheVerifierNamesWhatIsBroken(t *testing.T) {
	for want, damage := range map[string]func(f *ir.Func, counter, next *ir.Value){
		"wrong types":                   func(f *ir.Func, _, next *ir.Value) { next.Args[1] = f.Const(ir.I64, 1) },
		"before one of its operands":    func(f *ir.Func, _, next *ir.Value) { f.At(f.Blocks[3]).With(ir.Mul, next, 3) },
		"gets nothing from b0":          func(_ *ir.Func, counter, next *ir.Value) { counter.Args[0] = next },
		"does not suit the predecessor": func(_ *ir.Func, counter, _ *ir.Value) { counter.Args = counter.Args[:1] },
		"does not belong":               func(f *ir.Func, _, next *ir.Value) { next.Block = f.Blocks[0] },
		"cannot branch":                 func(f *ir.Func, counter, _ *ir.Value) { f.Blocks[1].Cond = counter },
	} {
		f, counter, next := countdown()
		damage(f, counter, next)
		if err := f.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
