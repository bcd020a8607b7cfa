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
