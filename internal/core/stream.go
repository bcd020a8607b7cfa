package core

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/sys/libcuda"
)

// A Stream is the user's reference to a queue.
type Stream struct {
	h *Handle
	q *queue
}

// A queue is a driver stream. Resources refer to it, never to the Stream, so
// that a forgotten Stream can be collected.
type queue struct {
	timeline
	res      *Resource
	borrowed bool
	inlines  bool                    // see maxInline
	capture  atomic.Pointer[Capture] // written under mu
	paused   atomic.Int32            // see Stream.Paused
	failures failures

	mu        sync.Mutex // held for the length of an operation
	closed    bool
	op        Op
	workspace *Resource
	locals    []local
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
		return nil, Invalidf("the per-thread stream cannot be borrowed, because goroutines change threads")
	}
	var ctx libcuda.CUcontext
	if err := libcuda.StreamGetCtx(raw, &ctx); err != nil {
		return nil, err
	}
	if ctx != d.Context {
		return nil, Invalidf("the stream is not in the primary context of device %d", d.Ordinal)
	}
	return adoptStream(d, raw, true), nil
}

func adoptStream(d *Device, raw libcuda.CUstream, borrowed bool) *Stream {
	q := newQueue(d, raw)
	q.borrowed = borrowed
	q.inlines = d.Driver.Major >= 13 && !borrowed // That may be the default stream, which takes no batch.
	q.shared.Store(borrowed)
	q.res = &Resource{What: "stream", Dev: d, onRetire: q.retire, Free: q.free}
	d.mu.Lock()
	d.queues[q] = struct{}{}
	d.mu.Unlock()
	return &Stream{NewHandle(q.res), q}
}

// retire ends submissions. After it nothing touches the raw stream but free,
// so the owner of a borrowed one may destroy it.
func (q *queue) retire() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	_ = q.dev.observe(q.seal(true)) // Only a lost device fails here.
	q.res.uses = append(q.res.uses, Mark{q, q.submitted.Load()})
}

func (q *queue) free() (err error) {
	d := q.dev
	d.mu.Lock()
	delete(d.queues, q)
	d.orphaned.add(q.failures.take())
	d.mu.Unlock()
	for _, l := range q.locals {
		l.drop()
	}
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
		return nil, Unset("stream")
	}
	if err := s.h.Err(); err != nil {
		return nil, err
	}
	return s.q, s.q.dev.usable()
}

// outsideCapture is open for an action that cannot be captured. Trying it
// fails the capture too, since the graph would silently lack the action.
func (s *Stream) outsideCapture(action string) (*queue, error) {
	q, err := s.open()
	if err != nil {
		return nil, err
	}
	if c := q.capture.Load(); c != nil {
		return nil, c.fail(capturingError(action))
	}
	if q.shared.Load() {
		err = q.dev.bound(func() error {
			if q.capturedByOthers() {
				return capturingError(action)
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

// Capturing reports whether the stream is part of a capture begun by [Stream.Capture].
func (s *Stream) Capturing() bool {
	return s != nil && s.q != nil && s.q.capture.Load() != nil
}

// Priority asks the driver for the stream's priority.
func (s *Stream) Priority(name string) (int, error) {
	q, err := s.open()
	if err != nil {
		return 0, Wrap(name, err)
	}
	var priority int32
	err = s.h.Do(name, func() error { return libcuda.StreamGetPriority(q.raw, &priority) })
	return int(priority), err
}

// Lend runs f with the raw stream and the context current, and counts what f
// submits as a use of the handles. No lock is held while f runs.
func (s *Stream) Lend(name string, handles []*Handle, f func(libcuda.CUstream) error) error {
	err := s.Submit(name, func(op *Op) error {
		op.Device().ExpectOutput()
		for _, h := range handles {
			if err := op.Use(h); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return Wrap(name, s.h.Hold(func() error { return s.q.lend(name, handles, f) }))
}

func (q *queue) lend(name string, handles []*Handle, f func(libcuda.CUstream) error) error {
	if len(handles) > 0 {
		return handles[0].Hold(func() error {
			// The mark must follow f's work, even if f panics or closes the handle.
			defer func() { _ = q.submit(name, ordinary, func(op *Op) error { return op.useResource(handles[0].res) }) }()
			return q.lend(name, handles[1:], f)
		})
	}
	defer func() { _ = q.submit(name, ordinary, func(*Op) error { return nil }) }()
	err := q.dev.Do(name, func() error { return f(q.raw) })
	if c := q.capture.Load(); c != nil {
		c.noteError(err)
	}
	return err
}
