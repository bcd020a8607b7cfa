package graph

import (
	"sync"
	"testing"
)

func TestOnlyJoinedFamiliesShareALock(t *testing.T) {
	a, b := newFamily(), newFamily()
	held := a.lock()
	b.lock().Unlock() // With one lock for both, this would never return.
	held.Unlock()

	// Each goroutine joins a family of its own to both, and then counts under its lock.
	const n = 200
	count := 0
	var running sync.WaitGroup
	for range n {
		running.Go(func() {
			f := newFamily()
			f.join(b)
			a.join(f)
			defer f.lock().Unlock()
			count++
		})
	}
	running.Wait()
	if count != n || a.root() != b.root() {
		t.Errorf("counted to %d, and the roots are %d and %d", count, a.root().id, b.root().id)
	}
}
