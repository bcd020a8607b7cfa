package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestManyGoroutines(t *testing.T) {
	dev, shared := gt.Open(t)
	k := gt.Load(t, dev)
	work := func(id int32) (err error) {
		s := shared
		if id%2 == 0 {
			if s, err = dev.NewStream(); err != nil {
				return err
			}
			defer s.Close()
		}
		for round := range int32(10) {
			n := 1 + (id*977+round*7919)%30000
			x, err := cuda.Upload(s, slices.Repeat([]int32{id}, int(n)))
			runtime.Gosched()
			y, allocErr := cuda.Alloc[int32](s, int(n))
			runtime.Gosched()
			err = errors.Join(err, allocErr, k.Add.Launch(s, cuda.Linear(int(n)), x, round, n))
			runtime.Gosched()
			err = errors.Join(err, cuda.Copy(s, y, x), x.Close())
			runtime.Gosched()
			got, downloadErr := cuda.Download(s, y)
			if err := errors.Join(err, downloadErr, y.Close()); err != nil {
				return err
			}
			if !slices.Equal(got, slices.Repeat([]int32{id + round}, int(n))) {
				return fmt.Errorf("wrong result in round %d", round)
			}
		}
		return nil
	}
	var wg sync.WaitGroup
	for id := range testenv.Size[int32](200, 20) {
		wg.Go(func() {
			if err := work(id); err != nil {
				t.Errorf("goroutine %d: %v", id, err)
			}
		})
	}
	wg.Wait()
}

func TestAWaitHoldsUpNobodyAndCanBeCancelled(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	other, e := gt.Own(dev.NewStream())(t), gt.Own(dev.NewEvent())(t)
	slow := gt.Own(cuda.Upload(s, []int32{1}))(t)
	pinned, spare := gt.Get(cuda.AllocPinned[int32](dev, 1))(t), gt.Get(dev.LoadModule(gt.PTX))(t)
	release := k.Block(t, s)
	gt.Do(t, e.Record(s))

	ctx, cancel := context.WithCancelCause(t.Context())
	waited, downloaded := make(chan error), make(chan error)
	go func() { waited <- s.Synchronize(ctx) }()
	go func() { downloaded <- gt.Err(cuda.Download(s, slow)) }()

	// Freeing either of these now would stall every thread.
	gt.Do(t, pinned.Close(), spare.Close())
	for i := range int32(50) {
		x := gt.Get(cuda.Upload(other, []int32{i}))(t)
		gt.Do(t, k.Add.Launch(other, cuda.Linear(1), x, int32(1), int32(1)))
		gt.Holds(t, other, x, i+1)
		gt.Do(t, x.Close())
	}
	gt.Do(t, k.Add.Launch(s, cuda.Linear(1), slow, int32(1), int32(1)))
	gt.Refused(t, e.Synchronize(soon(t)), context.DeadlineExceeded)
	gt.Refused(t, dev.Synchronize(soon(t)), context.DeadlineExceeded)
	cancel(errors.New("user went away"))
	gt.Refused(t, <-waited, context.Canceled, "user went away")

	release()
	gt.Do(t, <-downloaded)
	gt.Holds(t, s, slow, 2)
}

func TestAWaitIsCancelledBehindAFullQueue(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x := gt.Own(cuda.Upload(s, []int32{0}))(t)
	release := k.Block(t, s)
	const launches = 20000
	launched := make(chan error)
	go func() {
		var err error
		for i := 0; i < launches && err == nil; i++ {
			err = k.Add.Launch(s, cuda.Linear(1), x, int32(1), int32(1))
		}
		launched <- err
	}()
	time.Sleep(200 * time.Millisecond)
	gt.Refused(t, s.Synchronize(soon(t)), context.DeadlineExceeded)
	release()
	gt.Do(t, <-launched)
	gt.Holds(t, s, x, launches)
}

func TestAWaitIgnoresLaterWork(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	releaseFirst := k.Block(t, s)
	waited := make(chan error)
	go func() { waited <- s.Synchronize(t.Context()) }()
	time.Sleep(50 * time.Millisecond)
	releaseSecond := k.Block(t, s)
	releaseFirst()
	gt.Do(t, <-waited)
	releaseSecond()
}

func TestPriority(t *testing.T) {
	dev, s := gt.Open(t)
	least, greatest, err := dev.PriorityRange()
	gt.Do(t, err)
	urgent := gt.Own(dev.NewStream(cuda.WithPriority(math.MinInt)))(t)
	if p, q := gt.Get(s.Priority())(t), gt.Get(urgent.Priority())(t); p != least || q != greatest || greatest >= least {
		t.Errorf("priorities %d and %d in the range %d to %d", p, q, least, greatest)
	}
}

func TestWaitsOrderStreams(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	second, third := gt.Own(dev.NewStream())(t), gt.Own(dev.NewStream())(t)
	start, end := gt.Own(dev.NewEvent())(t), gt.Own(dev.NewEvent())(t)
	x, y := gt.Own(cuda.Upload(s, []int32{1}))(t), gt.Own(cuda.Upload(s, []int32{0}))(t)

	gt.Do(t, start.Record(s), s.Synchronize(t.Context()))
	release := k.Block(t, s)
	gt.Do(t, k.Add.Launch(s, cuda.Linear(1), x, int32(1), int32(1)), end.Record(s),
		second.WaitEvent(end), cuda.Copy(second, y, x), third.WaitStream(second))
	gt.Refused(t, third.Synchronize(soon(t)), context.DeadlineExceeded)
	if gt.Get(end.Done())(t) || !gt.Get(start.Done())(t) {
		t.Error("Done is wrong")
	}
	release()
	gt.Holds(t, third, y, 2)
	if d := gt.Get(cuda.Elapsed(t.Context(), start, end))(t); d < 15*time.Millisecond || d > 5*time.Second {
		t.Errorf("elapsed %v around a wait of 20 ms", d)
	}

	untimed := gt.Own(dev.NewEvent(cuda.WithoutTiming()))(t)
	gt.Do(t, untimed.Record(s))
	gt.Refused(t, gt.Err(cuda.Elapsed(t.Context(), start, untimed)), libcuda.CUDA_ERROR_INVALID_HANDLE, "timing")
}

func TestAWaitFlushesKernelOutput(t *testing.T) {
	dev, s := gt.Open(t)
	if !testenv.InChild(t) {
		if out := testenv.RunChild(t); !regexp.MustCompile(`(?s)hello from the GPU: 42.*waited`).MatchString(out) {
			t.Errorf("output:\n%s", out)
		}
		return
	}
	hello := gt.Get(gt.Load(t, dev).Kernel("hello"))(t)
	gt.Do(t, hello.Launch(s, cuda.LaunchConfig{}, int32(42)), s.Synchronize(t.Context()))
	fmt.Println("waited")
}

func TestEachOfManyCallbacksRunsOnce(t *testing.T) {
	_, s := gt.Open(t)
	n := testenv.Size(100_000, 2_000)
	var order []int
	for i := range n {
		gt.Do(t, s.Callback(func() error { order = append(order, i); return nil }))
	}
	gt.Do(t, s.Synchronize(t.Context()))
	for i, got := range order {
		if got != i {
			t.Fatalf("callback %d ran in place %d", got, i)
		}
	}
	if left := core.RegisteredCallbacks(); len(order) != n || left != 0 {
		t.Errorf("%d callbacks ran, and %d stay registered", len(order), left)
	}
}

func TestFailedCallbacksAreReported(t *testing.T) {
	dev, s := gt.Open(t)
	boom := errors.New("boom")
	for want, f := range map[string]func() error{
		"failed: boom":   func() error { return boom },
		"panicked: boom": func() error { panic(boom) },
		"Goexit":         func() error { runtime.Goexit(); return nil },
	} {
		ran := false
		gt.Do(t, s.Callback(f), s.Callback(f), s.Callback(func() error { ran = true; return nil }))
		testenv.WantError(t, s.Synchronize(t.Context()), want, "1 later")
		if gt.Do(t, s.Synchronize(t.Context())); !ran {
			t.Error("the stream stopped at the failure")
		}
	}
	closed := gt.Get(dev.NewStream())(t)
	gt.Do(t, closed.Callback(func() error { return boom }), closed.Close())
	gt.Refused(t, dev.Synchronize(t.Context()), boom)
}

func TestCallbackCannotCallTheGPU(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x, e := gt.Get(cuda.Alloc[int32](s, 1))(t), gt.Own(dev.NewEvent())(t)
	other := gt.Own(dev.NewStream())(t)
	var errs []error
	inside, leave := make(chan struct{}), make(chan struct{})
	gt.Do(t, s.Callback(func() error {
		errs = []error{
			s.Synchronize(context.Background()), dev.Synchronize(context.Background()), e.Synchronize(context.Background()),
			gt.Err(cuda.Alloc[int32](s, 1)), gt.Err(cuda.Download(s, x)), gt.Err(dev.NewStream()), gt.Err(cuda.Open(0)),
			k.Add.Launch(other, cuda.Linear(1), x, int32(1), int32(1)),
		}
		close(inside)
		<-leave
		return x.Close()
	}))
	<-inside
	err := e.Record(other) // Other goroutines are not mistaken for the callback.
	close(leave)
	gt.Do(t, err, s.Synchronize(t.Context()))
	for _, err := range errs {
		gt.Refused(t, err, cuda.ErrInCallback)
	}
}

func TestDoRefusesWhatTheDeviceCannotReach(t *testing.T) {
	devs, streams := cudatest.OpenDevices(t, 2)
	far, kernels := gt.Own(cuda.Alloc[int32](streams[1], 1))(t), gt.Load(t, devs[1])
	ran := false
	work := func(libcuda.CUstream) error { ran = true; return nil }
	for _, r := range []cuda.Resource{far, kernels.Module, kernels.Add} {
		gt.Refused(t, streams[0].Do(work, r), cuda.ErrInvalid, "on device 1 and the stream on device 0")
	}
	if ran {
		t.Error("the function was called")
	}
}
