//go:build !linux

package ffi

// leaveSignalsAlone has work to do only on Linux.
func leaveSignalsAlone(*File) error { return nil }
