package fusion

import (
	"slices"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// Operand returns an input of a [Formula], which has a number from 1.
func Operand(number int, t *dtype.Type, shape, strides []int) *Node {
	return &Node{Type: t, Shape: shape, kind: given, details: &details{numbers: strides, operand: number}}
}

// A Formula is an assignment that is planned once, and run on any memory. Goroutines may share it.
type Formula struct {
	plan
	workspace int
}

// NewFormula plans storing a node, whose tensors are that many [Operand]s, with some strides.
func NewFormula(n *Node, strides []int, operands int) *Formula {
	f := new(Formula)
	for range 1 + operands {
		f.newBuffer(buffer{elem: n.Type})
	}
	f.assign(output{place{f.buffers[0], strided.Layout{Shape: n.Shape, Strides: strides}}, n})
	for _, b := range f.buffers {
		f.workspace += alignedSize(b.bytes)
	}
	return f
}

func alignedSize(bytes int) int { return arith.CeilDiv(bytes, 256) * 256 }

// Workspace returns the bytes that [Formula.Run] needs.
func (f *Formula) Workspace() int { return f.workspace }

// A Sharing says how the first kernel of a formula divides a reduction.
type Sharing struct {
	Along        bool // Neighbouring threads take neighbouring terms, and not neighbouring results.
	Lanes, Parts int  // the threads of a block that share a result, and the blocks that do
}

// Sharing returns how a formula that is not empty divides its work.
func (f *Formula) Sharing() Sharing {
	k := f.steps[0].kernel
	return Sharing{k.along, k.lanes, k.parts}
}

// Run queues the formula. places has the address of the result, and then those of the operands.
// The operation has declared them, and the result overlaps no operand. Run does not allocate.
func (f *Formula) Run(op *core.Op, workspace libcuda.CUdeviceptr, places ...libcuda.CUdeviceptr) error {
	r := core.Local[room](op)
	r.addresses = slices.Grow(append(r.addresses[:0], places...), len(f.buffers))[:len(f.buffers)]
	return f.queue(op, r.addresses, func(bytes int) (libcuda.CUdeviceptr, error) {
		start := workspace
		workspace += libcuda.CUdeviceptr(alignedSize(bytes))
		return start, nil
	})
}
