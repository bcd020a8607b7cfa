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

	// The stream that is held up is s, or one that s has to wait for.
	queuedEarly := func(held *Stream) bool {
		release, done, got := make(chan struct{}), make(chan error), make([]int32, len(want))
		check(held.Submit("test", func(op *Op) error { return op.Callback(func() error { <-release; return nil }) }))
		if held != s {
			check(d.bound(func() error { return held.q.precedeNow(s.Raw()) }))
		}
		before := lastUse(x)
		go func() { done <- s.Copy("test", GoSpan(got), x) }()
		for limit := time.Now().Add(5 * time.Second); waiters.Load() == 0 && time.Now().Before(limit); {
			time.Sleep(time.Millisecond)
		}
		queued := lastUse(x) != before
		close(release)
		if check(<-done); !slices.Equal(got, want) {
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

func lastUse(x *Span) Mark {
	r := x.owner.res
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.uses[len(r.uses)-1]
}
