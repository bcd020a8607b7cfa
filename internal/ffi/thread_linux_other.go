//go:build linux && !amd64

package ffi

import "syscall"

// ThreadID identifies the calling thread.
func ThreadID() uintptr { return uintptr(syscall.Gettid()) }
