package opt

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// The most weight that a loop may have once it is fully unrolled. More is allowed where that
// lets an array move to registers, and nothing is unrolled in a function that is already large.
const (
	unrolledWeight      = 800
	unrolledArrayWeight = 6000
	mostTrips           = 256
	largeFunction       = 60_000
)

// Unroll replaces each small loop whose number of iterations is a constant by copies of its body.
func Unroll(f *ir.Func) (changed bool) {
	for unrollInnermost(f) {
		Clean(f)
		changed = true
	}
	return changed
}

func unrollInnermost(f *ir.Func) bool {
	var loops []*ir.Loop
	var regions [][]*ir.Block
	trips, waits, size := map[*ir.Loop]int{}, map[*ir.Loop]bool{}, f.Size()
	for _, l := range f.Nest().Loops {
		if !waits[l] {
			most := unrolledWeight
			if l.Any(indexesVariable) {
				most = unrolledArrayWeight
			}
			w := loopWeight(l)
			n, known := countTrips(l, min(mostTrips, max(1, most/w)))
			if size += n * w; !known || size > largeFunction {
				continue
			}
			loops, regions, trips[l] = append(loops, l), append(regions, l.Blocks), n
		}
		for outer := l.Parent; outer != nil; outer = outer.Parent {
			waits[outer] = true
		}
	}
	if loops == nil {
		return false
	}
	isolate(f, regions)
	for _, l := range loops {
		// The last copy leaves the loop, which leaves the original unreachable.
		repeat(f, l, l.Preheader, trips[l]+1).KeepOnly(nil)
	}
	return true
}

func loopWeight(l *ir.Loop) int {
	total := 1
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			if v.Op != ir.Check && !v.Op.ComparesInts() { // Most of these go later.
				total += weight(v)
			}
		}
	}
	return total
}

func indexesVariable(v *ir.Value) bool {
	return v.Op == ir.Offset && v.Args[1].Op != ir.Const && v.Base().Op == ir.Local
}

// countTrips runs a loop's constant part, and returns how often it gets to its latch at most.
func countTrips(l *ir.Loop, most int) (trips int, known bool) {
	stays, phis := l.Stays(), constantsFrom(l.Header, l.Preheader)
	for ; trips <= most && len(phis) > 0; trips++ {
		if slices.ContainsFunc(stays, func(c ir.Condition) bool {
			n, ok := evaluate(c.Value, phis)
			return ok && (n != 0) != c.Holds
		}) {
			return trips, true
		}
		next := map[*ir.Value]int64{}
		for phi := range phis {
			if n, ok := evaluate(phi.From(l.Latch), phis); ok {
				next[phi] = n
			}
		}
		phis = next
	}
	return 0, false
}

// repeat puts copies of an isolated loop's body on an edge that leads to its header. It returns
// the last copy's latch, which leads to that header.
func repeat(f *ir.Func, l *ir.Loop, from *ir.Block, copies int) *ir.Block {
	for range copies {
		values := entering(l.Header, from)
		twins := f.CopyBlocks(l.Blocks, values)
		header, latch := twins[l.Header], twins[l.Latch]
		latch.Redirect(header, l.Header)
		for _, phi := range l.Header.Phis {
			next := phi.From(l.Latch)
			phi.Args = append(phi.Args, cmp.Or(values[next], next))
		}
		from.Redirect(l.Header, header)
		from = latch
	}
	return from
}

// unrollCounted puts a faster loop before each small one that counts to a limit. It does several
// iterations at a time, so that their loads can be in flight together, and the original does the rest.
func unrollCounted(f *ir.Func) {
	var counters []counter
	var regions [][]*ir.Block
	for _, l := range f.Nest().Loops {
		if c, ok := counterOf(l); ok {
			counters, regions = append(counters, c), append(regions, l.Blocks)
		}
	}
	isolate(f, regions)
	for _, c := range counters {
		c.unroll(f)
	}
}

// A counter is a phi that moves by a fixed step, in a loop that goes on while phi + offset has
// not passed a limit.
type counter struct {
	*ir.Loop
	phi, step, limit *ir.Value
	offset           int64
	down, minus      bool // It counts down; the step is subtracted.
	copies           int64
}

func counterOf(l *ir.Loop) (c counter, ok bool) {
	const small, medium = 24, 100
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
	c = counter{Loop: l, down: l.Contains(limit.Block), copies: 4}
	if c.down {
		x, limit = limit, x
	}
	c.limit = limit
	c.phi, c.offset = x.Split()
	if c.step, c.minus = l.Step(c.phi); c.step == nil || l.Contains(limit.Block) {
		return c, false
	}
	// Loads cannot pass stores, so a loop that strides over the whole grid would gain nothing.
	if c.step.Op != ir.Const {
		return c, written(l.Blocks...)&inGlobal == 0
	}
	if loopWeight(l) <= small/3 {
		c.copies = 8
	}
	return c, true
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
	x := test.With(ir.Add, c.phi.From(header), c.offset)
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
	c.Header.Cond, c.Header.NoUnroll, header.NoUnroll = cond, true, true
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
