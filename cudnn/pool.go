package cudnn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudnn/internal/backend"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/dtype"
	dnn "github.com/cugo/cugo/sys/libcudnn"
	"github.com/cugo/cugo/tensor"
)

// WithoutPaddingInMean makes [AvgPool] divide by the points of the input in each window, and not by the window's size.
func WithoutPaddingInMean() Option { return func(s *settings) { s.withoutPadding = true } }

// MaxPool sets y to the greatest element of x in each window, as PyTorch's max_pool1d to max_pool3d do.
//
// x has the shape (batch, channels, spatial axes…), and y that of [PoolShape]. The window has a size for
// each spatial axis, or one for all. The options are [WithStride] and [WithPadding], which is at most
// half of the window. A tensor has fewer than 2³¹ elements.
func MaxPool[T Float](s *cuda.Stream, y, x *tensor.Tensor[T], window []int, opts ...Option) error {
	c := newCall(s, "cudnn.MaxPool")
	return c.end(c.pool(pooling{greatest: true, y: c.output("y", untype(y)), x: c.input("x", untype(x))}, window, opts))
}

// AvgPool is [MaxPool] for the mean. Padding counts as zeros, unless [WithoutPaddingInMean] is given.
func AvgPool[T Float](s *cuda.Stream, y, x *tensor.Tensor[T], window []int, opts ...Option) error {
	c := newCall(s, "cudnn.AvgPool")
	return c.end(c.pool(pooling{y: c.output("y", untype(y)), x: c.input("x", untype(x))}, window, opts))
}

// MaxPoolBackward computes dx, the gradient of a loss by the input of [MaxPool], from dy, its gradient
// by the result. y and x are as that call left them.
func MaxPoolBackward[T Float](s *cuda.Stream, dx, dy, y, x *tensor.Tensor[T], window []int, opts ...Option) error {
	c := newCall(s, "cudnn.MaxPoolBackward")
	p := pooling{greatest: true, dx: c.output("dx", untype(dx)), dy: c.input("dy", untype(dy)), y: c.input("y", untype(y)), x: c.input("x", untype(x))}
	return c.end(c.pool(p, window, opts))
}

// AvgPoolBackward is [MaxPoolBackward] for [AvgPool].
func AvgPoolBackward[T Float](s *cuda.Stream, dx, dy *tensor.Tensor[T], window []int, opts ...Option) error {
	c := newCall(s, "cudnn.AvgPoolBackward")
	return c.end(c.pool(pooling{dx: c.output("dx", untype(dx)), dy: c.input("dy", untype(dy))}, window, opts))
}

// PoolShape returns the shape of the result of [MaxPool] or [AvgPool], for that of x. Along each spatial
// axis it has (n + 2·padding - window)/stride + 1 points, rounded down.
func PoolShape(x, window []int, opts ...Option) ([]int, error) {
	_, y, err := option.Apply(new(settings), opts).pooling(x, window)
	return y, fault.Wrap("cudnn.PoolShape", err)
}

func (s *settings) pooling(x, size []int) (window backend.Window, y []int, err error) {
	if s.hasEpilogue() || s.dilation != nil || s.tf32 {
		return window, nil, fault.Invalidf("a pooling takes no dilation, bias, residual, activation or TF32")
	}
	window, points, err := s.slide(x, size, size)
	if err != nil {
		return window, nil, err
	}
	for i, padding := range window.Padding {
		if 2*padding > window.Size[i] {
			return window, nil, fault.Invalidf("the padding %v is more than half of the window %v", window.Padding, window.Size)
		}
	}
	return window, slices.Concat(x[:2], points), nil
}

// A pooling has the operands of a layer or of its gradient. Those that the call lacks are nil.
type pooling struct {
	greatest     bool
	y, x, dy, dx *operand
}

func (c *call) pool(p pooling, size []int, opts []Option) error {
	s, input, output := option.Apply(new(settings), opts), p.x, p.y
	if p.dx != nil {
		input, output = p.dx, p.dy
	}
	mode := dnn.CUDNN_RESAMPLE_AVGPOOL_INCLUDE_PADDING
	switch {
	case p.greatest && s.withoutPadding:
		c.refuse("WithoutPaddingInMean is for AvgPool")
	case p.greatest:
		mode = dnn.CUDNN_RESAMPLE_MAXPOOL
	case s.withoutPadding:
		mode = dnn.CUDNN_RESAMPLE_AVGPOOL_EXCLUDE_PADDING
	}
	if c.err != nil {
		return c.err
	}
	window, shape, err := s.pooling(input.shape(), size)
	if err != nil {
		return err
	}
	c.expect(p.x, input.shape()...)
	c.expect(p.y, shape...)
	if c.expect(p.dy, shape...); c.err != nil {
		return c.err
	}
	if n := max(input.given.Len(), output.given.Len()); n > math.MaxInt32 { // cuDNN would give wrong results.
		return fault.Errorf(errors.ErrUnsupported, "a tensor has %d elements, and cuDNN pools fewer than 2³¹: split the batch", n)
	}

	j := job{key: append(windowKey(window), int(mode)), describe: func(g *backend.Graph) {
		if p.dx == nil {
			g.Pool(p.y.in(g, planar), mode, p.x.in(g, planar), planarWindow(window))
			return
		}
		y, x := cmp.Or(p.y, p.dy), cmp.Or(p.x, p.dx) // cuDNN wants them for a mean too, and does not read them.
		g.PoolBackward(p.dx.in(g, planar), mode, p.dy.in(g, planar), y.in(g, planar), x.in(g, planar), planarWindow(window))
	}}
	// cuDNN has every pooling in row-major order, and only some with the channels last. In that order, 9.19
	// crashes when it is asked for a gradient, and gives wrong results in bfloat16.
	if order := orderOf(input, output); order != nil && p.dx == nil && input.elem != dtype.BF16 {
		packAll(order, c.operands...)
		if err := c.run(j); !errors.Is(err, errNoEngine) {
			return err
		}
	}
	packAll(nil, c.operands...)
	return c.run(j)
}
