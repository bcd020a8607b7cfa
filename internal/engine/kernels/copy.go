package kernels

import (
	_ "embed"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/internal/transfer"
	"github.com/cugo/cugo/sys/libcuda"
)

//go:generate go tool cugo gen --arch compute_60 --images-only copy.cu product.cu sum.cu

//go:embed copy.ptx
var copyPTX string

var copyProgram = launch.Program{PTX: copyPTX}

// copyKernels are by the logarithm of their word's size.
var copyKernels = [...]struct {
	direct, tiled string
	side          int
}{{"direct1", "tiled1", 64}, {"direct2", "tiled2", 64}, {"direct4", "tiled4", 64}, {"direct8", "tiled8", 32}, {"direct16", "tiled16", 32}}

type copyArgument struct {
	to, from            libcuda.CUdeviceptr
	across, down, split int
	loops               loops
}

// Copy queues a copy of elements of the given size along the axes. The destination
// is writable, and apart from the source.
func Copy(op *core.Op, to, from libcuda.CUdeviceptr, size int, axes []Axis) error {
	if strided.Count(axes) == 0 {
		return nil
	}
	args := core.Local[arguments](op)
	args.axes = append(args.axes[:0], UnaryAxis(size, 1, 1))
	for _, a := range axes {
		args.axes = append(args.axes, UnaryAxis(a.Extent, a.Strides[To]*size, a.Strides[A]*size))
	}
	axes, word := inWords(strided.Merge(args.axes, byResult), int(to|from))
	kernels, c := &copyKernels[bits.TrailingZeros(uint(word))], &args.copy
	c.to, c.from, c.loops.rank = to, from, 0

	split := arrange(axes, word, kernels.side)
	c.across, c.down, c.split = strided.Count(axes[:split]), strided.Count(axes[split:]), c.loops.add(axes[:split])
	if split == len(axes) {
		return copyProgram.Launch(op, kernels.direct, launch.Dim3{X: ceilDiv(c.across, 4*block)}, block, launch.Bytes(dtype.BytesOf(c)))
	}
	c.loops.add(axes[split:])
	return copyProgram.Launch(op, kernels.tiled, launch.Dim3{X: ceilDiv(c.across, kernels.side) * ceilDiv(c.down, kernels.side)}, block, launch.Bytes(dtype.BytesOf(c)))
}

// Fill queues setting every element of a writable tensor to the given bytes.
func Fill(op *core.Op, to strided.Place, element []byte) error {
	if to.Len() == to.Reach() {
		return transfer.Fill(op, to.Addr, to.Len()*to.Size, element)
	}
	one, err := op.Workspace(to.Size)
	if err == nil {
		err = transfer.Fill(op, one, to.Size, element)
	}
	if err != nil {
		return err
	}
	return Assign(op, to, strided.Place{Addr: one, Size: to.Size, Layout: &scalar})
}

// scalar is the layout of a single element.
var scalar strided.Layout

// Assign is [Copy] between two tensors. It broadcasts the source if need be.
func Assign(op *core.Op, to, from strided.Place) error {
	var room [strided.MaxRank]Axis
	axes, err := strided.AppendAxes(room[:0], to.Layout, from.Layout)
	if err != nil {
		return err
	}
	return Copy(op, to.Addr, from.Addr, to.Size, axes)
}

// inWords turns merged axes of bytes into axes of the widest word that the addresses,
// which are given or-ed together, and the strides allow.
func inWords(axes []Axis, addresses int) (_ []Axis, word int) {
	if len(axes) == 0 || axes[0].Strides[To] != 1 || axes[0].Strides[A] != 1 {
		return axes, 1
	}
	word = 16 | addresses | axes[0].Extent
	for _, a := range axes[1:] {
		word |= a.Strides[To] | a.Strides[A]
	}
	word &= -word
	for i := 1; i < len(axes); i++ {
		axes[i].Strides[To], axes[i].Strides[A] = axes[i].Strides[To]/word, axes[i].Strides[A]/word
	}
	axes[0].Extent /= word
	if axes[0].Extent == 1 {
		axes = axes[1:]
	}
	return axes, word
}

// arrange takes axes in the destination's order, and reorders them for a kernel. Those
// before split go across the tiles. If that is all of them, the copy is direct.
func arrange(axes []Axis, word, side int) (split int) {
	const leastSide = 16
	if len(axes) < 2 {
		return len(axes)
	}
	nearest := slices.MinFunc(axes, byInput)
	if axes[0].Strides[A] == 0 || nearest == axes[0] && nearest.Extent*word >= sector {
		return len(axes)
	}
	// The shorter side takes the next axis of its own tensor, until none is left.
	across, down, end := 1, 1, len(axes)
	for split < end {
		if across <= down {
			moveTo(axes, split, slices.Index(axes, slices.MinFunc(axes[split:end], byInput)))
			across *= axes[split].Extent
			split++
		} else {
			down *= axes[split].Extent
			moveTo(axes, len(axes)-1, split)
			end--
		}
		if min(across, down) >= 4*side { // The rest only say which tile comes next.
			slices.SortFunc(axes[split:end], byInput)
			across *= strided.Count(axes[split:end])
			split = end
		}
	}
	switch {
	case across < leastSide:
		slices.SortFunc(axes, byInput)
	case down < leastSide:
		slices.SortFunc(axes, byResult)
	default:
		return split
	}
	return len(axes)
}

// moveTo moves one axis, and keeps the order of the others.
func moveTo(axes []Axis, to, from int) {
	a := axes[from]
	if to < from {
		copy(axes[to+1:], axes[to:from])
	} else {
		copy(axes[from:], axes[from+1:to+1])
	}
	axes[to] = a
}
