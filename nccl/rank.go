package nccl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libnccl"
)

// A rank is a communicator's state, which outlives the user's reference.
//
// Its communicator is one that does not block, the only kind that NCCL lets another
// thread abort. A call on it returns while a thread of NCCL's does the work, and
// the caller polls for the end of that.
type rank struct {
	dev          *core.Device
	number, size int
	timeout      time.Duration
	order        uint64  // in which to lock
	siblings     []*rank // from NewComms, with this one
	link         core.Link
	grouped      atomic.Bool // a group's body is running

	mu     sync.Mutex   // NCCL allows one call at a time
	handle libnccl.Comm // fixed once the rank has joined
	child  libnccl.Comm // where a split puts its result, at a time of its own

	ending sync.Once
	ended  chan struct{} // closed when it starts to leave or to abort
	left   atomic.Bool   // it was not aborted
	gone   chan struct{} // closed when NCCL is finished with it
}

var ranksMade atomic.Uint64

func newRank(dev *core.Device, number, size int, timeout time.Duration) *rank {
	return &rank{dev: dev, number: number, size: size, timeout: timeout, order: ranksMade.Add(1), ended: make(chan struct{}), gone: make(chan struct{})}
}

// explained adds NCCL's last message to its status.
func explained(err error) error {
	if _, ok := errors.AsType[libnccl.Result](err); ok {
		if text, _ := libnccl.GetLastError(0); text != "" {
			return fmt.Errorf("%w (%s)", err, strings.TrimSpace(text))
		}
	}
	return err
}

// begun drops the status that says that a call goes on in the background.
func begun(err error) error {
	if errors.Is(err, libnccl.NcclInProgress) {
		return nil
	}
	return explained(err)
}

// idle reports whether the last call on a communicator has ended, or how it failed.
func idle(handle libnccl.Comm) (bool, error) {
	var status libnccl.Result
	if err := libnccl.CommGetAsyncError(handle, &status); err != nil || status == libnccl.NcclSuccess {
		return true, explained(err)
	}
	return false, begun(status)
}

// finish waits for the end of the last call. The caller holds mu.
func (r *rank) finish(ctx context.Context) error {
	return core.Poll(ctx, func() (bool, error) {
		if err := r.link.Err(); err != nil {
			return false, err
		}
		return idle(r.handle)
	})
}

// lock takes mu, unless the rank has been aborted.
func (r *rank) lock() error {
	r.mu.Lock()
	err := r.link.Err()
	if err != nil {
		r.mu.Unlock()
	}
	return err
}

// abort aborts the rank and its siblings, and returns the error that stands from now on.
func (r *rank) abort(cause error) error {
	for _, each := range append([]*rank{r}, r.siblings...) {
		each.link.Break(fmt.Errorf("rank %d of %d: %w: %w", each.number, each.size, ErrAborted, cause))
	}
	for _, each := range append([]*rank{r}, r.siblings...) {
		each.end(func() { _ = libnccl.CommAbort(each.handle) })
	}
	return r.link.Err()
}

// longestLeave bounds the waits for NCCL to let go of a communicator.
const longestLeave = 10 * time.Second

// free leaves the communicator, when nothing uses it any more.
func (r *rank) free() error {
	r.left.Store(r.link.Err() == nil)
	r.end(func() {
		ctx, cancel := context.WithTimeout(context.Background(), longestLeave)
		defer cancel()
		if begun(libnccl.CommFinalize(r.handle)) != nil || r.finish(ctx) != nil {
			_ = libnccl.CommAbort(r.handle)
		} else {
			_ = libnccl.CommDestroy(r.handle)
		}
	})
	return nil
}

// end makes the last calls on the communicator, once and in the background. They
// wait for every graph that has captured it to be destroyed, and may wait for other ranks.
func (r *rank) end(last func()) {
	r.ending.Do(func() {
		close(r.ended)
		go func() {
			defer close(r.gone)
			r.mu.Lock() // A call in progress sees the broken link, and no other begins.
			joined := r.handle != 0
			r.mu.Unlock()
			if joined && r.dev.Do("", func() error { last(); return nil }) != nil {
				last() // A device that is lost has no context to give.
			}
		}()
	})
}

func (r *rank) awaitGone() {
	select {
	case <-r.gone:
	case <-time.After(longestLeave):
	}
}

// ticks yields at an interval, until the rank ends.
func (r *rank) ticks(interval time.Duration) func(yield func() bool) {
	return func(yield func() bool) {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-r.ended:
				return
			case <-ticker.C:
				if !yield() {
					return
				}
			}
		}
	}
}

// watchErrors aborts the rank when NCCL has an error for it, since its kernels
// would wait for ever. It keeps away from the driver, which they may be holding up.
func (r *rank) watchErrors() {
	for range r.ticks(20 * time.Millisecond) {
		if !r.mu.TryLock() {
			continue // The caller is polling.
		}
		var err error
		select {
		case <-r.ended:
		default:
			_, err = idle(r.handle)
		}
		r.mu.Unlock()
		if err != nil {
			_ = r.abort(err)
		}
	}
}

// watchTime aborts the rank when work that it has seen queued outlasts the timeout.
func (r *rank) watchTime() {
	if r.timeout == 0 {
		return
	}
	alarm := time.AfterFunc(r.timeout, func() { _ = r.abort(r.timedOut()) })
	defer alarm.Stop()
	ended := r.link.Pending()
	for range r.ticks(min(r.timeout/8+1, time.Second)) {
		if ok, err := ended(); ok || err != nil {
			alarm.Reset(r.timeout)
			ended = r.link.Pending()
		}
	}
}

func (r *rank) timedOut() error {
	return fmt.Errorf("its work did not end within %v, so a rank may be dead or out of step: %w", r.timeout, context.DeadlineExceeded)
}
