package core

import (
	"slices"
	"testing"
	"time"
)

func TestADownloadIsQueuedEarlyOnlyOnALoneStream(t *testing.T) {
	d, check := openFirst(t)
	newStream := func() (s *Stream) {
		check(d.Do("test", func() (err error) { s, err = NewStream(d, 0); return err }))
		t.Cleanup(func() { check(s.h.Close()) })
		return s
	}
	Collect() // Other tests' streams would count.
	s, want := newStream(), []int32{1, 2, 3}
	x, err := s.Upload("test", GoSpan(want))
	check(err)
	defer x.Close()
	check(s.Copy("test", GoSpan(slices.Clone(want)), x)) // It makes a slot, while the stream is free.

	queuedEarly := func() bool {
		release, done, got := make(chan struct{}), make(chan error), make([]int32, len(want))
		check(s.Submit("test", func(op *Op) error { return op.Callback(func() error { <-release; return nil }) }))
		before := s.q.submitted.Load()
		go func() { done <- s.Copy("test", GoSpan(got), x) }()
		for limit := time.Now().Add(5 * time.Second); waiters.Load() == 0 && time.Now().Before(limit); {
			time.Sleep(time.Millisecond)
		}
		queued := s.q.submitted.Load() > before
		close(release)
		if check(<-done); !slices.Equal(got, want) {
			t.Errorf("downloaded %v, want %v", got, want)
		}
		return queued
	}
	if !queuedEarly() {
		t.Error("a lone stream's download waited twice")
	}
	if newStream(); queuedEarly() {
		t.Error("a download was queued behind unfinished work, where it can hold up another stream's")
	}
}
