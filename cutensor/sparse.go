package cutensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/internal/strided"
)

// ContractSparse is [Contract] for block-sparse tensors, by cutensorBlockSparseContract.
// It computes only the blocks that C has. A mode has the same sections in each operand.
//
// That function cannot be captured, and takes neither 16-bit floats, nor more than 8
// axes, nor blocks of one tensor whose strides are in different orders. In those cases
// each pair of blocks that meet is a dense contraction of its own.
func ContractSparse[T Element, A, B Scalar](s *cuda.Stream, alpha A, a, b SparseOperand[T], beta B, c SparseOperand[T], opts ...Option) error {
	r := request{kind: tensorop.Contraction, scalars: scalars{dtype.Number(&alpha), dtype.Number(&beta)}}
	operands := sparseOperands{a.o, b.o, c.o}
	return r.within(s, "cutensor.ContractSparse", opts, dtype.Of[T](), func(c *call) error {
		c.request, c.args = r, tensorop.Args{}
		if err := c.checkSections(&operands); err != nil {
			return err
		}
		if err := c.locateBlocks(&operands); err != nil {
			return err
		}
		if done, err := c.contractWhole(&operands); done {
			return err
		}
		return c.contractPairs(r, &operands)
	})
}

type sparseOperands [3]sparseOperand

func (c *call) checkSections(operands *sparseOperands) error {
	type owned struct {
		sections []int
		owner    int
	}
	known := map[rune]owned{}
	for i, o := range operands {
		if o.blocks == nil {
			return fmt.Errorf("%s: %w", c.letter(i), fault.Unset("block-sparse tensor"))
		}
		modes := []rune(o.modes)
		if len(modes) != len(o.sections) {
			return fault.Invalidf("%s: the modes %q name %d axes, and it has %d", c.letter(i), o.modes, len(modes), len(o.sections))
		}
		if err := checkDistinct(o.modes); err != nil {
			return fmt.Errorf("%s: %w", c.letter(i), err)
		}
		for axis, mode := range modes {
			switch first, ok := known[mode]; {
			case !ok && i == len(operands)-1:
				return fault.Invalidf("C has the mode %q, and no input has", mode)
			case !ok:
				known[mode] = owned{o.sections[axis], i}
			case !slices.Equal(first.sections, o.sections[axis]):
				return fault.Invalidf("the mode %q has the sections %s in %s, and %s in %s",
					mode, strided.Format(first.sections), c.letter(first.owner), strided.Format(o.sections[axis]), c.letter(i))
			}
		}
	}
	return nil
}

// locateBlocks declares the access to every block, and checks that those of the result overlap nothing.
func (c *call) locateBlocks(operands *sparseOperands) error {
	type block struct{ operand, index int }
	var claims []strided.Claim
	var claimed []block // the result's first
	name := func(b block) string {
		return fmt.Sprintf("%s's block at %s", c.letter(b.operand), strided.Format(operands[b.operand].at[b.index]))
	}
	for i, o := range slices.Backward(operands[:]) {
		access, written := core.Read, i == len(operands)-1
		if written {
			access = core.Write
		}
		for k, view := range o.views {
			place, err := view.Use(c.op, access, o.elem.Size, o.elem.Size)
			if err == nil && written {
				err = place.CheckWritable()
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name(block{i, k}), err)
			}
			claims = append(claims, strided.Claim{Region: place.Region(), Operand: len(claimed), Written: written})
			claimed = append(claimed, block{i, k})
			c.args.Blocks[i] = append(c.args.Blocks[i], place.Addr)
		}
	}
	if i, j, found := strided.Conflict(claims); found {
		return fault.Invalidf("%s overlaps %s", name(claimed[max(i, j)]), name(claimed[min(i, j)]))
	}
	c.declared = true
	return nil
}

// contractWhole makes cuTENSOR's one call, if it can.
func (c *call) contractWhole(operands *sparseOperands) (done bool, err error) {
	if c.op.Capturing() {
		return false, nil
	}
	c.kind, c.operands = tensorop.SparseContraction, c.room[:len(operands)]
	defer clear(c.operands)
	for i, o := range operands {
		if o.native == nil {
			return false, nil
		}
		c.operands[i] = tensorop.Operand{Type: o.elem, Align: o.elem.Size, Blocks: o.native}
		for _, mode := range o.modes {
			if i < 2 && !strings.ContainsRune(operands[1-i].modes+operands[2].modes, mode) {
				return false, nil // cuTENSOR does not promise sums over a mode of one input.
			}
			c.operands[i].Modes = append(c.operands[i].Modes, tensorop.Mode{Name: mode})
		}
	}
	err = c.execute()
	return !tensorop.Refused(err), err
}

// along returns a key of a block's sections along those of the given modes that it has.
func (o *sparseOperand) along(block int, modes string) string {
	var key []byte
	own := []rune(o.modes)
	for _, mode := range modes {
		if axis := slices.Index(own, mode); axis >= 0 {
			key = library.AppendKey(key, o.at[block][axis])
		}
	}
	return string(key)
}

func (o *sparseOperand) dense(block int) operand {
	return operand{view: o.views[block], modes: o.modes, elem: o.elem, op: Identity}
}

// common returns the modes of a that b has.
func common(a, b string) string {
	return strings.Map(func(mode rune) rune {
		if strings.ContainsRune(b, mode) {
			return mode
		}
		return -1
	}, a)
}

// contractPairs adds the product of each pair of blocks to the result's block that they meet in.
func (c *call) contractPairs(r request, operands *sparseOperands) error {
	a, b, result := &operands[0], &operands[1], &operands[2]
	ab, aResult, bResult := common(a.modes, b.modes), common(a.modes, result.modes), common(b.modes, result.modes)
	as, bs := map[string][]int{}, map[[2]string][]int{}
	for i := range a.views {
		key := a.along(i, aResult)
		as[key] = append(as[key], i)
	}
	for j := range b.views {
		key := [2]string{b.along(j, ab), b.along(j, bResult)}
		bs[key] = append(bs[key], j)
	}
	for k := range result.views {
		step, met := r, false
		for _, i := range as[result.along(k, aResult)] {
			for _, j := range bs[[2]string{a.along(i, ab), result.along(k, bResult)}] {
				if err := c.run(step, []operand{a.dense(i), b.dense(j), result.dense(k)}); err != nil {
					return err
				}
				step.scalars[1], met = 1, true
			}
		}
		if !met && r.scalars[1] != 1 {
			if err := c.scale(r, result.dense(k)); err != nil {
				return err
			}
		}
	}
	return nil
}

// scale multiplies a result by its factor.
func (c *call) scale(r request, result operand) error {
	c.request, c.operands, c.args, c.extents = r, c.room[:2], tensorop.Args{}, c.extents[:0]
	if _, err := c.takeResult(1, &result); err != nil {
		return err
	}
	if err := c.reduceNothing(); err != nil {
		return err
	}
	return c.execute()
}
