package cublas

import (
	"fmt"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Scalar is a factor such as alpha: a number, which is converted to T, or a
// buffer of one element, which is read when the routine runs. A graph records a
// number as it is now, and a buffer by address. One call may mix the two.
type Scalar[T Number] interface {
	int | Number | *cuda.Buffer[T]
}

// A scalar is a [Scalar] whose own type is no longer a parameter.
type scalar[T Number] struct {
	name     string
	value    complex128
	buf      *cuda.Buffer[T]
	onDevice bool
}

func scalarOf[T Number, S Scalar[T]](name string, s S) scalar[T] {
	out := scalar[T]{name: name}
	switch v := any(&s).(type) { // By value, s would be allocated.
	case *int:
		out.value = complex(float64(*v), 0)
	case *float32:
		out.value = complex(float64(*v), 0)
	case *float64:
		out.value = complex(*v, 0)
	case *complex64:
		out.value = complex128(*v)
	case *complex128:
		out.value = *v
	case **cuda.Buffer[T]:
		out.buf, out.onDevice = *v, true
	}
	return out
}

func isComplex[T Number]() bool {
	switch any((*T)(nil)).(type) {
	case *complex64, *complex128:
		return true
	}
	return false
}

func convert[T Number](dst *T, v complex128) {
	switch dst := any(dst).(type) {
	case *float32:
		*dst = float32(real(v))
	case *float64:
		*dst = real(v)
	case *complex64:
		*dst = complex64(v)
	case *complex128:
		*dst = v
	}
}

// bindScalars returns the pointers by which cuBLAS reads up to two scalars. It
// has one pointer mode for both, so if either is on the device, both go there.
// Neither may lie in out, the routine's result.
func bindScalars[T Number](c call, out region, scalars ...scalar[T]) (pointers [2]*T, err error) {
	mode := libcublas.CUBLAS_POINTER_MODE_HOST
	for _, s := range scalars {
		if s.onDevice {
			mode = libcublas.CUBLAS_POINTER_MODE_DEVICE
		} else if imag(s.value) != 0 && !isComplex[T]() {
			return pointers, core.Invalidf("%s is %v, but the operands are real", s.name, s.value)
		}
	}
	for i, s := range scalars {
		if s.onDevice {
			if pointers[i], err = element(c, s.name, s.buf, out); err != nil {
				return pointers, err
			}
			continue
		}
		pointers[i] = hostScalar[T](c.handle, i)
		convert(pointers[i], s.value)
		if mode == libcublas.CUBLAS_POINTER_MODE_DEVICE {
			slot := c.slots + libcuda.CUdeviceptr(16*i)
			if err := c.op.Fill(slot, core.SizeOf[T](), core.BytesOf(pointers[i])); err != nil {
				return pointers, err
			}
			pointers[i] = libcuda.Pointer[T](slot)
		}
	}
	return pointers, c.setMode(mode)
}

// element returns the address of a buffer of one element, which must lie
// outside the other regions.
func element[T Number](c call, name string, buf *cuda.Buffer[T], others ...region) (*T, error) {
	r, err := locate(c, buf, 0, region{lines: 1, width: 1})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if buf.Len() != 1 {
		return nil, core.Invalidf("%s has %d elements, not 1", name, buf.Len())
	}
	if slices.ContainsFunc(others, r.overlaps) {
		return nil, core.Invalidf("%s lies inside another operand", name)
	}
	return pointer[T](r), nil
}
