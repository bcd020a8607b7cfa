package core

import (
	"cmp"
	"errors"
	"runtime"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/device"
	"github.com/cugo/cugo/sys/libcuda"
)

// An Op is one submission to a stream. It is valid only inside the function given to
// [Stream.Submit], and has the stream to itself.
//
// The function first declares what the work uses, with [Op.Span] and its like. It then takes
// the driver's stream from [Op.Raw], and queues the work.
type Op struct {
	q       *queue
	capture *Capture // that records the work, or nil
	foreign bool     // code other than cugo's is capturing the stream
	bound   bool     // the stream's context is current
	lending bool     // it is declaring what raw calls will use
	binding device.Binding

	claims    []claim
	entered   int      // how many of the claims have been entered in their ledgers
	conflicts frontier // the work on other streams that they must follow
	wantsNews bool     // a ledger has grown, and needs to know what has finished
	orderErr  error    // why the stream could not be made to wait
	group     []*Op    // all the operations of a SubmitAll
	step      *step    // its record in a capture that has forks

	births []Mark      // room for useResource
	held   []*Resource // references to drop when it has ended
	calls  *outcome    // of the callbacks that it queues

	mailboxes []*mailbox // of the graph that it is about to launch

	notes        notes // in a capture
	scratchSlots int
}

// An opKind says what must be checked and set up before an operation. It is a set of these.
type opKind uint8

const (
	// An allocation takes no time on the GPU, so a fence that is wanted can come after it.
	// It adds nothing to a capture, so any goroutine may make one meanwhile.
	allocation opKind = 1 << iota
	// Bookkeeping is for a stream that the caller keeps alive. It goes ahead even if the user
	// has closed the stream, or its scope has failed.
	bookkeeping
	// oneCall is explained at SubmitCall.
	oneCall
)

// Submit queues work. It runs f, on behalf of the named operation, with the stream locked and
// its context current.
func (s *Stream) Submit(name string, f func(*Op) error) error { return s.submit(name, 0, f) }

// SubmitCall is [Stream.Submit] for an f whose one driver call takes its context from the stream,
// as a launch does. The context is then made current only if the driver refuses the call, and f
// is run again. Making it current every time would add a tenth to an allocation.
func (s *Stream) SubmitCall(name string, f func(*Op) error) error { return s.submit(name, oneCall, f) }

// SubmitAll is [Stream.Submit] for one operation on several streams, which may
// repeat. f gets an Op for each. The work may wait for other streams, as a collective does.
func SubmitAll(name string, streams []*Stream, f func(map[*Stream]*Op) error) error {
	for _, s := range streams {
		if _, err := s.open(); err != nil {
			return s.Fail(name, err)
		}
		s.FenceNext()
	}
	// Every caller takes the streams' locks in one order. Two references may lead to one queue.
	sorted := slices.SortedFunc(slices.Values(streams), func(a, b *Stream) int { return cmp.Compare(a.q.res.id, b.q.res.id) })
	sorted = slices.CompactFunc(sorted, func(a, b *Stream) bool { return a.q == b.q })
	ops := make(map[*Stream]*Op, len(streams))
	for _, s := range streams {
		ops[s] = &s.q.op
	}
	var group []*Op
	var submitRest func() error
	submitRest = func() error {
		if len(group) < len(sorted) {
			return sorted[len(group)].Submit(name, func(op *Op) error {
				group = append(group, op)
				return submitRest()
			})
		}
		for _, op := range group {
			op.group = group
		}
		return f(ops)
	}
	return fault.Wrap(name, submitRest())
}

// submit is the one path onto a stream.
func (s *Stream) submit(name string, kind opKind, f func(*Op) error) (err error) {
	if kind&bookkeeping == 0 {
		if _, err := s.open(); err != nil {
			return s.Fail(name, err)
		}
	}
	q := s.q
	q.mu.Lock()
	op := &q.op
	op.capture, op.foreign = q.capture.Load(), false
	if q.closed || op.capture != nil && kind&allocation == 0 && !s.mayRecord(op.capture) {
		refusal := errOthersCapture
		if q.closed {
			refusal = fault.Closed("stream")
		}
		q.mu.Unlock()
		return s.Fail(name, refusal)
	}
	defer op.end(s, name, &err)
	if kind&oneCall == 0 || op.capture != nil || q.shared.Load() || q.wantFence.Load() {
		if err := op.start(kind); err != nil {
			return err
		}
	}
	if Tracing() && kind&allocation == 0 {
		return q.traced(name, nil, func() error { return op.retryBound(f, f(op)) })
	}
	if err = f(op); err != nil {
		return op.retryBound(f, err)
	}
	return nil
}

// start sets an operation up, with the stream locked. end must follow, even if it fails.
func (op *Op) start(kind opKind) error {
	q := op.q
	// A borrowed stream may be the default one, which has no context of its own. A capture has
	// no second try, so it must not meet the context of device 0, which stays on threads, with
	// another device's stream.
	if kind&oneCall == 0 || q.shared.Load() || op.capture != nil && q.dev.Ordinal != 0 {
		if err := op.bind(); err != nil {
			return err
		}
	}
	if op.capture != nil {
		if q.paused.Load() > 0 {
			return cmp.Or(op.capture.failure(), errPaused)
		}
		if q.share != nil { // The graph's kernels run on it too.
			if err := op.capture.hold(q.share); err != nil {
				return err
			}
		}
		return op.capture.failure()
	}
	op.foreign = op.bound && q.capturedByOthers()
	if op.foreign {
		op.binding.Relax()
	}
	if kind&allocation == 0 && q.wantFence.Load() {
		return q.fence()
	}
	return nil
}

var errPaused = fault.Errorf(fault.ErrCapturing, "the body of a conditional must use the stream that it is given, not the outer one")

// bind makes the stream's context current until the operation ends.
func (op *Op) bind() error {
	op.bound = true
	return op.binding.Enter(&op.q.dev.GPU)
}

// retryBound runs f again with the context current, if its lack may be the cause of err.
func (op *Op) retryBound(f func(*Op) error, err error) error {
	if _, refused := errors.AsType[libcuda.CUresult](err); !refused || op.bound || op.capture != nil {
		return err
	}
	if err := op.bind(); err != nil {
		return err
	}
	return f(op)
}

// end unlocks the stream, and completes the operation's error.
func (op *Op) end(s *Stream, name string, err *error) {
	if op.bound || op.step != nil || op.TakesNotes() || *err != nil || op.orderErr != nil {
		*err = op.settle(s, name, *err)
	}
	q, held := op.q, op.held
	op.claims, op.entered, op.held = op.claims[:0], 0, nil
	if op.capture == nil {
		q.submitted.Add(1) // Even a failed operation may have left marks at its number.
		if q.borrowed {
			// Its owner may begin a capture at any time, and then it is too late for a fence.
			_ = q.dev.Observe(q.fence())
		}
	}
	q.mu.Unlock()
	for _, r := range held { // With the stream unlocked, the frees can follow the work on it.
		*err = cmp.Or(*err, s.Fail(name, r.Release()))
	}
}

// settle is the part of end that a plain launch does not need.
func (op *Op) settle(s *Stream, name string, err error) error {
	if err == nil && op.notes.begun { // Other streams may follow the operation once its step has ended.
		err = op.endNodes(name)
	}
	if op.step != nil {
		op.noteOrderError(op.endStep())
	}
	if op.bound {
		op.binding.Leave()
	}
	err = cmp.Or(err, op.orderErr)
	if err != nil {
		err = op.failed(s, name, err)
	}
	op.bound, op.orderErr, op.group, op.calls, op.notes, op.scratchSlots = false, nil, nil, nil, notes{}, 0
	return err
}

// failed tells the device, the capture and the scope of an operation's error, and returns it by name.
func (op *Op) failed(s *Stream, name string, err error) error {
	if op.calls != nil {
		op.calls.withdraw()
	}
	err = s.Fail(name, op.q.dev.Observe(err))
	if op.capture != nil {
		op.capture.noteError(err)
	}
	return err
}

// Raw returns the driver's stream, after making it wait for the work on other streams that
// conflicts with what the operation has declared. If it cannot, the operation fails when it ends.
func (op *Op) Raw() libcuda.CUstream {
	if op.entered < len(op.claims) {
		op.order()
	}
	if op.TakesNotes() {
		op.beginNodes()
	}
	return op.q.raw
}

// FenceNext puts a fence before the stream's next operation. It is for one that may wait for
// something which in turn waits for the stream's earlier work: without the fence, that second
// wait would cover the operation too, and neither would end. s may be nil.
func (s *Stream) FenceNext() {
	if s != nil && s.q != nil {
		s.q.wantFence.Store(true)
	}
}

// FenceAfter says that somebody is likely to wait for this operation, and should not have
// to wait for the stream's later work too.
func (op *Op) FenceAfter() {
	if !op.q.wantFence.Load() { // A store is far slower.
		op.q.wantFence.Store(true)
	}
}

// Local returns the stream's own value of type T, which starts as zero. It is on the heap, so
// it suits what a call would otherwise allocate each time, such as memory that C points to.
func Local[T any](op *Op) *T {
	for _, local := range op.q.locals {
		if value, ok := local.(*T); ok {
			return value
		}
	}
	value := new(T)
	op.q.locals = append(op.q.locals, value)
	return value
}

// Device returns the stream's device.
func (op *Op) Device() *Device { return op.q.dev }

// Mark returns the place just after this operation.
func (op *Op) Mark() Mark { return Mark{op.q, op.q.submitted.Load() + 1} }

// Capturing reports whether the stream is being captured, by anyone.
func (op *Op) Capturing() bool { return op.capture != nil || op.foreign }

// StreamIsBusy reports whether the stream may have unfinished work from before this operation, behind
// which its calls can block. Another goroutine may ask, as long as it keeps the operation from ending.
// cuStreamQuery would be exact, but it waits for a call that is stuck on that stream.
func (op *Op) StreamIsBusy() bool {
	if op.Capturing() {
		return false
	}
	idle, _ := Mark{op.q, op.q.submitted.Load()}.Poll() // A lost device counts as idle.
	return !idle
}

// NotCaptured returns an error, which also fails the capture, if the stream is
// being captured.
func (op *Op) NotCaptured(action string) error {
	if op.Capturing() {
		return fault.Capturing(action)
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

// covers reports whether r is open and is kept alive for this operation already: by a mark
// since the stream's last fence, or by its capture. That holds even if r is closed a moment later.
func (op *Op) covers(r *Resource) bool {
	return *op.q.markedSlot(r) == r.id && !r.closed.Load()
}

func (t *timeline) markedSlot(r *Resource) *uint64 { return &t.marked[r.id%uint64(len(t.marked))] }

// useResource is [Op.Use] for a resource that may have no handle. If another stream has
// allocated it, the operation waits for that.
func (op *Op) useResource(r *Resource) error {
	if op.capture != nil {
		err := op.capture.hold(r)
		if r.tenant != nil {
			r.tenant.visit(op)
		}
		if err == nil {
			*op.q.markedSlot(r) = r.id
		}
		return err
	}
	births, ok := r.noteUse(op.Mark(), op.births[:0])
	if !ok {
		return fault.Closed(r.What)
	}
	*op.q.markedSlot(r) = r.id
	if len(births) == 0 || op.foreign {
		return nil
	}
	op.births = births
	defer clear(births)
	return op.q.dev.Bound(func() error {
		for _, m := range births {
			if err := m.precede(op.q.raw); err != nil {
				return err
			}
		}
		return nil
	})
}
