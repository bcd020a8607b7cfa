// Package kit has what the kernels of the array algorithms share.
//
// The host has checked every operand, and knows it by its address. So the kernels take addresses
// too, and check only what comes from the data.
package kit

import (
	"unsafe"

	"github.com/cugo/cugo/gpu"
)

// An Address is a place in the device's memory. 0 stands for an operand that is left out.
type Address int

// An Array is the address of some Ts.
type Array[T any] Address

// From returns the array that starts at element i.
func (a Array[T]) From(i int) Array[T] { return a + Array[T](i*SizeOf[T]()) }

// Get returns element i, which is a number or a pair of them. It names the instruction, since the
// compiler cannot tell that an address made from an integer is not in shared memory.
func (a Array[T]) Get(i int) T {
	switch at := a.From(i); {
	case isPair[T]() && SizeOf[T]() == 8:
		return gpu.Asm[T]("ld.global.b32 $0, [$2]; ld.global.b32 $1, [$2+4];", at)
	case isPair[T]():
		return gpu.Asm[T]("ld.global.b64 $0, [$2]; ld.global.b64 $1, [$2+8];", at)
	case SizeOf[T]() == 1:
		return gpu.Asm[T]("ld.global.u8 $0, [$1];", at)
	case SizeOf[T]() == 2:
		return gpu.Asm[T]("ld.global.u16 $0, [$1];", at)
	case SizeOf[T]() == 4:
		return gpu.Asm[T]("ld.global.b32 $0, [$1];", at)
	default:
		return gpu.Asm[T]("ld.global.b64 $0, [$1];", at)
	}
}

// Set stores element i, as [Array.Get] loads it.
func (a Array[T]) Set(i int, v T) {
	switch at := a.From(i); {
	case isPair[T]() && SizeOf[T]() == 8:
		gpu.Asm[struct{}]("st.global.b32 [$0], $1; st.global.b32 [$0+4], $2;", at, v)
	case isPair[T]():
		gpu.Asm[struct{}]("st.global.b64 [$0], $1; st.global.b64 [$0+8], $2;", at, v)
	case SizeOf[T]() == 1:
		gpu.Asm[struct{}]("st.global.u8 [$0], $1;", at, v)
	case SizeOf[T]() == 2:
		gpu.Asm[struct{}]("st.global.u16 [$0], $1;", at, v)
	case SizeOf[T]() == 4:
		gpu.Asm[struct{}]("st.global.b32 [$0], $1;", at, v)
	default:
		gpu.Asm[struct{}]("st.global.b64 [$0], $1;", at, v)
	}
}

func isPair[T any]() bool {
	var v T
	return unsafe.Sizeof(v) > unsafe.Alignof(v)
}

// At returns a pointer to element i, for a struct or an atomic operation.
//
//cugo:nocheck
func (a Array[T]) At(i int) *T { return (*T)(unsafe.Add(nil, int(a.From(i)))) }

// SizeOf returns the bytes of a T, which are a constant in a kernel.
func SizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// A Word holds the bits of an element.
type Word interface {
	uint8 | uint16 | uint32 | uint64
}

// Hide keeps the compiler from reasoning about the numbers in a kernel's argument, whose size is a
// multiple of 8. It would add a fast entry for when they are small, which addresses never are.
//
//cugo:nocheck
func Hide[T any](arg *T) {
	for i := range SizeOf[T]() / 8 {
		word := (*uint64)(unsafe.Add(unsafe.Pointer(arg), 8*i))
		*word = gpu.PureAsm[uint64]("mov.b64 $0, $1;", *word)
	}
}
