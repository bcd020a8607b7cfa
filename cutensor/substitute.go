package cutensor

import (
	"math"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/sys/libcuda"
)

// conjugateFirst conjugates the old result of a contraction by itself. Some of cuTENSOR's
// kernels accept that operator, and ignore it.
func (c *call) conjugateFirst() error {
	last := len(c.operands) - 1
	if c.kind < tensorop.Contraction || c.operands[last].Operator == 0 {
		return nil
	}
	if c.scalars[1] != 0 {
		alone := call{request: request{scalars: scalars{0, 1}, plan: &oneShot}, op: c.op, args: c.args, operands: slices.Clone(c.operands)}
		if err := alone.reduceNothing(); err != nil {
			return err
		}
		if err := alone.execute(); err != nil {
			return err
		}
	}
	c.operands[last].Operator, c.args.Operands[last] = 0, c.args.Result
	return nil
}

// contractInPairs is Contract3. cutensorContractTrinary cannot be captured, and gives wrong
// results for some shapes while the GPU is busy, as if a part of it ran on another stream.
func (c *call) contractInPairs() error {
	result, least := c.operands[3], math.Inf(1)
	var first, second [3]tensorop.Operand
	var order [3]int
	for third := range 3 {
		i, j := (third+1)%3, (third+2)%3
		a, b, other := c.operands[i], c.operands[j], c.operands[third]
		product, inner := tensorop.Operand{Type: result.Type, Align: 256}, 1.0
		for k, m := range slices.Concat(a.Modes, b.Modes) {
			if k >= len(a.Modes) && a.Find(m.Name) >= 0 {
				continue
			}
			inner *= float64(m.Extent)
			if other.Find(m.Name) >= 0 || result.Find(m.Name) >= 0 {
				product.Modes = append(product.Modes, tensorop.Mode{Name: m.Name, Extent: m.Extent, Stride: product.Len()})
			}
		}
		outer := float64(other.Len())
		for _, m := range product.Modes {
			if other.Find(m.Name) < 0 {
				outer *= float64(m.Extent)
			}
		}
		if inner+outer < least {
			least, order = inner+outer, [3]int{i, j, third}
			first, second = [3]tensorop.Operand{a, b, product}, [3]tensorop.Operand{product, other, result}
		}
	}
	if least > 1<<56 {
		return fault.Invalidf("it takes %.3g multiplications", least)
	}
	addr, err := c.op.Scratch(first[2].Len() * result.Type.Size)
	if err != nil {
		return err
	}
	given, factors := c.args, c.scalars
	c.operands, c.scalars = first[:], scalars{1}
	c.args = tensorop.Args{Operands: [4]libcuda.CUdeviceptr{given.Operands[order[0]], given.Operands[order[1]], addr}, Result: addr}
	if err := c.execute(); err != nil {
		return err
	}
	c.operands, c.scalars = second[:], factors
	c.args = tensorop.Args{Operands: [4]libcuda.CUdeviceptr{addr, given.Operands[order[2]], given.Operands[3]}, Result: given.Result}
	return c.execute()
}

func (c *call) convertsBFloat16() bool {
	from, to := c.operands[0].Type, c.operands[1].Type
	return c.kind == tensorop.Permutation && (from == dtype.BF16) != (to == dtype.BF16) && from.Sums() == to.Sums()
}

// convert is Permute from or to bfloat16.
func (c *call) convert() error {
	from, to := &c.operands[0], &c.operands[1]
	if from.Operator != 0 {
		return fault.Invalidf("a conversion from %s to %s cannot apply %s", from.Type, to.Type, from.Operator)
	}
	if c.scalars[0] == 0 {
		return kernels.Fill(c.op, c.result, make([]byte, to.Type.Size))
	}
	axes := make([]kernels.Axis, len(to.Modes))
	for i, m := range to.Modes {
		axes[i] = kernels.UnaryAxis(m.Extent, m.Stride, 0)
		if at := from.Find(m.Name); at >= 0 {
			axes[i].Strides[kernels.A] = from.Modes[at].Stride
		}
	}
	sum, err := kernels.NewSum(axes, 1, from.Type, to.Type, real(c.scalars[0]))
	if err != nil {
		return err
	}
	return sum.Run(c.op, c.result.Addr, c.args.Operands[0], 0, 0)
}
