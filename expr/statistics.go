package expr

import (
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays"
	"github.com/cugo/cugo/internal/engine/fusion"
)

// Mean returns the means along some axes, without those axes. No axes means all. The mean of nothing
// is NaN.
func Mean[T Inexact](x Expr[T], axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) { return mean(widened(x), axes, 0), nil })
}

// Var returns the variances along some axes: the means of the squared distances from the [Mean].
func Var[T Float](x Expr[T], axes ...int) Expr[T] { return VarCorrected(x, 0, axes...) }

// VarCorrected is [Var] with a divisor that is the number of elements less a correction, or 0 if that is
// negative. A correction of 1 gives the variance of a sample.
func VarCorrected[T Float](x Expr[T], correction float64, axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) { return variance(x, axes, correction), nil })
}

// Std returns the square root of [Var].
func Std[T Float](x Expr[T], axes ...int) Expr[T] { return StdCorrected(x, 0, axes...) }

// StdCorrected returns the square root of [VarCorrected].
func StdCorrected[T Float](x Expr[T], correction float64, axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) {
		return apply("sqrt", variance(x, axes, correction)), nil
	})
}

func mean(x *node, axes []int, correction float64) *node {
	return apply("divide", sum(x, axes), number(x.Type, max(float64(size(extents(x.Shape, axes)))-correction, 0)))
}

func variance(x *node, axes []int, correction float64) *node {
	x = widened(x)
	return mean(apply("square", apply("subtract", x, mean(x, axes, 0))), axes, correction)
}

// Softmax returns Exp(x) divided by its sums along an axis. Large elements do not overflow.
func Softmax[T Float](x Expr[T], axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		axes := []int{axis}
		powers := apply("exp", belowGreatest(x, axes))
		return fusion.Convert(apply("divide", powers, sum(powers, axes)), x.Type), nil
	})
}

// LogSoftmax returns the logarithm of [Softmax], and stays accurate where that would underflow.
func LogSoftmax[T Float](x Expr[T], axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		axes := []int{axis}
		shifted := belowGreatest(x, axes)
		return fusion.Convert(apply("subtract", shifted, apply("log", sum(apply("exp", shifted), axes))), x.Type), nil
	})
}

func belowGreatest(x *node, axes []int) *node {
	x = widened(x)
	return apply("subtract", x, greatest(x, axes))
}

// LogSumExp returns Log(Sum(Exp(x), axes...)), without overflow on the way.
func LogSumExp[T Float](x Expr[T], axes ...int) Expr[T] {
	return reduction[T](x, axes, func(x *node, axes []int) (*node, error) {
		x = widened(x)
		top := greatest(x, axes)
		shift := apply("where", apply("isfinite", top), top, number(x.Type, 0)) // An infinite one would give NaN.
		return apply("add", shift, apply("log", sum(apply("exp", apply("subtract", x, shift)), axes))), nil
	})
}

// CumSum returns the running sums along an axis, in the shape of x. They are added as those of [Sum] are.
func CumSum[T Number](x Expr[T], axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) { return runningSums(x, axis), nil })
}

// CumProd is [CumSum] for products.
func CumProd[T Number](x Expr[T], axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		return scanned("cumulative product", arrays.CumulativeProduct, x, axis), nil
	})
}

func runningSums(x *node, axis int) *node {
	return scanned("cumulative sum", arrays.CumulativeSum, x, axis)
}

func scanned(name string, scan func(op *core.Op, t *dtype.Type, out, x place, axis int) error, x *node, axis int) *node {
	wide := widened(x)
	t := wide.Type
	return fusion.Convert(called(name, t, x.Shape, func(op *core.Op, out, in []place) error {
		return scan(op, t, out[0], in[0], axis)
	}, wide), x.Type)
}

// Diff returns each position along an axis less the one before it, so that axis gets shorter by one.
func Diff[T Number](x Expr[T], axis int) Expr[T] {
	return along[T](x, axis, func(x *node, axis int) (*node, error) {
		n := max(x.Shape[axis]-1, 0)
		return named("subtract", sliced(x, axis, 1, 1, n), sliced(x, axis, 0, 1, n))
	})
}
