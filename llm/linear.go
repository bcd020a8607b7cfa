package llm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// An Option adds a step to [Linear].
type Option func(*steps)

type steps struct {
	isNormed, isGated, accumulates bool
	normScale                      *tensor.Tensor[half.BFloat16]
	epsilon                        float32
}

// WithRMSNorm replaces each input x by x/√(mean of x² + epsilon)·scale first.
func WithRMSNorm(scale *tensor.Tensor[half.BFloat16], epsilon float64) Option {
	return func(s *steps) { s.isNormed, s.normScale, s.epsilon = true, scale, float32(epsilon) }
}

// WithGate takes the weights for two matrices, one above the other, and gives SiLU(upper·x)·(lower·x).
// The result then has half as many elements. This is the SwiGLU layer.
func WithGate() Option { return func(s *steps) { s.isGated = true } }

// WithAccumulation adds the result to what y holds, as a residual connection does.
func WithAccumulation() Option { return func(s *steps) { s.accumulates = true } }

// Linear computes y = w·x for a vector x, or for each row of a matrix x. y has as many axes, and does not overlap x.
//
// One vector takes one kernel, with all the options, if x and y are contiguous, x starts at a multiple of 16 bytes
// and its length is a multiple of 8. Anything else is multiplied by cuBLAS, with x and the weights rounded to bfloat16.
func Linear[Y, X Float](s *cuda.Stream, y *tensor.Tensor[Y], w *Weights, x *tensor.Tensor[X], opts ...Option) error {
	const name = "llm.Linear"
	stream, l := (*core.Stream)(s), layer[Y, X]{*option.Apply(new(steps), opts), y, w, x}
	dev, err := stream.Device()
	if err = cmp.Or(err, l.check()); err != nil || y.Len() == 0 {
		return stream.Fail(name, err)
	}
	if p, ok := l.asOneKernel(dev); ok {
		return stream.Submit(name, func(op *core.Op) error { return l.launch(op, p) })
	}
	return stream.Steps(name, func(s *core.Stream) { l.byCuBLAS((*cuda.Stream)(s)) })
}

// A layer is a call of [Linear].
type layer[Y, X Float] struct {
	steps
	y *tensor.Tensor[Y]
	w *Weights
	x *tensor.Tensor[X]
}

func named(name string, err error) error {
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return err
}

func (l *layer[Y, X]) outputs() int {
	if l.isGated {
		return l.w.rows / 2
	}
	return l.w.rows
}

func (l *layer[Y, X]) check() error {
	if err := cmp.Or(named("y", l.y.Err()), l.w.Err(), named("x", l.x.Err())); err != nil {
		return err
	}
	if err := l.normScale.Err(); l.isNormed && err != nil {
		return named("the norm's scale", err)
	}
	x, y := l.x.Shape(), l.y.Shape()
	if len(x) == 0 || len(x) > 2 || x[len(x)-1] != l.w.columns {
		return fault.Invalidf("x has the shape %s, and must be a vector or rows of the weights' %d columns", strided.Format(x), l.w.columns)
	}
	switch want := slices.Concat(x[:len(x)-1], []int{l.outputs()}); {
	case l.isGated && l.w.rows%2 != 0:
		return fault.Invalidf("WithGate needs an even number of rows, and the weights have %d", l.w.rows)
	case !slices.Equal(y, want):
		return fault.Invalidf("y has the shape %s, and must have %s", strided.Format(y), strided.Format(want))
	case l.isNormed && (l.normScale.Rank() != 1 || l.normScale.Len() != l.w.columns || !(l.epsilon >= 0)):
		return fault.Invalidf("the norm has the scale %s and the epsilon %g, and needs %d elements and an epsilon of at least 0", l.normScale, l.epsilon, l.w.columns)
	case tensor.Overlap(l.y, l.x) || tensor.Overlap(l.y, l.normScale):
		return fault.Invalidf("y overlaps an input")
	}
	return nil
}

// byCuBLAS takes a scope's stream.
func (l *layer[Y, X]) byCuBLAS(s *cuda.Stream) {
	x, y := l.x.Reshape(-1, l.w.columns), l.y.Reshape(-1, l.outputs())
	input, isReady := any(x).(*tensor.Tensor[half.BFloat16])
	if !isReady || l.isNormed || !x.IsContiguous() {
		v := expr.Convert[float32](x)
		if l.isNormed {
			v = expr.Mul(expr.Mul(v, expr.Rsqrt(expr.Add(expr.ExpandDims(expr.Mean(expr.Square(v), 1), 1), expr.Const(l.epsilon)))), expr.Convert[float32](l.normScale))
		}
		input, _ = expr.Eval(s, expr.Convert[half.BFloat16](v))
	}
	weights := l.w.plain
	if l.w.isQuantised() {
		weights, _ = expr.Eval(s, expr.Convert[half.BFloat16](l.w.Matrix()))
	}
	a, b := cublas.MatrixOfTensor(input), cublas.MatrixOfTensor(weights.T())
	if !l.isGated && y.IsContiguous() {
		beta := 0
		if l.accumulates {
			beta = 1
		}
		_ = cublas.GemmMixed(s, 1, a, b, beta, cublas.MatrixOfTensor(y))
		return
	}

	sums, _ := tensor.Alloc[Y](s, x.Len()/l.w.columns, l.w.rows)
	_ = cublas.GemmMixed(s, 1, a, b, 0, cublas.MatrixOfTensor(sums))
	v := expr.Convert[float32](sums.Slice(1, 0, l.outputs()))
	if l.isGated {
		v = expr.Mul(expr.Mul(v, expr.Sigmoid(v)), expr.Convert[float32](sums.Slice(1, l.outputs(), l.w.rows)))
	}
	if l.accumulates {
		v = expr.Add(v, expr.Convert[float32](y))
	}
	_ = expr.Assign(s, y, expr.Convert[Y](v))
}
