package cuda_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestRawWorkKeepsItsBufferAlive(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	other := gt.Own(dev.NewStream())(t)
	overwrite(t, s)
	src, dst := gt.Get(cuda.Upload(s, count[int32](words)))(t), gt.Own(cuda.Alloc[int32](s, words))(t)
	release := k.Block(t, other)
	gt.Do(t, other.Do(func(raw libcuda.CUstream) error {
		from := src.Raw()
		return errors.Join(src.Close(), libcuda.MemcpyDtoDAsync(dst.Raw(), from, 4*words, raw))
	}, src, dst))
	overwrite(t, s)
	gt.Do(t, s.Synchronize(t.Context()))
	release()
	gt.Holds(t, other, dst, count[int32](words)...)
	gt.Refused(t, s.Do(func(libcuda.CUstream) error { return nil }, src), cuda.ErrClosed)
}

func TestAWaitCoversWorkQueuedThroughRaw(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	raw := s.Raw()
	gt.Do(t, s.Synchronize(t.Context()))
	release := k.Block(t, gt.Own(dev.BorrowStream(raw))(t)) // s does not see this launch
	gt.Refused(t, s.Synchronize(soon(t)), context.DeadlineExceeded)
	release()
	gt.Do(t, s.Synchronize(t.Context()))
}

func TestBorrowedObjects(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	var stream libcuda.CUstream
	var event libcuda.CUevent
	var addr libcuda.CUdeviceptr
	gt.Do(t, dev.Do(func() error {
		return errors.Join(libcuda.StreamCreate(&stream, 1), libcuda.EventCreate(&event, 0), libcuda.MemAlloc(&addr, 8))
	}))
	gt.Refused(t, gt.Err(cuda.Borrow[int32](dev, addr+1, 1, nil)), cuda.ErrInvalid, "aligned")
	gt.Refused(t, gt.Err(cuda.Borrow[int32](dev, 4096, 1, nil)), cuda.ErrInvalid, "knows no memory")
	gt.Refused(t, gt.Err(dev.BorrowStream(libcuda.CU_STREAM_PER_THREAD)), cuda.ErrInvalid, "per-thread")

	var released atomic.Int32
	x := gt.Get(cuda.Borrow[int32](dev, addr, 2, func() { released.Add(1) }))(t)
	borrowed, e := gt.Get(dev.BorrowStream(stream))(t), gt.Get(dev.BorrowEvent(event))(t)
	y := gt.Own(cuda.Alloc[int32](s, 2))(t)
	gt.Do(t, cuda.Fill(borrowed, x, 4))
	release := k.Block(t, borrowed)
	gt.Do(t, k.Add.Launch(borrowed, cuda.Linear(2), x, int32(1), int32(2)), cuda.Copy(borrowed, y, x), e.Record(borrowed), s.WaitEvent(e),
		x.Close(), e.Close(), borrowed.Close())
	gt.Do(t, dev.Do(func() error { return errors.Join(libcuda.StreamDestroy(stream), libcuda.EventDestroy(event)) }))
	if core.Reap(); released.Load() != 0 {
		t.Error("released while work was queued")
	}
	release()
	gt.Holds(t, s, y, 5, 5)
	if gt.Used(t, dev); released.Load() != 1 {
		t.Errorf("released %d times", released.Load())
	}
	gt.Do(t, dev.Do(func() error { return libcuda.MemFree(addr) }))

	standard := gt.Own(dev.BorrowStream(0))(t)
	gt.Do(t, k.Add.Launch(standard, cuda.Linear(2), y, int32(1), int32(2)))
	gt.Holds(t, standard, y, 6, 6)
}

func TestWorkJoinsAForeignCapture(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x, spare := gt.Own(cuda.Upload(s, []int32{1}))(t), gt.Get(cuda.Alloc[int32](s, 1))(t)
	var graph libcuda.CUgraph
	var exec libcuda.CUgraphExec
	var nodes uintptr
	gt.Do(t, dev.Do(func() error { return libcuda.StreamBeginCapture(s.Raw(), libcuda.CU_STREAM_CAPTURE_MODE_RELAXED) }),
		spare.Close(), k.Add.Launch(s, cuda.Linear(1), x, int32(10), int32(1)))
	gt.Own(cuda.Alloc[int32](s, 1))(t)
	gt.Refused(t, s.Synchronize(t.Context()), cuda.ErrCapturing)
	gt.Refused(t, cuda.Copy(s, x, cuda.Host([]int32{0})), cuda.ErrCapturing)
	time.Sleep(10 * time.Millisecond) // for the reaper to try
	gt.Do(t, dev.Do(func() error {
		return errors.Join(libcuda.StreamEndCapture(s.Raw(), &graph), libcuda.GraphGetNodes(graph, nil, &nodes), libcuda.GraphInstantiate(&exec, graph, 0),
			libcuda.GraphLaunch(exec, s.Raw()), libcuda.GraphExecDestroy(exec), libcuda.GraphDestroy(graph))
	}))
	if gt.Holds(t, s, x, 11); nodes != 1 {
		t.Errorf("%d nodes, want 1", nodes)
	}
}

// A capture in global mode, which is the runtime's default, forbids queries on every thread.
func TestAGlobalCaptureSurvivesWaitsAndCloses(t *testing.T) {
	dev, s := gt.Open(t)
	other, e := gt.Own(dev.NewStream())(t), gt.Own(dev.NewEvent())(t)
	x, spare := gt.Own(cuda.Alloc[int32](s, 1))(t), gt.Get(cuda.Alloc[int32](s, 1))(t)
	gt.Do(t, s.Synchronize(t.Context()), cuda.Fill(other, x, 1), e.Record(other))
	var graph libcuda.CUgraph
	gt.Do(t, dev.Do(func() error {
		began := libcuda.StreamBeginCapture(s.Raw(), libcuda.CU_STREAM_CAPTURE_MODE_GLOBAL)
		y, err := cuda.Alloc[int32](s, 1)
		return errors.Join(began, err, cuda.Fill(s, x, 2), other.Synchronize(t.Context()), e.Synchronize(t.Context()),
			spare.Close(), y.Close(), libcuda.StreamEndCapture(s.Raw(), &graph), libcuda.GraphDestroy(graph))
	}))
	gt.Holds(t, s, x, 1)
}

func TestConflictingCallsOfDoTakeTurns(t *testing.T) {
	dev, s := gt.Open(t)
	add, x := gt.Load(t, dev).Add, gt.Own(cuda.Upload(s, []int32{0}))(t)
	const goroutines, rounds = 4, 50
	var inside atomic.Int32
	var all sync.WaitGroup
	for range goroutines {
		s := gt.Own(dev.NewStream())(t)
		raw := func(libcuda.CUstream) error { // By itself, the launch is ordered with nothing, and its sum is not atomic.
			defer inside.Add(-1)
			if inside.Add(1) > 1 {
				return errors.New("two calls overlap")
			}
			time.Sleep(10 * time.Microsecond)
			return add.Launch(s, cuda.Linear(1), x.Unordered(), int32(1), int32(1))
		}
		all.Go(func() {
			for range rounds {
				if err := s.Do(raw, x); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	gt.Holds(t, s, x, goroutines*rounds)
}

func TestOtherCallsOfDoDoNotWait(t *testing.T) {
	dev, s := gt.Open(t)
	side, x := gt.Own(dev.NewStream())(t), gt.Own(cuda.Alloc[int32](s, 3))(t)
	part := func(i int) *cuda.Buffer[int32] { return gt.Get(x.Slice(i, i+1))(t) }
	nothing := func(libcuda.CUstream) error { return nil }
	gt.Do(t, s.Do(func(libcuda.CUstream) error {
		beside, uses := make(chan error), []cuda.Resource{cuda.Reads(part(0)), part(2)}
		go func() { beside <- side.Do(nothing, uses...) }()
		return errors.Join(<-beside, side.Do(nothing, x))
	}, cuda.Reads(part(0)), part(1)))
}
