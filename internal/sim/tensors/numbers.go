package tensors

import (
	"math"
	"math/cmplx"
	"unsafe"

	"github.com/cugo/cugo/half"
	cu "github.com/cugo/cugo/sys/libcuda"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A format reads and writes one element type. All arithmetic is in complex128.
type format struct {
	size      int
	isComplex bool
	get       func(unsafe.Pointer) complex128
	set       func(unsafe.Pointer, complex128)
}

func formatOf[T any](isComplex bool, widen func(T) complex128, narrow func(complex128) T) format {
	return format{
		int(unsafe.Sizeof(*new(T))), isComplex,
		func(p unsafe.Pointer) complex128 { return widen(*(*T)(p)) },
		func(p unsafe.Pointer, z complex128) { *(*T)(p) = narrow(z) },
	}
}

func halfFormat[T half.Float]() format {
	return formatOf(false, func(x T) complex128 { return complex(float64(x.Float32()), 0) }, func(z complex128) T { return half.From[T](real(z)) })
}

func realFormat[T float32 | float64]() format {
	return formatOf(false, func(x T) complex128 { return complex(float64(x), 0) }, func(z complex128) T { return T(real(z)) })
}

func complexFormat[T complex64 | complex128]() format {
	return formatOf(true, func(z T) complex128 { return complex128(z) }, func(z complex128) T { return T(z) })
}

var formats = map[cu.DataType]format{
	cu.CUDA_R_16F: halfFormat[half.Float16](), cu.CUDA_R_16BF: halfFormat[half.BFloat16](),
	cu.CUDA_R_32F: realFormat[float32](), cu.CUDA_R_64F: realFormat[float64](),
	cu.CUDA_C_32F: complexFormat[complex64](), cu.CUDA_C_64F: complexFormat[complex128](),
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func softPlus(x float64) float64 { return math.Log1p(math.Exp(x)) }

// unary has the operators of real numbers.
var unary = map[operator]func(float64) float64{
	ct.CUTENSOR_OP_SQRT: math.Sqrt, ct.CUTENSOR_OP_EXP: math.Exp, ct.CUTENSOR_OP_LOG: math.Log, ct.CUTENSOR_OP_ABS: math.Abs,
	ct.CUTENSOR_OP_SIN: math.Sin, ct.CUTENSOR_OP_COS: math.Cos, ct.CUTENSOR_OP_TAN: math.Tan,
	ct.CUTENSOR_OP_SINH: math.Sinh, ct.CUTENSOR_OP_COSH: math.Cosh, ct.CUTENSOR_OP_TANH: math.Tanh,
	ct.CUTENSOR_OP_ASIN: math.Asin, ct.CUTENSOR_OP_ACOS: math.Acos, ct.CUTENSOR_OP_ATAN: math.Atan,
	ct.CUTENSOR_OP_ASINH: math.Asinh, ct.CUTENSOR_OP_ACOSH: math.Acosh, ct.CUTENSOR_OP_ATANH: math.Atanh,
	ct.CUTENSOR_OP_CEIL: math.Ceil, ct.CUTENSOR_OP_FLOOR: math.Floor,
	ct.CUTENSOR_OP_SIGMOID: sigmoid, ct.CUTENSOR_OP_SOFT_PLUS: softPlus,
	ct.CUTENSOR_OP_RELU:      func(x float64) float64 { return max(x, 0) },
	ct.CUTENSOR_OP_RCP:       func(x float64) float64 { return 1 / x },
	ct.CUTENSOR_OP_NEG:       func(x float64) float64 { return -x },
	ct.CUTENSOR_OP_MISH:      func(x float64) float64 { return x * math.Tanh(softPlus(x)) },
	ct.CUTENSOR_OP_SWISH:     func(x float64) float64 { return x * sigmoid(x) },
	ct.CUTENSOR_OP_SOFT_SIGN: func(x float64) float64 { return x / (1 + math.Abs(x)) },
}

func apply(op operator, z complex128) complex128 {
	switch op {
	case identity:
		return z
	case ct.CUTENSOR_OP_CONJ:
		return cmplx.Conj(z)
	}
	return complex(unary[op](real(z)), 0)
}

// times keeps a product of real infinities free of NaN.
func times(x, y complex128) complex128 {
	if imag(x) == 0 && imag(y) == 0 {
		return complex(real(x)*real(y), 0)
	}
	return x * y
}

// scaled drops the term of a factor 0.
func scaled(factor, z complex128) complex128 {
	if factor == 0 {
		return 0
	}
	return times(factor, z)
}

var combiners = map[operator]func(x, y complex128) complex128{
	ct.CUTENSOR_OP_ADD: func(x, y complex128) complex128 { return x + y },
	ct.CUTENSOR_OP_MUL: times,
	ct.CUTENSOR_OP_MAX: func(x, y complex128) complex128 { return complex(max(real(x), real(y)), 0) },
	ct.CUTENSOR_OP_MIN: func(x, y complex128) complex128 { return complex(min(real(x), real(y)), 0) },
}
