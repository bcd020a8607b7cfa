package llm

import (
	"cmp"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/llm/internal/kernels"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/tensor"
)

// This file gives the kernels their operands.

// operands declares an operation's memory, and keeps the first error.
type operands struct {
	op  *core.Op
	err error
}

// use returns the address of a tensor, or 0 for one that is left out.
func use[T any](o *operands, t *tensor.Tensor[T], access core.Access, isGiven bool) kit.Address {
	if !isGiven || o.err != nil {
		return 0
	}
	place, err := typed.Untyped(t).Use(o.op, access, dtype.SizeOf[T](), dtype.SizeOf[T]())
	o.err = err
	return kit.Address(place.Addr)
}

func isAligned[T any](t *tensor.Tensor[T]) bool {
	return typed.Untyped(t).Place(dtype.SizeOf[T]()).Addr%kernels.ChunkSize == 0
}

func vector[T Float](o *operands, t *tensor.Tensor[T], access core.Access) kernels.Vector {
	return kernels.Vector{Data: use(o, t, access, true), IsWide: dtype.SizeOf[T]() / 4}
}

// asOneKernel returns the kernel's argument without its addresses, if it can do a checked call.
func (l *layer[Y, X]) asOneKernel(dev *core.Device) (kernels.Product, bool) {
	p := kernels.Product{Rows: uint32(l.w.rows), Columns: uint32(l.w.columns), Epsilon: l.epsilon, Gated: l.isGated, Accumulate: l.accumulates}
	suits := l.x.Len() == l.w.columns && l.w.columns%8 == 0 && l.x.IsContiguous() && isAligned(l.x) && l.y.IsContiguous() &&
		(!l.isNormed || l.normScale.IsContiguous() && isAligned(l.normScale))
	const forWarps = 1 << 10 // more than the kernel's other shared memory
	room, _ := dev.Attribute(libcuda.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
	return p, suits && p.SharedBytes() <= room-forWarps
}

// settle makes an empty kernel the last to write the weights, since a product does not wait for the kernel before it to read them.
func (w *Weights) settle(op *core.Op) error {
	o, isPlain := &operands{op: op}, !w.isQuantised()
	use(o, w.plain, core.Write, isPlain)
	use(o, w.levels, core.Write, !isPlain)
	if use(o, w.groups, core.Write, !isPlain); o.err != nil {
		return o.err
	}
	return program.Launch(op, "settle", launch.Dim3{X: 1}, 1)
}

var multiplyKernels = map[int]string{16: "multiply16", 8: "multiply8", 4: "multiply4"}

func (l *layer[Y, X]) launch(op *core.Op, p kernels.Product) error {
	o, isPlain := &operands{op: op}, !l.w.isQuantised()
	p.Y, p.X, p.Norm = vector(o, l.y, core.Write), vector(o, l.x, core.Read), use(o, l.normScale, core.Read, l.isNormed)
	p.Weights = use(o, l.w.plain, core.Read, isPlain) | use(o, l.w.levels, core.Read, !isPlain)
	p.Groups = use(o, l.w.groups, core.Read, !isPlain)
	k, err := program.Kernel(op, multiplyKernels[l.w.bits])
	if err = cmp.Or(o.err, err); err != nil {
		return err
	}
	// All the blocks run at once, and each takes the same number of turns.
	_, resident, err := k.SuggestBlock(p.SharedBytes())
	if err != nil {
		return err
	}
	work := arith.CeilDiv(int(p.Pairs()), kit.Warps)
	blocks := arith.CeilDiv(work, arith.CeilDiv(work, min(max(resident, 1), mostBlocks)))
	return k.Queue(op, &launch.Config{Grid: launch.Dim3{X: blocks}, Block: launch.Dim3{X: kit.Threads}, SharedBytes: p.SharedBytes()}, []any{launch.Bytes(dtype.BytesOf(&p))})
}
