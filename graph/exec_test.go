package graph_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

const words = 1 << 20

func TestCloneOutlivesEverythingItUses(t *testing.T) {
	r := newRig(t)
	out := gt.Own(cuda.Alloc[int32](r.s, words))(t)
	before := gt.Used(t, r.dev)
	x := gt.Get(cuda.Upload(r.s, slices.Repeat([]int32{5}, words)))(t)
	calls := 0
	g := gt.Get(graph.Capture(r.s, func(s *cuda.Stream) error {
		return cmp.Or(r.adding(x, 1)(s), cuda.Copy(s, out, x), s.Callback(func() error { calls++; return nil }))
	}))(t)
	clone := gt.Get(g.Clone())(t)
	gt.Do(t, g.Close(), x.Close(), r.Close())
	exec := gt.Get(clone.Instantiate())(t)
	gt.Do(t, clone.Close())
	core.Collect()

	other := gt.Get(cuda.Upload(r.s, slices.Repeat([]int32{-1}, words)))(t)
	gt.Do(t, exec.Launch(r.s), exec.Launch(r.s), other.Close())
	gt.Holds(t, r.s, out, slices.Repeat([]int32{7}, words)...)
	if used := gt.Used(t, r.dev); used != before+4*words || calls != 2 {
		t.Errorf("%d bytes more are used while the executable is open; %d calls", used-before, calls)
	}
	gt.Do(t, exec.Close())
	if used := gt.Used(t, r.dev); used != before || core.RegisteredCallbacks() != 0 {
		t.Errorf("%d bytes and %d callbacks remain after the last Close", used-before, core.RegisteredCallbacks())
	}
	gt.Refused(t, exec.Launch(r.s), cuda.ErrClosed)
	gt.Refused(t, gt.Err(g.Instantiate()), cuda.ErrClosed)
}

func TestQueuedLaunchOutlivesUpdateAndClose(t *testing.T) {
	r := newRig(t)
	other := gt.Own(r.dev.NewStream())(t)
	checking := func(value int32) *graph.Graph {
		x := gt.Get(cuda.Upload(other, slices.Repeat([]int32{value}, words)))(t)
		defer x.Close()
		return gt.Get(graph.Capture(other, func(s *cuda.Stream) error {
			return r.CountOther.Launch(s, cuda.Linear(words), x, value, int32(words), r.x)
		}))(t)
	}
	first, second := checking(1), checking(2)
	exec := gt.Get(first.Instantiate())(t)
	release := r.Block(t, r.s)
	gt.Do(t, exec.Launch(r.s), first.Close(), exec.Update(second), second.Close(), exec.Launch(r.s), exec.Close())
	core.Reap(false)
	for range 4 {
		gt.Own(cuda.Upload(other, slices.Repeat([]int32{-1}, words)))(t)
	}
	gt.Do(t, other.Synchronize(t.Context()))
	release()
	gt.Holds(t, r.s, r.x, 0)
}

func TestUpdate(t *testing.T) {
	r := newRig(t)
	exec := r.run(r.capture(r.adding(r.x, 1, 2)))
	gt.Do(t, exec.Update(r.capture(r.adding(r.x, 10, 20))), exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 33)

	for want, body := range map[graph.UpdateError]func(*cuda.Stream) error{
		{Result: graph.UpdateTopologyChanged, Node: -1}: r.adding(r.x, 1, 2, 3),
		{Result: graph.UpdateNodeTypeChanged, Node: 1}:  func(s *cuda.Stream) error { return cmp.Or(r.adding(r.x, 1)(s), cuda.Fill(s, r.x, 0)) },
	} {
		err := exec.Update(r.capture(body))
		gt.Refused(t, err, libcuda.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, want.Result.String())
		if got, ok := errors.AsType[*graph.UpdateError](err); !ok || got.Result != want.Result || got.Node != want.Node {
			t.Errorf("got %v, want %v", err, &want)
		}
	}
	gt.Do(t, exec.Launch(r.s))
	gt.Holds(t, r.s, r.x, 63)
}

func TestCallbackFailureGoesToTheLaunchingStream(t *testing.T) {
	r := newRig(t)
	other, boom := gt.Own(r.dev.NewStream())(t), errors.New("boom")
	exec := gt.Own(r.capture(func(s *cuda.Stream) error { return s.Callback(func() error { return boom }) }).Instantiate())(t)
	gt.Do(t, exec.Launch(other))
	gt.Refused(t, other.Synchronize(t.Context()), boom)
	gt.Do(t, r.s.Synchronize(t.Context()))
}

func TestGraphsFromManyGoroutines(t *testing.T) {
	r := newRig(t)
	g := r.capture(r.adding(r.x, 1))
	exec := r.run(g)
	var wg sync.WaitGroup
	for range 16 {
		s := gt.Own(r.dev.NewStream())(t)
		wg.Go(func() {
			for range 20 {
				next, errNext := graph.Capture(s, r.adding(r.x, 1))
				clone, errClone := g.Clone()
				if err := errors.Join(errNext, errClone, exec.Update(next), exec.Launch(s), exec.Update(clone), next.Close(), clone.Close()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	gt.Do(t, r.dev.Synchronize(t.Context()))
	gt.Holds(t, r.s, r.x, 1+16*20)
}

func TestForgottenGraphsAreReclaimed(t *testing.T) {
	r := newRig(t)
	gt.Forget(t, func() {
		g := gt.Get(graph.Capture(r.s, r.adding(gt.Get(cuda.Upload(r.s, []int32{0}))(t), 1)))(t)
		gt.Do(t, gt.Get(g.Instantiate())(t).Launch(r.s))
	})
}

func TestLaunchDoesNotAllocate(t *testing.T) {
	r := newRig(t)
	exec := r.run(r.capture(r.adding(r.x, 1)))
	gt.NoAllocs(t, func() {
		if err := cmp.Or(exec.Launch(r.s), r.s.Synchronize(context.Background())); err != nil {
			t.Fatal(err)
		}
	})
}
