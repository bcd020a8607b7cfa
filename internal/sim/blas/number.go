package blas

import (
	"math"
	"math/cmplx"
)

type float interface {
	float32 | float64
}

type number interface {
	float | complex64 | complex128
}

func widen[T number](v T) complex128 {
	switch v := any(&v).(type) {
	case *float32:
		return complex(float64(*v), 0)
	case *float64:
		return complex(*v, 0)
	case *complex64:
		return complex128(*v)
	case *complex128:
		return *v
	}
	return 0
}

func narrow[T number](v complex128) (out T) {
	switch out := any(&out).(type) {
	case *float32:
		*out = float32(real(v))
	case *float64:
		*out = real(v)
	case *complex64:
		*out = complex64(v)
	case *complex128:
		*out = v
	}
	return out
}

func convert[To, From number](v From) To { return narrow[To](widen(v)) }

func conjIf[T number](yes bool, v T) T {
	if !yes {
		return v
	}
	return narrow[T](cmplx.Conj(widen(v)))
}

func realPart[T number](v T) T { return narrow[T](complex(real(widen(v)), 0)) }

// magnitude is BLAS's: the sum of the two parts'.
func magnitude[T number](v T) float64 { return math.Abs(real(widen(v))) + math.Abs(imag(widen(v))) }

// mix returns alpha·x + beta·y, without the terms whose factor is 0.
func mix[T number](alpha, x, beta, y T) (sum T) {
	if alpha != 0 {
		sum = alpha * x
	}
	if beta != 0 {
		sum += beta * y
	}
	return sum
}
