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
	q.history.mu.Lock()
	closed, waited := make(chan error), make(chan error)
	go func() { closed <- s.h.Close() }()
	time.Sleep(20 * time.Millisecond)
	go func() { waited <- d.Synchronize(t.Context()) }()
	time.Sleep(20 * time.Millisecond)
	q.history.mu.Unlock()

	if err := <-waited; !errors.Is(err, boom) {
		t.Errorf("the wait returned %v, want the callback's error", err)
	}
	check(<-closed)
	check(d.Synchronize(t.Context())) // It is reported once.
}

func TestWaitsThatOverlapBothHearOfAFailure(t *testing.T) {
	d, check := openFirst(t)
	var s *Stream
	check(d.Do("test", func() (err error) { s, err = NewStream(d, 0); return err }))
	defer s.h.Close()
	boom := errors.New("boom")
	check(s.Submit("test", func(op *Op) error { return op.Callback(func() error { return boom }) }))
	waits := []coverage{s.q.coverage(), s.q.coverage()}
	for _, w := range waits {
		if check(w.Wait(t.Context())); !errors.Is(w.report(), boom) {
			t.Error("a wait that began before the failure was reported did not return it")
		}
	}
	check(s.Synchronize(t.Context()))
}

func TestAHistoryThatNobodyWaitsForStaysShort(t *testing.T) {
	var h history
	for seq := range uint64(10_000) {
		h.add(dependence{outcome: &outcome{}, seq: seq}, dependence{outcome: &outcome{first: errors.New("boom"), failed: 1}, seq: seq})
	}
	if err := h.list.err(); len(h.list) > 20 || err.Error() != "boom (and 9999 later callbacks failed)" {
		t.Errorf("%d outcomes, which give %v", len(h.list), err)
	}
}
