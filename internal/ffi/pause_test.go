package ffi

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// calling returns a function that calls C, which calls f.
func calling(t *testing.T, f func()) func() {
	p := &Proc{Lib: new(Library)}
	p.addr.Store(NewCallback(func(uintptr) { f() }))
	return func() {
		if _, err := p.Call4(0, 0, 0, 0); err != nil {
			t.Error(err)
		}
	}
}

func TestNoCallIsInProgressDuringAPause(t *testing.T) {
	Pause(0, func() {}) // Earlier calls are not counted.
	var inside, calls atomic.Int32
	call := calling(t, func() {
		inside.Add(1)
		defer inside.Add(-1)
		calls.Add(1)
		time.Sleep(200 * time.Microsecond)
	})
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			for calls.Load() < 400 {
				call()
			}
		})
	}
	for calls.Load() < 400 {
		Pause(time.Minute, func() {
			within, before := inside.Load(), calls.Load()
			if time.Sleep(time.Millisecond); within != 0 || calls.Load() != before {
				t.Errorf("%d calls were in progress, and %d began", within, calls.Load()-before)
			}
		})
		time.Sleep(time.Millisecond)
	}
	running.Wait()
}

func TestAPauseDoesWithoutACallThatIsStuck(t *testing.T) {
	Pause(0, func() {})
	began, release := make(chan struct{}), make(chan struct{})
	var running sync.WaitGroup
	running.Go(calling(t, func() {
		close(began)
		select {
		case <-release:
		case <-time.After(10 * time.Second):
			t.Error("the pause has waited for the call")
		}
	}))
	<-began
	Pause(time.Millisecond, func() { close(release) })
	running.Wait()
}
