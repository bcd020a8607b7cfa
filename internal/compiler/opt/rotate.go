package opt

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// rotate moves the test of each loop to its end, and puts a copy before the loop. An iteration
// then has one branch. It comes late, since the other passes look for the test in the header.
func rotate(f *ir.Func) {
	const most = 12
	var loops []*ir.Loop
	var regions [][]*ir.Block
	for _, l := range f.Nest().Loops {
		h := l.Header
		if h.End == ir.Branch && l.Contains(h.Succs[0]) != l.Contains(h.Succs[1]) && len(h.Values) <= most &&
			!slices.ContainsFunc(h.Values, func(v *ir.Value) bool { return !v.Op.Pure() && v.Op != ir.Load }) {
			loops, regions = append(loops, l), append(regions, []*ir.Block{h})
		}
	}
	widenAtUses(f)
	isolate(f, regions)
	for i, l := range loops {
		h := l.Header
		first := f.CopyBlocks(regions[i], entering(h, l.Preheader))[h]
		l.Preheader.Redirect(h, first)
		body := h.Succs[slices.IndexFunc(h.Succs, l.Contains)]
		body.NoUnroll, h.NoUnroll, first.NoUnroll = h.NoUnroll, false, false
	}
}

// widenAtUses repeats each widening in the blocks that use it. One that stayed in a header would
// become a phi of 64 bits, where an address could have taken the narrow number.
func widenAtUses(f *ir.Func) {
	rebuild(f, func(b *ir.Builder, v *ir.Value) *ir.Value {
		for i, arg := range v.Args {
			if (arg.Op == ir.SExt || arg.Op == ir.ZExt) && arg.Block != b.Block {
				v.Args[i] = b.Convert(arg.Op, ir.I64, arg.Args[0])
			}
		}
		return nil
	})
	sweep(f)
}

// separateLoops gives each loop that is entered by a branch a block between the two. Without
// one, the driver's compiler leaves inside the loop some work that it otherwise does before it.
func separateLoops(f *ir.Func) {
	flow := f.Flow()
	var edges [][2]*ir.Block
	for _, b := range f.Blocks {
		for _, s := range b.Succs {
			if b.End == ir.Branch && flow.IsHeader(s) && flow.Order(b) < flow.Order(s) {
				edges = append(edges, [2]*ir.Block{b, s})
			}
		}
	}
	for _, e := range edges {
		f.Funnel(e[1], e[0])
	}
	f.Sort()
}
