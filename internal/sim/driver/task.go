package driver

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cugo/cugo/internal/sim/vm"
	cu "github.com/cugo/cugo/sys/libcuda"
)

// A task is an entry in a stream. Its fields are under the driver's lock, unless
// they are atomic or fixed.
type task struct {
	stream *stream
	life   *life
	after  []*task           // on other streams
	run    func(*task) error // nil for a marker; skipped after a fault
	always func()            // nil, or what must happen even after a fault

	finished  time.Time // zero until then
	abandoned atomic.Pointer[time.Time]
}

func (t *task) done() bool { return t == nil || !t.finished.IsZero() }

// maxQueued is the backlog at which a stream makes its callers wait.
const maxQueued = 4096

// push adds a task to a stream that is not being captured. The caller has the lock.
func (d *Driver) push(s *stream, t *task) *task {
	legacy := d.streams[cu.CU_STREAM_LEGACY]
	for other := range d.busy {
		if other != s && (s == legacy && other.blocking || s.blocking && other == legacy) {
			t.after = append(t.after, other.tail())
		}
	}
	t.stream, t.life = s, d.life.Load()
	if s.queue = append(s.queue, t); len(s.queue) == 1 {
		d.busy[s] = struct{}{}
		go d.serve(s)
	}
	return t
}

// throttle waits for room in a stream. The caller has the lock.
func (d *Driver) throttle(s *stream) {
	for len(s.queue) >= maxQueued {
		d.progress.Wait()
	}
}

// serve does a stream's tasks until there are none.
func (d *Driver) serve(s *stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(s.queue) > 0 {
		t := s.queue[0]
		d.await(t.after...)
		if t.run != nil && t.life.err() == nil {
			d.mu.Unlock()
			if err := t.run(t); err != nil {
				t.life.fault.CompareAndSwap(nil, &err)
			}
			d.mu.Lock()
		}
		if t.always != nil {
			t.always()
		}
		// An event may keep t for long, and must not keep what came before it.
		t.finished, t.after, t.run, t.always = time.Now(), nil, nil, nil
		s.queue[0], s.queue = nil, s.queue[1:]
		d.progress.Broadcast()
	}
	delete(d.busy, s)
}

// await gives up the lock until the tasks are done.
func (d *Driver) await(tasks ...*task) {
	for _, t := range tasks {
		for !t.done() {
			d.progress.Wait()
		}
	}
}

// drain awaits the work of every stream.
func (d *Driver) drain() {
	var tails []*task
	for s := range d.busy {
		tails = append(tails, s.tail())
	}
	d.await(tails...)
}

// SetPatience sets how long a kernel may go on without finishing a block, after a
// wait for it has been cancelled.
func (d *Driver) SetPatience(span time.Duration) { d.patience.Store(int64(span)) }

// A kernel that reads the clock is probably bounded by it.
const clockPatience = 10

// abandon notes that somebody has given up waiting for t, and so for all that t
// waits for. The caller has the lock.
func abandon(t *task, now time.Time) {
	if t.done() || t.abandoned.Load() != nil {
		return
	}
	queue := t.stream.queue
	for _, earlier := range queue[:slices.Index(queue, t)+1] {
		if earlier.abandoned.CompareAndSwap(nil, &now) {
			for _, other := range earlier.after {
				abandon(other, now)
			}
		}
	}
}

// watch stops a task's kernel if the device has faulted, or it seems never to end.
func (d *Driver) watch(t *task) vm.Watch {
	return func(p vm.Progress) *vm.Stop {
		if t.life.err() != nil {
			return &vm.Stop{Status: cu.CUDA_ERROR_LAUNCH_FAILED, Reason: "other work has faulted"}
		}
		patience := time.Duration(d.patience.Load())
		if p.ReadsClock {
			patience = min(patience, 1<<62/clockPatience) * clockPatience
		}
		if since := t.abandoned.Load(); since == nil || p.Stalled < patience || time.Since(*since) < patience {
			return nil
		}
		return &vm.Stop{
			Status: cu.CUDA_ERROR_LAUNCH_TIMEOUT,
			Reason: fmt.Sprintf("the simulator stopped it here, because a wait for it was cancelled and then no block finished for %v", patience),
		}
	}
}
