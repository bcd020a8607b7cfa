package ffi

import "unsafe"

// purego.SyscallN copies 32 arguments four times over, which alone takes most
// of the time that a launch may add to C's. So here a call goes straight to the
// runtime function that purego uses.

//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// trampoline is the address of the assembly that unpacks a frame.
var trampoline uintptr

// The frame may stay on the stack: the stack can move only if C calls back, and
// by then the trampoline has read all of it.
func (f frame) call(fn uintptr) int32 {
	const inRegisters = 6
	f[0], f[1] = fn, uintptr(len(f)-frameHeader-inRegisters)
	return cgocall(trampoline, unsafe.Pointer(&f[0]))
}
