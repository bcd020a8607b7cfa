package transfer

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Other than short uploads, copies between Go slices and the GPU pass through pinned slots. The driver
// does not promise to be finished with ordinary memory when an asynchronous
// copy returns, and it would wait for the stream with our lock held.
var slotClasses = [...]struct{ size, limit int }{{64 << 10, 256}, {4 << 20, 16}}

// A stagingPool's slots are never freed, since freeing stalls the device.
type stagingPool struct {
	dev     *core.Device
	mu      sync.Mutex
	classes [len(slotClasses)]struct {
		slots []*slot // returned, oldest first; some are still being read
		made  int
	}
}

var pools sync.Map // of *core.Device to *stagingPool

func poolOf(dev *core.Device) *stagingPool {
	found, ok := pools.Load(dev)
	if !ok {
		found, _ = pools.LoadOrStore(dev, &stagingPool{dev: dev})
	}
	pool, _ := found.(*stagingPool)
	return pool
}

type slot struct {
	data  []byte
	class int
	busy  core.Mark
}

func hostAddress(data []byte) libcuda.CUdeviceptr {
	return libcuda.CUdeviceptr(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

// takeFor returns as many free slots as there are for a copy of size bytes, up to what it fills.
func (p *stagingPool) takeFor(size int) (slots []*slot) {
	for room := 0; room < size; room += len(slots[0].data) {
		s := p.take(size)
		if s == nil {
			break
		}
		slots = append(slots, s)
	}
	return slots
}

// take returns a free slot for a copy of size bytes, or nil if there is none.
func (p *stagingPool) take(size int) *slot {
	class := 0
	if size > slotClasses[0].size {
		class = 1
	}
	c := &p.classes[class]
	p.mu.Lock()
	var asked core.Mark // One question tells how far a stream has come.
	for i, s := range c.slots {
		if !s.busy.Passed() && !s.busy.SameStream(asked) {
			asked = s.busy
			_, _ = s.busy.Poll()
		}
		if s.busy.Passed() {
			c.slots = slices.Delete(c.slots, i, i+1)
			p.mu.Unlock()
			return s
		}
	}
	room := c.made < slotClasses[class].limit
	if room {
		c.made++
	}
	p.mu.Unlock()
	if !room {
		return nil
	}

	var host unsafe.Pointer
	size = slotClasses[class].size
	if p.dev.Relaxed(func() error { return libcuda.MemHostAlloc(&host, uintptr(size), libcuda.CU_MEMHOSTALLOC_PORTABLE) }) != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.made--
		return nil
	}
	return &slot{data: unsafe.Slice((*byte)(host), size), class: class}
}

// put gives slots back. The GPU may still be using them.
func (p *stagingPool) put(slots []*slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slots {
		c := &p.classes[s.class]
		c.slots = append(c.slots, s)
	}
}
