package expr

import (
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// mapped applies a function to each element of operands that have its parameters' types. It keeps args.
func mapped(fn *scalar.Func, args ...*node) (*node, error) {
	shape, err := commonShape(args...)
	if err != nil {
		return nil, err
	}
	return fusion.Map(fn, shape, args...), nil
}

// named is mapped for the function of package scalar that has a name, and the operands' types.
func named(name string, args ...*node) (*node, error) {
	var room [3]*dtype.Type
	types := room[:len(args)]
	for i, arg := range args {
		types[i] = arg.Type
	}
	return mapped(scalar.Lookup(name, types...), args...)
}

// apply is named for operands that are known to broadcast.
func apply(name string, args ...*node) *node {
	n, err := named(name, args...)
	if err != nil {
		panic("expr: internal error: " + err.Error())
	}
	return n
}

func unary[R, T Element](name string, x Expr[T]) Expr[R] {
	return derive[R](x, func(x *node) (*node, error) { return named(name, x) })
}

func binary[R, T Element](name string, x, y Expr[T]) Expr[R] {
	return derive2[R](x, y, func(x, y *node) (*node, error) { return named(name, x, y) })
}

func ternary[T, C Element](name string, x Expr[C], y, z Expr[T]) Expr[T] {
	return derive2[T](x, y, func(x, y *node) (*node, error) {
		z, err := nodeOf(z)
		if err != nil {
			return nil, err
		}
		return named(name, x, y, z)
	})
}

// widened returns x in a type of at least 32 bits, in which its sums and products are computed.
func widened(x *node) *node {
	switch {
	case x.Type.Size >= 4:
		return x
	case isInteger(x.Type):
		return fusion.Convert(x, dtype.I32)
	}
	return fusion.Convert(x, dtype.F32)
}

func isInteger(t *dtype.Type) bool {
	switch t {
	case dtype.I8, dtype.I16, dtype.I32, dtype.I64:
		return true
	}
	return isUnsigned(t)
}

func isUnsigned(t *dtype.Type) bool {
	return t == dtype.U8 || t == dtype.U16 || t == dtype.U32 || t == dtype.U64
}

// A place is where a routine finds an operand.
type place = strided.Place

// called returns the result of a routine that has one, and takes contiguous inputs.
func called(name string, t *dtype.Type, shape []int, run func(op *core.Op, out, in []place) error, inputs ...*node) *node {
	return fusion.Call(&fusion.Routine{Name: name, Results: []fusion.Result{{Type: t, Shape: shape}}, Run: run}, inputs...)[0]
}
