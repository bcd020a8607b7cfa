package cuda_test

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sim"
)

const words = 1 << 20 // 4 MiB: smaller sizes hide ordering faults

// overwrite allocates what the pool has just got back, if it has, and fills it.
func overwrite(t *testing.T, s *cuda.Stream) {
	for range 4 {
		gt.Do(t, cuda.Fill(s, gt.Own(cuda.Alloc[int32](s, words))(t), -1))
	}
}

func TestWorkOutlivesItsBuffer(t *testing.T) {
	for _, how := range []string{"closed", "dropped"} {
		for _, users := range []string{"its own stream", "another stream", "two streams", "a closed stream"} {
			t.Run(how+" while used by "+users, func(t *testing.T) {
				dev, s := gt.Open(t)
				k := gt.Load(t, dev)
				a, b := gt.Own(dev.NewStream())(t), gt.Own(dev.NewStream())(t)
				wrong := gt.Own(cuda.Upload(s, []int32{0}))(t)
				overwrite(t, s) // loads the driver's fill code, which waits for kernels

				var x *cuda.Buffer[int32]
				gt.Forget(t, func() { x = gt.Get(cuda.Upload(s, slices.Repeat([]int32{7}, words)))(t) })
				var releases []func()
				for _, user := range map[string][]*cuda.Stream{
					"its own stream": {s}, "another stream": {a}, "two streams": {a, b}, "a closed stream": {a},
				}[users] {
					releases = append(releases, k.Block(t, user))
					gt.Do(t, k.CountOther.Launch(user, cuda.Linear(words), x, int32(7), int32(words), wrong))
				}
				if users == "a closed stream" {
					gt.Do(t, a.Close())
				}
				if how == "closed" {
					gt.Do(t, x.Close())
				}
				for range 3 {
					runtime.GC()
					time.Sleep(5 * time.Millisecond)
				}
				overwrite(t, s)
				overwrite(t, gt.Own(dev.NewStream())(t))
				for _, release := range releases {
					time.Sleep(10 * time.Millisecond)
					release()
				}
				gt.Do(t, dev.Synchronize(t.Context()))
				gt.Holds(t, s, wrong, 0)
			})
		}
	}
}

// A stream notes a buffer only at its first use since the last wait.
func TestRepeatedUsesKeepABuffer(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	owner := gt.Own(cuda.Upload(s, []int32{0}))(t)
	var released atomic.Bool
	x := gt.Get(cuda.Borrow[int32](dev, owner.Raw(), 1, func() { released.Store(true) }))(t)
	add := func() error { return k.Add.Launch(s, cuda.Linear(1), x, int32(1), int32(1)) }

	gt.Do(t, add(), add(), s.Synchronize(t.Context()), add())
	release := k.Block(t, s)
	gt.Do(t, add(), x.Close())
	gt.Refused(t, add(), cuda.ErrClosed)
	if time.Sleep(50 * time.Millisecond); released.Load() {
		t.Error("the buffer was released before its last use")
	}
	release()
	gt.Holds(t, s, owner, 4)
	if gt.Used(t, dev); !released.Load() {
		t.Error("the buffer was never released")
	}
}

// The pool hands a stream's freed memory straight back to it, while earlier
// work still reads it. A second stream must not write there too soon.
func TestAnotherStreamWaitsForTheAllocation(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	other, wrong := gt.Own(dev.NewStream())(t), gt.Own(cuda.Upload(s, []int32{0}))(t)
	gt.Used(t, dev)
	x := gt.Get(cuda.Alloc[int32](s, words))(t)
	addr := x.Raw()
	gt.Do(t, cuda.Fill(s, x, 7))
	release := k.Block(t, s)
	gt.Do(t, k.CountOther.Launch(s, cuda.Linear(words), x, int32(7), int32(words), wrong), x.Close())

	y := gt.Own(cuda.Alloc[int32](s, words))(t)
	if y.Raw() != addr && !sim.Enabled() { // The simulator never reuses an address.
		t.Errorf("the pool did not reuse the memory, so this tests nothing")
	}
	gt.Do(t, cuda.Fill(other, y, -1))
	gt.Refused(t, other.Synchronize(soon(t)), context.DeadlineExceeded)
	release()
	gt.Holds(t, s, wrong, 0)
}

func TestAnotherStreamDoesNotWaitForLaterWork(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	other := gt.Own(dev.NewStream())(t)
	x := gt.Own(cuda.Upload(s, slices.Repeat([]int32{3}, words)))(t)
	release := k.Block(t, s)
	gt.Holds(t, other, x, slices.Repeat([]int32{3}, words)...)
	release()
}

func TestWorkOutlivesItsModuleAndHostMemory(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	pinned, managed := gt.Get(cuda.AllocPinned[int32](dev, words))(t), gt.Get(cuda.AllocManaged[int32](dev, words))(t)
	data := pinned.Data()
	gt.Do(t, cuda.Fill(s, managed, 4))
	release := k.Block(t, s)
	gt.Do(t, k.Add.Launch(s, cuda.Linear(words), managed, int32(1), int32(words)), cuda.Copy(s, pinned, managed),
		k.Close(), managed.Close(), pinned.Close())
	release()
	gt.Used(t, dev)
	if !slices.Equal(data, slices.Repeat([]int32{5}, words)) {
		t.Errorf("got %v...", data[:4])
	}
}

func TestForgottenObjectsAreReclaimed(t *testing.T) {
	dev, _ := gt.Open(t)
	gt.Forget(t, func() {
		s := gt.Get(dev.NewStream())(t)
		add := gt.Get(gt.Get(dev.LoadModule(gt.PTX))(t).Kernel("add"))(t)
		gt.Do(t, gt.Get(dev.NewEvent())(t).Record(s), gt.Err(cuda.AllocPinned[int32](dev, 1)), gt.Err(cuda.AllocManaged[int32](dev, 1)),
			add.Launch(s, cuda.Linear(1), gt.Get(cuda.Upload(s, []int32{1}))(t), int32(1), int32(1)))
	})
}

func TestAViewKeepsItsBuffer(t *testing.T) {
	_, s := gt.Open(t)
	var view *cuda.Buffer[int32]
	gt.Forget(t, func() { view = gt.Get(gt.Get(cuda.Upload(s, []int32{1, 2, 3}))(t).Slice(1, 3))(t) })
	core.Collect()
	gt.Holds(t, s, view, 2, 3)
}

func TestFullMemoryReclaimsForgottenBuffers(t *testing.T) {
	dev, s := gt.Open(t)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	size := gt.Get(dev.MemoryInfo())(t).Free / 5 * 2
	t.Cleanup(func() { gt.Do(t, dev.Trim()) })
	gt.Forget(t, func() {
		for range 4 {
			gt.Get(cuda.Alloc[byte](s, size))(t)
		}
	})
}

func TestMemoryReturns(t *testing.T) {
	dev, s := gt.Open(t)
	before := gt.Used(t, dev)
	x := gt.Get(cuda.Alloc[byte](s, 256<<20))(t)
	if used := gt.Used(t, dev); used != before+256<<20 {
		t.Errorf("%d bytes are used, want %d", used, before+256<<20)
	}
	gt.Do(t, x.Close())
	if used, info := gt.Used(t, dev), gt.Get(dev.MemoryInfo())(t); used != before || info.Reserved >= 256<<20 {
		t.Errorf("after Close and Trim: %+v", info)
	}
}

func TestUseAfterClose(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x, live := gt.Get(cuda.Alloc[int32](s, 2))(t), gt.Own(cuda.Alloc[int32](s, 2))(t)
	view, closedView := gt.Get(x.Slice(0, 2))(t), gt.Get(live.Slice(0, 2))(t)
	global := gt.Get(cuda.Global[int32](k.Module, "total"))(t)
	dead, e := gt.Get(dev.NewStream())(t), gt.Get(dev.NewEvent())(t)
	for range 2 {
		gt.Do(t, x.Close(), closedView.Close(), dead.Close(), e.Close(), k.Close())
	}
	for _, err := range []error{
		cuda.Fill(s, x, 0), cuda.Fill(s, view, 0), cuda.Fill(s, closedView, 0), cuda.Fill(s, global, 0), cuda.Fill(dead, live, 0),
		cuda.Copy(s, live, x), gt.Err(cuda.Download(s, x)), gt.Err(x.Slice(0, 1)), gt.Err(cuda.Alloc[int32](dead, 1)),
		dead.Synchronize(t.Context()), s.WaitStream(dead), e.Record(s), s.WaitEvent(e), gt.Err(e.Done()),
		gt.Err(k.Kernel("add")), k.Add.Launch(s, cuda.Linear(1), live, int32(1), int32(1)),
	} {
		gt.Refused(t, err, cuda.ErrClosed, "closed")
	}
	if x.Raw() != 0 || dead.Raw() != 0 || e.Raw() != 0 || k.Raw() != 0 || k.Add.Raw() != 0 {
		t.Error("a closed object gave its handle")
	}
	gt.Do(t, cuda.Fill(s, live, 0))
}

func TestCloseRacesWithUse(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	for range 300 {
		own := gt.Get(dev.NewStream())(t)
		x := gt.Get(cuda.Alloc[int32](own, 1024))(t)
		var wg sync.WaitGroup
		for _, f := range []func() error{
			func() error { return k.Add.Launch(s, cuda.Linear(1024), x, int32(1), int32(1024)) },
			func() error { return k.Add.Launch(own, cuda.Linear(1024), x, int32(1), int32(1024)) },
			func() error { return gt.Err(cuda.Download(own, x)) },
			x.Close, x.Close, own.Close,
		} {
			wg.Go(func() {
				if err := f(); err != nil && !errors.Is(err, cuda.ErrClosed) {
					t.Error(err)
				}
			})
		}
		wg.Wait()
	}
}
