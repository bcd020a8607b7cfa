package cudnn_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudnn"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/tensor"
)

func windowOf(c tt.Case) []cudnn.Option {
	opts := []cudnn.Option{cudnn.WithStride(c["stride"].Ints()...), cudnn.WithPadding(c["padding"].Ints()...)}
	if c["dilation"] != nil {
		opts = append(opts, cudnn.WithDilation(c["dilation"].Ints()...))
	}
	return slices.Clip(opts)
}

func TestConvolutionsArePyTorchs(t *testing.T) {
	eachType(t, convolutions[half.Float16], convolutions[bf16], convolutions[float32], convolutions[float64])
}

func convolutions[T cudnn.Float](t *testing.T) {
	_, s, rng := open(t)
	tt.EachCase(t, s, "conv", func(t *testing.T, _ string, c tt.Case) {
		opts := windowOf(c)
		if shape := gt.Get(cudnn.ConvShape(c["x"].Shape, c["w"].Shape, opts...))(t); !slices.Equal(shape, c["y"].Shape) {
			t.Errorf("ConvShape gives %v, want %v", shape, c["y"].Shape)
		}
		bias, residual := noise(rng, c["y"].Shape[1]), noise(rng, c["y"].Shape...)
		fused := tt.Tabulate(func(at []int) complex128 {
			return complex(max(real(c["y"].At(at...)+residual.At(at...)+bias.At(at[1])), 0), 0)
		}, c["y"].Shape...)
		eachLayout(t, s, rng, func(p placer[T]) {
			x, w, dy, inPlace := p.input(c["x"]), p.input(c["w"]), p.input(c["dy"]), p.result(fused, residual)
			gt.Do(p.t, cudnn.Conv(s, p.result(c["y"]), x, w, opts...),
				cudnn.Conv(s, inPlace, x, w, append(opts, cudnn.WithBias(p.input(bias)), cudnn.WithResidual(inPlace), cudnn.WithActivation(cudnn.ReLU))...),
				cudnn.ConvBackwardInput(s, p.result(c["dx"]), dy, w, opts...), cudnn.ConvBackwardWeights(s, p.result(c["dw"]), dy, x, opts...))
		})
	})
}

func TestActivationsArePyTorchs(t *testing.T) {
	eachType(t, activations[half.Float16], activations[bf16], activations[float32], activations[float64])
}

// The convolution is the identity. cuDNN fuses some of these calls and not others.
func activations[T cudnn.Float](t *testing.T) {
	_, s, rng := open(t)
	identity := tt.Tabulate(func(at []int) complex128 { return complex(float64(1-min(1, at[0]^at[1])), 0) }, 8, 8, 1, 1)
	tt.EachCase(t, s, "activations", func(t *testing.T, _ string, c tt.Case) {
		spread := func(h *tt.Host, less complex128) *tt.Host {
			return tt.Tabulate(func(at []int) complex128 { return h.At((at[1]+at[2]*5+at[3])%25) - less }, 1, 8, 5, 5)
		}
		ones := tt.Tabulate(func([]int) complex128 { return 1 }, 8)
		eachLayout(t, s, rng, func(p placer[T]) {
			w := p.input(identity)
			for a := cudnn.Identity; a <= cudnn.Tanh; a++ {
				want, x := spread(c[a.String()], 0), spread(c["x"], 0)
				inPlace := p.result(want, x)
				gt.Do(p.t, cudnn.Conv(s, inPlace, inPlace, w, cudnn.WithActivation(a), cudnn.WithBias[T](nil)),
					cudnn.Conv(s, p.result(want), p.input(spread(c["x"], 1)), w, cudnn.WithBias(p.input(ones)), cudnn.WithActivation(a)))
			}
		})
	})
}

// The tensor cores would drop the last of these bits.
func TestFloat32KeepsItsBitsUnlessTF32IsAskedFor(t *testing.T) {
	_, s, _ := open(t)
	const value = 1 + 1.0/(1<<14)
	x, w, y := gt.Own(cudnn.AllocChannelsLast[float32](s, 8, 64, 16, 16))(t), zeros[float32](t, s, 64, 64, 1, 1), zeros[float32](t, s, 8, 64, 16, 16)
	gt.Do(t, tensor.Fill(s, x, value), tensor.Fill(s, w, 1.0/64))
	for limit, opts := range map[float64][]cudnn.Option{1e-6: nil, 1e-3: {cudnn.WithTF32()}} {
		gt.Do(t, cudnn.Conv(s, y, x, w, opts...))
		if got := gt.Get(tensor.Download(s, y))(t); !(math.Abs(float64(slices.Min(got))-value) < limit && math.Abs(float64(slices.Max(got))-value) < limit) {
			t.Errorf("the results are from %g to %g, want %g within %g", slices.Min(got), slices.Max(got), value, limit)
		}
	}
}

func TestAnEmptyBatch(t *testing.T) {
	_, s, _ := open(t)
	x, y, dw := zeros[float32](t, s, 0, 2, 5), zeros[float32](t, s, 0, 1, 3), zeros[float32](t, s, 1, 2, 3)
	gt.Do(t, tensor.Fill(s, dw, 7), cudnn.Conv(s, y, x, dw), cudnn.MaxPool(s, x, x, []int{1}), cudnn.ConvBackwardWeights(s, dw, y, x))
	gt.Holds(t, s, gt.Get(dw.Buffer())(t), 0, 0, 0, 0, 0, 0)
}

func TestPoolingsArePyTorchs(t *testing.T) {
	eachType(t, poolings[half.Float16], poolings[bf16], poolings[float32], poolings[float64])
}

func poolings[T cudnn.Float](t *testing.T) {
	_, s, rng := open(t)
	tt.EachCase(t, s, "pool", func(t *testing.T, name string, c tt.Case) {
		window, opts := c["window"].Ints(), windowOf(c)
		if strings.Contains(name, "inner") {
			opts = append(opts, cudnn.WithoutPaddingInMean())
		}
		if shape := gt.Get(cudnn.PoolShape(c["x"].Shape, window, opts...))(t); !slices.Equal(shape, c["y"].Shape) {
			t.Errorf("PoolShape gives %v, want %v", shape, c["y"].Shape)
		}
		eachLayout(t, s, rng, func(p placer[T]) {
			x, dy, y, dx := p.input(c["x"]), p.input(c["dy"]), p.result(c["y"]), p.result(c["dx"])
			if strings.Contains(name, "max") {
				gt.Do(p.t, cudnn.MaxPool(s, y, x, window, opts...), cudnn.MaxPoolBackward(s, dx, dy, y, x, window, opts...))
			} else {
				gt.Do(p.t, cudnn.AvgPool(s, y, x, window, opts...), cudnn.AvgPoolBackward(s, dx, dy, window, opts...))
			}
		})
	})
}

func TestWindowsThatDoNotFitAreRefused(t *testing.T) {
	_, s, _ := open(t)
	of := func(shape ...int) *tensor.Tensor[float32] { return zeros[float32](t, s, shape...) }
	x, w, y, closed := of(1, 4, 5, 5), of(6, 2, 3, 3), of(1, 6, 3, 3), of(1, 4, 5, 5)
	gt.Do(t, closed.Close())
	refusals(t, map[string]error{
		"cudnn.Conv: y has the shape (1, 4, 5, 5), and must have (1, 6, 3, 3)": cudnn.Conv(s, x, x, w),

		"one number of axes":                   cudnn.Conv(s, y, x, of(6, 2, 3)),
		"one to three spatial axes":            cudnn.MaxPool(s, y, of(4, 5), []int{1}),
		"only its batch may be empty":          cudnn.Conv(s, y, of(1, 4, 0, 5), w),
		"do not divide the input's 4 channels": cudnn.Conv(s, y, x, of(6, 3, 3, 3)),
		"the 5 filters cannot be shared":       cudnn.Conv(s, y, x, of(5, 2, 3, 3)),
		"the stride is [0 0]":                  cudnn.Conv(s, y, x, w, cudnn.WithStride(0)),
		"the padding is [1 2 3]":               cudnn.Conv(s, y, x, w, cudnn.WithPadding(1, 2, 3)),
		"the dilation is [9223372036854775807": cudnn.Conv(s, y, x, w, cudnn.WithDilation(math.MaxInt)),
		"spans 7 points of axis 2":             cudnn.Conv(s, y, x, w, cudnn.WithDilation(3)),
		"the bias has the shape (4)":           cudnn.Conv(s, y, x, w, cudnn.WithBias(of(4))),
		"the bias is float64":                  cudnn.Conv(s, y, x, w, cudnn.WithBias(zeros[float64](t, s, 6))),
		"the residual has the shape":           cudnn.Conv(s, y, x, w, cudnn.WithResidual(x)),
		"no Activation(9)":                     cudnn.Conv(s, y, x, w, cudnn.WithActivation(9)),
		"y: it cannot be written":              cudnn.Conv(s, of(3).Broadcast(1, 6, 3, 3), x, w),
		"w: ":                                  cudnn.Conv(s, y, x, nil),
		"a gradient takes no bias":             cudnn.ConvBackwardInput(s, x, y, w, cudnn.WithActivation(cudnn.ReLU)),
		"is for AvgPool":                       cudnn.MaxPool(s, y, x, []int{2}, cudnn.WithoutPaddingInMean()),
		"a pooling takes no dilation":          cudnn.AvgPool(s, y, x, []int{2}, cudnn.WithDilation(2)),
		"more than half of the window":         cudnn.AvgPool(s, y, x, []int{3}, cudnn.WithPadding(2)),
		"the window is []":                     cudnn.MaxPool(s, y, x, nil),
		"dy has the shape":                     cudnn.AvgPoolBackward(s, x, y, []int{2}),
		"cudnn.PoolShape":                      gt.Err(cudnn.PoolShape([]int{1, 1, 2}, []int{3})),
		"cudnn.ConvShape":                      gt.Err(cudnn.ConvShape(nil, nil)),
	})
	gt.Refused(t, cudnn.AvgPool(s, of(1, 1, 1), of(1).Broadcast(1, 1, 1<<31), []int{1 << 20}, cudnn.WithStride(1<<31-1)), errors.ErrUnsupported, "split the batch")
	gt.Refused(t, cudnn.Conv(s, y, closed, w), cuda.ErrClosed, "x: ")
}
