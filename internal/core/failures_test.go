package core

import (
	"errors"
	"testing"
	"time"
)

func TestAWaitReportsTheFailureOfAStreamThatIsBeingFreed(t *testing.T) {
	d, check := openFirst(t)
	var s *Stream
	check(d.Do("test", func() (err error) { s, err = NewStream(d, 0); return err }))
	boom, q := errors.New("boom"), s.q
	check(s.Submit("test", func(op *Op) error { return op.Callback(func() error { return boom }) }))
	check(Mark{q, q.submitted.Load()}.Wait(t.Context()))

	// The lock stops the freeing where it hands the failure over. The pauses let
	// each goroutine get that far; if one is too short, the test only proves less.
	q.failures.mu.Lock()
	closed, waited := make(chan error), make(chan error)
	go func() { closed <- s.h.Close() }()
	time.Sleep(20 * time.Millisecond)
	go func() { waited <- d.Synchronize(t.Context()) }()
	time.Sleep(20 * time.Millisecond)
	q.failures.mu.Unlock()

	if err := <-waited; !errors.Is(err, boom) {
		t.Errorf("the wait returned %v, want the callback's error", err)
	}
	check(<-closed)
	check(d.Synchronize(t.Context())) // It is reported once.
}
