package graph

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/transfer"
	"github.com/cugo/cugo/sys/libcuda"
)

func spanOf[T any](m cuda.Memory[T]) (span *core.Span, err error) {
	switch m := m.(type) {
	case *cuda.Buffer[T]:
		span = typed.Untyped(m)
	case *cuda.Pinned[T]:
		span = typed.Untyped(m)
	case *cuda.Managed[T]:
		span = typed.Untyped(m)
	case nil:
	default:
		return nil, fault.Invalidf("a graph cannot use a Go slice: use pinned memory")
	}
	return span, cmp.Or(span.Err(), dtype.CheckElem[T]())
}

// A Region is the part of an array that a node touches, in elements: Depth planes
// of Height rows of Width. The zero value is all of the array, and otherwise a
// Height or Depth of 0 means 1.
type Region struct {
	Width, Height, Depth int
}

// box returns a region of m in bytes.
func box[T any](m cuda.Memory[T], end string, r Region, pitch cuda.Pitch) (b transfer.Box, e transfer.Extent, err error) {
	span, err := spanOf(m)
	if err != nil {
		return b, e, err
	}
	if r == (Region{}) {
		r.Width = m.Len()
	}
	if r.Width < 1 || r.Height < 0 || r.Depth < 0 {
		return b, e, fault.Invalidf("the region %v of the %s has no elements", r, end)
	}
	e = transfer.Extent{Width: r.Width * dtype.SizeOf[T](), Height: max(r.Height, 1), Depth: max(r.Depth, 1)}
	b, err = transfer.BoxOf[T](span, end, pitch.Row, pitch.Plane, r.Width, e.Height)
	return b, e, err
}

// Memcpy copies Src to Dst, or a region of each. Neither can be a [cuda.Host] slice.
type Memcpy[T any] struct {
	Dst, Src           cuda.Memory[T]
	Region             Region
	DstPitch, SrcPitch cuda.Pitch
}

func (p Memcpy[T]) clone() Params { return p }

func (p Memcpy[T]) bind(b *binding) error {
	dst, extent, dstErr := box(p.Dst, "destination", p.Region, p.DstPitch)
	src, other, srcErr := box(p.Src, "source", p.Region, p.SrcPitch)
	if err := cmp.Or(dstErr, srcErr); err != nil {
		return err
	}
	if extent != other {
		return fault.Invalidf("the destination has %d elements and the source %d", p.Dst.Len(), p.Src.Len())
	}
	params, err := transfer.NodeCopy(b.op, dst, src, extent)
	*b.is(NodeMemcpy).Memcpy() = libcuda.CUDA_MEMCPY_NODE_PARAMS{CopyCtx: b.op.Device().Context, CopyParams: params}
	b.hint = "an executable's copy must stay one-dimensional, between the same kinds of memory"
	return err
}

// Memset sets every element of Dst to Value, or those in a region of one plane.
// Value must be one word of 1, 2 or 4 bytes, perhaps repeated, as every zero is.
type Memset[T any] struct {
	Dst    cuda.Memory[T]
	Value  T
	Region Region
	Pitch  int // between rows, in elements; 0 means the width
}

func (p Memset[T]) clone() Params { return p }

func (p Memset[T]) bind(b *binding) error {
	dst, e, err := box(p.Dst, "destination", p.Region, cuda.Pitch{Row: p.Pitch})
	if err != nil {
		return err
	}
	if e.Depth != 1 || !dst.Fits(e) {
		return fault.Invalidf("the region %v is not one plane within %d elements", p.Region, p.Dst.Len())
	}
	addr, err := b.op.Part(dst.Span, core.Write, 0, dst.Reach(e))
	pattern := dtype.BytesOf(&p.Value)
	unit, repeats := transfer.FillUnit(addr, pattern)
	switch {
	case err != nil:
		return err
	case !repeats:
		return fault.Invalidf("a memset cannot write %v, which is not one word repeated; capture cuda.Fill instead", p.Value)
	}
	var word [4]byte
	copy(word[:], pattern[:unit])
	*b.is(NodeMemset).Memset() = libcuda.CUDA_MEMSET_NODE_PARAMS_v2{
		Dst: addr, Pitch: uintptr(dst.Pitch), Value: binary.LittleEndian.Uint32(word[:]), ElementSize: uint32(unit),
		Width: uintptr(e.Width / unit), Height: uintptr(e.Height), Ctx: b.op.Device().Context,
	}
	b.hint = "in an executable, at most the address and the value of a 2-D memset can change"
	return nil
}

// BatchMemOp writes and waits for words of memory, in order and without a kernel.
// The memory must be pinned or a module's global: CUDA cannot do this to managed
// memory, or to a buffer from a pool. The words serve as signals, so the node neither waits for
// other streams' work on them nor is waited for.
type BatchMemOp struct {
	Ops []MemOp
}

// A MemOp comes from [WriteValue] or [WaitValue].
type MemOp struct {
	span  *core.Span
	err   error
	kind  libcuda.CUstreamBatchMemOpType
	value uint64
	test  libcuda.CUstreamWaitValue_flags
}

func memOp[T uint32 | uint64](word cuda.Memory[T], value T, narrow, wide libcuda.CUstreamBatchMemOpType) MemOp {
	op := MemOp{kind: narrow, value: uint64(value)}
	if dtype.SizeOf[T]() == 8 {
		op.kind = wide
	}
	op.span, op.err = wordOf("memory", word)
	return op
}

// wordOf is [spanOf] for memory of one element.
func wordOf[T any](what string, word cuda.Memory[T]) (*core.Span, error) {
	span, err := spanOf(word)
	if err == nil && word.Len() != 1 {
		err = fault.Invalidf("the %s has %d elements, not 1", what, word.Len())
	}
	return span, err
}

// WriteValue stores a value in memory of one element.
func WriteValue[T uint32 | uint64](word cuda.Memory[T], value T) MemOp {
	return memOp(word, value, libcuda.CU_STREAM_MEM_OP_WRITE_VALUE_32, libcuda.CU_STREAM_MEM_OP_WRITE_VALUE_64)
}

// WaitValue waits until memory of one element passes a test against a value, such
// as [libcuda.CU_STREAM_WAIT_VALUE_GEQ].
func WaitValue[T uint32 | uint64](word cuda.Memory[T], test libcuda.CUstreamWaitValue_flags, value T) MemOp {
	op := memOp(word, value, libcuda.CU_STREAM_MEM_OP_WAIT_VALUE_32, libcuda.CU_STREAM_MEM_OP_WAIT_VALUE_64)
	op.test = test
	return op
}

func (p BatchMemOp) clone() Params { return BatchMemOp{slices.Clone(p.Ops)} }

func (p BatchMemOp) bind(b *binding) error {
	const most = 255
	if len(p.Ops) < 1 || len(p.Ops) > most {
		return fault.Invalidf("a batch has 1 to %d operations, not %d", most, len(p.Ops))
	}
	ops := make([]libcuda.CUstreamBatchMemOpParams, len(p.Ops))
	for i, op := range p.Ops {
		addr, err := b.op.Span(op.span, core.Signal)
		if err = cmp.Or(op.err, err); err != nil {
			return err
		}
		if op.span.InPool() || memoryAt(libcuda.CU_MEMORYTYPE_UNIFIED, addr) == snapshot.ManagedMemory {
			return fault.Invalidf("the memory of operation %d must be pinned or a module's global", i)
		}
		raw := ops[i].WaitValue() // A write has the same layout.
		raw.Operation, raw.Address, *raw.Value64(), raw.Flags = op.kind, addr, op.value, uint32(op.test)
	}
	b.keep, b.hint = append(b.keep, ops), "an executable's batch must keep its kinds of operation"
	*b.is(NodeBatchMemOp).MemOp() = libcuda.CUDA_BATCH_MEM_OP_NODE_PARAMS_v2{Ctx: b.op.Device().Context, Count: uint32(len(ops)), ParamArray: unsafe.SliceData(ops)}
	return nil
}
