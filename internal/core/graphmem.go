package core

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/intervals"
	"github.com/cugo/cugo/sys/libcuda"
)

// A graphState is what the work queued so far leaves of some graph memory.
type graphState uint32

const (
	unallocated graphState = iota // or allocated by a raw launch
	allocated
	freedOnStream
)

func (r *Resource) graphState() graphState { return graphState(r.state.Load()) }

func (r *Resource) setGraphState(s graphState) { r.state.Store(uint32(s)) }

var errUnallocated = fault.Invalidf("the buffer from graph.Alloc is not allocated: its graph has not been launched, or a node has freed it since")

// checkAllocated fails if graph memory is sure not to be there when this operation runs.
func (op *Op) checkAllocated(s *Span) error {
	r := s.owner.res
	switch r.graphState() {
	case freedOnStream:
		return fault.Invalidf("the buffer from graph.Alloc has been freed: launch its graph again first")
	case unallocated:
		// Raw calls may launch the graph, and unordered work may run in the midst of a launch.
		if !r.exposed.Load() && !op.lending && s.sharing != unordered {
			return errUnallocated
		}
	}
	return nil
}

// NewGraphMemory returns memory that a graph's nodes will allocate and free. The
// driver would keep for good what the last launch left allocated, so that is freed
// when the last reference goes. exposed says whether other code has a handle that can launch the graph.
func NewGraphMemory(d *Device, size int, exposed *atomic.Bool) *Span {
	r := &Resource{What: "buffer", Dev: d, Bytes: size, ofGraph: true, exposed: exposed}
	r.Free = func() error {
		graphMemory.Lock()
		graphMemory.ranges.Remove(r.address, r.address+libcuda.CUdeviceptr(size))
		graphMemory.Unlock()
		if r.graphState() != allocated {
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
	op.claims = append(op.claims, claimAll(s.owner.res, true))
	return op.Use(s.owner)
}

// Frees declares that this operation frees graph memory, and returns its address. In
// [Record], each launch of the graph does. The operation is not otherwise captured.
func (op *Op) Frees(s *Span) (libcuda.CUdeviceptr, error) {
	if err := op.useSpan(s); err != nil {
		return 0, err
	}
	r := s.owner.res
	switch {
	case !r.ofGraph || !s.owns() || s.size != r.Bytes:
		return 0, fault.Invalidf("only a whole buffer from graph.Alloc can be freed in this way")
	case op.capture != nil:
		op.capture.set.frees = append(op.capture.set.frees, r)
	case !r.state.CompareAndSwap(uint32(allocated), uint32(freedOnStream)):
		return 0, errUnallocated
	}
	op.claims = append(op.claims, claimAll(r, true))
	return s.addr, nil
}
