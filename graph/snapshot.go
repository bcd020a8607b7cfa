package graph

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/sys/libcuda"
)

// Snapshot returns the graph as plain data, with its child graphs and bodies. The
// result shares nothing with the graph.
func (g *Graph) Snapshot() (s *snapshot.Graph, err error) {
	err = g.read("graph.Graph.Snapshot", func() error {
		s, _, err = g.level.snapshot()
		return err
	})
	return s, err
}

// Snapshot returns the node's index, type, label and parameters as plain data.
func (n Node) Snapshot() (s snapshot.Node, err error) {
	err = n.read("graph.Node.Snapshot", func() error {
		index, err := n.r.level.indexOf(n.r.raw)
		if err == nil {
			s, err = newReader().node(n.r, snapshot.Path{index})
		}
		return err
	})
	return s, err
}

// indexOf returns a node's place among the level's. It lists the nodes only when it meets a
// new one, since adding a node moves no other.
func (l *level) indexOf(raw libcuda.CUgraphNode) (int, error) {
	if _, known := l.indices[raw]; !known {
		nodes, err := nodesOf(l.raw)
		if err != nil {
			return 0, err
		}
		if l.indices == nil {
			l.indices = make(map[libcuda.CUgraphNode]int, len(nodes))
		}
		for i := len(l.indices); i < len(nodes); i++ {
			l.indices[nodes[i]] = i
		}
	}
	return l.indices[raw], nil
}

// A reader asks the driver about nodes. Its user has the family's lock.
type reader struct {
	paths     map[libcuda.CUgraphNode]snapshot.Path
	functions map[libcuda.CUfunction]*function
}

type function struct {
	names          snapshot.Kernel
	offsets, sizes []int
}

func newReader() *reader {
	return &reader{map[libcuda.CUgraphNode]snapshot.Path{}, map[libcuda.CUfunction]*function{}}
}

func (l *level) snapshot() (*snapshot.Graph, map[libcuda.CUgraphNode]snapshot.Path, error) {
	r := newReader()
	g, err := r.graph(l, nil, nil)
	return g, r.paths, err
}

// graph reads a level. A child graph has no records, and takes its labels from an
// earlier snapshot.
func (rd *reader) graph(l *level, labels *snapshot.Graph, at snapshot.Path) (*snapshot.Graph, error) {
	raws, err := nodesOf(l.raw)
	if err != nil {
		return nil, err
	}
	g := &snapshot.Graph{Nodes: slices.Grow([]snapshot.Node(nil), len(raws))}
	for i, raw := range raws {
		r := cmp.Or(l.records[raw], &record{raw: raw})
		if labels != nil && i < len(labels.Nodes) {
			r.label = labels.Nodes[i].Label
			if len(labels.Nodes[i].Bodies) > 0 {
				r.child = labels.Nodes[i].Bodies[0]
			}
		}
		rd.paths[raw] = append(slices.Clip(at), i)
		n, err := rd.node(r, rd.paths[raw])
		if err != nil {
			return nil, err
		}
		g.Nodes = append(g.Nodes, n)
	}
	for i, raw := range raws {
		deps, data, err := dependencies(raw)
		for j := 0; j < len(deps) && err == nil; j++ {
			err = g.AddEdge(rd.paths[deps[j]][len(at)], i, &EdgeData{FromPort: data[j].From_port, ToPort: data[j].To_port, Type: data[j].Type})
		}
		if err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (rd *reader) node(r *record, at snapshot.Path) (n snapshot.Node, err error) {
	n.Index, n.Label = at[len(at)-1], r.label
	if n.Type, err = typeOf(r.raw); err != nil {
		return n, err
	}
	bodies, err := bodiesOf(r.raw, n.Type, r)
	if err != nil {
		return n, err
	}
	switch n.Type {
	case NodeHost, NodeGraph, NodeEmpty, NodeWaitEvent, NodeEventRecord:
	case NodeKernel:
		n.Kernel, err = rd.kernel(r.raw)
	case NodeMemcpy:
		n.Copy, err = readCopy(r.raw)
	case NodeMemset:
		n.Fill, err = readFill(r.raw)
	case NodeMemoryAlloc:
		var p libcuda.CUDA_MEM_ALLOC_NODE_PARAMS
		err = libcuda.GraphMemAllocNodeGetParams(r.raw, &p)
		n.Allocation = &snapshot.Allocation{Address: snapshot.Address(p.Dptr), Bytes: int(p.Bytesize)}
	case NodeMemoryFree:
		n.Allocation = new(snapshot.Allocation)
		err = libcuda.GraphMemFreeNodeGetParams(r.raw, (*libcuda.CUdeviceptr)(&n.Allocation.Address))
	case NodeBatchMemOp:
		n.MemOps, err = readMemOps(r.raw)
	case NodeExternalSemaphoresSignal, NodeExternalSemaphoresWait:
		n.Semaphores, err = readSemaphores(r.raw, n.Type)
	default:
		if r.kind != nil {
			n.Conditional = new(*r.kind)
		} else { // The driver tells nothing of a conditional that raw calls made.
			n.Unknown = []snapshot.Detail{snapshot.DetailParameters}
		}
	}
	for i := 0; i < len(bodies) && err == nil; i++ {
		n.Bodies = append(n.Bodies, nil)
		n.Bodies[i], err = rd.graph(bodies[i], r.child, append(slices.Clip(at), i))
	}
	return n, err
}

func (rd *reader) function(raw libcuda.CUfunction) (*function, error) {
	if f := rd.functions[raw]; f != nil {
		return f, nil
	}
	var name *byte
	if err := libcuda.FuncGetName(&name, raw); err != nil {
		return nil, err
	}
	offsets, sizes, err := launch.ParamLayout(raw)
	if err != nil {
		return nil, err
	}
	f := &function{*snapshot.NewKernel(ffi.GoString(name)), offsets, sizes}
	if k := launch.GoKernelOf(raw); k != nil {
		// Where it reports a panic is not the caller's choice, and differs between like graphs.
		f.names.Name, f.sizes = k.Name, sizes[:len(k.Params)]
	}
	rd.functions[raw] = f
	return f, nil
}

func (rd *reader) kernel(node libcuda.CUgraphNode) (*snapshot.Kernel, error) {
	var p libcuda.CUDA_KERNEL_NODE_PARAMS
	a, err := attributesOf(node)
	if err = cmp.Or(err, libcuda.GraphKernelNodeGetParams(node, &p)); err != nil {
		return nil, err
	}
	f, err := rd.function(p.Func)
	if err != nil {
		return nil, err
	}
	k := f.names
	k.Grid, k.Block = snapshot.Dim3{int(p.GridDimX), int(p.GridDimY), int(p.GridDimZ)}, snapshot.Dim3{int(p.BlockDimX), int(p.BlockDimY), int(p.BlockDimZ)}
	k.SharedBytes, k.Cooperative, k.Priority, k.Cluster = int(p.SharedMemBytes), a.cooperative, a.priority, a.cluster
	for i, size := range f.sizes {
		if arg := argument(&p, i, f.offsets[i]); arg != nil {
			k.Args = append(k.Args, bytes.Clone(unsafe.Slice((*byte)(arg), size)))
		}
	}
	return &k, nil
}

// argument finds a kernel's i-th argument. A library may pass them all in one
// buffer, through a list of keys and values.
func argument(p *libcuda.CUDA_KERNEL_NODE_PARAMS, i int, offset int) unsafe.Pointer {
	if p.KernelParams != nil {
		return unsafe.Slice(p.KernelParams, i+1)[i]
	}
	for n := 0; p.Extra != nil; n += 2 {
		switch unsafe.Slice((*uintptr)(unsafe.Pointer(p.Extra)), n+1)[n] {
		case libcuda.CU_LAUNCH_PARAM_END_AS_INT:
			return nil
		case libcuda.CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT:
			return unsafe.Add(unsafe.Slice(p.Extra, n+2)[n+1], offset)
		}
	}
	return nil
}

// memoryAt asks what an address is in, because a node may only say "unified".
func memoryAt(declared libcuda.CUmemorytype, addr libcuda.CUdeviceptr) snapshot.Memory {
	var managed uint32
	switch {
	case declared == libcuda.CU_MEMORYTYPE_ARRAY:
		return snapshot.ArrayMemory
	case declared != libcuda.CU_MEMORYTYPE_UNIFIED:
	case libcuda.PointerGetAttribute(unsafe.Pointer(&managed), libcuda.CU_POINTER_ATTRIBUTE_IS_MANAGED, addr) == nil && managed != 0:
		return snapshot.ManagedMemory
	default:
		_ = libcuda.PointerGetAttribute(unsafe.Pointer(&declared), libcuda.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, addr) // It fails for memory that is not allocated.
	}
	if declared == libcuda.CU_MEMORYTYPE_HOST {
		return snapshot.HostMemory
	}
	return snapshot.DeviceMemory
}

func readCopy(node libcuda.CUgraphNode) (*snapshot.Copy, error) {
	var p libcuda.CUDA_MEMCPY3D
	if err := libcuda.GraphMemcpyNodeGetParams(node, &p); err != nil {
		return nil, err
	}
	place := func(kind libcuda.CUmemorytype, addr libcuda.CUdeviceptr, host unsafe.Pointer, x, y, z, pitch, rows uintptr) snapshot.Place {
		if kind == libcuda.CU_MEMORYTYPE_HOST {
			addr = libcuda.CUdeviceptr(uintptr(host))
		}
		addr += libcuda.CUdeviceptr((z*rows+y)*pitch + x)
		memory := snapshot.GraphMemory
		if !core.InGraphMemory(addr) {
			memory = memoryAt(kind, addr)
		}
		return snapshot.Place{Memory: memory, Address: snapshot.Address(addr), Pitch: int(pitch), Rows: int(rows)}
	}
	return snapshot.NewCopy(
		place(p.SrcMemoryType, p.SrcDevice, p.SrcHost, p.SrcXInBytes, p.SrcY, p.SrcZ, p.SrcPitch, p.SrcHeight),
		place(p.DstMemoryType, p.DstDevice, p.DstHost, p.DstXInBytes, p.DstY, p.DstZ, p.DstPitch, p.DstHeight),
		int(p.WidthInBytes), int(p.Height), int(p.Depth)), nil
}

func readFill(node libcuda.CUgraphNode) (*snapshot.Fill, error) {
	var p libcuda.CUDA_MEMSET_NODE_PARAMS
	err := libcuda.GraphMemsetNodeGetParams(node, &p)
	if p.Height == 1 {
		p.Pitch = 0
	}
	return &snapshot.Fill{
		Address: snapshot.Address(p.Dst), Value: p.Value, ElementSize: int(p.ElementSize), Width: int(p.Width), Height: int(p.Height), Pitch: int(p.Pitch),
	}, err
}

func readMemOps(node libcuda.CUgraphNode) (ops []snapshot.MemOp, err error) {
	var p libcuda.CUDA_BATCH_MEM_OP_NODE_PARAMS
	if err := libcuda.GraphBatchMemOpNodeGetParams(node, &p); err != nil {
		return nil, err
	}
	for _, raw := range unsafe.Slice(p.ParamArray, p.Count) {
		op, v := snapshot.MemOp{Op: strings.TrimPrefix(raw.Operation().String(), "CU_STREAM_MEM_OP_")}, raw.WaitValue()
		switch {
		case strings.HasSuffix(op.Op, "_32"):
			op.Address, op.Value = snapshot.Address(v.Address), uint64(*v.Value())
		case strings.HasSuffix(op.Op, "_64"):
			op.Address, op.Value = snapshot.Address(v.Address), *v.Value64()
		}
		ops = append(ops, op)
	}
	return ops, nil
}

func readSemaphores(node libcuda.CUgraphNode, kind NodeType) (values []uint64, err error) {
	var signal libcuda.CUDA_EXT_SEM_SIGNAL_NODE_PARAMS
	var wait libcuda.CUDA_EXT_SEM_WAIT_NODE_PARAMS
	if kind == NodeExternalSemaphoresSignal {
		err = libcuda.GraphExternalSemaphoresSignalNodeGetParams(node, &signal)
	} else {
		err = libcuda.GraphExternalSemaphoresWaitNodeGetParams(node, &wait)
	}
	for _, p := range unsafe.Slice(signal.ParamsArray, signal.NumExtSems) {
		values = append(values, p.Params.Fence.Value)
	}
	for _, p := range unsafe.Slice(wait.ParamsArray, wait.NumExtSems) {
		values = append(values, p.Params.Fence.Value)
	}
	return values, err
}
