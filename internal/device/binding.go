package device

import (
	"runtime"
	"sync"

	"github.com/cugo/cugo/sys/libcuda"
)

// A Binding makes a device's context current on the caller's thread, and leaves a
// context that other code made current as it was. It is on the heap, where C may
// point to it.
type Binding struct {
	previous        libcuda.CUcontext
	mode            libcuda.CUstreamCaptureMode // the thread's own, while it is relaxed
	pushed, relaxed bool
}

// Enter must be followed by Leave, even if it fails.
func (b *Binding) Enter(d *GPU) error {
	runtime.LockOSThread()
	err := libcuda.CtxGetCurrent(&b.previous)
	switch {
	case err != nil || b.previous == d.Context:
	case b.previous == 0 && d.Ordinal == 0:
		// The CUDA runtime would pick the same one, so it may stay, which
		// saves the next call on this thread a push and a pop.
		err = libcuda.CtxSetCurrent(d.Context)
	default:
		err = libcuda.CtxPushCurrent(d.Context)
		b.pushed = err == nil
	}
	return err
}

// Relax keeps the thread's calls from breaking a capture that other code began in
// global mode, as a query or an allocation would.
func (b *Binding) Relax() {
	b.mode = libcuda.CU_STREAM_CAPTURE_MODE_RELAXED
	b.relaxed = libcuda.ThreadExchangeStreamCaptureMode(&b.mode) == nil
}

// Leave gives the thread back as it was.
func (b *Binding) Leave() {
	if b.relaxed {
		b.relaxed = false
		_ = libcuda.ThreadExchangeStreamCaptureMode(&b.mode)
	}
	if b.pushed {
		b.pushed = false
		_ = libcuda.CtxPopCurrent(&b.previous)
	}
	runtime.UnlockOSThread()
}

var bindings = sync.Pool{New: func() any { return new(Binding) }}

// Bound runs f with the device's context current.
func (d *GPU) Bound(f func() error) error { return d.bind(false, f) }

// Relaxed runs f with the context current, for calls that other code's captures must survive.
func (d *GPU) Relaxed(f func() error) error { return d.bind(true, f) }

func (d *GPU) bind(relax bool, f func() error) error {
	b, _ := bindings.Get().(*Binding)
	defer bindings.Put(b)
	defer b.Leave()
	if err := b.Enter(d); err != nil {
		return err
	}
	if relax {
		b.Relax()
	}
	return f()
}
