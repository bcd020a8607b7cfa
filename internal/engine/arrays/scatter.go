package arrays

import (
	"math/bits"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/engine/arrays/scatter"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
)

var scatterKernels = &launch.Program{PTX: scatter.PTX}

// Scatter copies base to out, and then stores each of the updates at its own coordinates, but
// for that along an axis, which is its index. Of several for one place, the last wins.
//
// The elements have any type. The updates have base's shape, except along the axis. The indices
// are int64s, and either have the updates' shape, or are one for each step along the axis. One
// below 0 counts from the end, and one that is out of range makes a kernel panic.
func Scatter(op *core.Op, out, base, indices, updates strided.Place, axis int) error {
	return update(op, out, base, indices, updates, axis, func(j *job, a scatter.Args) {
		word := wordSize(a.Width, a.Out, a.Updates)
		a.Width /= word
		j.sortTargets(&a)
		j.launch(scatterKernels, sized("storeLast", word), sharing(a.Outer*a.Count*a.Width), a)
	})
}

// ScatterAdd is [Scatter], but adds the updates to what is there, in an order that depends only on
// the indices. That is their own order at a place with fewer than [scatter.Group] of them. It takes
// the types of [CumulativeSum].
func ScatterAdd(op *core.Op, t *dtype.Type, out, base, indices, updates strided.Place, axis int) error {
	t, err := arithmeticOf(t.Real())
	if err != nil {
		return err
	}
	return update(op, out, base, indices, updates, axis, func(j *job, a scatter.Args) {
		a.Width /= t.Size
		all := sharing(a.Outer * a.Count * a.Width)
		if t == dtype.U32 || t == dtype.U64 {
			j.launch(scatterKernels, sized("addAtomically", t.Size), all, a)
			return
		}
		j.sortTargets(&a)
		sums := a.Outer * (a.Count / scatter.Group) * a.Width
		a.Sums = j.temporary(sums * t.Size)
		j.launch(scatterKernels, typed("sumGroups", t), sharing(sums), a)
		j.launch(scatterKernels, typed("addRuns", t), all, a)
	})
}

// update copies base to out, and calls apply if there are updates. The Width that it gives is in bytes.
func update(op *core.Op, out, base, indices, updates strided.Place, axis int, apply func(*job, scatter.Args)) error {
	outer, steps, inner := around(updates.Shape, axis)
	a := scatter.Args{
		Out: address(out), Updates: address(updates), Indices: address(indices),
		Count: indices.Len(), Steps: steps, Extent: base.Shape[axis],
	}
	if a.Count == steps {
		a.Outer, a.Places, a.Width, a.Inner = outer, a.Extent, inner*out.Size, 1
	} else {
		a.Outer, a.Places, a.Width, a.Inner = 1, out.Len(), out.Size, inner
	}
	return run(op, func(j *job) {
		j.copy(a.Out, address(base), out.Len()*out.Size)
		if updates.Len() > 0 {
			apply(j, a)
		}
	})
}

// sortTargets sets Targets and Sources.
func (j *job) sortTargets(a *scatter.Args) {
	a.Targets = j.temporary(a.Count * indexSize)
	j.launch(scatterKernels, "aim", sharing(a.Count), *a)
	sorted := pairs{j.temporary(a.Count * indexSize), j.temporary(a.Count * indexSize)}
	digits := max(1, arith.CeilDiv(bits.Len(uint(a.Places)), kit.DigitBits))
	j.sort(rows{count: 1, length: a.Count, size: indexSize, digits: digits}, sorted, pairs{values: a.Targets})
	a.Targets, a.Sources = sorted.values, sorted.indices
}
