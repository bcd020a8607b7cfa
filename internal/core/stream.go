package core

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Stream is the user's reference to a queue.
type Stream struct {
	h     *Handle
	q     *queue
	given *Capture // whose body was given this value; see mayRecord
	scope *Scope   // that it was made for, or nil
}

// A queue is a driver stream. Resources refer to it, never to the Stream, so
// that a forgotten Stream can be collected.
type queue struct {
	timeline
	res      *Resource
	borrowed bool
	green    libcuda.CUgreenCtx      // the share's raw handle
	share    *Resource               // that its kernels run on, or nil for the whole device
	capture  atomic.Pointer[Capture] // written under mu
	paused   atomic.Int32            // see Stream.Paused
	lent     atomic.Int32            // the calls of Lend in progress outside a capture
	history  history
	launched laneMemory // see Stream.Lane

	mu        sync.Mutex // held for the length of an operation
	closed    bool
	member    int // its place among the streams of its capture
	op        Op
	workspace *Resource
	spares    spares
	locals    []any // see Local

	follows      frontier   // the work on other streams that its claims have made it wait for
	followsSteps frontier   // the same within its capture, where events count too
	captured     claimList  // what its work in that capture reads and writes
	previous     *Operation // see Operation.Previous

	label atomic.Pointer[string] // see Stream.Labelled
}

func newQueue(d *Device, raw libcuda.CUstream) *queue {
	q := &queue{timeline: timeline{dev: d, raw: raw}}
	q.op.q = q
	return q
}

// NewStream creates a stream. The caller has the context current.
func NewStream(d *Device, priority int32) (*Stream, error) {
	var raw libcuda.CUstream
	if err := libcuda.StreamCreateWithPriority(&raw, uint32(libcuda.CU_STREAM_NON_BLOCKING), priority); err != nil {
		return nil, err
	}
	return adoptStream(d, raw, false), nil
}

// BorrowStream wraps another owner's stream. The caller has the context current.
func BorrowStream(d *Device, raw libcuda.CUstream) (*Stream, error) {
	if raw == libcuda.CU_STREAM_PER_THREAD {
		return nil, fault.Invalidf("the per-thread stream cannot be borrowed, because goroutines change threads")
	}
	var ctx libcuda.CUcontext
	if err := libcuda.StreamGetCtx(raw, &ctx); err != nil {
		return nil, err
	}
	if ctx != d.Context {
		return nil, fault.Invalidf("the stream is not in the primary context of device %d", d.Ordinal)
	}
	return adoptStream(d, raw, true), nil
}

// liveStreams counts those of all devices that are open or still have work.
var liveStreams atomic.Int32

func adoptStream(d *Device, raw libcuda.CUstream, borrowed bool) *Stream {
	q := newQueue(d, raw)
	q.borrowed = borrowed
	q.shared.Store(borrowed)
	q.res = &Resource{What: "stream", Dev: d, onRetire: q.retire, Free: q.free}
	d.mu.Lock()
	d.queues[q] = struct{}{}
	d.mu.Unlock()
	liveStreams.Add(1)
	return &Stream{h: NewHandle(q.res), q: q}
}

// retire ends submissions. After it nothing touches the raw stream but free,
// so the owner of a borrowed one may destroy it.
func (q *queue) retire() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	_ = q.dev.Observe(q.seal(true)) // Only a lost device fails here.
	q.res.uses = append(q.res.uses, Mark{q, q.submitted.Load()})
}

func (q *queue) free() (err error) {
	liveStreams.Add(-1)
	d := q.dev
	d.mu.Lock()
	delete(d.queues, q)
	d.orphaned = slices.Concat(d.orphaned, q.coverage().list).unreported()
	d.office.adopt(&q.panics)
	d.mu.Unlock()
	q.returnSpares()
	if q.workspace != nil {
		err = q.workspace.Release()
	}
	if !q.borrowed {
		err = errors.Join(err, libcuda.StreamDestroy(q.raw))
	}
	return err
}

// open returns the queue if the caller may use it now.
func (s *Stream) open() (*queue, error) {
	if s == nil || s.q == nil {
		return nil, fault.Unset("stream")
	}
	if s.scope != nil {
		if err := s.scope.refusal(); err != nil {
			return nil, err
		}
	}
	if err := s.h.Err(); err != nil {
		return nil, err
	}
	return s.q, s.q.dev.Usable()
}

// outsideCapture is open for an action that cannot be captured. If a capture's body tries
// it, the capture fails too, since the graph would silently lack the action. For any other
// goroutine, the action's operations are refused one by one, and a wait covers the work
// from before the capture.
func (s *Stream) outsideCapture(action string) (*queue, error) {
	q, err := s.open()
	if err != nil {
		return nil, err
	}
	if c := q.capture.Load(); c != nil && s.mayRecord(c) {
		return nil, c.fail(fault.Capturing(action))
	}
	if q.shared.Load() {
		err = q.dev.Bound(func() error {
			if q.capturedByOthers() {
				return fault.Capturing(action)
			}
			return nil
		})
	}
	return q, err
}

// capturedByOthers reports whether other code is capturing the stream. The
// caller has the context current.
func (q *queue) capturedByOthers() bool {
	if !q.shared.Load() {
		return false
	}
	q.fenceMu.Lock()
	defer q.fenceMu.Unlock()
	return q.foreignCapture()
}

// Handle returns the stream's handle, or nil.
func (s *Stream) Handle() *Handle {
	if s == nil {
		return nil
	}
	return s.h
}

// Raw returns the driver's handle, or 0 if there is none.
func (s *Stream) Raw() libcuda.CUstream {
	if s == nil || s.q == nil || s.h.Err() != nil {
		return 0
	}
	s.q.shared.Store(true)
	return s.q.raw
}

// Priority asks the driver for the stream's priority.
func (s *Stream) Priority(name string) (int, error) {
	q, err := s.open()
	if err != nil {
		return 0, fault.Wrap(name, err)
	}
	var priority int32
	err = s.h.Do(name, func() error { return libcuda.StreamGetPriority(q.raw, &priority) })
	return int(priority), err
}

// Borrowed reports whether other code made a stream that has a handle.
func (s *Stream) Borrowed() bool { return s.q.borrowed }
