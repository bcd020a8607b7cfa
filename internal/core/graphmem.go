package core

import (
	"errors"
	"sync"

	"github.com/cugo/cugo/internal/intervals"
	"github.com/cugo/cugo/sys/libcuda"
)

// NewGraphMemory returns memory that a graph's nodes will allocate and free. The
// driver would keep for good what the last launch left allocated, so that is freed
// when the last reference goes.
func NewGraphMemory(d *Device, size int) *Span {
	r := &Resource{What: "buffer", Dev: d, Bytes: size, ofGraph: true}
	r.Free = func() error {
		graphMemory.Lock()
		graphMemory.ranges.Remove(r.address, r.address+libcuda.CUdeviceptr(size))
		graphMemory.Unlock()
		if !r.mapped.Load() {
			return nil
		}
		if err := libcuda.MemFreeAsync(r.address, d.own.raw); !errors.Is(err, libcuda.CUDA_ERROR_INVALID_VALUE) {
			return err
		}
		return nil // A raw call has freed it.
	}
	return &Span{owner: NewHandle(r), size: size}
}

// Place gives new graph memory the address that the driver has chosen.
func (s *Span) Place(addr libcuda.CUdeviceptr) {
	s.addr, s.owner.res.address = addr, addr
	graphMemory.Lock()
	defer graphMemory.Unlock()
	graphMemory.ranges.Add(addr, addr+libcuda.CUdeviceptr(s.size))
}

// graphMemory holds the range of each, since no attribute of a pointer tells it apart.
var graphMemory struct {
	sync.Mutex
	ranges intervals.Set[libcuda.CUdeviceptr]
}

// InGraphMemory reports whether an address is in memory from [NewGraphMemory].
func InGraphMemory(addr libcuda.CUdeviceptr) bool {
	graphMemory.Lock()
	defer graphMemory.Unlock()
	return graphMemory.ranges.Contains(addr)
}

// UsesGraphMemory reports whether the set's graph allocates or frees.
func (s *Set) UsesGraphMemory() bool { return len(s.allocates)+len(s.frees) > 0 }

// Allocates notes, in [Record], that a node allocates graph memory.
func (op *Op) Allocates(s *Span) error {
	set := op.capture.set
	set.allocates = append(set.allocates, s.owner.res)
	return op.Use(s.owner)
}

// Frees notes, in [Record], that a node frees graph memory, and returns its address.
func (op *Op) Frees(s *Span) (libcuda.CUdeviceptr, error) {
	addr, err := op.Span(s)
	if err != nil {
		return 0, err
	}
	if s.view || !s.owner.res.ofGraph {
		return 0, Invalidf("a node can free only a whole buffer from graph.Alloc")
	}
	set := op.capture.set
	set.frees = append(set.frees, s.owner.res)
	return addr, nil
}
