//go:build unix && !linux

package ffi

import (
	"sync"

	"github.com/ebitengine/purego"
)

var pthreadSelf = sync.OnceValue(func() uintptr { return dlsym(purego.RTLD_DEFAULT, "pthread_self") })

// ThreadID identifies the calling thread.
func ThreadID() uintptr {
	id, _, _ := purego.SyscallN(pthreadSelf())
	return id
}
