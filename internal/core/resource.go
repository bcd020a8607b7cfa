package core

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/leaks"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Resource is something that must outlive the work that uses it.
type Resource struct {
	// A launch reads these first, so they share a cache line.
	Dev          *Device
	id           uint64      // never reused
	closed       atomic.Bool // the user's reference is gone
	hasVariables atomic.Bool // it is a module, and the user has a view of one of its variables
	ledger       ledger

	// Stalls says that Free waits for the whole device and holds up other
	// threads' calls meanwhile, so that it is best called when the device is idle.
	Stalls  bool
	Private bool // it is memory that no peer is given access to
	pooled  bool // it can be freed in stream order
	ofGraph bool // launches allocate and free it

	What string // "buffer", in errors
	// Free gives it back, with the context current. It may be nil.
	Free func() error
	// Bytes is the memory that it holds.
	Bytes int

	address  libcuda.CUdeviceptr // of device memory
	onRetire func()              // called when the last reference goes
	children []*Resource         // references that go when it is freed
	record   *leaks.Record       // for a test
	tenant   *tenant             // if it is a buffer that was allocated in a capture
	managed  bool
	state    atomic.Uint32 // of graph memory: a graphState
	exposed  *atomic.Bool  // of graph memory: raw calls may have launched its graph

	mu     sync.Mutex
	refs   int32
	uses   []Mark // the last use on each stream
	births []Mark // where it becomes valid; other streams must wait for these
	inline [2]Mark
}

var lastID atomic.Uint64

// start gives r its first reference.
func (r *Resource) start() *Resource {
	r.refs, r.id = 1, lastID.Add(1)
	r.uses, r.births = r.inline[0:0:1], r.inline[1:1:2]
	return r
}

// retain adds a reference unless the last one is gone.
func (r *Resource) retain() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refs == 0 {
		return false
	}
	r.refs++
	return true
}

// Release drops a reference. If it is the last, the resource is freed now or,
// if work still uses it, later.
func (r *Resource) Release() error {
	r.mu.Lock()
	r.refs--
	last := r.refs == 0
	r.mu.Unlock()
	if !last {
		return nil
	}
	// Nothing can reach r any more, so its fields need no lock from here on.
	if r.onRetire != nil {
		r.onRetire()
	}
	if freed, err := r.freeInOrder(true); freed {
		return err
	}
	if r.ready(nil) && (!r.Stalls || r.Dev.idle()) {
		return r.free()
	}
	reaper.add(r)
	return nil
}

// noteUse records that work at m uses r, and appends to waits the marks that
// the work must first wait for. It fails if r has no references left.
func (r *Resource) noteUse(m Mark, waits []Mark) ([]Mark, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.refs == 0 {
		return waits, false
	}
	for i := range r.uses {
		if r.uses[i].q == m.q {
			r.uses[i].seq = m.seq
			return waits, true
		}
	}
	r.uses = append(slices.DeleteFunc(r.uses, Mark.Passed), m)
	r.births = slices.DeleteFunc(r.births, Mark.Passed)
	for _, birth := range r.births {
		if birth.q != m.q {
			waits = append(waits, birth)
		}
	}
	return waits, true
}

// ready reports whether all work that uses a retired resource is finished.
// stuck, if not nil, remembers the streams that need not be asked again.
func (r *Resource) ready(stuck map[*queue]bool) bool {
	for _, m := range r.uses {
		if m.Passed() {
			continue
		}
		if stuck[m.q] {
			return false
		}
		if ok, _ := m.Poll(); !ok {
			if stuck != nil {
				stuck[m.q] = true
			}
			return false
		}
	}
	return true
}

// lastUse returns the last use of retired pool memory, and reports whether it is on the
// only stream that may still be using the memory.
func (r *Resource) lastUse() (last Mark, alone bool) {
	if !r.pooled || len(r.uses) == 0 {
		return last, false
	}
	last = r.uses[0]
	for _, m := range r.uses[1:] {
		if last.Passed() {
			last = m
		} else if !m.Passed() {
			return last, false
		}
	}
	return last, true
}

// freeInOrder frees pool memory behind its last use, if only one stream may
// still be using it. That stream can then reuse it at once, and with mayKeep may take it as a spare.
func (r *Resource) freeInOrder(mayKeep bool) (bool, error) {
	last, alone := r.lastUse()
	if !alone {
		return false, nil
	}
	q := last.q
	if !q.mu.TryLock() {
		return false, nil
	}
	defer q.mu.Unlock()
	if q.closed || q.capture.Load() != nil || q.dev != r.Dev {
		return false, nil
	}
	var err error
	address, freed := r.address, !q.shared.Load()
	if freed && mayKeep { // Nothing would tell when raw work on a shared stream is finished with a spare.
		if address = q.keepSpare(r); address == 0 {
			r.noteFreed()
			return true, nil
		}
	}
	if freed {
		err = libcuda.MemFreeAsync(address, q.raw) // The driver takes the context from the stream.
	}
	if !freed || errors.Is(err, libcuda.CUDA_ERROR_INVALID_CONTEXT) {
		err = r.Dev.Relaxed(func() error {
			if q.capturedByOthers() {
				return nil
			}
			freed = true
			return libcuda.MemFreeAsync(address, q.raw)
		})
	}
	if freed {
		q.submitted.Add(1)
		r.noteFreed()
	}
	return freed, r.freeError(err)
}

func (r *Resource) free() error {
	err := r.freeError(r.Dev.Relaxed(func() error {
		switch {
		case r.pooled:
			return libcuda.MemFreeAsync(r.address, r.Dev.own.raw)
		case r.Free != nil:
			return r.Free()
		}
		return nil
	}))
	for _, child := range r.children {
		if childErr := child.Release(); childErr != nil {
			err = errors.Join(err, childErr)
		}
	}
	r.Free, r.children = nil, nil // A stream's old claims may still point to r.
	r.noteFreed()
	return err
}

// freeError drops the failure to free something on a device that is lost.
func (r *Resource) freeError(err error) error {
	if err != nil && errors.Is(r.Dev.Observe(err), fault.ErrFatal) {
		return nil
	}
	return err
}
