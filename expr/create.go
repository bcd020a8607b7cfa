package expr

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// Const returns a number with no axes, which broadcasts to any shape. It is an argument of the kernel,
// so another value does not build another kernel. A graph keeps the value that it was captured with.
func Const[T Element](value T) Expr[T] { return exprOf[T](literal(value), nil) }

// Full returns an array in which every element has one value.
func Full[T Element](value T, shape ...int) Expr[T] { return Broadcast(Const(value), shape...) }

// Zeros returns an array of 0, or of false.
func Zeros[T Element](shape ...int) Expr[T] { return Full(*new(T), shape...) }

// Ones returns an array of 1, or of true.
func Ones[T Element](shape ...int) Expr[T] {
	return Broadcast(exprOf[T](number(dtype.Of[T](), 1), nil), shape...)
}

// FullLike is [Full] with the shape of x, whose elements it does not use.
func FullLike[T Element](x Expr[T], value T) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) { return stretched(literal(value), x.Shape), nil })
}

// ZerosLike is [Zeros] with the type and the shape of x.
func ZerosLike[T Element](x Expr[T]) Expr[T] { return FullLike(x, *new(T)) }

// OnesLike is [Ones] with the type and the shape of x.
func OnesLike[T Element](x Expr[T]) Expr[T] {
	return derive[T](x, func(x *node) (*node, error) { return stretched(number(x.Type, 1), x.Shape), nil })
}

// Arange returns the vector start, start+step and so on, up to but without stop. Floats are computed
// in float64, and rounded.
func Arange[T Ordered](start, stop, step T) Expr[T] {
	t := dtype.Of[T]()
	wide, count := dtype.F64, countFloats[T]
	if isInteger(t) {
		wide, count = dtype.I64, countIntegers[T]
	}
	n, ok := count(start, stop, step)
	if !ok || checkCount("length", n) != nil {
		return exprOf[T](nil, fault.Invalidf("the steps of %v from %v to %v are too many, or have no number", step, start, stop))
	}
	return exprOf[T](fusion.Convert(progression(fusion.Convert(literal(start), wide), fusion.Convert(literal(step), wide), positions(n)), t), nil)
}

// countFloats returns the length of an [Arange] of floats, if an int holds it.
func countFloats[T Ordered](start, stop, step T) (n int, ok bool) {
	by := real(complexOf(step))
	steps := math.Ceil(real(complexOf(stop)-complexOf(start)) / by)
	return int(max(steps, 0)), by != 0 && !math.IsInf(by, 0) && steps < math.MaxInt
}

// countIntegers is countFloats for integers, whose differences can overflow their type.
func countIntegers[T Ordered](start, stop, step T) (n int, ok bool) {
	exact := func(x T) *big.Int {
		v := reflect.ValueOf(x)
		if v.CanInt() {
			return big.NewInt(v.Int())
		}
		return new(big.Int).SetUint64(v.Uint())
	}
	by, distance := exact(step), new(big.Int).Sub(exact(stop), exact(start))
	if by.Sign() == 0 || by.Sign() != distance.Sign() {
		return 0, by.Sign() != 0
	}
	steps := distance.Sub(distance.Abs(distance), big.NewInt(1))
	steps.Add(steps.Quo(steps, by.Abs(by)), big.NewInt(1))
	return int(steps.Int64()), steps.IsInt64()
}

// Linspace returns a vector of n evenly spaced numbers, of which the first is start and, if there are
// several, the last is stop. They are computed with 64 bits, and rounded.
func Linspace[T Inexact](start, stop T, n int) Expr[T] {
	if n < 2 || checkCount("length", n) != nil { // Full reports a bad length.
		return Full(start, n)
	}
	first, distance, gaps := complexOf(start), complexOf(stop)-complexOf(start), float64(n-1)
	from, step := literal(real(first)), literal(real(distance)/gaps)
	t := dtype.Of[T]()
	if t.IsComplex() {
		from, step = literal(first), literal(complex(real(distance)/gaps, imag(distance)/gaps))
	}
	i := positions(n)
	return exprOf[T](apply("where", apply("equal", i, integer(n-1)), literal(stop), fusion.Convert(progression(from, step, i), t)), nil)
}

// positions returns the vector of the int64s from 0 to n-1.
func positions(n int) *node { return fusion.Ramp([]int{n}, []int{1}) }

// progression returns start + i·step.
func progression(start, step, i *node) *node {
	return apply("add", start, apply("multiply", fusion.Convert(i, step.Type), step))
}

// Eye returns a matrix with 1 on diagonal k, and 0 elsewhere. The main diagonal is 0, and those above
// it are positive.
func Eye[T Element](rows, cols, k int) Expr[T] {
	if err := strided.CheckShape([]int{rows, cols}); err != nil {
		return exprOf[T](nil, err)
	}
	return exprOf[T](fusion.Convert(apply("equal", diagonals(rows, cols), integer(k)), dtype.Of[T]()), nil)
}

// diagonals returns the number of the diagonal that each element of a matrix is on.
func diagonals(rows, cols int) *node { return fusion.Ramp([]int{rows, cols}, []int{-1, 1}) }

// Tril returns x with 0 above diagonal k of the matrices in its last two axes. k is as for [Eye].
func Tril[T Element](x Expr[T], k int) Expr[T] { return triangle(x, "less_equal", k) }

// Triu returns x with 0 below diagonal k of the matrices in its last two axes. k is as for [Eye].
func Triu[T Element](x Expr[T], k int) Expr[T] { return triangle(x, "greater_equal", k) }

func triangle[T Element](x Expr[T], keep string, k int) Expr[T] {
	return along[T](x, -2, func(x *node, rows int) (*node, error) {
		return named("where", apply(keep, diagonals(x.Shape[rows], x.Shape[rows+1]), integer(k)), x, number(x.Type, 0))
	})
}

// MeshGrid returns the coordinates of a grid, for vectors of the positions along each of its axes. As
// in NumPy, the first vector runs along axis 1 and the second along axis 0, like x and y in an image.
func MeshGrid[T Element](vectors ...Expr[T]) []Expr[T] {
	if len(vectors) < 2 {
		return MeshGridIJ(vectors...)
	}
	vectors = slices.Clone(vectors)
	vectors[0], vectors[1] = vectors[1], vectors[0]
	grids := MeshGridIJ(vectors...)
	grids[0], grids[1] = grids[1], grids[0]
	return grids
}

// MeshGridIJ is [MeshGrid] with vector i along axis i.
func MeshGridIJ[T Element](vectors ...Expr[T]) []Expr[T] {
	nodes, err := nodesOf(vectors)
	var shape []int
	for _, n := range nodes {
		err, shape = cmp.Or(err, checkVector("operand", n)), append(shape, n.Shape...)
	}
	return exprsOf[T](len(vectors), cmp.Or(err, strided.CheckShape(shape)), func(i int) *node {
		return placed(nodes[i], shape, []int{i})
	})
}

func checkVector(what string, x *node) error {
	if len(x.Shape) != 1 {
		return fault.Invalidf("the %s must have one axis, not the shape %s", what, strided.Format(x.Shape))
	}
	return nil
}
