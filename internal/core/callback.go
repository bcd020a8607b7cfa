package core

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A hostFunc is a Go function that the driver will call.
type hostFunc struct {
	fn       func() error
	once     bool // not in a graph
	failures atomic.Pointer[failures]
}

// All callbacks share one C function, since there can be only a few of those.
// Its argument is a key into this table.
var hostFuncs struct {
	sync.Mutex
	byKey map[uintptr]*hostFunc
	last  uintptr
}

var trampoline = sync.OnceValue(func() libcuda.CUhostFn { return libcuda.CUhostFn(ffi.NewCallback(dispatch)) })

func register(f *hostFunc) uintptr {
	hostFuncs.Lock()
	defer hostFuncs.Unlock()
	if hostFuncs.byKey == nil {
		hostFuncs.byKey = map[uintptr]*hostFunc{}
	}
	// Keys travel as pointers. With the top bit set, none is a Go address.
	hostFuncs.last++
	key := hostFuncs.last | 1<<63
	hostFuncs.byKey[key] = f
	return key
}

func unregister(key uintptr) {
	hostFuncs.Lock()
	defer hostFuncs.Unlock()
	delete(hostFuncs.byKey, key)
}

// RegisteredCallbacks returns the number of callbacks that may still be called.
func RegisteredCallbacks() int {
	hostFuncs.Lock()
	defer hostFuncs.Unlock()
	return len(hostFuncs.byKey)
}

// Callback has the stream call fn after the work before it.
func (op *Op) Callback(fn func() error) error {
	c, arg, err := op.HostFunc(fn)
	if err != nil {
		return err
	}
	if err = libcuda.LaunchHostFunc(op.q.raw, c, arg); err != nil {
		unregister(uintptr(arg))
	}
	return err
}

// HostFunc returns a C function and its argument that call fn: once or, in a
// graph, for as long as the graph lives.
func (op *Op) HostFunc(fn func() error) (libcuda.CUhostFn, unsafe.Pointer, error) {
	c := op.capture
	switch {
	case fn == nil:
		return 0, nil, Unset("callback")
	case op.foreign:
		return 0, nil, capturingError("a Go callback in a graph that other code owns")
	case c != nil && c.target.NoHost != nil:
		return 0, nil, c.fail(c.target.NoHost)
	}
	f := &hostFunc{fn: fn, once: c == nil}
	f.failures.Store(&op.q.failures)
	key := register(f)
	if c != nil {
		r := &Resource{What: "callback", Dev: op.q.dev, Free: func() error { unregister(key); return nil }}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.set.res.children = append(c.set.res.children, r.start())
		c.set.callbacks = append(c.set.callbacks, f)
	}
	return trampoline(), ffi.Pointer(key), nil
}

// dispatch runs on the driver's thread.
func dispatch(key uintptr) {
	hostFuncs.Lock()
	f := hostFuncs.byKey[key]
	if f != nil && f.once {
		delete(hostFuncs.byKey, key)
	}
	hostFuncs.Unlock()
	if f == nil {
		return // A raw copy of a graph has outlived the graph.
	}
	// On the driver's own thread, runtime.Goexit would end the process.
	done := make(chan error, 1)
	go f.run(done)
	f.failures.Load().add(<-done)
}

// The threads that are running callbacks now.
var (
	callbackCount   atomic.Int32
	callbackThreads sync.Map
)

// inCallback reports whether the caller is a host callback. CUDA forbids calls
// there, and a wait would be a wait for the callback itself.
func inCallback() bool {
	return callbackCount.Load() > 0 && onCallbackThread()
}

func onCallbackThread() bool {
	// Without the lock, the thread could become a callback's between the two steps.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, ok := callbackThreads.Load(ffi.ThreadID())
	return ok
}

func (f *hostFunc) run(done chan<- error) {
	runtime.LockOSThread()
	thread := ffi.ThreadID()
	callbackThreads.Store(thread, nil)
	callbackCount.Add(1)
	err := errors.New("a host callback called runtime.Goexit")
	defer func() {
		if value := recover(); value != nil {
			err = panicError("a host callback", value)
		}
		callbackCount.Add(-1)
		callbackThreads.Delete(thread)
		runtime.UnlockOSThread()
		done <- err
	}()
	if err = f.fn(); err != nil {
		err = fmt.Errorf("a host callback failed: %w", err)
	}
}
