package core

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

// Other than short uploads, copies between Go slices and the GPU pass through pinned slots. The driver
// does not promise to be finished with ordinary memory when an asynchronous
// copy returns, and it would wait for the stream with our lock held.
var slotClasses = [...]struct{ size, limit int }{{64 << 10, 256}, {4 << 20, 16}}

// A stagingPool's slots are never freed, since freeing stalls the device.
type stagingPool struct {
	mu      sync.Mutex
	classes [len(slotClasses)]struct {
		slots []*slot // returned, oldest first; some are still being read
		made  int
	}
}

type slot struct {
	data  []byte
	class int
	busy  Mark
}

func hostAddress(data []byte) libcuda.CUdeviceptr {
	return libcuda.CUdeviceptr(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

// takeSlots returns as many free slots as there are for a copy of size bytes, up to what it fills.
func (d *Device) takeSlots(size int) (slots []*slot) {
	for room := 0; room < size; room += len(slots[0].data) {
		s := d.takeSlot(size)
		if s == nil {
			break
		}
		slots = append(slots, s)
	}
	return slots
}

// takeSlot returns a free slot for a copy of size bytes, or nil if there is none.
func (d *Device) takeSlot(size int) *slot {
	class := 0
	if size > slotClasses[0].size {
		class = 1
	}
	p, c := &d.staging, &d.staging.classes[class]
	p.mu.Lock()
	var asked *queue
	for i, s := range c.slots {
		if !s.busy.Passed() && s.busy.q != asked {
			asked = s.busy.q
			_, _ = s.busy.poll()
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
	if d.relaxed(func() error { return libcuda.MemHostAlloc(&host, uintptr(size), libcuda.CU_MEMHOSTALLOC_PORTABLE) }) != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.made--
		return nil
	}
	return &slot{data: unsafe.Slice((*byte)(host), size), class: class}
}

func (d *Device) returnSlot(s *slot) {
	d.staging.mu.Lock()
	defer d.staging.mu.Unlock()
	c := &d.staging.classes[s.class]
	c.slots = append(c.slots, s)
}
