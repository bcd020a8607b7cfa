// Package counter has the kernel that advances a random generator on the device.
package counter

import (
	_ "embed"
	"unsafe"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernel, compiled.
//
//go:embed kernels.ptx
var PTX string

// Step is the argument of the kernel advance: the addresses of two uint64s.
type Step struct{ Counter, Old int }

// advance adds 1 to a counter, and stores its old value. One thread runs it.
//
//cugo:kernel
//cugo:nocheck
func advance(s Step) {
	counter, old := (*uint64)(unsafe.Add(nil, s.Counter)), (*uint64)(unsafe.Add(nil, s.Old))
	n := *counter
	*counter, *old = n+1, n
}

var _ = advance // Only the device calls it.
