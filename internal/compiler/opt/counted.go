package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// shiftCounters makes a loop that tests i+1, as one over a slice does, count that number itself.
func shiftCounters(f *ir.Func) {
	for _, l := range f.Nest().Loops {
		for _, phi := range slices.Clone(l.Header.Phis) {
			step, minus := l.Step(phi)
			if step == nil || minus || step.Op != ir.Const || phi.From(l.Latch).Block != l.Header {
				continue
			}
			shifted := f.NewPhi(l.Header, phi.Type, nil, nil)
			inside := slices.Index(l.Header.Preds, l.Latch)
			shifted.Args[1-inside] = f.At(l.Preheader).Do(ir.Add, phi.From(l.Preheader), step)
			shifted.Args[inside] = f.At(l.Latch).Do(ir.Add, shifted, step)
			old := f.NewValue(ir.Value{Op: ir.Sub, Type: phi.Type, Args: []*ir.Value{shifted, step}, Block: l.Header})
			l.Header.Values = slices.Insert(l.Header.Values, 0, old)
			phi.ReplaceWith(old)
		}
	}
	f.Resolve()
}

// unrollCounted puts a faster loop before each small one that counts to a limit. It does several
// iterations at a time, so that their loads can be in flight together, and the original does the rest.
func unrollCounted(f *ir.Func) {
	const tiny = 7
	unrollBy(f, 16, func(c counter) bool {
		loads := c.Any(func(v *ir.Value) bool { return v.Op == ir.Load })
		return loopWeight(c.Loop) <= tiny && loads && written(c.Blocks...) == 0 && !c.Any(func(v *ir.Value) bool { return v.Op == ir.Check })
	})
	Clean(f)
	unrollBy(f, fewestCopies, func(counter) bool { return true })
}

const fewestCopies = 4

func unrollBy(f *ir.Func, copies int64, suits func(counter) bool) {
	var loops []*ir.Loop
	var regions [][]*ir.Block
	for _, l := range f.Nest().Loops {
		if c, ok := counterOf(l); ok && suits(c) {
			loops, regions = append(loops, l), append(regions, l.Blocks)
		}
	}
	isolate(f, regions)
	for _, l := range loops {
		// One whose limit or step comes from another of the loops no longer qualifies.
		if c, ok := counterOf(l); ok {
			c.copies = copies
			c.unroll(f)
		}
	}
}

// A counter is a phi that moves by a fixed step, in a loop that goes on while phi + offset has
// not passed a limit.
type counter struct {
	*ir.Loop
	phi, step, limit *ir.Value
	offset           int64
	flags            ir.Flags // of the addition
	down, minus      bool     // It counts down; the step is subtracted.
	copies           int64
}

func counterOf(l *ir.Loop) (c counter, ok bool) {
	const medium = 100
	// Threads must meet at the same barrier or shuffle, which they might not among copies.
	meets := func(v *ir.Value) bool { return v.Op == ir.Asm || v.Op == ir.Call }
	leaves := func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return !l.Contains(s) })
	}
	if !l.Innermost || l.Header.NoUnroll || loopWeight(l) > medium || l.Any(meets) || !leaves(l.Header) || slices.ContainsFunc(l.Blocks[1:], leaves) {
		return c, false
	}
	op, x, limit, ok := ir.Condition{Value: l.Header.Cond, Holds: l.Contains(l.Header.Succs[0])}.Comparison()
	if !ok || op != ir.Lt && op != ir.Le {
		return c, false
	}
	c = counter{Loop: l, down: l.Contains(limit.Block)}
	if c.down {
		x, limit = limit, x
	}
	c.limit, c.flags = limit, x.Flags&ir.NoWrap
	c.phi, c.offset = x.Split()
	if c.step, c.minus = l.Step(c.phi); c.step == nil || l.Contains(limit.Block) {
		return c, false
	}
	// Loads cannot pass stores, so a loop that strides over the whole grid would gain nothing.
	return c, c.step.Op == ir.Const || written(l.Blocks...)&inGlobal == 0
}

func (c counter) unroll(f *ir.Func) {
	before := f.At(c.Preheader)
	limit := c.earlierLimit(before)

	// The new loop's header has phis like the old one's, and leaves to the old one.
	header := f.Funnel(c.Header, c.Preheader)
	phis := make([]*ir.Value, len(c.Header.Phis))
	for i, old := range c.Header.Phis {
		phis[i] = f.NewPhi(header, old.Type, old.From(header))
		old.Args[slices.Index(c.Header.Preds, header)] = phis[i]
	}
	body, test := f.NewBlock(), f.At(header)
	test.Pos = c.Header.Cond.Pos
	x := test.Emit(ir.Value{Op: ir.Add, Type: c.phi.Type, Flags: c.flags, Args: []*ir.Value{c.phi.From(header), f.Const(c.phi.Type, c.offset)}})
	if c.down {
		x, limit = limit, x
	}
	header.End, header.Cond, header.Succs = ir.Branch, test.Do(ir.Lt, x, limit), []*ir.Block{body, c.Header}
	body.End, body.Preds, body.Succs = ir.Jump, []*ir.Block{header}, []*ir.Block{c.Header}
	c.Header.AddPredLike(body, header, unchanged)

	// The copies are made without the test.
	cond := c.Header.Cond
	c.Header.Cond = f.Bool(c.Contains(c.Header.Succs[0]))
	latch := repeat(f, c.Loop, body, int(c.copies))
	c.Header.Cond, c.Header.NoUnroll, header.NoUnroll = cond, c.copies == fewestCopies, true
	for i, old := range c.Header.Phis {
		phis[i].Args = append(phis[i].Args, old.From(latch))
	}
	latch.Redirect(c.Header, header)
}

// earlierLimit returns a limit that the counter is short of only if a whole group of iterations
// is left. No counter is short of it if the step goes the wrong way, or if it would wrap.
func (c counter) earlierLimit(b *ir.Builder) *ir.Value {
	t, step := c.phi.Type, c.step
	if c.down != c.minus {
		step = b.Do(ir.Sub, b.Const(t, 0), step)
	}
	least, greatest := t.Limits()
	reach, never, clamp, back := b.With(ir.Mul, step, c.copies-1), b.Const(t, least), ir.Max, ir.Sub
	edge := b.Do(ir.Add, never, reach)
	if c.down {
		never, clamp, back = b.Const(t, greatest), ir.Min, ir.Add
		edge = b.Do(ir.Sub, never, reach)
	}
	return b.Do(ir.Select, b.With(ir.LtU, step, greatest/c.copies), b.Do(back, b.Do(clamp, c.limit, edge), reach), never)
}
