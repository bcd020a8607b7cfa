package cublas

import (
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/dtype"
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

type elem = dtype.Type

var (
	f32, f64, f16, bf16 = dtype.F32, dtype.F64, dtype.F16, dtype.BF16
	e4m3, e5m2, i8, i32 = dtype.E4M3, dtype.E5M2, dtype.I8, dtype.I32
)
