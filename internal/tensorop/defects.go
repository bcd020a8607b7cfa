package tensorop

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/strided"
)

// This file rewrites problems that cuTENSOR 2.5 accepts and gets wrong.

// sumAlign is what its kernels for sums over one tensor assume of the address, whatever
// the descriptor says.
const sumAlign = 16

// A realignment is a copy of an input to the workspace.
type realignment struct {
	operand, offset int
	axes            []strided.Axis
}

// realign moves each input that is summed by itself and not aligned for that, and returns
// the bytes that the copies take.
func (p *Problem) realign() (copies []realignment, size int) {
	for i := range len(p.Operands) - 1 {
		o := &p.Operands[i]
		others := slices.Concat(p.Operands[:i], p.Operands[i+1:])
		own := func(m Mode) bool {
			return !slices.ContainsFunc(others, func(other Operand) bool { return other.Find(m.Name) >= 0 })
		}
		if o.Align >= sumAlign || !slices.ContainsFunc(o.Modes, own) {
			continue
		}
		r, n := realignment{operand: i, offset: size}, 1
		for k, m := range o.Modes {
			r.axes = append(r.axes, strided.Axis{Extent: m.Extent, To: n, A: m.Stride})
			o.Modes[k].Stride, n = n, n*m.Extent
		}
		o.Align, copies, size = 256, append(copies, r), size+(n*o.Type.Size+255)/256*256
	}
	return copies, size
}

// split cuts a problem in two along a mode of its result, if an operand has more than
// most elements. The second half's operands start shift bytes further.
func (p *Problem) split(most int) (halves [2]Problem, shift [4]int, ok bool) {
	largest := slices.MaxFunc(p.Operands, func(a, b Operand) int { return cmp.Compare(a.Len(), b.Len()) })
	for _, m := range slices.Backward(largest.Modes) {
		if largest.Len() <= most || m.Extent < 2 || p.Operands[len(p.Operands)-1].Find(m.Name) < 0 {
			continue
		}
		halves = [2]Problem{p.clone(), p.clone()}
		for i := range p.Operands {
			first, second := &halves[0].Operands[i], &halves[1].Operands[i]
			if at := first.Find(m.Name); at >= 0 {
				first.Modes[at].Extent, second.Modes[at].Extent = m.Extent/2, m.Extent-m.Extent/2
				shift[i] = m.Extent / 2 * first.Modes[at].Stride * first.Type.Size
				second.Align = (second.Align | shift[i]) & -(second.Align | shift[i])
			}
		}
		return halves, shift, true
	}
	return halves, shift, false
}
