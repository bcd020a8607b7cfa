package driver

import (
	"slices"
	"unsafe"

	"github.com/cugo/cugo/internal/sim/mem"
	cu "github.com/cugo/cugo/sys/libcuda"
)

// graphMemory accounts for allocation nodes, in the order of the launches.
type graphMemory struct {
	allocations                 map[cu.CUdeviceptr]*allocation // An address is never used again.
	outstanding, reserved, peak uintptr
}

type allocation struct {
	*mem.Region
	owner       cu.CUgraph
	outstanding bool
	freers      []cu.CUgraph // that have a node to free it
}

func (m *graphMemory) mark(a *allocation, outstanding bool) {
	if a.outstanding {
		m.outstanding -= uintptr(a.Size)
	}
	if a.outstanding = outstanding; outstanding {
		m.outstanding += uintptr(a.Size)
	}
	m.reserved = max(m.reserved, m.outstanding)
	m.peak = max(m.peak, m.reserved)
}

// allocated is false for graph memory that no launch has left allocated.
func (d *Driver) allocated(b *box) bool {
	return b.kind != mem.Graph || d.graphMemory.allocations[cu.CUdeviceptr(d.machine.Memory.Near(uint64(b.addr)).Addr)].outstanding
}

// A memoryOp allocates or frees.
type memoryOp struct {
	*allocation
	kind cu.CUgraphNodeType
}

func (op memoryOp) frees() bool { return op.kind == cu.CU_GRAPH_NODE_TYPE_MEM_FREE }

func (op memoryOp) run(*Driver, *task) error {
	op.SetIdle(op.frees())
	return nil
}

func (op memoryOp) nodeType() cu.CUgraphNodeType { return op.kind }

func (d *Driver) allocOp(g *graph, p *cu.CUDA_MEM_ALLOC_NODE_PARAMS_v2) (operation, error) {
	if p.Bytesize == 0 || g.nested {
		return nil, cu.CUDA_ERROR_INVALID_VALUE
	}
	a := &allocation{owner: g.handle}
	if p.Bytesize <= totalMemory {
		a.Region = d.machine.Memory.Alloc(mem.Graph, int(p.Bytesize))
	}
	if a.Region == nil {
		return nil, cu.CUDA_ERROR_OUT_OF_MEMORY
	}
	a.SetIdle(true)
	p.Dptr = cu.CUdeviceptr(a.Addr)
	d.graphMemory.allocations[p.Dptr] = a
	return memoryOp{a, cu.CU_GRAPH_NODE_TYPE_MEM_ALLOC}, nil
}

// freeOp lets the owner free an allocation once, or else each other graph.
func (d *Driver) freeOp(g *graph, addr cu.CUdeviceptr) (operation, error) {
	a := d.graphMemory.allocations[addr]
	if a == nil || g.nested || slices.Contains(a.freers, a.owner) || slices.Contains(a.freers, g.handle) || g.handle == a.owner && a.freers != nil {
		return nil, cu.CUDA_ERROR_INVALID_VALUE
	}
	a.freers = append(a.freers, g.handle)
	return memoryOp{a, cu.CU_GRAPH_NODE_TYPE_MEM_FREE}, nil
}

// admit accounts for a launch, unless it would allocate or free something twice.
func (d *Driver) admit(g *graph, autoFree bool) error {
	var ops []memoryOp
	var demand, held uintptr
	own := map[*allocation]bool{}
	for _, n := range g.order {
		op, ok := n.op.(memoryOp)
		switch {
		case !ok:
			continue
		case op.frees() && !op.outstanding && !own[op.allocation], !op.frees() && op.outstanding && !autoFree:
			return cu.CUDA_ERROR_INVALID_VALUE
		case op.frees() && own[op.allocation]:
			held -= uintptr(op.Size)
		case !op.frees() && !op.outstanding:
			own[op.allocation], held = true, held+uintptr(op.Size)
		}
		ops, demand = append(ops, op), max(demand, held)
	}
	if m := &d.graphMemory; demand > d.freeMemory(d.current())+m.reserved-m.outstanding {
		return cu.CUDA_ERROR_OUT_OF_MEMORY
	}
	for _, op := range ops {
		d.graphMemory.mark(op.allocation, !op.frees())
	}
	return nil
}

func (d *Driver) graphMemAllocNodeGetParams(handle cu.CUgraphNode, p *cu.CUDA_MEM_ALLOC_NODE_PARAMS) error {
	return onOp(d, handle, cu.CU_GRAPH_NODE_TYPE_MEM_ALLOC, func(_ *node, op memoryOp) error {
		return put(p, cu.CUDA_MEM_ALLOC_NODE_PARAMS{Dptr: cu.CUdeviceptr(op.Addr), Bytesize: uintptr(op.Size)})
	})
}

func (d *Driver) graphMemFreeNodeGetParams(handle cu.CUgraphNode, addr *cu.CUdeviceptr) error {
	return onOp(d, handle, cu.CU_GRAPH_NODE_TYPE_MEM_FREE, func(_ *node, op memoryOp) error { return put(addr, cu.CUdeviceptr(op.Addr)) })
}

// Reserved memory counts as used, as it does on a GPU while its graph lives.
func (d *Driver) deviceGetGraphMemAttribute(dev cu.CUdevice, attr cu.CUgraphMem_attribute, value unsafe.Pointer) error {
	return d.locked(func() error {
		switch err := d.checkDevice(dev); {
		case err != nil:
			return err
		case attr == cu.CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT || attr == cu.CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT:
			return put((*uint64)(value), uint64(d.graphMemory.reserved))
		case attr.Known():
			return put((*uint64)(value), uint64(d.graphMemory.peak))
		}
		return cu.CUDA_ERROR_INVALID_VALUE
	})
}

func (d *Driver) deviceGraphMemTrim(dev cu.CUdevice) error {
	return d.locked(func() error {
		d.graphMemory.reserved = d.graphMemory.outstanding
		return d.checkDevice(dev)
	})
}
