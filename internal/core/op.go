package core

import (
	"cmp"
	"runtime"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/sys/libcuda"
)

// An Op is one submission to a stream. It is valid only inside the function
// given to [Stream.Submit], or until [Op.End] or [Op.Leave], and has the stream to itself.
type Op struct {
	q        *queue
	capture  *Capture
	foreign  bool // other code is capturing the stream
	numbered bool // a mark has its number
	waits    []Mark
	held     []*Resource // to release when it has ended
	calls    *outcome    // of the callbacks that it queues

	usedLane     bool // in a capture, it has taken a workspace or scratch memory
	scratchSlots int

	// Scratch space that is already on the heap, where C may point to it.
	binding  binding
	params   paramBuffer
	upload   batchOfOne
	launch   LaunchScratch
	argument unsafe.Pointer
}

// LaunchScratch is room for the arguments of cuLaunchKernelEx.
type LaunchScratch struct {
	Config libcuda.CUlaunchConfig
	Params *unsafe.Pointer
	Attrs  [3]libcuda.CUlaunchAttribute
	Empty  bool // the grid has no blocks, so the driver must not be called
}

// An opKind says what must be set up before an operation.
type opKind int

const (
	ordinary   opKind = iota
	allocation        // it takes no time on the GPU, so a wanted fence can follow it
)

// Submit runs f, on behalf of the named operation, with the context current.
func (s *Stream) Submit(name string, f func(*Op) error) error {
	return s.submit(name, ordinary, f)
}

// SubmitAll is [Stream.Submit] for one operation on several streams, which may
// repeat. f gets an Op for each.
func SubmitAll(name string, streams []*Stream, f func(map[*Stream]*Op) error) error {
	for _, s := range streams {
		if _, err := s.open(); err != nil {
			return Wrap(name, err)
		}
	}
	// Every caller takes the streams' locks in one order.
	streams = slices.Compact(slices.SortedFunc(slices.Values(streams), func(a, b *Stream) int { return cmp.Compare(a.q.res.id, b.q.res.id) }))
	ops := make(map[*Stream]*Op, len(streams))
	var next func(op *Op) error
	next = func(op *Op) error {
		if op != nil {
			ops[streams[len(ops)]] = op
		}
		if len(ops) == len(streams) {
			return f(ops)
		}
		return streams[len(ops)].Submit(name, next)
	}
	return Wrap(name, next(nil))
}

// Begin starts an operation that cannot spare the time of [Stream.Submit]: its
// driver call must take the context from the stream, it must use a resource, and
// nothing in it may panic. The caller ends it with [Op.End]. If Begin returns nil
// or the operation fails, the caller tries again through Submit; but a driver call
// that fails in a capture has spoiled it, and only its error may go through Submit.
func (s *Stream) Begin() *Op { return s.begin(ordinary) }

func (s *Stream) begin(kind opKind) *Op {
	q, err := s.open()
	if err != nil {
		return nil
	}
	q.mu.Lock()
	c := q.capture.Load()
	// A default stream has no context of its own. A capture has no second try, so it must
	// not meet the context of device 0, which stays on threads, with another's stream.
	if q.closed || q.shared.Load() || c == nil && kind != allocation && q.wantFence.Load() ||
		c != nil && (!s.mayRecord(c) || c.cause.Load() != nil || q.paused.Load() > 0 || q.dev.Ordinal != 0) {
		q.mu.Unlock()
		return nil
	}
	q.op.capture, q.op.foreign, q.op.numbered = c, false, false
	return &q.op
}

// End ends an operation from [Stream.Begin]. One whose resources were all covered
// needs no number: it shares that of their marks.
func (op *Op) End() {
	if op.numbered {
		op.q.submitted.Add(1)
	}
	op.q.mu.Unlock()
}

func (s *Stream) submit(name string, kind opKind, f func(*Op) error) error {
	if _, err := s.open(); err != nil {
		return Wrap(name, err)
	}
	err := s.run(name, kind, f)
	runtime.KeepAlive(s)
	return err
}

// run is submit for a stream that is known to be alive, even if it has been closed.
func (s *Stream) run(name string, kind opKind, f func(*Op) error) (err error) {
	op, err := s.enter(name, kind)
	if err != nil {
		return err
	}
	defer op.Leave(name, &err)
	return f(op)
}

// Enter is the first half of [Stream.Submit], for a caller that makes its call from its
// own frame, since each under a call of C costs a mispredicted return. Unless it fails,
// the caller defers [Op.Leave].
func (s *Stream) Enter(name string) (*Op, error) {
	if _, err := s.open(); err != nil {
		return nil, Wrap(name, err)
	}
	defer runtime.KeepAlive(s)
	return s.enter(name, ordinary)
}

func (s *Stream) enter(name string, kind opKind) (*Op, error) {
	q := s.q
	q.mu.Lock()
	if q.closed {
		q.mu.Unlock()
		return nil, Wrap(name, closedError("stream"))
	}
	if c := q.capture.Load(); c != nil && kind != allocation && !s.mayRecord(c) {
		q.mu.Unlock()
		return nil, Wrap(name, errOthersCapture)
	}
	if err := q.op.start(kind); err != nil {
		q.op.Leave(name, &err)
		return nil, err
	}
	return &q.op, nil
}

// start sets an operation up, with the stream locked. Leave must follow, even if it fails.
func (op *Op) start(kind opKind) error {
	q := op.q
	op.capture, op.foreign = q.capture.Load(), false
	if err := op.binding.enter(q.dev); err != nil {
		return err
	}
	if op.capture != nil {
		if err := op.capture.failure(); err != nil {
			return err
		}
		if q.paused.Load() > 0 {
			return Errorf(ErrCapturing, "the body of a conditional must use the stream that it is given, not the outer one")
		}
	}
	if op.foreign = q.capturedByOthers(); op.foreign {
		op.binding.relax()
	}
	if kind != allocation && q.wantFence.Load() {
		return q.fence()
	}
	return nil
}

// Leave ends an operation, and completes its error.
func (op *Op) Leave(name string, err *error) {
	q, held := op.q, op.held
	if op.usedLane && *err == nil {
		*err = op.noteTurn()
	}
	op.binding.leave()
	if *err != nil {
		if op.calls != nil {
			op.calls.withdraw()
		}
		if *err = Wrap(name, q.dev.observe(*err)); op.capture != nil {
			op.capture.noteError(*err)
		}
	}
	op.held, op.calls, op.usedLane, op.scratchSlots = nil, nil, false, 0
	if op.capture == nil {
		q.submitted.Add(1) // Even a failed operation may have left marks at its number.
		if q.borrowed {
			// Its owner may begin a capture at any time, and then it is too late.
			_ = q.dev.observe(q.fence())
		}
	}
	q.mu.Unlock()
	for _, r := range held { // With the stream unlocked, the frees can follow the work on it.
		*err = cmp.Or(*err, Wrap(name, r.Release()))
	}
}

// Raw returns the driver's stream.
func (op *Op) Raw() libcuda.CUstream { return op.q.raw }

// Device returns the stream's device.
func (op *Op) Device() *Device { return op.q.dev }

// Launch returns scratch space for a launch's configuration.
func (op *Op) Launch() *LaunchScratch { return &op.launch }

// Mark returns the place just after this operation.
func (op *Op) Mark() Mark {
	op.numbered = true
	return Mark{op.q, op.q.submitted.Load() + 1}
}

// Capturing reports whether the stream is being captured, by anyone.
func (op *Op) Capturing() bool { return op.capture != nil || op.foreign }

// NotCaptured returns an error, which also fails the capture, if the stream is
// being captured.
func (op *Op) NotCaptured(action string) error {
	if op.Capturing() {
		return capturingError(action)
	}
	return nil
}

// Use keeps h's resource alive until this operation, or the graph that captures
// it, is finished.
func (op *Op) Use(h *Handle) error {
	if op.covers(h.res) {
		return nil
	}
	if err := h.Err(); err != nil {
		return err
	}
	err := op.useResource(h.res)
	runtime.KeepAlive(h)
	return err
}

// covers reports whether r is open and has a mark that serves this operation too,
// or is in its capture already. If it is closed a moment later, that keeps it.
func (op *Op) covers(r *Resource) bool {
	return *op.q.markedSlot(r) == r.id && !r.closed.Load()
}

func (t *timeline) markedSlot(r *Resource) *uint64 { return &t.marked[r.id%uint64(len(t.marked))] }

func (op *Op) useResource(r *Resource) error {
	if op.capture != nil {
		err := op.capture.hold(r)
		if err == nil {
			*op.q.markedSlot(r) = r.id
		}
		return err
	}
	waits, ok := r.noteUse(op.Mark(), op.waits[:0])
	if !ok {
		return closedError(r.What)
	}
	*op.q.markedSlot(r) = r.id
	if len(waits) == 0 || op.foreign {
		return nil
	}
	op.waits = waits
	defer clear(waits)
	return op.q.dev.bound(func() error {
		for _, m := range waits {
			if err := m.precede(op.q.raw); err != nil {
				return err
			}
		}
		return nil
	})
}
