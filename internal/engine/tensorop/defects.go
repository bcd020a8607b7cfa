package tensorop

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// This file rewrites problems that cuTENSOR 2.5 accepts and gets wrong.

// sumAlign is what its reductions, and its contractions by way of cuBLAS, assume of every
// address, whatever the descriptors say. Only the algorithm GETT heeds those.
const sumAlign = 16

// suitsGETT reports whether the problem is a contraction that cuTENSOR will not turn into
// a reduction, as it does if an input is a scalar or is summed by itself.
func (p *Problem) suitsGETT() bool {
	if p.Kind != Contraction {
		return false
	}
	for i, o := range p.Operands[:2] {
		own := func(m Mode) bool { return p.Operands[1-i].Find(m.Name) < 0 && p.Operands[2].Find(m.Name) < 0 }
		if len(o.Modes) == 0 || slices.ContainsFunc(o.Modes, own) {
			return false
		}
	}
	return true
}

// A realignment is an operand's copy in the workspace.
type realignment struct {
	operand, offset int
	in, out         []kernels.Axis // Only the result goes out again.
}

// align has misaligned operands copied or, if the workspace's limit forbids that, left to GETT.
func (p *Plan) align() error {
	s, moved := &p.settings, p.problem.clone()
	if !moved.Kind.Sums() || moved.Kind == SparseContraction || s.Algorithm == ct.CUTENSOR_ALGO_GETT && moved.suitsGETT() {
		return nil
	}
	switch copies, size := moved.realign(); {
	case size == 0:
	case s.Limit == 0:
		p.problem, p.copies, p.copied = moved, copies, size
	case size <= s.Limit:
		p.problem, p.copies, p.copied, s.Limit = moved, copies, size, cmp.Or(s.Limit-size, -1)
	case moved.suitsGETT() && s.Algorithm != ct.CUTENSOR_ALGO_TTGT && s.Algorithm != ct.CUTENSOR_ALGO_TGETT:
		s.Algorithm = ct.CUTENSOR_ALGO_GETT
	default:
		return fault.Errorf(ct.CUTENSOR_STATUS_INSUFFICIENT_WORKSPACE, "this sum copies the operands that are not aligned to %d bytes, which takes %d bytes", sumAlign, size)
	}
	return nil
}

// realign describes each misaligned operand's copy instead, and returns the bytes that they take.
func (p *Problem) realign() (copies []realignment, size int) {
	for i := range p.Operands {
		o := &p.Operands[i]
		if o.Align >= sumAlign {
			continue
		}
		r, n := realignment{operand: i, offset: size}, 1
		for k, m := range o.Modes {
			r.in = append(r.in, kernels.UnaryAxis(m.Extent, n, m.Stride))
			r.out = append(r.out, kernels.UnaryAxis(m.Extent, m.Stride, n))
			o.Modes[k].Stride, n = n, n*m.Extent
		}
		o.Align, copies, size = 256, append(copies, r), size+(n*o.Type.Size+255)/256*256
	}
	return copies, size
}

// executeAligned runs the kernel between the copies that realign asked for.
func (p *Plan) executeAligned(op *core.Op, args *Args, workspace libcuda.CUdeviceptr) error {
	result, last := args.Result, len(p.problem.Operands)-1
	var staged *realignment
	for i := range p.copies {
		r := &p.copies[i]
		from, to := args.Operands[r.operand], workspace+libcuda.CUdeviceptr(r.offset)
		args.Operands[r.operand] = to
		if r.operand == last {
			staged, args.Result = r, to
			if args.Scalars[1] == 0 {
				continue
			}
		}
		if err := kernels.Copy(op, to, from, p.problem.Operands[r.operand].Type.Size, r.in); err != nil {
			return err
		}
	}
	if err := p.execute(op, args, workspace+libcuda.CUdeviceptr(p.copied)); err != nil || staged == nil {
		return err
	}
	return kernels.Copy(op, result, args.Result, p.problem.Operands[last].Type.Size, staged.out)
}

// split cuts a problem in two along a mode of its result, if an operand has more than
// most elements. The second half's operands start shift bytes further.
func (p *Problem) split(most int) (halves [2]Problem, shift [3]int, ok bool) {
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
