package cutensor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A Block is a part of a [BlockSparse] tensor that is stored.
type Block[T Element] struct {
	At     []int // its section along each axis, from 0
	Tensor *tensor.Tensor[T]
}

// A BlockSparse is a view of dense blocks as one tensor, which is 0 elsewhere. It copies
// no elements, owns nothing, and is valid until a block is closed.
type BlockSparse[T Element] struct {
	_ [0]*BlockSparse[T] // rules out conversions to other types
	b blocks
}

type blocks struct {
	elem     *dtype.Type
	sections [][]int
	at       [][]int
	views    []*strided.View
	// native is the structure as cuTENSOR takes it, or nil if it cannot.
	native *tensorop.Blocks
}

// NewBlockSparse returns a tensor whose axis i is cut into sections of the extents in
// sections[i]. Each block has its sections' extents as its shape.
func NewBlockSparse[T Element](sections [][]int, list ...Block[T]) (*BlockSparse[T], error) {
	const name = "cutensor.NewBlockSparse"
	b := blocks{elem: dtype.Of[T]()}
	for axis, extents := range sections {
		if len(extents) == 0 || slices.Min(extents) < 1 {
			return nil, fault.Wrap(name, fault.Invalidf("axis %d needs sections with elements, not %s", axis, strided.Format(extents)))
		}
		b.sections = append(b.sections, slices.Clone(extents))
	}
	seen := map[string]int{}
	for i, block := range list {
		view, at := typed.Untyped(block.Tensor), strided.Format(block.At)
		err := cmp.Or(view.Err(), b.checkBlock(block.At, view.Layout().Shape))
		if first, twice := seen[at]; twice {
			err = fault.Invalidf("block %d is there too", first)
		}
		if err != nil {
			return nil, fault.Wrap(name, fmt.Errorf("block %d, at %s: %w", i, at, err))
		}
		seen[at], b.at, b.views = i, append(b.at, slices.Clone(block.At)), append(b.views, view)
	}
	b.native = b.describe()
	return &BlockSparse[T]{b: b}, nil
}

func (b *blocks) checkBlock(at, shape []int) error {
	if len(at) != len(b.sections) {
		return fault.Invalidf("the tensor has %d axes", len(b.sections))
	}
	want := make([]int, len(at))
	for axis, section := range at {
		if section < 0 || section >= len(b.sections[axis]) {
			return fault.Invalidf("axis %d has %d sections", axis, len(b.sections[axis]))
		}
		want[axis] = b.sections[axis][section]
	}
	if !slices.Equal(shape, want) {
		return fault.Invalidf("it has the shape %s, and its sections make %s", strided.Format(shape), strided.Format(want))
	}
	return nil
}

// describe returns the structure for cuTENSOR. That takes up to 8 axes, and blocks whose
// axes are all in one order.
func (b *blocks) describe() *tensorop.Blocks {
	if rank := len(b.sections); rank == 0 || rank > 8 || len(b.views) == 0 || b.elem.Sums() != b.elem {
		return nil
	}
	d := new(tensorop.Blocks)
	order := make([]int, len(b.sections))
	for axis, extents := range b.sections {
		order[axis], d.Sections = len(order)-1-axis, append(d.Sections, uint32(len(extents)))
		for _, n := range extents {
			d.Extents = append(d.Extents, int64(n))
		}
	}
	first := b.views[0].Layout().Strides
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(first[i], first[j]) })
	for i, view := range b.views {
		l, least := view.Layout(), 1
		for _, axis := range order {
			if l.Strides[axis] < least {
				return nil
			}
			least = l.Strides[axis] * l.Shape[axis]
		}
		for axis, stride := range l.Strides {
			d.Coordinates, d.Strides = append(d.Coordinates, int32(b.at[i][axis])), append(d.Strides, int64(stride))
		}
	}
	return d
}

// A SparseOperand is a block-sparse tensor with its modes.
type SparseOperand[T Element] struct {
	_ [0]*SparseOperand[T] // rules out conversions to other types
	o sparseOperand
}

type sparseOperand struct {
	*blocks
	modes string
}

// SparseModes is [Modes] for a block-sparse tensor, which has no mode twice.
func SparseModes[T Element](t *BlockSparse[T], modes string) SparseOperand[T] {
	if t == nil || t.b.elem == nil {
		return SparseOperand[T]{}
	}
	return SparseOperand[T]{o: sparseOperand{&t.b, modes}}
}
