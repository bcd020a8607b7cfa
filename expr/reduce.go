package expr

import (
	"math"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
)

// Sum returns the sums along some axes, without those axes. No axes means all, here and in the other
// reductions. Floats are added as a tree, in float32 at least, and give the same bits on every run.
// Integers keep their type and wrap around, where NumPy's would widen. A sum of nothing is 0.
func Sum[T Number](x Expr[T], axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) { return sum(widened(x), axes), nil })
}

// Prod is [Sum] for products. A product of nothing is 1.
func Prod[T Number](x Expr[T], axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) {
		x = widened(x)
		return reduced("multiply", bitsOf(x.Type, 1), x, axes), nil
	})
}

// Max returns the greatest elements along some axes, or NaN where there is one. An empty axis is an error.
func Max[T Ordered](x Expr[T], axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) {
		return greatest(x, axes), checkFilled(x.Shape, axes...)
	})
}

// Min is [Max] for the least elements.
func Min[T Ordered](x Expr[T], axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) {
		return least(x, axes), checkFilled(x.Shape, axes...)
	})
}

// All returns whether every element along some axes is true, as is so if there is none.
func All(x Expr[bool], axes ...int) Expr[bool] {
	return reduction[bool](x, axes, func(x *node, axes []int) (*node, error) {
		return reduced("logical_and", fusion.BitsOf(true), x, axes), nil
	})
}

// Any returns whether an element along some axes is true.
func Any(x Expr[bool], axes ...int) Expr[bool] {
	return reduction[bool](x, axes, func(x *node, axes []int) (*node, error) { return anyOf(x, axes), nil })
}

// CountNonzero returns how many elements along some axes are neither 0 nor false.
func CountNonzero[T Comparable](x Expr[T], axes ...int) Expr[int64] {
	return reduction[int64](x, axes, func(x *node, axes []int) (*node, error) {
		return sum(fusion.Convert(fusion.Convert(x, dtype.Bool), dtype.I64), axes), nil
	})
}

// ArgMax returns the position of the greatest element along an axis, without that axis. Of equal
// elements the first counts, and NaN is the greatest. An empty axis is an error.
func ArgMax[T Sortable](x Expr[T], axis int) Expr[int64] {
	return extreme(x, axis, "argmax_key", "max_key")
}

// ArgMin is [ArgMax] for the least element. NaN is the least.
func ArgMin[T Sortable](x Expr[T], axis int) Expr[int64] {
	return extreme(x, axis, "argmin_key", "min_key")
}

// extreme finds the first element with the greatest key. One pass does it if a key and a position fit
// into 64 bits together. Otherwise a second pass looks for the key that the first has found.
func extreme[T Sortable](x Expr[T], axis int, packedKey, plainKey string) Expr[int64] {
	return reduction[int64](x, []int{axis}, func(x *node, axes []int) (*node, error) {
		i, err := coordinates(x.Shape, axes[0]), checkFilled(x.Shape, axes...)
		if x.Type.Size <= 4 && x.Shape[axes[0]] <= math.MaxUint32 {
			return apply("key_index", greatest(apply(packedKey, x, i), axes)), err
		}
		key := apply(plainKey, x)
		return least(apply("where", apply("equal", key, greatest(key, axes)), i, integer(math.MaxInt)), axes), err
	})
}

// reduction returns what f makes of x as an R, without the axes to which f has left one element.
func reduction[R, T Element](x Expr[T], axes []int, f func(x *node, axes []int) (*node, error)) Expr[R] {
	return derive[R](x, func(x *node) (*node, error) {
		axes, err := resolveSet(x.Shape, axes)
		if err == nil {
			x, err = f(x, axes)
		}
		if err != nil {
			return nil, err
		}
		return squeezed(fusion.Convert(x, dtype.Of[R]()), axes...), nil
	})
}

func checkFilled(shape []int, axes ...int) error {
	for _, axis := range axes {
		if shape[axis] == 0 {
			return fault.Invalidf("axis %d of the shape %s has no element to choose", axis, strided.Format(shape))
		}
	}
	return nil
}

// reduced combines x along some ascending axes, which keep one element. So do the functions below it.
func reduced(name string, identity fusion.Bits, x *node, axes []int) *node {
	if len(axes) == 0 {
		return x
	}
	return fusion.Reduce(scalar.Lookup(name, x.Type, x.Type), identity, x, axes)
}

func sum(x *node, axes []int) *node { return reduced("add", fusion.Bits{}, x, axes) }

func anyOf(x *node, axes []int) *node { return reduced("logical_or", fusion.BitsOf(false), x, axes) }

func greatest(x *node, axes []int) *node {
	identity, _ := limits(x.Type)
	return reduced("maximum", identity, x, axes)
}

func least(x *node, axes []int) *node {
	_, identity := limits(x.Type)
	return reduced("minimum", identity, x, axes)
}
