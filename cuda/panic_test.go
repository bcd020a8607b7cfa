package cuda_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/panicky"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestAPanicEndsOneThreadAndSaysWhere(t *testing.T) {
	r := panicky.Open(t)
	x := gt.Own(cuda.Upload(r.S, make([]int32, 7)))(t)
	gt.Do(t, r.Mark.Launch(r.S, cuda.Blocks(2, 3), x, 2))
	err := r.S.Synchronize(t.Context())
	p, ok := errors.AsType[*cuda.PanicError](err)
	if !ok || !errors.Is(err, cuda.ErrPanic) || errors.Is(err, cuda.ErrFatal) || len(p.Stack) != 2 {
		t.Fatalf("got %v", err)
	}
	if p.Kernel != "mark[int32]" || p.Block != (cuda.Dim3{X: 1}) || p.Thread != (cuda.Dim3{X: 2}) {
		t.Errorf("got %+v", *p)
	}
	const want = "cuda.Stream.Synchronize: kernel mark[int32]: panic: runtime error: index out of range [7] with length 7, " +
		"at kernels.go:19, in block (1,0,0), thread (2,0,0)\n\tset[int32], at kernels.go:19\n\tmark[int32], at kernels.go:10"
	if err.Error() != want {
		t.Errorf("got  %v\nwant %s", err, want)
	}
	gt.Holds(t, r.S, x, 0, 0, 1, 1, 1, 1, 1)

	gt.Do(t, r.MarkAt.Launch(r.S, cuda.LaunchConfig{}, x, cuda.Null[int32]()))
	gt.Refused(t, r.S.Synchronize(t.Context()), cuda.ErrPanic, "kernel markAt: panic: runtime error: invalid memory address or nil pointer dereference, at kernels.go:15")
}

func TestAPanicReachesEveryWaitThatCoversIt(t *testing.T) {
	r := panicky.Open(t)
	s, ctx, x, other := r.S, t.Context(), r.Word(), r.Word()
	before, after := r.Event(), r.Event()
	early, second, third, unrelated := r.Stream(), r.Stream(), r.Stream(), r.Stream()
	gt.Do(t, r.Run(s, x, 0), before.Record(s), early.WaitStream(s), r.Run(s, x, 5), after.Record(s),
		second.WaitStream(s), third.WaitStream(second), r.Run(unrelated, other, 0))

	panicky.Want(t, gt.Err(cuda.Download(third, other)), 5)
	for range 2 {
		panicky.Want(t, after.Synchronize(ctx), 5)
	}
	panicky.Want(t, gt.Err(cuda.Elapsed(ctx, before, after)), 5)
	gt.Do(t, before.Synchronize(ctx), early.Synchronize(ctx), unrelated.Synchronize(ctx))
	panicky.Want(t, cuda.Copy2D(second, cuda.Host([]int32{0}), 0, other, 0, 1, 1), 5)

	// Each stream hears of it once, even if it waits for that work again.
	gt.Do(t, second.WaitStream(s), second.Synchronize(ctx), third.Synchronize(ctx))
	r.Hears(s, 5)
	panicky.Want(t, after.Synchronize(ctx), 5)
	gt.Do(t, s.Synchronize(ctx), early.WaitStream(s), early.Synchronize(ctx), after.Record(s), after.Synchronize(ctx), r.Dev.Synchronize(ctx))
}

func TestAPanicFollowsTheMemoryThatItSpoiled(t *testing.T) {
	r := panicky.Open(t)
	s, k := r.S, gt.Load(t, r.Dev)
	for _, ended := range []bool{false, true} {
		good, bad, copied := r.Word(), r.Word(), r.Word()
		reader, copier, far := r.Stream(), r.Stream(), r.Stream()
		release := k.Block(t, s)
		gt.Do(t, r.Run(s, good, 0), r.Run(s, bad, 3))
		if ended {
			release()
			gt.Do(t, (*core.Stream)(s).Drain())
		}
		gt.Do(t, cuda.Copy(copier, copied, bad))
		release()
		gt.Holds(t, reader, good, 1)
		panicky.Want(t, gt.Err(cuda.Download(far, copied)), 3)
		panicky.Want(t, gt.Err(cuda.Download(reader, bad)), 3)
		gt.Holds(t, reader, bad, 0)
		r.Hears(copier, 3)
		r.Hears(s, 3)
		gt.Holds(t, r.Stream(), bad, 0)
	}
}

func TestAWaitReturnsTheFirstOfManyPanics(t *testing.T) {
	r := panicky.Open(t)
	s, x, e := r.S, r.Word(), r.Event()
	gt.Do(t, r.Run(s, x, 0), r.Mark.Launch(s, cuda.LaunchConfig{}, x, 1), r.MarkAt.Launch(s, cuda.Linear(512), x, r.Word()))
	r.Hears(s, 1)
	for i := range 200 {
		gt.Do(t, r.Run(s, x, 10+i), e.Record(s))
	}
	err := s.Synchronize(t.Context())
	testenv.WantError(t, err, "more launches panicked")
	if p, ok := errors.AsType[*cuda.PanicError](err); !ok || p.Message != "runtime error: index out of range [10] with length 1" {
		t.Errorf("got %v", err)
	}
	r.Hears(s)
}

func TestAPanicOutlivesItsModuleAndItsStream(t *testing.T) {
	r := panicky.Open(t)
	ctx, x, closed, heard := t.Context(), r.Word(), r.Stream(), r.Stream()
	gt.Do(t, r.Run(r.S, r.Word(), 1), r.Run(closed, x, 2), r.Run(heard, r.Word(), 3), r.S.WaitStream(heard))
	gt.Do(t, r.Module.Close(), (*core.Stream)(closed).Drain(), closed.Close(), heard.Close(), (*core.Stream)(r.S).Drain())
	core.Reap()
	r.Hears(r.S, 1, 3)
	panicky.Want(t, r.Dev.Synchronize(ctx), 2)
	gt.Do(t, r.Dev.Synchronize(ctx))
	gt.Holds(t, r.S, x, 0)
}

func TestTheDeviceNamesAPanicOnce(t *testing.T) {
	r := panicky.Open(t)
	other, closed := r.Stream(), r.Stream()
	gt.Do(t, r.Run(r.S, r.Word(), 4), r.S.Callback(fail), other.WaitStream(r.S), closed.WaitStream(r.S), closed.Close())
	err := r.Dev.Synchronize(t.Context())
	panicky.Want(t, err, 4)
	gt.Refused(t, err, errBoom)
	gt.Do(t, r.Dev.Synchronize(t.Context()), r.S.Synchronize(t.Context()), other.Synchronize(t.Context()))
}

func TestAPanicStopsAScope(t *testing.T) {
	r := panicky.Open(t)
	scope, x := gt.Own(r.S.NewScope(), nil)(t), r.Word()
	gt.Do(t, r.Run(scope.Stream(), x, 6))
	_, _ = cuda.Download(scope.Stream(), x)
	panicky.Want(t, r.Run(scope.Stream(), x, 0), 6)
	panicky.Want(t, scope.Err(), 6)
	gt.Holds(t, r.S, x, 0)
}

// A producer's stream is never waited for. Its consumer must hear of each panic, and of no old one.
func TestAPipelineOutlivesItsPanics(t *testing.T) {
	r := panicky.Open(t)
	consumer, x := r.Stream(), r.Word()
	for i := range 300 {
		index := i % 2 * i
		gt.Do(t, r.Run(r.S, x, index))
		if i%3 == 0 {
			gt.Do(t, consumer.WaitStream(r.S))
		}
		panicky.Want(t, gt.Err(cuda.Download(consumer, x)), index)
	}
	testenv.WantError(t, r.S.Synchronize(t.Context()), "out of range [1]")
}

func TestAPanicIsNotHiddenByOneThatIsBeingReported(t *testing.T) {
	r := panicky.Open(t)
	s, x := r.S, r.Word()
	gt.Do(t, r.Run(s, x, 1))
	// This wait begins before the second launch, and ends after it has run.
	err := (*core.Stream)(s).Download("test", "a test", typed.Untyped(x), 0, func() error { return errors.Join(r.Run(s, x, 2), (*core.Stream)(s).Drain()) })
	if got := panicky.Indices(err); !slices.Equal(got, []int{1}) {
		t.Errorf("got %v", err)
	}
	r.Hears(s, 2)
}

func TestEachGoroutineHearsOfItsOwnPanics(t *testing.T) {
	r := panicky.Open(t)
	weights := r.Word()
	var all sync.WaitGroup
	for id := range 8 {
		s, x, e, random := r.Stream(), r.Word(), r.Event(), rand.New(rand.NewPCG(1, uint64(id)))
		all.Go(func() {
			for round := range testenv.Size(200, 40) {
				index := random.IntN(2) * (1 + id + 8*round)
				err := errors.Join(r.MarkAt.Launch(s, cuda.LaunchConfig{}, x, weights), r.Run(s, x, index), r.Run(s, x, 0))
				if random.IntN(2) == 0 {
					err = errors.Join(err, e.Record(s))
					panicky.Want(t, e.Synchronize(t.Context()), index)
				}
				panicky.Want(t, err)
				panicky.Want(t, gt.Err(cuda.Download(s, x)), index)
			}
		})
	}
	all.Wait()
}

// One goroutine waits over and over, while another launches on the same stream.
func TestWaitsThatRaceWithLaunchesReportEachPanicOnce(t *testing.T) {
	r := panicky.Open(t)
	x, heard, rounds := r.Word(), make(chan error), testenv.Size(500, 100)
	stop, stopped := make(chan struct{}), make(chan error, 1)
	go func() {
		for {
			select {
			case <-stop:
				stopped <- r.S.Synchronize(t.Context())
				return
			default:
				if err := r.S.Synchronize(t.Context()); err != nil {
					heard <- err
				}
				runtime.Gosched()
			}
		}
	}()
	for i := 1; i <= rounds; i++ {
		gt.Do(t, r.Run(r.S, x, 0), r.Run(r.S, x, i), r.Run(r.S, x, 0))
		panicky.Want(t, <-heard, i)
	}
	close(stop)
	gt.Do(t, <-stopped)
}

// Streams launch, record, wait for each other and are waited for at random. A model of sets says
// what each wait must return.
func TestPanicsSpreadAsEventsOrderWork(t *testing.T) {
	r := panicky.Open(t)
	type set = map[int]bool
	x, random := r.Word().Unordered(), rand.New(rand.NewPCG(3, 4))
	const n = 4
	var streams [n]*cuda.Stream
	var events [n]*cuda.Event
	var pending, known, recorded [n]set // known includes what a stream has reported
	for i := range n {
		streams[i], events[i], pending[i], known[i] = r.Stream(), r.Event(), set{}, set{}
	}
	check := func(step int, err error, want set) {
		got := panicky.Indices(err)
		if len(got) != min(len(want), 4) || slices.ContainsFunc(got, func(i int) bool { return !want[i] }) || (err == nil) != (len(want) == 0) {
			t.Fatalf("step %d: want the panics %v, got: %v", step, want, err)
		}
	}
	for step := 1; step < testenv.Size(8000, 2000); step++ {
		s, e := random.IntN(n), random.IntN(n)
		switch action := random.IntN(40); {
		case action < 12:
			gt.Do(t, r.Run(streams[s], x, 0))
		case action == 12:
			gt.Do(t, r.Run(streams[s], x, step))
			pending[s][step], known[s][step] = true, true
			fallthrough // Without an event, it would hide the stream's next panic.
		case action < 24:
			gt.Do(t, events[e].Record(streams[s]))
			recorded[e] = maps.Clone(pending[s])
		case action < 36:
			gt.Do(t, streams[s].WaitEvent(events[e]))
			for i := range recorded[e] {
				if !known[s][i] {
					pending[s][i], known[s][i] = true, true
				}
			}
		case action < 38:
			check(step, events[e].Synchronize(t.Context()), recorded[e])
		default:
			check(step, streams[s].Synchronize(t.Context()), pending[s])
			clear(pending[s])
		}
	}
	for i, s := range streams {
		check(0, s.Synchronize(t.Context()), pending[i])
	}
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryStaysFlatWithoutAWait(t *testing.T) {
	r := panicky.Open(t)
	x, y, side, e := r.Word(), r.Word(), r.Stream(), r.Event()
	if sim.Enabled() { // It would take minutes.
		gt.SkipLaunches(t)
	}
	for name, test := range map[string]struct {
		steps int
		step  func() error
	}{
		"one stream":  {1_000_000, func() error { return r.Run(r.S, x, 0) }},
		"events":      {50_000, func() error { return errors.Join(r.Run(r.S, x, 0), e.Record(r.S), side.WaitEvent(e)) }},
		"two streams": {50_000, func() error { return errors.Join(r.Run(r.S, y, 0), r.Run(side, y, 0)) }},
	} {
		if testing.Short() || testenv.Race {
			test.steps /= 50
		}
		before := heapBytes()
		for i := range test.steps {
			if err := test.step(); err != nil {
				t.Fatal(err)
			}
			if i%256 == 0 && sim.Enabled() { // Its queues have no limit. A raw wait tells the streams nothing.
				gt.Do(t, r.Dev.Do(libcuda.CtxSynchronize))
			}
		}
		if grown := heapBytes() - before; grown > 2<<20 {
			t.Errorf("%s: the heap has grown by %d bytes", name, grown)
		}
	}
}

func TestWatchingForPanicsAllocatesNothing(t *testing.T) {
	r := panicky.Open(t)
	x, side, e := r.Word(), r.Stream(), r.Event()
	step := func() {
		if err := errors.Join(r.Run(r.S, x, 0), e.Record(r.S), r.Run(side, x, 0)); err != nil {
			t.Fatal(err)
		}
	}
	for range 100 {
		step()
	}
	gt.NoAllocs(t, step)
}

func TestAPanicInAForeignGraphGoesToTheDevice(t *testing.T) {
	r := panicky.Open(t)
	s, x := r.S, r.Word()
	var graph libcuda.CUgraph
	var exec libcuda.CUgraphExec
	gt.Do(t, r.Dev.Do(func() error {
		return errors.Join(libcuda.StreamBeginCapture(s.Raw(), libcuda.CU_STREAM_CAPTURE_MODE_GLOBAL), r.Run(s, x, 8),
			libcuda.StreamEndCapture(s.Raw(), &graph), libcuda.GraphInstantiate(&exec, graph, 0))
	}))
	for range 2 {
		gt.Do(t, r.Dev.Do(func() error { return libcuda.GraphLaunch(exec, s.Raw()) }))
		panicky.Want(t, r.Dev.Synchronize(t.Context()), 8)
	}
	gt.Do(t, r.Dev.Synchronize(t.Context()), r.Dev.Do(func() error { return errors.Join(libcuda.GraphExecDestroy(exec), libcuda.GraphDestroy(graph)) }))
}
