package tensor

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
)

// Reads declares to [cuda.Stream.Do] that its work reads t and does not change it. If t cannot
// be used, Do returns the reason.
func Reads[T any](t *Tensor[T]) cuda.Access {
	buf, err := t.Buffer()
	return cuda.Access(core.Declare(typed.Untyped(buf), core.Read, err))
}

// Writes declares to [cuda.Stream.Do] that its work writes t. Do refuses a view that cannot be
// written, such as a broadcast one.
func Writes[T any](t *Tensor[T]) cuda.Access {
	buf, err := t.Buffer()
	if err == nil {
		err = t.layout().CheckWritable()
	}
	return cuda.Access(core.Declare(typed.Untyped(buf), core.Write, err))
}

// Overlap reports whether two tensors share a byte, as a binding must know before it writes
// one while it reads the other. Views that interleave, such as two columns of one matrix, do
// not. For the rare layouts that a bounded search cannot tell apart, it reports true.
func Overlap[A, B any](a *Tensor[A], b *Tensor[B]) bool {
	if a.Err() != nil || b.Err() != nil {
		return false
	}
	return a.view().Place(dtype.SizeOf[A]()).Overlaps(b.view().Place(dtype.SizeOf[B]()))
}

// Operand makes a tensor an expression of package expr. Programs have no need to call it.
func (t *Tensor[T]) Operand() typed.Operand[T] { return typed.OperandOf[T](t.view()) }
