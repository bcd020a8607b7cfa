package core

import (
	"slices"
	"sync"

	"github.com/cugo/cugo/sys/libcuda"
)

// With work between them, the driver's calls to allocate and to free take as long as a launch. So a stream keeps
// its latest small blocks of pool memory, and its next buffer of the same size takes one without any call. That is
// safe for the reason that the pool's own reuse is: the new buffer's work follows its allocation, and so the old one's.

const mostSpares, largestSpare = 16, 1 << 20

// A block is pool memory that no buffer has.
type block struct {
	address libcuda.CUdeviceptr
	bytes   int
	idleAt  uint64 // the number of the stream's last operation that may use it
}

// spares is a stream's blocks, the oldest first. It has a lock of its own, so that they can be
// taken away from a stream that is stuck in an operation.
type spares struct {
	mu     sync.Mutex
	blocks []block
}

// keepSpare offers the stream the memory of a retired resource, which no other stream still uses. It returns
// the address that must be freed, which may be an older block's, or 0. The caller has the stream's lock.
func (q *queue) keepSpare(r *Resource) libcuda.CUdeviceptr {
	s := &q.spares
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Bytes > largestSpare || !q.dev.keepsSpares.Load() {
		return r.address
	}
	var oldest block
	if len(s.blocks) == mostSpares {
		oldest = s.blocks[0]
		s.blocks = slices.Delete(s.blocks, 0, 1)
	}
	s.blocks = append(s.blocks, block{r.address, r.Bytes, q.submitted.Load()})
	return oldest.address
}

// take returns the address of the latest block of that size, or 0.
func (s *spares) take(size int) libcuda.CUdeviceptr {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, b := range slices.Backward(s.blocks) {
		if b.bytes == size {
			s.blocks = slices.Delete(s.blocks, i, i+1)
			return b.address
		}
	}
	return 0
}

// returnSpares gives the stream's blocks back to the pool, behind their work. Errors have nobody to go to.
func (q *queue) returnSpares() {
	q.spares.mu.Lock()
	blocks := q.spares.blocks
	q.spares.blocks = nil
	q.spares.mu.Unlock()
	for _, b := range blocks {
		r := &Resource{Dev: q.dev, pooled: true, address: b.address, uses: []Mark{{q, b.idleAt}}}
		if r.ready(nil) { // A free on the stream would keep a trim that follows from getting the memory.
			_ = r.free()
		} else if freed, _ := r.freeInOrder(false); !freed {
			reaper.add(r)
		}
	}
}

func (d *Device) returnSpares() {
	for _, q := range d.allQueues() {
		q.returnSpares()
	}
}
