package core

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/sys/libcuda"
)

// A Capture collects what the work on its streams touches.
type Capture struct {
	cause atomic.Pointer[error] // the first reason for it to fail

	mu         sync.Mutex
	ended      bool
	members    []*queue // the stream it began on, then the forks
	held       map[*Resource]struct{}
	workspaces map[*queue]*Resource
	set        *Set
}

// A Set is everything that a graph uses. It does not change, and is shared by
// the graph, its clones and their executables.
type Set struct {
	res       *Resource
	callbacks []*hostFunc
}

// Retain adds a reference to a set that the caller knows to be alive.
func (s *Set) Retain() *Set {
	s.res.retain()
	return s
}

// Release drops a reference.
func (s *Set) Release() error { return s.res.Release() }

// UseSet keeps a graph's resources alive until this launch of it is finished,
// and sends its callbacks' failures to this stream.
func (op *Op) UseSet(s *Set) error {
	for _, f := range s.callbacks {
		f.failures.Store(&op.q.failures)
	}
	return op.useResource(s.res)
}

// Capture records the work that body gives the stream. However body ends, the
// stream and its forks are out of capture afterwards.
func (s *Stream) Capture(name string, body func() error) (graph libcuda.CUgraph, set *Set, err error) {
	c, err := s.beginCapture()
	if err != nil {
		return 0, nil, Wrap(name, err)
	}
	returned := false
	defer func() {
		if value := recover(); value != nil {
			_ = c.fail(panicError("the capture's body", value))
		} else if !returned {
			_ = c.fail(errors.New("the capture's body called runtime.Goexit"))
		}
		if graph, set, err = c.end(); err != nil {
			err = &Error{name, err}
		}
	}()
	if err := body(); err != nil {
		c.bodyFailed(err)
	}
	returned = true
	return 0, nil, nil
}

func (s *Stream) beginCapture() (*Capture, error) {
	q, err := s.open()
	if err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.capture.Load() != nil {
		return nil, Errorf(ErrCapturing, "the stream is already being captured")
	}
	c := &Capture{held: map[*Resource]struct{}{}, set: &Set{res: (&Resource{What: "graph", Dev: q.dev}).start()}}
	// Only relaxed mode lets the goroutine change threads, and leaves other
	// goroutines free to allocate.
	err = c.join(q, func() error { return libcuda.StreamBeginCapture(q.raw, libcuda.CU_STREAM_CAPTURE_MODE_RELAXED) })
	return c, q.dev.observe(err)
}

// join makes q a member, by way of the driver call enter. The caller holds q.mu.
func (c *Capture) join(q *queue, enter func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return errCaptureOver
	}
	if !q.res.retain() {
		return closedError("stream")
	}
	err := q.seal(true)
	if err == nil {
		err = q.dev.bound(enter)
	}
	if err != nil {
		_ = q.seal(false)
		reaper.release(q.res) // The last release would take q.mu.
		return err
	}
	q.capture.Store(c)
	c.members = append(c.members, q)
	return nil
}

var errCaptureOver = Invalidf("the event was last recorded in a capture that has ended")

func (c *Capture) end() (libcuda.CUgraph, *Set, error) {
	c.mu.Lock()
	c.ended = true
	members := c.members
	c.mu.Unlock()

	for _, q := range members {
		q.mu.Lock()
	}
	origin := members[0]
	var graph libcuda.CUgraph
	err := origin.dev.observe(origin.dev.bound(func() error { return libcuda.StreamEndCapture(origin.raw, &graph) }))
	// Events that were recorded in the capture still point to c.
	set := c.set
	c.members, c.held, c.workspaces, c.set = nil, nil, nil, nil
	for _, q := range members {
		q.capture.Store(nil)
		q.op.capture = nil
		_ = q.seal(false)
		q.mu.Unlock()
	}
	for _, q := range members {
		q.res.releaseAnywhere()
	}

	if cause := c.cause.Load(); cause != nil {
		err = *cause
	} else if errors.Is(err, libcuda.CUDA_ERROR_STREAM_CAPTURE_UNJOINED) {
		err = fmt.Errorf("a forked stream was left unjoined; end the body with s.WaitStream(fork): %w", err)
	}
	if err == nil {
		return graph, set, nil
	}
	if graph != 0 {
		_ = origin.dev.bound(func() error { return libcuda.GraphDestroy(graph) })
	}
	set.res.releaseAnywhere()
	return 0, nil, err
}

// fail makes the capture fail with err, unless it has an earlier cause, and
// returns err.
func (c *Capture) fail(err error) error {
	c.cause.CompareAndSwap(nil, &err)
	return err
}

// bodyFailed records the body's error, beside an earlier cause that it hides.
func (c *Capture) bodyFailed(err error) {
	if cause := c.cause.Load(); cause != nil && !errors.Is(err, unnamed(*cause)) {
		err = fmt.Errorf("%w; the body then returned: %w", *cause, err)
	}
	c.cause.Store(&err)
}

// noteError fails the capture over an operation's error, unless the operation
// was refused for its arguments and so left the capture as it was.
func (c *Capture) noteError(err error) {
	if err != nil && !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrClosed) {
		_ = c.fail(err)
	}
}

func (c *Capture) failure() error {
	if cause := c.cause.Load(); cause != nil {
		return fmt.Errorf("the capture has already failed: %w", *cause)
	}
	return nil
}

// hold adds r to the set.
func (c *Capture) hold(r *Resource) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.held[r]; ok {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refs == 0 {
		return closedError(r.What)
	}
	r.refs++
	c.held[r] = struct{}{}
	set := c.set.res
	set.children = append(set.children, r)
	for _, birth := range r.births {
		if i := slices.IndexFunc(set.births, func(m Mark) bool { return m.q == birth.q }); i >= 0 {
			set.births[i].seq = max(set.births[i].seq, birth.seq)
		} else if !birth.passed() {
			set.births = append(set.births, birth)
		}
	}
	return nil
}

func (c *Capture) workspace(q *queue) *Resource {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.workspaces[q]
}

func (c *Capture) setWorkspace(q *queue, r *Resource) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.workspaces == nil {
		c.workspaces = map[*queue]*Resource{}
	}
	c.workspaces[q] = r
}
