package ffi

import (
	"runtime"
	"sync"
	"testing"
)

func TestEachThreadKeepsAnIDOfItsOwn(t *testing.T) {
	const threads = 16
	ids := make([]uintptr, threads)
	var locked, ended sync.WaitGroup
	locked.Add(threads)
	for i := range ids {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			ids[i] = ThreadID()
			locked.Done()
			locked.Wait() // All the threads exist at once.
			if again := ThreadID(); again != ids[i] {
				t.Errorf("the id %#x became %#x", ids[i], again)
			}
		})
	}
	ended.Wait()
	seen := map[uintptr]bool{0: true}
	for _, id := range ids {
		if seen[id] {
			t.Errorf("the id %#x is zero or repeats", id)
		}
		seen[id] = true
	}
}
