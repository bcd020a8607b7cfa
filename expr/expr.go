// Package expr computes with tensors, and fuses each formula into as few kernels as it can.
//
// An [Expr] describes an array, and a *tensor.Tensor is one. The functions that take no stream only
// build descriptions: they queue nothing, own nothing and never block. [Eval], [Assign] and [EvalAll]
// queue the work, and can be captured. The few functions whose result has a size that depends on the
// data, such as [Nonzero], take a stream and wait for it.
//
// The functions are those of the Python array API standard, and give NumPy's results. Operands
// broadcast by NumPy's rule. Axes count from 0, or back from -1. Types never change by themselves:
// [Convert] changes them. A mistake in shapes or axes travels with the expression, and names the
// line that made it.
//
// The package needs only the driver, but for products of matrices of floats, which need cuBLAS.
// docs/arrays.md is the guide.
package expr

import (
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// An Expr describes an array of T. A *tensor.Tensor[T] is one, and stands for the elements that it
// has when the work runs. An Expr never changes, so goroutines may share it, and it can be evaluated
// any number of times while its tensors are open. It needs no Close.
//
// An Expr that is used twice in a formula is computed once.
type Expr[T any] interface {
	// Shape returns the extent of each axis, in a new slice.
	Shape() []int
	// Err returns the first mistake in building the expression, or nil.
	Err() error
	// Operand is for this package's own use.
	Operand() typed.Operand[T]
}

// A node is an expression without its Go type. The functions on nodes take operands that are right,
// unless they return an error.
type node = fusion.Node

// A tree is an expression that is neither a tensor nor a mistake.
type tree[T any] typed.Wrapper[tree[T], T, node]

func (t *tree[T]) Shape() []int              { return slices.Clone(typed.Untyped(t).Shape) }
func (t *tree[T]) Err() error                { return nil }
func (t *tree[T]) Operand() typed.Operand[T] { return typed.OperandOf[T](typed.Untyped(t)) }

// nodeOf returns the node of an operand, or the reason why it cannot be used.
func nodeOf[T Element](x Expr[T]) (*node, error) {
	if x == nil {
		return nil, fault.Unset("expression")
	}
	switch v := typed.ValueOf(x.Operand()).(type) {
	case *node:
		return v, nil
	case *strided.View:
		if err := v.Err(); err != nil {
			return nil, err
		}
		return fusion.Leaf(v, dtype.Of[T]()), nil
	case error:
		return nil, v
	}
	return nil, fault.Unset("expression")
}

// nodesOf is nodeOf for a list.
func nodesOf[T Element](xs []Expr[T]) ([]*node, error) {
	nodes := make([]*node, len(xs))
	for i, x := range xs {
		var err error
		if nodes[i], err = nodeOf(x); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// exprOf returns an expression for n or, if there is an error, one that carries it.
func exprOf[T Element](n *node, err error) Expr[T] {
	if err != nil {
		return mistake[T]{locate(err)}
	}
	return typed.As[tree[T]](n)
}

// derive returns what f makes of x, unless x cannot be used.
func derive[R, T Element](x Expr[T], f func(x *node) (*node, error)) Expr[R] {
	n, err := nodeOf(x)
	if err == nil {
		n, err = f(n)
	}
	return exprOf[R](n, err)
}

// derive2 is derive for two operands.
func derive2[R, T, U Element](x Expr[T], y Expr[U], f func(x, y *node) (*node, error)) Expr[R] {
	return derive[R](x, func(x *node) (*node, error) {
		y, err := nodeOf(y)
		if err != nil {
			return nil, err
		}
		return f(x, y)
	})
}

// along is derive for an f that takes an axis of x, which it gets as one that counts from 0.
func along[R, T Element](x Expr[T], axis int, f func(x *node, axis int) (*node, error)) Expr[R] {
	return derive[R](x, func(x *node) (*node, error) {
		axis, err := resolve(x.Shape, axis)
		if err != nil {
			return nil, err
		}
		return f(x, axis)
	})
}
