//go:build !(linux && amd64)

package ffi

func (f frame) call(fn uintptr) int32 { return int32(syscallN(fn, f[frameHeader:]...)) }
