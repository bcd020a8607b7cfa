package cublas_test

import (
	"math/cmplx"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/half"
)

// Every expectation is computed here in complex128, from its formula. Elements are
// small integers, so most results are exact in every type.

func number[T cublas.Element](v complex128) (out T) {
	switch p := any(&out).(type) {
	case *float32:
		*p = float32(real(v))
	case *float64:
		*p = real(v)
	case *complex64:
		*p = complex64(v)
	case *complex128:
		*p = v
	case *half.Float16:
		*p = half.From[half.Float16](real(v))
	case *half.BFloat16:
		*p = half.From[half.BFloat16](real(v))
	case *half.E4M3:
		*p = half.From[half.E4M3](real(v))
	case *half.E5M2:
		*p = half.From[half.E5M2](real(v))
	case *int8:
		*p = int8(integer(v))
	case *int32:
		*p = integer(v)
	}
	return out
}

func integer(v complex128) int32 {
	if cmplx.IsNaN(v) {
		return 99
	}
	return int32(real(v))
}

func widen[T cublas.Element](v T) complex128 {
	switch v := any(v).(type) {
	case float32:
		return complex(float64(v), 0)
	case float64:
		return complex(v, 0)
	case complex64:
		return complex128(v)
	case complex128:
		return v
	case interface{ Float32() float32 }:
		return complex(float64(v.Float32()), 0)
	case int8:
		return complex(float64(v), 0)
	case int32:
		return complex(float64(v), 0)
	}
	return 0
}

func isComplex[T cublas.Element]() bool { return widen(number[T](1i)) != 0 }

func conjIf(yes bool, v complex128) complex128 {
	if yes {
		return cmplx.Conj(v)
	}
	return v
}

type elements = func(i, j int) complex128

func times(a, b elements, depth int) elements {
	return func(i, j int) (sum complex128) {
		for k := range depth {
			sum += a(i, k) * b(k, j)
		}
		return sum
	}
}

func adjoint(a elements, conj bool) elements {
	return func(i, j int) complex128 { return conjIf(conj, a(j, i)) }
}

func combine(alpha complex128, a elements, beta complex128, b elements) elements {
	return func(i, j int) complex128 {
		if beta == 0 {
			return alpha * a(i, j)
		}
		return alpha*a(i, j) + beta*b(i, j)
	}
}

func allNaN(int, int) complex128 { return cmplx.NaN() }

func constant(v complex128) elements { return func(int, int) complex128 { return v } }

// epsilon returns the distance from 1 to the next T.
func epsilon[T cublas.Element]() float64 {
	e := 1.0
	for real(widen(number[T](complex(1+e/2, 0)))) > 1 {
		e /= 2
	}
	return e
}
