package cudnn_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/cudnn"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
	dnn "github.com/cugo/cugo/sys/libcudnn"
	"github.com/cugo/cugo/tensor"
)

// A network makes one call of each kind, on random numbers.
type network struct {
	x, w, bias, y, pooled, dy, dx, dw *tensor.Tensor[bf16]
	q, out, dq, dk, dv                *tensor.Tensor[bf16]
	stats                             *tensor.Tensor[float32]
}

func newNetwork(t testing.TB, s *cuda.Stream, side int) *network {
	rng := gt.Own(expr.NewGenerator(s, 1))(t)
	random := func(shape ...int) *tensor.Tensor[bf16] {
		x := gt.Own(cudnn.AllocChannelsLast[bf16](s, shape...))(t)
		gt.Do(t, expr.Assign(s, x, expr.Normal[bf16](rng, shape...)))
		return x
	}
	image, heads := func() *tensor.Tensor[bf16] { return random(2, 8, side, side) }, func() *tensor.Tensor[bf16] { return random(1, 1, 5*side, 8) }
	return &network{
		x: image(), w: random(8, 8, 3, 3), bias: random(1, 8).Index(0, 0), y: image(), pooled: image(), dy: image(), dx: image(), dw: random(8, 8, 3, 3),
		q: heads(), out: heads(), dq: heads(), dk: heads(), dv: heads(), stats: zeros[float32](t, s, 1, 1, 5*side),
	}
}

func (n *network) step(s *cuda.Stream) error {
	same, window, stats := []cudnn.Option{cudnn.WithPadding(1), cudnn.WithStride(1)}, []int{3}, cudnn.WithLogSumExps(n.stats)
	return errors.Join(
		cudnn.Conv(s, n.y, n.x, n.w, append(same, cudnn.WithBias(n.bias), cudnn.WithActivation(cudnn.SiLU))...),
		cudnn.MaxPool(s, n.pooled, n.y, window, same...), cudnn.MaxPoolBackward(s, n.dy, n.x, n.pooled, n.y, window, same...),
		cudnn.ConvBackwardInput(s, n.dx, n.dy, n.w, same...), cudnn.ConvBackwardWeights(s, n.dw, n.dy, n.x, same...),
		cudnn.Attention(s, n.out, n.q, n.q, n.q, stats), cudnn.AttentionBackward(s, n.dq, n.dk, n.dv, n.q, n.out, n.q, n.q, n.q, stats))
}

// take returns the results, and clears them.
func (n *network) take(t testing.TB, s *cuda.Stream) (all []bf16) {
	for _, result := range []*tensor.Tensor[bf16]{n.pooled, n.dx, n.dw, n.out, n.dq, n.dk, n.dv} {
		values, err := tensor.Download(s, result)
		if err = errors.Join(err, tensor.Fill(s, result, bf16{})); err != nil || !slices.ContainsFunc(values, func(v bf16) bool { return v != bf16{} }) {
			t.Errorf("a result of the shape %v is all zeros: %v", result.Shape(), err)
		}
		all = append(all, values...)
	}
	return all
}

// In a new process, the capture also has to load the library, and to make its handles.
func TestTheFirstCallsCanBeCaptured(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t)
		return
	}
	_, s := gt.Open(t)
	n := newNetwork(t, s, 6)
	g, err := graph.Capture(s, n.step)
	if errors.Is(err, cuda.ErrNoLibrary) {
		open(t)
	}
	exec, fast := gt.Own(gt.Own(g, err)(t).Instantiate())(t), gt.Own(gt.Own(g.Optimize())(t).Instantiate())(t)
	gt.Do(t, n.step(s))
	want := n.take(t, s)
	cudnn.ClearPlans() // The graphs keep theirs.
	core.Collect()
	for _, e := range []*graph.Exec{exec, fast, exec} {
		if gt.Do(t, e.Launch(s)); !slices.Equal(n.take(t, s), want) {
			t.Error("a graph gives other bits than the calls")
		}
	}
}

func TestPlansComeAndGoBesideOtherCaptures(t *testing.T) {
	dev, s, _ := open(t)
	n := newNetwork(t, s, 5)
	tt.BesideCaptures(t, dev, func() {
		gt.Do(t, n.step(s))
		n.take(t, s)
		cudnn.ClearPlans()
		core.Collect()
	})
}

func TestStreamsShareAPlanAndGetTheSameBits(t *testing.T) {
	dev, s, _ := open(t)
	side := 4
	if !sim.Enabled() {
		side = 128 // Sums are split among many blocks.
	}
	first := newNetwork(t, s, side)
	gt.Do(t, first.step(s))
	want := first.take(t, s)
	var all sync.WaitGroup
	for k := range 4 {
		s := gt.Own(dev.NewStream())(t)
		n := newNetwork(t, s, side)
		all.Go(func() {
			for i := range 4 {
				if err := n.step(s); err != nil || !slices.Equal(n.take(t, s), want) {
					t.Errorf("stream %d gets other bits: %v", k, err)
				}
				if k == 0 && i == 1 {
					cudnn.ClearPlans()
				}
			}
		})
	}
	all.Wait()
}

func TestCallsAreOrderedByTheirMemory(t *testing.T) {
	_, s, _ := open(t)
	w := tt.Identity(t, s).Reshape(tt.Side, tt.Side, 1)
	tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
		return func(dst, src tt.Matrix) error {
			return cudnn.Conv(s, dst.Reshape(1, tt.Side, tt.Side), src.Reshape(1, tt.Side, tt.Side), w)
		}
	})
}

func TestARefusalStopsItsScope(t *testing.T) {
	_, s, _ := open(t)
	x := zeros[bf16](t, s, 1, 1, 4)
	tt.CheckScopes(t, s, map[string]func(*cuda.Stream) error{
		"Conv":              func(s *cuda.Stream) error { return cudnn.Conv(s, x, x, x) },
		"AvgPool":           func(s *cuda.Stream) error { return cudnn.AvgPool(s, x, x, []int{2}) },
		"RMSNorm":           func(s *cuda.Stream) error { return cudnn.RMSNorm(s, x, x, x.T()) },
		"Attention":         func(s *cuda.Stream) error { return cudnn.Attention(s, x, x, x, x) },
		"AllocChannelsLast": func(s *cuda.Stream) error { return gt.Err(cudnn.AllocChannelsLast[bf16](s)) },
	})
}

// A lack of memory must not be remembered, nor make the call take another kernel.
func TestOnlyALackOfAKernelIsRemembered(t *testing.T) {
	_, s, _ := open(t)
	x := zeros[float32](t, s, 1, 1, 4)
	pool := func() error { return cudnn.AvgPool(s, x, x, []int{1}) }
	for status, want := range map[dnn.Status]error{
		dnn.CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED: libcuda.CUDA_ERROR_OUT_OF_MEMORY, dnn.CUDNN_STATUS_NOT_SUPPORTED_SHAPE: errors.ErrUnsupported,
	} {
		cudnn.ClearPlans()
		t.Run(status.String(), func(t *testing.T) {
			gt.Replace(t, &ffi.CUDNN, "cudnnBackendFinalize", func(dnn.BackendDescriptor) error { return status })
			gt.Refused(t, pool(), want, "cudnn.AvgPool", status.String())
		})
		if err := pool(); (err != nil) != errors.Is(want, errors.ErrUnsupported) {
			t.Errorf("after %s, the next call gives %v", status, err)
		}
	}
	cudnn.ClearPlans()
}

func TestMoreThan31BitsOfElements(t *testing.T) {
	_, s, _ := open(t)
	cudatest.NeedGPU(t, "it takes 8 GiB")
	const batch = 1<<13 + 1
	x, y := gt.Own(cudnn.AllocChannelsLast[bf16](s, batch, 64, 64, 64))(t), gt.Own(cudnn.AllocChannelsLast[bf16](s, batch, 64, 64, 64))(t)
	w := zeros[bf16](t, s, 64, 64, 1, 1)
	gt.Do(t, tensor.Fill(s, x, half.From[bf16](1)), tensor.Fill(s, y, bf16{}), tensor.Fill(s, w, half.From[bf16](0.5)))
	isAll := func(x *tensor.Tensor[bf16], want float64) {
		t.Helper()
		gt.Holds(t, s, gt.Get(gt.Own(expr.Eval(s, expr.All(expr.Equal(x, expr.Const(half.From[bf16](want))))))(t).Buffer())(t), true)
	}
	gt.Do(t, cudnn.Conv(s, y, x, w))
	isAll(y, 32)

	const pages = batch * 32
	pool, out := y.Permute(0, 2, 3, 1).Reshape(pages, 1, 128, 64), zeros[bf16](t, s, 1, 1, 2, 64)
	gt.Do(t, tensor.Fill(s, pool.Slice(0, pages-1, pages), half.From[bf16](3)), cudnn.Attention(s, out, zeros[bf16](t, s, 1, 1, 2, 64), pool, pool,
		cudnn.WithLengths(nil, vector(t, s, 128)), cudnn.WithPages(vector(t, s, pages-1).Reshape(1, 1))))
	isAll(out, 3)
}
