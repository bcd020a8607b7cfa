package arrays

import (
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/engine/arrays/scan"
	"github.com/cugo/cugo/internal/engine/arrays/scan/products"
	"github.com/cugo/cugo/internal/engine/arrays/scan/sums"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
)

var (
	sumKernels     = &launch.Program{PTX: sums.PTX}
	productKernels = &launch.Program{PTX: products.PTX}
)

// CumulativeSum stores the running sums of x along an axis in out, which has x's shape. They are
// added as trees. The type is an integer of 32 or 64 bits, float32, float64 or complex.
func CumulativeSum(op *core.Op, t *dtype.Type, out, x strided.Place, axis int) error {
	outer, length, inner := around(x.Shape, axis)
	return cumulate(op, sumKernels, t.Real(), out, x, outer, length, inner*t.Size/t.Real().Size)
}

// CumulativeProduct is [CumulativeSum] for products.
func CumulativeProduct(op *core.Op, t *dtype.Type, out, x strided.Place, axis int) error {
	outer, length, inner := around(x.Shape, axis)
	return cumulate(op, productKernels, t, out, x, outer, length, inner)
}

func cumulate(op *core.Op, p *launch.Program, t *dtype.Type, out, x strided.Place, outer, length, inner int) error {
	t, err := arithmeticOf(t)
	if err != nil || x.Len() == 0 {
		return err
	}
	return run(op, func(j *job) { j.scan(p, t, address(out), address(x), outer, length, inner) })
}

// arithmeticOf returns the type whose kernels add and multiply a type's bits.
func arithmeticOf(t *dtype.Type) (*dtype.Type, error) {
	switch t {
	case dtype.I32:
		return dtype.U32, nil
	case dtype.I64:
		return dtype.U64, nil
	case dtype.U32, dtype.U64, dtype.F32, dtype.F64, dtype.C64, dtype.C128:
		return t, nil
	}
	return nil, fault.Invalidf("%s is not a number of 32 bits or more", t)
}

// sumCounts replaces int64s of (outer, length, inner) by their running sums along the middle axis.
func (j *job) sumCounts(counts kit.Address, outer, length, inner int) {
	if length > 1 {
		j.scan(sumKernels, dtype.U64, counts, counts, outer, length, inner)
	}
}

// scan scans an array of (outer, length, inner), which is not empty. out may be in.
func (j *job) scan(p *launch.Program, t *dtype.Type, out, in kit.Address, outer, length, inner int) {
	a := scan.Args{Out: out, In: in, Steps: outer * length, Inner: inner, Span: length}
	run := scan.Run(t.Size)
	if length <= scan.ShortLine && a.Steps < run && inner >= kit.Threads {
		cfg := blocks(arith.CeilDiv(inner, kit.Threads))
		cfg.Grid.Y = outer
		j.launch(p, typed("lines", t), cfg, a)
		return
	}

	width := tileWidth(a.Steps, inner, run)
	groups := kit.Threads / width
	height := groups * run
	across, along := arith.CeilDiv(inner, width), arith.CeilDiv(length, height)
	if along == 1 {
		height -= height % length
		a.Span = height
	}
	a.Across, a.Along, a.Groups = uint32(across), uint32(along), uint32(groups)
	a.Width, a.Height, a.Period = uint32(width), uint32(height), uint32(min(length, height))
	if along > 1 {
		a.Carries = j.temporary(outer * (along - 1) * inner * t.Size)
		j.launch(p, typed("totals", t), blocks(outer*(along-1)*across), a)
		if along > 2 {
			j.scan(p, t, a.Carries, a.Carries, outer, along-1, inner)
		}
	}
	cfg := blocks(arith.CeilDiv(a.Steps, a.Span) * along * across)
	cfg.SharedBytes = scan.SharedBytes(t.Size)
	if inner == 1 {
		j.launch(p, typed("rows", t), cfg, a)
	} else {
		j.launch(p, typed("tiles", t), cfg, a)
	}
}

// tileWidth returns the columns of a tile: all if they are few, and otherwise a warp's worth, or
// more if there are too few steps to fill it.
func tileWidth(steps, inner, run int) int {
	if inner <= 2*gpu.WarpSize {
		return inner
	}
	width := gpu.WarpSize
	for width < min(inner, kit.Threads) && steps <= kit.Threads/(2*width)*run {
		width *= 2
	}
	return width
}
