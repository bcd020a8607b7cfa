package cutensor

import (
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// Element is the types that cuTENSOR computes on.
type Element interface {
	half.Float16 | half.BFloat16 | float32 | float64 | complex64 | complex128
}

// A Scalar is a factor such as alpha. It is converted to the type that the operation
// needs, and must be real unless the result is complex. A graph records its value.
type Scalar interface {
	int | float32 | float64 | complex64 | complex128
}

// An Operand is a tensor with its modes. It owns nothing.
type Operand[T Element] struct {
	_ [0]*Operand[T] // rules out conversions to other types
	o operand
}

type operand struct {
	view, into *strided.View
	hasInto    bool
	modes      string
	elem       *dtype.Type
	op         UnaryOp
}

// Modes names each of t's axes by one character of modes, as in "ijk". An input that has
// a mode twice gives its diagonal, and one that lacks a mode is the same all along it.
func Modes[T Element](t *tensor.Tensor[T], modes string) Operand[T] {
	return Operand[T]{o: operand{view: typed.Untyped(t), modes: modes, elem: dtype.Of[T](), op: Identity}}
}

// With returns the operand with op applied to each element that is read, before its factor.
func (o Operand[T]) With(op UnaryOp) Operand[T] {
	o.o.op = op
	return o
}

// To returns a result operand that is only read: the result goes to dst, which has the
// same shape. If the strides differ too, the operand is first copied there.
func (o Operand[T]) To(dst *tensor.Tensor[T]) Operand[T] {
	o.o.into, o.o.hasInto = typed.Untyped(dst), true
	return o
}
