package graph_test

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestCaptureRecordsWithoutRunning(t *testing.T) {
	r := newRig(t)
	host := gt.Own(cuda.AllocPinned[int32](r.dev, 1))(t)
	var seen []int32
	g := r.capture(func(s *cuda.Stream) error {
		return cmp.Or(r.adding(r.x, 1, 10)(s), cuda.Copy(s, host, r.x),
			s.Callback(func() error { seen = append(seen, host.Data()[0]); return nil }))
	})
	gt.Holds(t, r.s, r.x, 0)
	gt.Do(t, r.run(g).Launch(r.s), r.s.Synchronize(t.Context()))
	if n := gt.Get(g.NumNodes())(t); n != 4 || !slices.Equal(seen, []int32{11, 22}) {
		t.Errorf("%d nodes; the callback saw %v", n, seen)
	}
	r.run(r.capture(r.adding(r.x))) // an empty graph
}

func TestCaptureAcrossAFork(t *testing.T) {
	r := newRig(t)
	fork, y := gt.Get(r.dev.NewStream())(t), gt.Own(cuda.Upload(r.s, []int32{0}))(t)
	r.run(r.capture(func(s *cuda.Stream) error {
		return cmp.Or(r.adding(r.x, 1)(s), fork.WaitStream(s), cuda.Copy(fork, y, r.x), r.adding(y, 5)(fork), s.WaitStream(fork), fork.Close())
	}))
	gt.Holds(t, r.s, y, 6)
}

func TestAllocationInACaptureAddsNoNode(t *testing.T) {
	r := newRig(t)
	g := r.capture(func(s *cuda.Stream) error {
		gt.Refused(t, gt.Err(cuda.Alloc[byte](s, 1<<50)), cuda.ErrOutOfMemory)
		scratch, err := cuda.Alloc[int32](s, 1)
		return cmp.Or(err, cuda.Fill(s, scratch, 8), cuda.Copy(s, r.x, scratch), scratch.Close())
	})
	r.run(g)
	if gt.Holds(t, r.s, r.x, 8); gt.Get(g.NumNodes())(t) != 2 {
		t.Error("want 2 nodes")
	}
}

func TestCaptureSurvivesTheRestOfTheProgram(t *testing.T) {
	r := newRig(t)
	var doomed [5]*cuda.Buffer[int32]
	gt.Forget(t, func() {
		for i := range doomed {
			doomed[i] = gt.Get(cuda.Upload(r.s, []int32{1}))(t)
		}
	})
	var rounds atomic.Int32
	var stop atomic.Bool
	var others sync.WaitGroup
	churn := func() error {
		s, err := r.dev.NewStream()
		if err != nil {
			return err
		}
		x, errX := cuda.Upload(s, make([]int32, 1000))
		p, errP := cuda.AllocPinned[int32](r.dev, 1000)
		m, errM := cuda.AllocManaged[int32](r.dev, 1000)
		v, errV := cuda.Upload(s, []float64{3, 4})
		mod, errMod := r.dev.LoadModule(gt.PTX)
		return errors.Join(errX, errP, errM, errV, errMod, r.adding(x, 1)(s), cuda.Copy(s, p, x), gt.Err(cublas.Nrm2(s, cublas.NewVector(v))),
			x.Close(), p.Close(), m.Close(), v.Close(), mod.Close(), s.Close(), r.dev.Synchronize(t.Context()), r.dev.Trim())
	}
	for range 4 {
		others.Go(func() {
			for ; !stop.Load(); rounds.Add(1) {
				if err := churn(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer others.Wait()
	defer stop.Store(true)

	for i := range doomed {
		// These were last used on the stream that is about to be captured.
		closed := gt.Get(cuda.Upload(r.s, []int32{1}))(t)
		dropped := doomed[i]
		doomed[i] = nil
		gt.Do(t, r.adding(dropped, 1)(r.s))
		g := r.capture(func(s *cuda.Stream) error {
			err := cmp.Or(r.adding(r.x, 1)(s), closed.Close())
			runtime.KeepAlive(dropped)
			dropped = nil
			for until := rounds.Load() + 8; rounds.Load() < until; {
				core.Collect()
			}
			return cmp.Or(err, r.dev.Synchronize(t.Context()), r.adding(r.x, 1)(s))
		})
		if n := gt.Get(g.NumNodes())(t); n != 2 {
			t.Errorf("%d nodes, want 2", n)
		}
		r.run(g)
	}
	gt.Holds(t, r.s, r.x, 10)
}

func TestFailedCaptureNamesItsFirstCause(t *testing.T) {
	r := newRig(t)
	fork, e := gt.Own(r.dev.NewStream())(t), gt.Own(r.dev.NewEvent())(t)
	outside := gt.Own(r.dev.NewEvent())(t)
	exec := gt.Own(r.capture(r.adding(r.x, 100)).Instantiate())(t)
	gt.Do(t, outside.Record(fork))
	boom := errors.New("boom")
	total := int32(0)
	for _, c := range []struct {
		want string
		kind error
		body func(*cuda.Stream) error
	}{
		{"boom", boom, func(*cuda.Stream) error { return boom }},
		{"panicked: boom", boom, func(*cuda.Stream) error { panic(boom) }},
		{"waiting for the stream", cuda.ErrCapturing, func(s *cuda.Stream) error { return s.Synchronize(t.Context()) }},
		{"waiting for the stream", cuda.ErrCapturing, func(s *cuda.Stream) error { _ = s.Synchronize(t.Context()); return nil }},
		{"waiting for the stream", boom, func(s *cuda.Stream) error { _ = s.Synchronize(t.Context()); return boom }},
		{"Go slice", cuda.ErrCapturing, func(s *cuda.Stream) error { return gt.Err(cuda.Upload(s, []int32{1})) }},
		{"Go slice", cuda.ErrCapturing, func(s *cuda.Stream) error { _, _ = cuda.Download(s, r.x); return r.adding(r.x, 1)(s) }},
		{"Go slice", cuda.ErrCapturing, func(s *cuda.Stream) error { return cuda.Copy2D(s, r.x, 0, cuda.Host([]int32{1}), 0, 1, 1) }},
		{"captured event", cuda.ErrCapturing, func(s *cuda.Stream) error { return cmp.Or(e.Record(s), e.Synchronize(t.Context())) }},
		{"outside the capture", cuda.ErrCapturing, func(s *cuda.Stream) error { return s.WaitEvent(outside) }},
		{"launching a graph", cuda.ErrCapturing, exec.Launch},
		{"already being captured", cuda.ErrCapturing, func(s *cuda.Stream) error { return gt.Err(graph.Capture(s, r.adding(r.x))) }},
		{"unjoined", libcuda.CUDA_ERROR_STREAM_CAPTURE_UNJOINED, func(s *cuda.Stream) error { return cmp.Or(fork.WaitStream(s), r.adding(r.x, 1)(fork)) }},
		{"boom", boom, func(s *cuda.Stream) error { return cmp.Or(fork.WaitStream(s), r.adding(r.x, 1)(fork), boom) }},
		{"cuStreamSynchronize", libcuda.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, func(s *cuda.Stream) error {
			_ = s.Do(libcuda.StreamSynchronize)
			return nil
		}},
	} {
		_, err := graph.Capture(r.s, func(s *cuda.Stream) error { return cmp.Or(r.adding(r.x, 1000)(s), c.body(s)) })
		gt.Refused(t, err, c.kind, "graph.Capture", c.want)

		gt.Do(t, r.adding(r.x, 1)(fork), r.s.WaitStream(fork))
		r.run(r.capture(r.adding(r.x, 1)))
		total += 2
		gt.Holds(t, r.s, r.x, total)
	}
	gt.Refused(t, r.s.WaitEvent(e), cuda.ErrInvalid, "capture that has ended")
}

func TestGoexitEndsTheCapture(t *testing.T) {
	r := newRig(t)
	var wg sync.WaitGroup
	wg.Go(func() {
		_, _ = graph.Capture(r.s, func(s *cuda.Stream) error {
			_ = r.adding(r.x, 1000)(s)
			runtime.Goexit()
			return nil
		})
		t.Error("Capture returned")
	})
	wg.Wait()
	r.run(r.capture(r.adding(r.x, 1)))
	gt.Holds(t, r.s, r.x, 1)
}

func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	gt.CallEveryMethod(t, new(graph.Graph))
	gt.CallEveryMethod(t, new(graph.Exec))
	gt.CallEveryMethod(t, new(graph.Semaphore))
	gt.CallMethods(t, graph.Node{})
	gt.CallMethods(t, (*graph.Runner)(nil))
	for _, err := range []error{
		gt.Err(graph.New(nil)), gt.Err(graph.MemoryInfo(nil)), graph.Trim(nil), gt.Err(graph.ImportSemaphore(nil, 0, 0)), gt.Err(graph.NewConditionalHandle(nil, 0)),
		graph.If(nil, nil, nil, nil), graph.While(nil, nil, nil), graph.Switch(nil, nil), graph.Label(nil, "", nil), new(graph.Runner).Run(nil, nil),
	} {
		gt.Refused(t, err, cuda.ErrInvalid)
	}
	_, _, err := graph.Alloc[byte](nil, 1)
	gt.Refused(t, err, cuda.ErrInvalid, "graph")
	gt.Refused(t, gt.Err(graph.Capture(nil, nil)), cuda.ErrInvalid, "body")
	gt.Refused(t, gt.Err(graph.Capture(nil, func(*cuda.Stream) error { return nil })), cuda.ErrInvalid, "stream")
}
