package expr

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// MatMul returns the products of the matrices in the last two axes of x and y. The axes before those
// broadcast together. A vector counts as one row if it is x, or one column if it is y, and that axis is
// not in the result.
//
// Floats go to cuBLAS, which reads transposed and sliced operands where they are, and adds in float32 at
// least. Integers, and a row times a column, are multiplied and added by a kernel that fuses.
func MatMul[T Number](x, y Expr[T]) Expr[T] {
	return derive2[T](x, y, func(x, y *node) (*node, error) {
		if len(x.Shape) == 0 || len(y.Shape) == 0 {
			return nil, mismatch(x, y)
		}
		a, b := x, y
		if len(x.Shape) == 1 {
			a = expanded(x, 0, 1)
		}
		if len(y.Shape) == 1 {
			b = expanded(y, 1, 1)
		}
		rows, inner := len(a.Shape)-2, len(b.Shape)-2
		batch, err := common(a.Shape[:rows], b.Shape[:inner])
		if err != nil || a.Shape[rows+1] != b.Shape[inner] {
			return nil, mismatch(x, y)
		}
		p, err := product(batch, a, b)
		if err == nil && len(y.Shape) == 1 {
			p = squeezed(p, len(batch)+1)
		}
		if err == nil && len(x.Shape) == 1 {
			p = squeezed(p, len(batch))
		}
		return p, err
	})
}

func mismatch(x, y *node) error {
	return fault.Invalidf("the shapes %s and %s cannot be multiplied as matrices", strided.Format(x.Shape), strided.Format(y.Shape))
}

// product multiplies matrices whose other axes broadcast to the batch's shape.
func product(batch []int, a, b *node) (*node, error) {
	rankA, rankB := len(a.Shape), len(b.Shape)
	m, k, n := a.Shape[rankA-2], a.Shape[rankA-1], b.Shape[rankB-1]
	shape := slices.Concat(batch, []int{m, n})
	if err := strided.CheckShape(shape); err != nil {
		return nil, err
	}
	if isInteger(a.Type) || k == 0 || m == 1 && n == 1 {
		return dot(expanded(a, rankA, 1), expanded(b, rankB-2, 1), len(batch)+1)
	}
	t := a.Type
	return fusion.Call(&fusion.Routine{
		Name:       "matrix product by cuBLAS",
		Results:    []fusion.Result{{Type: t, Shape: shape}},
		AnyStrides: true,
		Run:        func(op *core.Op, out, in []place) error { return gemm(op, t, out[0], in[0], in[1]) },
	}, a, b)[0], nil
}

// dot returns the sums of x·y along an axis of the shape to which they broadcast.
func dot(x, y *node, axis int) (*node, error) {
	terms, err := named("multiply", widened(x), widened(y))
	if err != nil {
		return nil, err
	}
	return squeezed(fusion.Convert(sum(terms, []int{axis}), x.Type), axis), nil
}

// VecDot returns the sums of Conj(x)·y along an axis, which each operand counts for itself and which has
// one extent in both. The other axes broadcast together. It fuses, and does not need cuBLAS.
func VecDot[T Number](x, y Expr[T], axis int) Expr[T] {
	return derive2[T](x, y, func(x, y *node) (*node, error) {
		i, errX := resolve(x.Shape, axis)
		j, errY := resolve(y.Shape, axis)
		if err := cmp.Or(errX, errY); err != nil {
			return nil, err
		}
		a, b := moved(x, i, len(x.Shape)-1), moved(y, j, len(y.Shape)-1)
		shape, err := commonShape(a, b)
		if err != nil || x.Shape[i] != y.Shape[j] {
			return nil, fault.Invalidf("the shapes %s and %s have no dot product along axis %d", strided.Format(x.Shape), strided.Format(y.Shape), axis)
		}
		if a.Type.IsComplex() {
			a = apply("conj", a)
		}
		return dot(a, b, len(shape)-1)
	})
}

// TensorDot returns the sums of products over pairs of axes: xAxes[i] of x with yAxes[i] of y, which have
// one extent. The result has the other axes of x, and then those of y. It is one [MatMul]. Package einsum
// plans larger contractions.
func TensorDot[T Number](x, y Expr[T], xAxes, yAxes []int) Expr[T] {
	return derive2[T](x, y, func(x, y *node) (*node, error) {
		innerX, errX := resolveEach(x.Shape, xAxes)
		innerY, errY := resolveEach(y.Shape, yAxes)
		if err := cmp.Or(errX, errY); err != nil {
			return nil, err
		}
		inner := extents(x.Shape, innerX)
		if !slices.Equal(inner, extents(y.Shape, innerY)) {
			return nil, fault.Invalidf("the axes %s of the shape %s do not match the axes %s of the shape %s",
				strided.Format(xAxes), strided.Format(x.Shape), strided.Format(yAxes), strided.Format(y.Shape))
		}
		outerX, outerY := otherAxes(len(x.Shape), innerX...), otherAxes(len(y.Shape), innerY...)
		rows, cols := extents(x.Shape, outerX), extents(y.Shape, outerY)
		shape := slices.Concat(rows, cols)
		p, err := product(nil,
			reshaped(picked(x, slices.Concat(outerX, innerX)), size(rows), size(inner)),
			reshaped(picked(y, slices.Concat(innerY, outerY)), size(inner), size(cols)))
		if err := cmp.Or(strided.CheckShape(shape), err); err != nil {
			return nil, err
		}
		return reshaped(p, shape...), nil
	})
}
