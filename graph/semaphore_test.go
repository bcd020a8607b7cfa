package graph_test

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/internal/testutil/timeline"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
)

const timelineFD = libcuda.CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD

// semaphore returns both ends of a timeline: Vulkan's on a GPU, a file on the simulator.
func (r *rig) semaphore() (timeline.Timeline, *graph.Semaphore, error) {
	line, fd, err := timeline.New(sim.Enabled())
	if err != nil {
		return nil, nil, err
	}
	return gt.Own(line, nil)(r.t), gt.Own(graph.ImportSemaphore(r.dev, timelineFD, fd))(r.t), nil
}

func TestSemaphoreNodes(t *testing.T) {
	r := newRig(t)
	line, sem, err := r.semaphore()
	if err != nil {
		t.Skip("needs a Vulkan timeline semaphore: ", err)
	}
	// launch checks that the graph waits for value, and then signals the next.
	launch := func(exec *graph.Exec, value uint64) {
		t.Helper()
		func() {
			defer func() { gt.Do(t, line.Signal(value)) }()
			gt.Do(t, exec.Launch(r.s))
			r.stillBusy(r.s)
			equal(t, gt.Get(line.Value())(t), value-1)
		}()
		gt.Holds(t, r.s, r.x, int32(value+1)/2)
		equal(t, gt.Get(line.Value())(t), value+1)
	}
	steps := func(value uint64) []graph.Params {
		return []graph.Params{graph.WaitSemaphores{{Semaphore: sem, Value: value}}, r.add(r.x, 1), graph.SignalSemaphores{{Semaphore: sem, Value: value + 1}}}
	}
	g, n := r.chainOf(steps(1)...)
	exec := gt.Own(g.Instantiate())(t)
	launch(exec, 1)
	snap := r.snapshot(g)
	equal(t, listing(snap), "external-semaphores-wait, kernel add, external-semaphores-signal; 0>1 1>2")
	equal(t, [][]uint64{snap.Nodes[0].Semaphores, snap.Nodes[2].Semaphores}, [][]uint64{{1}, {2}})

	gt.Do(t, exec.Set(n[0], steps(3)[0]), exec.Set(n[2], steps(3)[2]))
	launch(exec, 3)
	gt.Do(t, n[0].Set(steps(5)[0]), n[2].Set(steps(5)[2]), exec.Update(g), sem.Close(), g.Close())
	launch(exec, 5)
	gt.Refused(t, gt.Err(r.newGraph().Add(steps(7)[0])), cuda.ErrClosed, "semaphore")
}

func TestOnlyASemaphoreCanBeImported(t *testing.T) {
	r := newRig(t)
	gt.Refused(t, gt.Err(graph.ImportSemaphore(r.dev, timelineFD, ^uintptr(0))), cuda.ErrInvalid, "-1 is not a file descriptor")
	testenv.WantError(t, gt.Err(graph.ImportSemaphore(r.dev, timelineFD, 1<<30)), "graph.ImportSemaphore", "cuImportExternalSemaphore")
}
