package cudnn

import (
	"math/bits"
	"slices"

	"github.com/cugo/cugo/cudnn/internal/backend"
	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/dtype"
)

// This file decides the shapes that cuDNN sees.

// tile is the positions that cuDNN's kernels take at a time.
const tile = 128

// A mask says which keys each query sees.
type mask struct {
	causality causality
	// queries and keys are the lengths that cuDNN gets, and table the pages. Each may be nil.
	queries, keys, table *operand
}

type causality int

const (
	seesAll causality = iota
	alignedAtStart
	alignedAtEnd
)

func powerOfTwo(least int) int { return 1 << bits.Len(uint(max(least, 1)-1)) }

// padded returns the length that a plan is made for. The lengths up to n have about n/128 plans between them.
func (a *attention) padded(length int) int {
	if length%tile == 0 || a.set.fixed && length > 1 {
		return length
	}
	return powerOfTwo(max(length, tile))
}

func (a *attention) arrange() {
	perVector := backend.Alignment / a.q.elem.Size
	whole := func(size int) int { return arith.CeilDiv(size, perVector) * perVector }
	a.seen = extents{a.padded(a.given.queries), a.padded(a.given.keys), whole(a.given.size), whole(a.given.valueSize)}
	if a.given.queries == 1 && !a.isBackward() {
		a.seen.queries = 1 // cuDNN has kernels of their own for that.
	}
	stored := a.seen.keys
	if a.pages != nil {
		stored = a.k.shape()[2]
		a.seen.keys = powerOfTwo(max(a.given.keys, tile))
		a.mask.table = a.temporary(dtype.I32, a.batch, 1, arith.CeilDiv(a.seen.keys, stored), 1)
	}
	showHeads(a.seen.queries, a.seen.size, a.q, a.dq)
	showHeads(a.seen.queries, a.seen.valueSize, a.out, a.dOut)
	showHeads(stored, a.seen.size, a.k, a.dk)
	showHeads(stored, a.seen.valueSize, a.v, a.dv)
	if a.stats != nil {
		a.stats.pack([]int{a.batch, a.heads, a.seen.queries}, nil)
	}

	// Before cuDNN 9.16, the gradient of a tile that is not full is wrong without lengths.
	isRagged := a.isBackward() && (a.seen.queries%tile != 0 || a.seen.keys%tile != 0)
	if a.hasLengths() || a.seen.queries != a.given.queries || a.seen.keys != a.given.keys || isRagged {
		a.mask.queries, a.mask.keys = a.temporary(dtype.I32, a.batch, 1, 1, 1), a.temporary(dtype.I32, a.batch, 1, 1, 1)
	}
	switch {
	case !a.set.causal || a.given.queries == 1:
	case !a.hasLengths() && a.given.queries == a.given.keys:
		a.mask.causality = alignedAtStart
	default:
		a.mask.causality = alignedAtEnd
	}
	for _, o := range a.clearedInputs() {
		o.pack(o.seen.Shape, headsInside)
		o.copied = true
	}
	if a.isBackward() {
		a.rowSums = a.temporary(dtype.F32, a.batch, a.heads, a.seen.queries, 1)
	}
	if a.anyBits {
		a.dqSums = a.temporary(dtype.F32, a.q.seen.Shape...)
	}
}

func (a *attention) temporary(elem *dtype.Type, shape ...int) *operand {
	o := a.scratch(elem)
	o.pack(shape, nil)
	return o
}

// headsInside is the order of a copy's axes.
var headsInside = []int{0, 2, 1, 3}

// showHeads gives the operands that are not nil some positions and a size. cuDNN takes any strides
// that keep each position's vector whole and aligned.
func showHeads(positions, size int, operands ...*operand) {
	for _, o := range operands {
		if o == nil {
			continue
		}
		shape := []int{o.shape()[0], o.shape()[1], positions, size}
		o.pack(shape, headsInside)
		strides, suits := slices.Clone(o.given.Strides), o.isAligned() && slices.Equal(shape, o.shape()) && o.given.CheckWritable() == nil
		for axis := range 3 {
			if shape[axis] == 1 {
				strides[axis] = o.seen.Strides[axis] // It counts for nothing, and so must not make another plan.
			}
			suits = suits && strides[axis]*o.elem.Size%backend.Alignment == 0
		}
		if suits && strides[3] == 1 {
			o.seen.Strides, o.copied = strides, false
		}
	}
}
