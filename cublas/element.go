package cublas

import (
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/sys/libcuda"
)

// Real is the real element types of BLAS.
type Real interface {
	float32 | float64
}

// Number is the element types of BLAS.
type Number interface {
	Real | complex64 | complex128
}

// Element is the types that a view can have. Those that are no [Number] are for
// [GemmMixed] and [Matmul].
type Element interface {
	Number | half.Float16 | half.BFloat16 | half.E4M3 | half.E5M2 | int8 | int32
}

// An elem is an element type as a value.
type elem struct {
	name string
	data libcuda.DataType
	size int
	part *elem // the real part of a complex type
}

var (
	f32  = &elem{"float32", libcuda.CUDA_R_32F, 4, nil}
	f64  = &elem{"float64", libcuda.CUDA_R_64F, 8, nil}
	c64  = &elem{"complex64", libcuda.CUDA_C_32F, 8, f32}
	c128 = &elem{"complex128", libcuda.CUDA_C_64F, 16, f64}
	f16  = &elem{"half.Float16", libcuda.CUDA_R_16F, 2, nil}
	bf16 = &elem{"half.BFloat16", libcuda.CUDA_R_16BF, 2, nil}
	e4m3 = &elem{"half.E4M3", libcuda.CUDA_R_8F_E4M3, 1, nil}
	e5m2 = &elem{"half.E5M2", libcuda.CUDA_R_8F_E5M2, 1, nil}
	i8   = &elem{"int8", libcuda.CUDA_R_8I, 1, nil}
	i32  = &elem{"int32", libcuda.CUDA_R_32I, 4, nil}
	i64  = &elem{"int64", libcuda.CUDA_R_64I, 8, nil}
)

func elemOf[T Element | int64]() *elem {
	switch any((*T)(nil)).(type) {
	case *float32:
		return f32
	case *float64:
		return f64
	case *complex64:
		return c64
	case *complex128:
		return c128
	case *half.Float16:
		return f16
	case *half.BFloat16:
		return bf16
	case *half.E4M3:
		return e4m3
	case *half.E5M2:
		return e5m2
	case *int8:
		return i8
	case *int32:
		return i32
	}
	return i64
}

func (e *elem) String() string { return e.name }

func (e *elem) isComplex() bool { return e != nil && e.part != nil }

func (e *elem) isFP8() bool { return e == e4m3 || e == e5m2 }

func (e *elem) real() *elem {
	if e.isComplex() {
		return e.part
	}
	return e
}
