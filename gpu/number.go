package gpu

import (
	"unsafe"

	"github.com/cugo/cugo/half"
)

// AtomicInteger is an integer of 32 or 64 bits.
type AtomicInteger interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr
}

// AtomicNumber is an integer or a float of 32 or 64 bits.
type AtomicNumber interface {
	AtomicInteger | ~float32 | ~float64
}

// Real is any of Go's integers and floats.
type Real interface {
	AtomicNumber | ~int8 | ~int16 | ~uint8 | ~uint16
}

// Number is any of Go's numbers.
type Number interface {
	Real | ~complex64 | ~complex128
}

// Half is a float of 16 bits.
type Half interface {
	half.Float16 | half.BFloat16
	Float32() float32
}

// The next three are constants in a kernel. Unlike a type switch, they see through named types.

func isFloat[T Real]() bool  { return T(1)/2 != 0 }
func isSigned[T Real]() bool { return T(0)-1 < 0 }

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// reinterpret returns the To that has the first bytes of v.
func reinterpret[To, From any](v From) To { return *(*To)(unsafe.Pointer(&v)) }

// pointerTo returns p as a pointer to another type.
func pointerTo[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }

// none is the result of instructions that have no result.
type none = struct{}
