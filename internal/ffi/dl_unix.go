//go:build unix

package ffi

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func dlopen(path string) (uintptr, error) {
	// The failure's text is kept per thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

// dlsym returns 0 for a missing symbol.
func dlsym(handle uintptr, name string) uintptr {
	addr, _ := purego.Dlsym(handle, name)
	return addr
}

func dlclose(handle uintptr) { _ = purego.Dlclose(handle) }
