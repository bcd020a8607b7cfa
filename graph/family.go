package graph

import (
	"sync"
	"sync/atomic"
)

// A family is the lock for some graphs and executables, and for this package's records of
// them. It guards every call on them but a launch.
//
// One lock for each graph would not do. The driver links a graph with its clones, with the
// graphs that have it as a child, and with the executables that were made or updated from it,
// and it crashes if two that are linked are changed or destroyed at once. So families are joined
// before the driver links their members, and unrelated graphs never wait for each other.
//
// No reference may be dropped under the lock, since freeing a graph takes it.
type family struct {
	id     uint64
	mu     sync.Mutex
	joined atomic.Pointer[family] // an older one, whose lock now serves for both
}

var lastFamily atomic.Uint64

func newFamily() *family { return &family{id: lastFamily.Add(1)} }

// allocators is the family of all graphs with allocation or free nodes, which share the
// driver's memory for graphs.
var allocators = newFamily()

func (f *family) root() *family {
	for next := f.joined.Load(); next != nil; next = f.joined.Load() {
		f = next
	}
	return f
}

// lock returns the mutex that it has locked.
func (f *family) lock() *sync.Mutex {
	for {
		root := f.root()
		root.mu.Lock()
		if root.joined.Load() == nil {
			return &root.mu
		}
		root.mu.Unlock()
	}
}

// locked runs do with the lock.
func (f *family) locked(do func() error) error {
	defer f.lock().Unlock()
	return do()
}

// join makes two families one. The caller has the lock of neither.
func (f *family) join(other *family) {
	for {
		older, younger := f.root(), other.root()
		if older == younger {
			return
		}
		if older.id > younger.id {
			older, younger = younger, older
		}
		// Whoever has the younger's lock finishes first. Later callers are led to the older's.
		younger.mu.Lock()
		done := younger.joined.CompareAndSwap(nil, older)
		younger.mu.Unlock()
		if done {
			return
		}
	}
}
