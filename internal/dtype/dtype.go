// Package dtype has the element types of the numerical packages as values.
package dtype

import (
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/sys/libcuda"
)

// Element is the types that have a [Type].
type Element interface {
	float32 | float64 | complex64 | complex128 | half.Float16 | half.BFloat16 | half.E4M3 | half.E5M2 | int8 | int32 | int64
}

// A Type is one of the variables below.
type Type struct {
	Data libcuda.DataType
	Size int

	name string
	part *Type // the real part of a complex type
}

// The types.
var (
	F32  = &Type{libcuda.CUDA_R_32F, 4, "float32", nil}
	F64  = &Type{libcuda.CUDA_R_64F, 8, "float64", nil}
	C64  = &Type{libcuda.CUDA_C_32F, 8, "complex64", F32}
	C128 = &Type{libcuda.CUDA_C_64F, 16, "complex128", F64}
	F16  = &Type{libcuda.CUDA_R_16F, 2, "half.Float16", nil}
	BF16 = &Type{libcuda.CUDA_R_16BF, 2, "half.BFloat16", nil}
	E4M3 = &Type{libcuda.CUDA_R_8F_E4M3, 1, "half.E4M3", nil}
	E5M2 = &Type{libcuda.CUDA_R_8F_E5M2, 1, "half.E5M2", nil}
	I8   = &Type{libcuda.CUDA_R_8I, 1, "int8", nil}
	I32  = &Type{libcuda.CUDA_R_32I, 4, "int32", nil}
	I64  = &Type{libcuda.CUDA_R_64I, 8, "int64", nil}
)

// Of returns T as a value.
func Of[T Element]() *Type {
	switch any((*T)(nil)).(type) {
	case *float32:
		return F32
	case *float64:
		return F64
	case *complex64:
		return C64
	case *complex128:
		return C128
	case *half.Float16:
		return F16
	case *half.BFloat16:
		return BF16
	case *half.E4M3:
		return E4M3
	case *half.E5M2:
		return E5M2
	case *int8:
		return I8
	case *int32:
		return I32
	}
	return I64
}

func (t *Type) String() string { return t.name }

// IsComplex reports whether t is complex. t may be nil.
func (t *Type) IsComplex() bool { return t != nil && t.part != nil }

// IsFP8 reports whether t is a float of 8 bits.
func (t *Type) IsFP8() bool { return t == E4M3 || t == E5M2 }

// Real returns the type of t's real part.
func (t *Type) Real() *Type {
	if t.IsComplex() {
		return t.part
	}
	return t
}

// Sums returns the type in which floats of type t are added.
func (t *Type) Sums() *Type {
	if t.Size < F32.Size {
		return F32
	}
	return t
}
