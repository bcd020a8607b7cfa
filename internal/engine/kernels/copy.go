package kernels

import (
	"math/bits"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/internal/transfer"
	"github.com/cugo/cugo/sys/libcuda"
)

// words has a type for each size that one instruction moves, by its logarithm.
var words = [...]*dtype.Type{dtype.U8, dtype.U16, dtype.U32, dtype.U64, dtype.C128}

// copies has the plans of recent copies, by their word and their axes.
var copies library.Cache[*fusion.Formula]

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
	args.key = append(args.key[:0], byte(word))
	for _, a := range axes {
		args.key = library.AppendKey(args.key, a.Extent, a.Strides[To], a.Strides[A])
	}
	f, ok := copies.Get(args.key)
	if !ok {
		source := fusion.Operand(A, words[bits.TrailingZeros(uint(word))], extents(axes), strides(axes, A))
		f = copies.Add(args.key, fusion.NewFormula(source, strides(axes, To), 1))
	}
	return f.Run(op, 0, to, from)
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
	return Assign(op, to, strided.Place{Addr: one, Size: to.Size, Layout: &single})
}

// single is the layout of a single element.
var single strided.Layout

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
