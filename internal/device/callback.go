package device

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/ffi"
)

// The threads that are running callbacks now.
var (
	callbackCount   atomic.Int32
	callbackThreads sync.Map
)

// InCallback reports whether the caller is a host callback. CUDA forbids calls
// there, and a wait would be a wait for the callback itself.
func InCallback() bool {
	return callbackCount.Load() > 0 && onCallbackThread()
}

func onCallbackThread() bool {
	// Without the lock, the thread could become a callback's between the two steps.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, ok := callbackThreads.Load(ffi.ThreadID())
	return ok
}

// EnterCallback marks the calling goroutine as a host callback, until it calls leave.
func EnterCallback() (leave func()) {
	runtime.LockOSThread()
	thread := ffi.ThreadID()
	callbackThreads.Store(thread, nil)
	callbackCount.Add(1)
	return func() {
		callbackCount.Add(-1)
		callbackThreads.Delete(thread)
		runtime.UnlockOSThread()
	}
}
