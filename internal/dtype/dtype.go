// Package dtype has the element types of the numerical packages as values.
package dtype

import (
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/sys/libcuda"
)

// Element is the types that have a [Type].
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		half.E4M3 | half.E5M2 | half.Float16 | half.BFloat16 | float32 | float64 | complex64 | complex128
}

// A Type is one of the variables below, so types are compared as pointers.
type Type struct {
	Data libcuda.DataType // as NVIDIA's libraries know it; they store a bool as a uint8
	Size int
	Tag  string // a short name, which ends the names of kernels

	name string
	part *Type // the real part of a complex type
}

// The types.
var (
	Bool = &Type{libcuda.CUDA_R_8U, 1, "bool", "bool", nil}
	I8   = &Type{libcuda.CUDA_R_8I, 1, "i8", "int8", nil}
	I16  = &Type{libcuda.CUDA_R_16I, 2, "i16", "int16", nil}
	I32  = &Type{libcuda.CUDA_R_32I, 4, "i32", "int32", nil}
	I64  = &Type{libcuda.CUDA_R_64I, 8, "i64", "int64", nil}
	U8   = &Type{libcuda.CUDA_R_8U, 1, "u8", "uint8", nil}
	U16  = &Type{libcuda.CUDA_R_16U, 2, "u16", "uint16", nil}
	U32  = &Type{libcuda.CUDA_R_32U, 4, "u32", "uint32", nil}
	U64  = &Type{libcuda.CUDA_R_64U, 8, "u64", "uint64", nil}
	E4M3 = &Type{libcuda.CUDA_R_8F_E4M3, 1, "e4m3", "half.E4M3", nil}
	E5M2 = &Type{libcuda.CUDA_R_8F_E5M2, 1, "e5m2", "half.E5M2", nil}
	F16  = &Type{libcuda.CUDA_R_16F, 2, "f16", "half.Float16", nil}
	BF16 = &Type{libcuda.CUDA_R_16BF, 2, "bf16", "half.BFloat16", nil}
	F32  = &Type{libcuda.CUDA_R_32F, 4, "f32", "float32", nil}
	F64  = &Type{libcuda.CUDA_R_64F, 8, "f64", "float64", nil}
	C64  = &Type{libcuda.CUDA_C_32F, 8, "c64", "complex64", F32}
	C128 = &Type{libcuda.CUDA_C_64F, 16, "c128", "complex128", F64}
)

var numbers = [...]*Type{I8, I16, I32, I64, U8, U16, U32, U64, E4M3, E5M2, F16, BF16, F32, F64, C64, C128}

// Of returns T as a value.
func Of[T Element]() *Type { return Lookup[T]() }

// Lookup is [Of] for any T. It returns nil unless T is an [Element].
func Lookup[T any]() *Type {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int8:
		return I8
	case *int16:
		return I16
	case *int32:
		return I32
	case *int64:
		return I64
	case *uint8:
		return U8
	case *uint16:
		return U16
	case *uint32:
		return U32
	case *uint64:
		return U64
	case *half.E4M3:
		return E4M3
	case *half.E5M2:
		return E5M2
	case *half.Float16:
		return F16
	case *half.BFloat16:
		return BF16
	case *float32:
		return F32
	case *float64:
		return F64
	case *complex64:
		return C64
	case *complex128:
		return C128
	}
	return nil
}

// FromData returns the type of number that a library has named, or nil if there is none.
func FromData(data libcuda.DataType) *Type {
	for _, t := range numbers {
		if t.Data == data {
			return t
		}
	}
	return nil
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
