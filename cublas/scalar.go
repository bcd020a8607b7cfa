package cublas

import (
	"math"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/transfer"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Scalar is a factor such as alpha: a number, which is converted to T, or a
// buffer of one element, which is read when the routine runs. A graph records a
// number as it is now, and a buffer by address. One call may mix the two. In a
// buffer, a beta of -0 may not keep C from being read.
//
// Where a routine needs a real factor, it takes the real part of a buffer's
// element, and refuses a number that has an imaginary part.
type Scalar[T Number] interface {
	int | Number | *cuda.Buffer[T]
}

// A MixedScalar is a [Scalar] for a product of mixed types. A buffer must have the
// type of the sums: int32 for an int32 result, the result's type if the inputs are
// a [Number], and otherwise float32.
type MixedScalar interface {
	int | int32 | Number | *cuda.Buffer[int32] | *cuda.Buffer[float32] | *cuda.Buffer[float64] | *cuda.Buffer[complex64] | *cuda.Buffer[complex128]
}

// A scalar is either, once its own type is no longer a parameter.
type scalar struct {
	name  string
	value complex128
	span  *core.Span // if it is on the device
	elem  *elem      // of the buffer and, once a call has it, of what cuBLAS reads
	addr  int
}

func onDevice[T Element](name string, buf *cuda.Buffer[T]) scalar {
	return scalar{name: name, span: typed.Untyped(buf), elem: dtype.Of[T]()}
}

// scalarOf takes a pointer to a Scalar or a MixedScalar. By value, it would be allocated.
func scalarOf(name string, p any) scalar {
	switch p := p.(type) {
	case **cuda.Buffer[int32]:
		return onDevice(name, *p)
	case **cuda.Buffer[float32]:
		return onDevice(name, *p)
	case **cuda.Buffer[float64]:
		return onDevice(name, *p)
	case **cuda.Buffer[complex64]:
		return onDevice(name, *p)
	case **cuda.Buffer[complex128]:
		return onDevice(name, *p)
	}
	return scalar{name: name, value: dtype.Number(p)}
}

// factors are a routine's scalars. One that it lacks has no name.
type factors = [2]scalar

func alphaOnly(alpha any) factors { return factors{scalarOf("alpha", alpha)} }

func alphaBeta(alpha, beta any) factors {
	return factors{scalarOf("alpha", alpha), scalarOf("beta", beta)}
}

// scale checks the scalars, which cuBLAS is to read as the given types.
func (c *call) scale(f factors, first, second *elem) {
	c.scalars = f
	for i, e := range [2]*elem{first, second} {
		s := &c.scalars[i]
		switch whole := real(s.value); {
		case s.name == "" || !c.ok():
		case s.elem != nil && s.elem != e && s.elem.Real() != e:
			c.err = fault.Invalidf("%s is a buffer of %s, and these operands need %s", s.name, s.elem, e)
		case s.elem != nil:
			s.addr = c.takeScalar(s)
		case imag(s.value) != 0 && !e.IsComplex():
			c.err = fault.Invalidf("%s is %v, but must be real", s.name, s.value)
		case e == i32 && (whole != math.Trunc(whole) || math.Abs(whole) > math.MaxInt32):
			c.err = fault.Invalidf("%s is %v, but must be an int32", s.name, whole)
		}
		s.elem = e
	}
}

// takeScalar declares a scalar that is on the device, and returns its address.
func (c *call) takeScalar(s *scalar) int {
	v := view{span: s.span, elem: s.elem, rows: 1, cols: s.span.Size() / s.elem.Size, count: 1}
	return c.sized(s.name, v.asVector(), 1, factor).addr
}

// constants are 1 and 0.
func constants(e *elem) factors { return factors{{name: "1", value: 1, elem: e}, {name: "0", elem: e}} }

func anyOnDevice(f *factors) bool { return f[0].addr != 0 || f[1].addr != 0 }

// bind sets the pointers by which cuBLAS reads the scalars. It has one pointer mode
// for both, so if either is on the device, both go there.
func (c *call) bind(f *factors) {
	mode := libcublas.CUBLAS_POINTER_MODE_HOST
	if anyOnDevice(f) {
		mode = libcublas.CUBLAS_POINTER_MODE_DEVICE
	}
	for i := 0; i < len(f) && f[i].name != "" && c.ok(); i++ {
		s := &f[i]
		host := c.host.Set(i, s.elem, s.value)
		c.pointers[i] = host
		if s.addr != 0 {
			c.pointers[i] = untyped(s.addr)
		} else if mode == libcublas.CUBLAS_POINTER_MODE_DEVICE {
			slot := c.slots + libcuda.CUdeviceptr(16*i)
			c.pointers[i] = untyped(int(slot))
			c.err = transfer.Fill(c.op, slot, s.elem.Size, unsafe.Slice((*byte)(host), s.elem.Size))
		}
	}
	if f[0].name != "" {
		c.setMode(mode)
	}
}

// first and second return the scalars that are bound.
func first[T Number](c *call) *T { return (*T)(c.pointers[0]) }

func second[T Number](c *call) *T { return (*T)(c.pointers[1]) }

// hostArray returns a place that cuBLAS may point to for n numbers.
func hostArray[T Real](c *call, n int) []T { return unsafe.Slice((*T)(unsafe.Pointer(c.host)), n) }
