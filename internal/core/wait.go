package core

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
)

// A wait polls, so that it can be cancelled and holds no thread for long. It
// spins at first, since most waits are short, and then sleeps for a small share
// of the time that it has taken so far. A spinning wait yields only in a crowd:
// yielding wakes an idle thread, which takes as long as many polls.
const (
	yieldEvery = 50 * time.Microsecond
	spinFor    = 300 * time.Microsecond
	maxSleep   = 2 * time.Millisecond
)

var waiters atomic.Int32

// crowded reports whether waits could fill half of the processors.
func crowded() bool { return 2*int(waiters.Load()) > runtime.GOMAXPROCS(0) }

// pauseAfter returns a wait's next sleep, by half of which it ends late on average.
// A crowd sleeps longer, because a sleep under a millisecond holds a thread.
func pauseAfter(waited time.Duration) time.Duration {
	if crowded() {
		return min(waited/32, maxSleep)
	}
	return min(waited/256, maxSleep)
}

// waitUntil calls poll until it reports true or fails, or ctx ends.
// In the last case it calls abandon.
func waitUntil(ctx context.Context, poll func() (bool, error), abandon func()) error {
	if ctx == nil {
		return fault.Invalidf("the context is nil")
	}
	if ok, err := poll(); ok || err != nil {
		return err
	}
	waiters.Add(1)
	defer waiters.Add(-1)
	start, nextYield := time.Now(), yieldEvery
	for {
		if ctx.Err() != nil {
			abandon()
			return cancellation(ctx)
		}
		switch waited := time.Since(start); {
		case waited < nextYield:
		case waited < spinFor:
			if crowded() {
				runtime.Gosched()
			}
			nextYield = min(waited+yieldEvery, spinFor)
		default:
			sleep(pauseAfter(waited))
		}
		if ok, err := poll(); ok || err != nil {
			return err
		}
	}
}

func sleep(d time.Duration) {
	if d < time.Millisecond {
		shortSleep(d)
	} else {
		time.Sleep(d)
	}
}

// Poll calls ready until it reports true or fails, or ctx ends, at the pace of a wait for a stream.
func Poll(ctx context.Context, ready func() (bool, error)) error {
	return waitUntil(ctx, ready, func() {})
}

func cancellation(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, ctx.Err()) {
		return fault.Errorf(ctx.Err(), "%w", cause)
	}
	return ctx.Err()
}

// Wait returns once the stream has passed m.
func (m Mark) Wait(ctx context.Context) error { return waitUntil(ctx, m.Poll, m.q.abandon) }

func (q *queue) abandon() { ffi.StreamAbandoned.Send(uintptr(q.raw)) }

// end returns all the work that the stream has been given, through its raw handle too.
func (q *queue) end(ctx context.Context) (coverage, error) {
	var err error
	if q.shared.Load() {
		// Count one more operation, for the work that we did not see.
		err = waitUntil(ctx, func() (bool, error) {
			if !q.mu.TryLock() {
				return false, nil
			}
			defer q.mu.Unlock()
			if !q.closed && q.capture.Load() == nil {
				q.submitted.Add(1)
			}
			return true, nil
		}, q.abandon)
	}
	return q.coverage(), err
}

// Synchronize waits for the stream's work, and reports its failures.
func (s *Stream) Synchronize(ctx context.Context) error {
	q, err := s.outsideCapture("waiting for the stream")
	if err != nil {
		return err
	}
	c, err := q.end(ctx)
	if err == nil {
		err = c.Wait(ctx)
	}
	if err != nil {
		return err
	}
	return c.report()
}

// Drain waits for the work on a stream that is known to be usable. It leaves that work's
// failures to be reported.
func (s *Stream) Drain() error {
	c, err := s.q.end(context.Background())
	if err != nil {
		return err
	}
	return c.Wait(context.Background())
}

// OutsideCapture runs f, which does an action that no graph can hold.
func (s *Stream) OutsideCapture(action string, f func() error) error {
	if _, err := s.outsideCapture(action); err != nil {
		return err
	}
	return f()
}

// Download is [Stream.OutsideCapture] for an f that waits for the stream's earlier work and reads
// the first size bytes of src. It returns that work's failures as [Stream.Synchronize] does, with
// the panics of the work on other streams that has written those bytes.
func (s *Stream) Download(name, action string, src *Span, size int, f func() error) error {
	q, err := s.outsideCapture(action)
	if err != nil {
		return err
	}
	if src.writerMayPanic(size, q) {
		err := s.Submit(name, func(op *Op) error {
			defer op.Raw()
			return op.CopyEnd(src, Read, 0, size)
		})
		if err != nil {
			return err
		}
	}
	earlier := q.coverage()
	if err := f(); err != nil {
		return err
	}
	return earlier.report()
}

// Synchronize waits for every stream. It does not call cuCtxSynchronize, which
// would break any capture in progress and cannot be cancelled.
func (d *Device) Synchronize(ctx context.Context) error {
	if err := d.Usable(); err != nil {
		return err
	}
	var marks []coverage
	for _, q := range d.allQueues() {
		m, err := q.end(ctx)
		if err != nil {
			return err
		}
		q.wantFence.Store(true)
		marks = append(marks, m)
	}
	for i, m := range marks {
		if err := m.Wait(ctx); err != nil {
			for _, rest := range marks[i+1:] {
				_ = rest.Wait(ctx) // It ends at once, and abandons what is left.
			}
			return err
		}
	}
	var panics []*kernelPanic
	for _, m := range marks { // Several streams may follow one failure, which is to be named once.
		panics = append(panics, m.reportPanics()...)
	}
	d.mu.Lock()
	panics = append(d.office.report(), panics...)
	failures := d.orphaned.unreported()
	d.orphaned = nil
	d.mu.Unlock()
	for _, m := range marks {
		m.clearList()
		failures = append(failures, m.list...)
	}
	return errors.Join(joinPanics(panics), failures.err())
}

// idle reports whether all the streams have finished their work.
func (d *Device) idle() bool {
	for _, q := range d.allQueues() {
		if ok, _ := (Mark{q, q.submitted.Load()}).Poll(); !ok {
			return false
		}
	}
	return true
}
