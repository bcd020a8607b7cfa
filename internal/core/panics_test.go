package core

import (
	"errors"
	"testing"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/sys/libcuda"
)

var someKernel = new(Explainer(func(abi.Record) error { return errors.New("a panic") }))

func mayPanic(op *Op) error {
	_, err := op.Reporter(someKernel)
	return err
}

// If it did not, the first launch's panic would be reported and would hide the second's.
func TestAWaitCoversALaunchThatHasJustJoinedItsWatch(t *testing.T) {
	d, check := openFirst(t)
	var s *Stream
	check(d.Do("test", func() (err error) { s, err = NewStream(d, 0); return err }))
	defer s.h.Close()
	check(s.Submit("first", mayPanic))
	check(s.Submit("second", func(op *Op) error {
		err := mayPanic(op)
		if wait := s.q.coverage(); wait.Mark != op.Mark() {
			t.Errorf("the wait ends at operation %d, and the watch at %d", wait.seq, op.Mark().seq)
		}
		return err
	}))
}

func TestLeadsThatNobodyWaitsForStayFew(t *testing.T) {
	d, check := openFirst(t)
	var s *Stream
	check(d.Do("test", func() (err error) { s, err = NewStream(d, 0); return err }))
	defer s.h.Close()
	for range 3000 {
		check(s.Submit("test", func(op *Op) error {
			defer s.q.view(op.Mark().seq) // The next operation then needs a mailbox of its own.
			return errors.Join(mayPanic(op), libcuda.StreamSynchronize(op.Raw()))
		}))
	}
	if n := len(s.q.panics.leads); n > 600 {
		t.Errorf("the stream has %d leads", n)
	}
}
