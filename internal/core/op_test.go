package core

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/internal/base/fault"
)

func TestAStreamSurvivesAPanicInAnOperation(t *testing.T) {
	d, check := openFirst(t)
	s := newTestStream(t, d)
	span, err := s.Alloc("test", 4)
	check(err)
	defer span.Close()
	func() {
		defer func() {
			if recover() == nil {
				t.Error("the panic was lost")
			}
		}()
		_ = s.Submit("test", func(op *Op) error {
			_, _ = op.Span(span, Write)
			op.Raw()
			panic("boom")
		})
	}()
	check(newTestStream(t, d).Submit("test", func(op *Op) error {
		_, err := op.Span(span, Read)
		op.Raw() // It waits for the end of the operation that panicked.
		return err
	}))
	check(s.Synchronize(t.Context()))
}

func TestAnOperationWaitsForOneThatIsBeingSubmitted(t *testing.T) {
	d, check := openFirst(t)
	a, b := newTestStream(t, d), newTestStream(t, d)
	span, err := a.Alloc("test", 4)
	check(err)
	defer span.Close()
	var written atomic.Bool
	claimed, done := make(chan struct{}), make(chan error)
	go func() {
		done <- a.Submit("test", func(op *Op) error {
			_, _ = op.Span(span, Write)
			op.Raw()
			close(claimed)
			time.Sleep(20 * time.Millisecond) // If it is too short, the test only proves less.
			return op.Callback(func() error { time.Sleep(10 * time.Millisecond); written.Store(true); return nil })
		})
	}()
	<-claimed
	check(b.Submit("test", func(op *Op) error {
		_, err := op.Span(span, Read)
		op.Raw()
		return err
	}))
	check(errors.Join(b.Synchronize(t.Context()), <-done))
	if !written.Load() {
		t.Error("the read overtook the write")
	}
}

func TestOperationsOfOneGroupDoNotWaitForEachOther(t *testing.T) {
	d, check := openFirst(t)
	a, b := newTestStream(t, d), newTestStream(t, d)
	span, err := a.Alloc("test", 4)
	check(err)
	defer span.Close()
	streams := []*Stream{b, a, a.NewScope().Stream()}
	check(SubmitAll("test", streams, func(ops map[*Stream]*Op) error {
		if ops[streams[1]] != ops[streams[2]] || ops[a] == ops[b] {
			t.Error("want one operation for each queue")
		}
		for _, op := range ops {
			if _, err := op.Span(span, Write); err != nil {
				return err
			}
		}
		for _, op := range ops {
			op.Raw()
		}
		return nil
	}))
}

func TestAResourceOutlivesItsWorkAndItsGraph(t *testing.T) {
	d, check := openFirst(t)
	s := newTestStream(t, d)
	var freed atomic.Int32
	h := NewHandle(&Resource{What: "thing", Dev: d, Free: func() error { freed.Add(1); return nil }})
	set, err := Record(d, func(op *Op) error { return op.Use(h) })
	check(err)
	release := make(chan struct{})
	check(s.Submit("test", func(op *Op) error {
		return errors.Join(op.UseSet(set), op.Callback(func() error { <-release; return nil }))
	}))
	for _, drop := range []func() error{h.Close, h.Close, set.Release} {
		check(drop())
		Reap()
		if freed.Load() != 0 {
			t.Fatal("it was freed under its work")
		}
	}
	if err := s.Submit("test", func(op *Op) error { return op.Use(h) }); !errors.Is(err, fault.ErrClosed) {
		t.Errorf("a use after Close returned %v", err)
	}
	close(release)
	check(s.Synchronize(t.Context()))
	Reap()
	if n := freed.Load(); n != 1 {
		t.Errorf("it was freed %d times", n)
	}
}
