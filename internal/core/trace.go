package core

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Call is where in a program some work was queued or captured.
type Call struct {
	Name  string    // of the operation, such as "cublas.Gemm"
	Label string    // from graph.Label
	Stack []uintptr // as from runtime.Callers
}

func callHere(name string) Call {
	var room [64]uintptr
	return Call{Name: name, Stack: slices.Clone(room[:runtime.Callers(3, room[:])])}
}

// A Tracer is told of every operation that is queued to run.
type Tracer interface {
	// Begin comes before an operation's driver calls, and End after them on the same thread. Pairs may nest.
	Begin(Call, *Executable)
	End()
	// BeforeUpload comes before an operation first launches or uploads an executable, and may queue work.
	BeforeUpload(*Op) error
}

// An Executable is a graph that an operation launches. Each launch gives the same one, until it is updated.
type Executable struct {
	Raw libcuda.CUgraphExec
	// Made counts the outermost nodes of the graph that it was instantiated from, with those that had been removed.
	Made int
	// Each calls f for the nodes of the graph that it came from, as far as they still exist, with their paths. The outermost
	// come first. Then, for each node, come those of all its bodies, followed in the same way by those within them.
	// It may be called only within [Tracer.Begin].
	Each func(f func(node libcuda.CUgraphNode, path []int, captured Call))
}

var tracer atomic.Pointer[Tracer]

// SetTracer makes t the process's tracer, or with nil ends the tracing. Operations that have
// begun still go to the old one.
func SetTracer(t Tracer) {
	if t == nil {
		tracer.Store(nil)
	} else {
		tracer.Store(&t)
	}
}

// Tracing reports whether there is a tracer.
func Tracing() bool { return tracer.Load() != nil }

// traced runs f, which makes the driver calls of an operation, and tells the tracer if there is one.
func (q *queue) traced(name string, launched *Executable, f func() error) error {
	t := tracer.Load()
	if t == nil || q.capture.Load() != nil {
		return f()
	}
	call := callHere(name)
	if label := q.label.Load(); label != nil {
		call.Label = *label
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	(*t).Begin(call, launched)
	defer (*t).End()
	return f()
}

// TraceLaunch runs f, which launches a graph, and tells the tracer of its nodes.
func (op *Op) TraceLaunch(name string, launched *Executable, f func() error) error {
	return op.q.traced(name, launched, f)
}

// TraceUpload tells the tracer, if there is one, that the driver is about to upload an executable.
func (op *Op) TraceUpload() error {
	if t := tracer.Load(); t != nil {
		return (*t).BeforeUpload(op)
	}
	return nil
}

// Labelled runs f, and gives a label to the traces of the stream's operations meanwhile. Labels nest.
func (s *Stream) Labelled(label string, f func() error) error {
	if !Tracing() {
		return f()
	}
	outer := s.q.label.Load()
	if outer != nil {
		label = *outer + "/" + label
	}
	s.q.label.Store(&label)
	defer s.q.label.CompareAndSwap(&label, outer)
	return f()
}

// BetweenOperations runs f while no stream is in the midst of an operation, and no goroutine in the driver. It does without
// a stream or a call that is not free within a second, as when a queue is full, and without a call on a graph after ten.
func BetweenOperations(f func()) {
	var queues []*queue
	for _, d := range Opened() {
		queues = append(queues, d.allQueues()...)
	}
	slices.SortFunc(queues, func(a, b *queue) int { return cmp.Compare(a.res.id, b.res.id) }) // as in SubmitAll
	for _, q := range queues {
		if takes(q.mu.TryLock, time.Second) {
			defer q.mu.Unlock()
		}
	}
	if takes(ffi.GraphCalls.TryLock, 10*time.Second) {
		defer ffi.GraphCalls.Unlock()
	}
	ffi.Pause(time.Second, f)
}

func takes(tryLock func() bool, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return Poll(ctx, func() (bool, error) { return tryLock(), nil }) == nil
}

// AwaitAll waits for the work that has been queued on every device. It leaves that work's failures
// for the program's own waits to report.
func AwaitAll(ctx context.Context) error {
	var ends []Mark
	for _, d := range Opened() {
		for _, q := range d.allQueues() {
			end, err := q.end(ctx)
			if err != nil {
				return err
			}
			ends = append(ends, end.Mark)
		}
	}
	for _, end := range ends {
		// Mark.Wait would tell the simulator to give up on the work, if ctx ends first.
		if err := Poll(ctx, end.Poll); err != nil {
			return err
		}
	}
	return nil
}
