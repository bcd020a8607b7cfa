package dtype

import (
	"unsafe"

	"github.com/cugo/cugo/half"
)

// Scalars is room for numbers that C reads through pointers. Allocate it by itself:
// its size class then gives it the alignment that C assumes of a complex128.
type Scalars [4]complex128

// Set stores v at i as the given type, and returns its address. The type is int32, or a real or
// complex float of 16 bits or more.
func (s *Scalars) Set(i int, t *Type, v complex128) unsafe.Pointer {
	if v == 0 {
		v = 0 // Given a beta of -0, some kernels of cuBLAS and of cuTENSOR read C.
	}
	p := unsafe.Pointer(&s[i])
	switch t {
	case I32:
		*(*int32)(p) = int32(real(v))
	case F16:
		*(*half.Float16)(p) = half.From[half.Float16](real(v))
	case BF16:
		*(*half.BFloat16)(p) = half.From[half.BFloat16](real(v))
	case F32, C64:
		*(*complex64)(p) = complex64(v)
	default:
		s[i] = v
	}
	return p
}

// Number returns the number that p points to, or 0 if it is none. By value, it
// would be allocated.
func Number(p any) complex128 {
	switch p := p.(type) {
	case *int:
		return complex(float64(*p), 0)
	case *int32:
		return complex(float64(*p), 0)
	case *float32:
		return complex(float64(*p), 0)
	case *float64:
		return complex(*p, 0)
	case *complex64:
		return complex128(*p)
	case *complex128:
		return *p
	}
	return 0
}
