package graph

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libcuda"
)

type allocation struct {
	span *core.Span
}

func (p allocation) clone() Params { return nil }

func (p allocation) bind(b *binding) error {
	*b.is(NodeMemoryAlloc).Alloc() = libcuda.CUDA_MEM_ALLOC_NODE_PARAMS_v2{
		PoolProps: libcuda.CUmemPoolProps{AllocType: libcuda.CU_MEM_ALLOCATION_TYPE_PINNED, Location: b.op.Device().Location()},
		Bytesize:  uintptr(p.span.Size()),
	}
	b.linked = allocators
	return b.op.Allocates(p.span)
}

// Alloc adds a node that allocates n elements at every launch, at one address.
//
// The buffer is valid only for work that is ordered after this node and before a
// [Free] node, in this graph or a later one, or a call of [FreeOn]. Work on a stream
// outside that time is refused, unless raw calls could have launched the graph: in
// [cuda.Stream.Do], or once [Graph.Raw] or [Exec.Raw] has been called. Only the simulator
// finds a node that uses the buffer outside that time.
// The caller closes it, and what is still allocated is freed once nothing uses it.
//
// The graph can be launched again only once the memory is freed, or with
// [WithAutoFree]. It can have one executable at a time, and cannot be cloned.
func Alloc[T any](g *Graph, n int, after ...Node) (node Node, buf *cuda.Buffer[T], err error) {
	const name = "graph.Alloc"
	size, err := dtype.ByteCount[T](n)
	if err == nil && n == 0 {
		err = fault.Invalidf("a node cannot allocate nothing")
	}
	if err = cmp.Or(g.unset(), err); err != nil {
		return node, nil, fault.Wrap(name, err)
	}
	span := core.NewGraphMemory(g.h.Device(), size, g.level.model.exposed)
	if node, err = g.add(name, allocation{span}, after, func(b *binding) { span.Place(b.raw.Alloc().Dptr) }); err != nil {
		_ = span.Close() // It has no memory yet.
		return node, nil, err
	}
	return node, typed.As[cuda.Buffer[T]](span), nil
}

// Free frees a buffer from [Alloc].
type Free[T any] struct {
	Buffer *cuda.Buffer[T]
}

func (p Free[T]) clone() Params { return p }

func (p Free[T]) bind(b *binding) (err error) {
	b.linked = allocators
	b.hint = "a buffer can be freed by one node of its own graph, or else by one in each other graph"
	b.is(NodeMemoryFree).Free().Dptr, err = b.op.Frees(typed.Untyped(p.Buffer))
	return err
}

// FreeOn queues on s the freeing of a buffer from [Alloc] that a launch has left allocated, by
// cuMemFreeAsync. It follows all queued work on the buffer, on any stream. It cannot be captured;
// a graph frees with a [Free] node.
//
// buf stays open, and the next launch of its graph allocates it again. Until then, work on it
// is refused. So is a FreeOn of a buffer that is not allocated.
func FreeOn[T any](s *cuda.Stream, buf *cuda.Buffer[T]) error {
	return (*core.Stream)(s).Submit("graph.FreeOn", func(op *core.Op) error {
		if err := op.NotCaptured("freeing on a stream (add a Free node)"); err != nil {
			return err
		}
		addr, err := op.Frees(typed.Untyped(buf))
		if err != nil {
			return err
		}
		return libcuda.MemFreeAsync(addr, op.Raw())
	})
}

// MemoryUsage describes what the allocation nodes of all graphs hold, in bytes.
type MemoryUsage struct {
	Used, PeakUsed         int // by graphs
	Reserved, PeakReserved int // from the device, for later launches too
}

// MemoryInfo reports on the memory of allocation nodes, by cuDeviceGetGraphMemAttribute.
func MemoryInfo(dev *cuda.Device) (m MemoryUsage, err error) {
	err = onDevice(dev, "graph.MemoryInfo", func(own *core.Device) (err error) {
		get := func(attr libcuda.CUgraphMem_attribute) int {
			var bytes uint64
			err = cmp.Or(err, libcuda.DeviceGetGraphMemAttribute(own.Raw, attr, unsafe.Pointer(&bytes)))
			return int(bytes)
		}
		m = MemoryUsage{
			get(libcuda.CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT), get(libcuda.CU_GRAPH_MEM_ATTR_USED_MEM_HIGH),
			get(libcuda.CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT), get(libcuda.CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH),
		}
		return err
	})
	return m, err
}

// Trim gives back the reserved memory that no running graph needs, by cuDeviceGraphMemTrim.
func Trim(dev *cuda.Device) error {
	return onDevice(dev, "graph.Trim", func(own *core.Device) error {
		return allocators.locked(func() error { return libcuda.DeviceGraphMemTrim(own.Raw) })
	})
}
