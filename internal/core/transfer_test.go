package core_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/transfer"
)

func TestADownloadIsQueuedEarlyOnlyOnALoneStream(t *testing.T) {
	d, check := core.OpenFirst(t)
	newStream := func() (s *core.Stream) {
		check(d.Do("test", func() (err error) { s, err = core.NewStream(d, 0); return err }))
		t.Cleanup(func() { check(s.Handle().Close()) })
		return s
	}
	core.Collect() // Other tests' streams would count.
	s, want := newStream(), []int32{1, 2, 3}
	x, err := transfer.Upload(s, "test", core.GoSpan(want))
	check(err)
	defer x.Close()
	check(transfer.Copy(s, "test", core.GoSpan(slices.Clone(want)), x)) // It makes a slot, while the stream is free.

	// The stream that is held up is s, or one that s has to wait for.
	queuedEarly := func(held *core.Stream) bool {
		release, done, got := make(chan struct{}), make(chan error), make([]int32, len(want))
		check(held.Submit("test", func(op *core.Op) error { return op.Callback(func() error { <-release; return nil }) }))
		if held != s {
			check(s.FollowUnseen(held))
		}
		before := x.LastUse()
		go func() { done <- transfer.Copy(s, "test", core.GoSpan(got), x) }()
		for limit := time.Now().Add(5 * time.Second); core.Waiters() == 0 && time.Now().Before(limit); {
			time.Sleep(time.Millisecond)
		}
		queued := x.LastUse() != before
		close(release)
		check(<-done)
		if !slices.Equal(got, want) {
			t.Errorf("downloaded %v, want %v", got, want)
		}
		return queued
	}
	if !queuedEarly(s) {
		t.Error("a lone stream's download waited twice")
	}
	other := newStream()
	if queuedEarly(s) {
		t.Error("a download was queued behind unfinished work, where it can hold up another stream's")
	}
	if queuedEarly(other) {
		t.Error("a download was queued behind work that came through the raw handle")
	}
}
