package core

import (
	"errors"
	"slices"

	"github.com/cugo/cugo/sys/libcuda"
)

// The garbage collector does not feel device memory, so forgotten buffers may fill the
// device before it runs. Whatever fails for lack of memory is therefore tried once more,
// after they have been freed.

func isFull(err error) bool { return err != nil && errors.Is(err, libcuda.CUDA_ERROR_OUT_OF_MEMORY) }

// Reclaiming calls f, and calls it again if there is more memory to be had. The caller
// holds no lock of a stream or of a graph.
func (d *Device) Reclaiming(f func() error) error { return d.retry(f(), Collect, f) }

// Reclaiming is [Device.Reclaiming] within an operation. f must queue no work if it fails.
func (op *Op) Reclaiming(f func() error) error { return op.q.dev.retry(f(), op.collect, f) }

// retry is for an f that has just returned err.
func (d *Device) retry(err error, collect func(), f func() error) error {
	if !isFull(err) || errors.Is(err, errTooLarge) {
		return err
	}
	collect()
	_ = d.Relaxed(d.trimPool)
	err = f()
	if isFull(err) {
		_ = d.Relaxed(d.trimPool) // The pool keeps what it got on the way.
	}
	return err
}

// errTooLarge marks a request that no amount of freeing would satisfy.
var errTooLarge = errors.New("more than the device has")

// collect is [Collect] for an operation. It has the stream's lock, so the reaper can
// neither ask how far the stream is nor queue frees on it. It does both itself.
func (op *Op) collect() {
	q := op.q
	// If the reaper dropped the stream's last reference, it would wait for the lock.
	if !q.res.retain() {
		return
	}
	op.held = append(op.held, q.res)
	_ = q.fence()
	Collect()
	if op.Capturing() {
		return
	}
	for _, r := range reaper.take(func(r *Resource) bool {
		last, alone := r.lastUse()
		return alone && last.q == q && r.Dev == q.dev && last.seq <= q.submitted.Load()
	}) {
		_ = r.freeError(libcuda.MemFreeAsync(r.address, q.raw))
		r.noteFreed()
	}
}

// take removes some of the resources that wait to be freed, and returns them.
func (p *reaperState) take(wanted func(*Resource) bool) (taken []*Resource) {
	p.sweeping.Lock()
	defer p.sweeping.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = slices.DeleteFunc(p.retired, func(r *Resource) bool {
		if !wanted(r) {
			return false
		}
		taken = append(taken, r)
		return true
	})
	return taken
}
