package core

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestOnlyACrowdOfWaitsSleepsLong(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	pauses := func(short time.Duration) {
		t.Helper()
		if a, b := pauseAfter(16*time.Millisecond), pauseAfter(time.Hour); a != short || b != maxSleep {
			t.Errorf("with %d waits, the pauses after 16 ms and an hour are %v and %v", waiters.Load(), a, b)
		}
	}
	pauses(62500 * time.Nanosecond)

	ctx, cancel := context.WithCancel(t.Context())
	var waiting, ended sync.WaitGroup
	for range 5 {
		waiting.Add(1)
		ended.Go(func() {
			polls := 0
			err := Poll(ctx, func() (bool, error) {
				if polls++; polls == 2 { // The first poll precedes the wait.
					waiting.Done()
				}
				return false, nil
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled wait returned %v", err)
			}
		})
	}
	waiting.Wait()
	pauses(500 * time.Microsecond)
	cancel()
	ended.Wait()
	pauses(62500 * time.Nanosecond)
}
