package core

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// An Allocation is device memory that has not been freed.
type Allocation struct {
	What   string // as in a Resource
	Device int
	Bytes  int
	Stack  []uintptr
}

// The census lists the device memory that has been allocated since it began.
var census struct {
	on atomic.Bool
	sync.Mutex
	live map[uint64][]Allocation // by the id of a resource
}

// SetCensus starts the census or ends it.
func SetCensus(on bool) {
	census.Lock()
	defer census.Unlock()
	if census.on.Swap(on) != on {
		census.live = map[uint64][]Allocation{}
	}
}

// Census returns the live allocations, and whether the census is on.
func Census() (live []Allocation, on bool) {
	Reap()
	census.Lock()
	defer census.Unlock()
	for _, id := range slices.Sorted(maps.Keys(census.live)) {
		live = append(live, census.live[id]...)
	}
	return live, census.on.Load()
}

// NoteAllocated tells the census, if it is on, that r has taken device memory. r has a reference.
func (r *Resource) NoteAllocated(bytes int) {
	if census.on.Load() {
		r.count(bytes)
	}
}

func (r *Resource) count(bytes int) {
	a := Allocation{r.What, r.Dev.Ordinal, bytes, callHere("").Stack}
	census.Lock()
	defer census.Unlock()
	census.live[r.id] = append(census.live[r.id], a)
}

// noteFreed tells the device, the census and the tests that r is gone.
func (r *Resource) noteFreed() {
	if r.pooled {
		r.Dev.usage.now.Add(-int64(r.Bytes))
	}
	r.record.NoteFreed()
	if census.on.Load() {
		census.Lock()
		defer census.Unlock()
		delete(census.live, r.id)
	}
}
