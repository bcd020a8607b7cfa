package kernels

import (
	_ "embed"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

//go:embed sum.ptx
var sumPTX string

var sumProgram = launch.Program{PTX: sumPTX}

// narrowings are the values of the enum Narrowing in element.h, by the type of the result.
var narrowings = map[*dtype.Type]int{dtype.F16: 1, dtype.BF16: 2}

type sumArgument struct {
	to, a, b              libcuda.CUdeviceptr
	alpha                 float64
	results, terms, kept  int
	laneBits, lanesAdjoin int32
	narrowing             int
	loops                 loops
}

// A Sum computes to = alpha·ΣA or to = alpha·ΣA·B, always in the same order.
type Sum struct {
	kernel        string
	argument      sumArgument
	blocks, parts int
	time          float64
	workspace     int
	finish        *Sum // adds the parts, if there are several
}

// NewSum plans a sum over the axes whose stride in the result is 0, none of which
// has the extent 0. A is the larger input. The types are the same, or both are
// summed in float32.
func NewSum(axes []Axis, from, to *dtype.Type, alpha float64) (*Sum, error) {
	if !countable(axes) {
		return nil, fault.Invalidf("a sum of %.3g terms is too long for a kernel", work(axes))
	}
	isSummed := func(a Axis) bool { return a.Strides[To] == 0 }
	kept := slices.DeleteFunc(slices.Clone(axes), isSummed)
	summed := strided.Merge(slices.DeleteFunc(slices.Clone(axes), func(a Axis) bool { return !isSummed(a) }), byInput)
	order := byResult
	if strided.Count(summed) >= 8 { // Then reading is most of the work.
		order = byInput
	}
	kept = strided.Merge(kept, order)

	s := &Sum{kernel: "sum_" + from.Tag}
	s.argument = sumArgument{alpha: alpha, results: strided.Count(kept), terms: strided.Count(summed), narrowing: narrowings[to]}
	if a := &s.argument; a.terms < 8 && a.results >= block {
		s.kernel, s.blocks, s.parts = "few_"+from.Tag, ceilDiv(a.results, 4*block), 1
	} else {
		s.share(len(summed) > 0 && (len(kept) == 0 || byInput(summed[0], kept[0]) < 0))
	}
	if s.parts > 1 {
		results := make([]*Axis, len(kept))
		for i := range kept {
			results[i] = &kept[i]
		}
		var partBytes int
		s.finish, partBytes = addParts(results, s.parts, from, to, alpha)
		s.argument.alpha, s.argument.narrowing, s.workspace = 1, 0, s.parts*partBytes
	}
	s.argument.kept = s.argument.loops.add(kept)
	s.argument.loops.add(summed)
	s.time = s.estimate(from.Size)
	return s, nil
}

// addParts points the kept axes at the first of several packed sets of partial sums, and
// returns the sum that adds those sets into the result, and the bytes of each.
func addParts(kept []*Axis, parts int, from, to *dtype.Type, alpha float64) (finish *Sum, partBytes int) {
	var axes []Axis
	stride := 1
	for _, a := range kept {
		axes = append(axes, UnaryAxis(a.Extent, a.Strides[To], stride))
		a.Strides[To], stride = stride, stride*a.Extent
	}
	finish, _ = NewSum(append(axes, UnaryAxis(parts, 0, stride)), from.Sums(), to, alpha) // It is shorter than the first pass.
	return finish, stride * from.Sums().Size
}

// share divides the work among threads. adjoin says that the terms of one result
// are neighbours in memory.
func (s *Sum) share(adjoin bool) {
	const (
		enoughBlocks = 1024 // to fill a large GPU
		leastForPart = 2 * enoughBlocks
	)
	a := &s.argument
	lanes := min(block, max(a.terms/4, 1))
	switch {
	case adjoin:
		a.lanesAdjoin = 1
	case a.results >= enoughBlocks*block:
		lanes = 1
	default:
		lanes = min(lanes, block/min(warp, a.results))
	}
	a.laneBits = int32(bits.Len(uint(lanes)) - 1)
	s.blocks, s.parts = ceilDiv(a.results, block>>a.laneBits), 1
	if a.terms >= leastForPart { // The second pass never has so many.
		s.parts = max(1, min(enoughBlocks/s.blocks, a.terms>>a.laneBits/16))
	}
}

// Time returns an estimate of the seconds that the sum takes.
func (s *Sum) Time() float64 { return s.time }

// Workspace returns the bytes that [Sum.Run] needs.
func (s *Sum) Workspace() int { return s.workspace }

// Run queues the sum. b is 0 if there is one input.
func (s *Sum) Run(op *core.Op, to, a, b, workspace libcuda.CUdeviceptr) error {
	args := core.Local[arguments](op)
	args.sum = s.argument
	args.sum.to, args.sum.a, args.sum.b = to, a, b
	if s.finish != nil {
		args.sum.to = workspace
	}
	if err := sumProgram.Launch(op, s.kernel, launch.Dim3{X: s.blocks, Y: s.parts}, block, launch.Bytes(dtype.BytesOf(&args.sum))); err != nil || s.finish == nil {
		return err
	}
	return s.finish.Run(op, to, workspace, 0, 0)
}
