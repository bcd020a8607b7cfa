package expr_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/tensor"
)

func TestAssignIsAsIfTheRightSideCameFirst(t *testing.T) {
	_, s := gt.Open(t)
	const n = 70 // Several blocks take part.
	type matrix = *tensor.Tensor[int32]
	for name, c := range map[string]struct {
		assign func(x matrix) error
		want   func(i, j int) int
	}{
		"in place":  {func(x matrix) error { return expr.Assign(s, x, expr.Add(x, x)) }, func(i, j int) int { return 2 * (i*n + j) }},
		"transpose": {func(x matrix) error { return expr.Assign(s, x, expr.Add(x, x.T())) }, func(i, j int) int { return (i + j) * (n + 1) }},
		"shift": {
			func(x matrix) error {
				return expr.Assign(s, x.Reshape(-1).Slice(0, 1, n*n), x.Reshape(-1).Slice(0, 0, n*n-1))
			},
			func(i, j int) int { return max(i*n+j-1, 0) },
		},
		"broadcast": {func(x matrix) error { return expr.Assign(s, x, expr.Sub(x, x.Index(0, 0))) }, func(i, _ int) int { return i * n }},
		"reduction": {func(x matrix) error { return expr.Assign(s, x, expr.Sub(x, expr.Min(x, 0))) }, func(i, _ int) int { return i * n }},
		"exchange": {func(x matrix) error {
			top, bottom := x.Slice(0, 0, n/2), x.Slice(0, n/2, n)
			return expr.EvalAll(s, expr.To(top, bottom), expr.To(bottom, top))
		}, func(i, j int) int { return (i+n/2)%n*n + j }},
	} {
		t.Run(name, func(t *testing.T) {
			x := counting[int32](t, s, n, n)
			gt.Do(t, c.assign(x))
			gives(t, s, x, tabulate(x.Shape(), func(at []int) int32 { return int32(c.want(at[0], at[1])) }).data...)
		})
	}
}

func TestAnExpressionReadsItsTensorsWhenItRuns(t *testing.T) {
	_, s := gt.Open(t)
	x := counting[int32](t, s, 3)
	doubled := expr.Add(x, x)
	gt.Do(t, expr.Assign(s, x, doubled), expr.Assign(s, x, doubled))
	gives(t, s, x, 0, 4, 8)
	gt.Do(t, x.Close())
	gt.Refused(t, gt.Err(expr.Eval(s, doubled)), cuda.ErrClosed, "expr.Eval")
}

func TestExpressionsKeepNoSliceOfTheCallers(t *testing.T) {
	shape := []int{2, 3}
	xs := []expr.Expr[int32]{expr.Zeros[int32](shape...), expr.Reshape(expr.Ones[int32](6), shape...)}
	shape[0] = 9
	for _, x := range xs {
		x.Shape()[1] = 9
		if got := x.Shape(); !slices.Equal(got, []int{2, 3}) {
			t.Errorf("the shape became %v", got)
		}
	}
}

func TestWhatFuses(t *testing.T) {
	_, s := gt.Open(t)
	a, b := counting[float32](t, s, 64, 256), counting[float32](t, s, 256)
	d := expr.Sub(a, b)
	powers := expr.Exp(expr.Sub(a, expr.ExpandDims(expr.Max(a, 1), 1)))
	for name, x := range map[string]expr.Expr[float32]{
		"views":            expr.Add(expr.Flip(expr.Transpose(d)), expr.Reshape(a, 256, 64)),
		"distances":        expr.Sqrt(expr.Sum(expr.Mul(d, d), 1)),
		"softmax":          expr.Softmax(d, -1),
		"composed softmax": expr.Div(powers, expr.ExpandDims(expr.Sum(powers, 1), 1)),
		"normalizing":      expr.Div(expr.Sub(a, expr.ExpandDims(expr.Mean(a, 1), 1)), expr.ExpandDims(expr.Std(a, 1), 1)),
		"gather":           expr.Exp(expr.Take(d, expr.Arange[int32](0, 64, 2), 0)),
	} {
		if lines := gt.Get(expr.Explain(x))(t); len(lines) != 1 {
			t.Errorf("%s takes %q", name, lines)
		}
	}
	var top *tensor.Tensor[float32]
	var at *tensor.Tensor[int64]
	best, indices := expr.TopK(d, 3, 1)
	if lines := gt.Get(expr.ExplainAll(expr.Into(&top, best), expr.Into(&at, indices)))(t); strings.Count(strings.Join(lines, "\n"), "top-k") != 1 {
		t.Errorf("both results of TopK take %q", lines)
	}
}

func TestSizesAndConstantsBuildNoKernels(t *testing.T) {
	dev, s := gt.Open(t)
	data := counting[float32](t, s, 2000)
	built, used := fusion.Compiled(), 0
	for i := range testenv.Size(1000, 100) {
		rows, cols := 2+i%25, 2+i/25
		x := data.Slice(0, 0, rows*cols).Reshape(rows, cols)
		sums := values(t, s, expr.Sum(expr.Add(x, expr.Const(float32(i))), 1))
		if want := float32(cols*(cols-1)/2 + cols*i); sums[0] != want {
			t.Fatalf("shape %d: got %v, want %v", i, sums[0], want)
		}
		if i == 0 {
			used = gt.Used(t, dev)
		}
	}
	if n := fusion.Compiled() - built; n > 12 {
		t.Errorf("built %d kernels", n)
	}
	if now := gt.Used(t, dev); now != used {
		t.Errorf("the memory in use went from %d to %d", used, now)
	}
}

func TestLargeTrees(t *testing.T) {
	_, s := gt.Open(t)
	x := counting[int32](t, s, 602)
	first := x.Slice(0, 0, 3)
	grow := func(n int, step func(e expr.Expr[int32], i int) expr.Expr[int32]) expr.Expr[int32] {
		e := expr.Expr[int32](first)
		for i := range n {
			e = step(e, i)
		}
		return e
	}
	t.Run("5,000 nodes", func(t *testing.T) {
		gives(t, s, grow(2500, func(e expr.Expr[int32], _ int) expr.Expr[int32] { return expr.Add(e, expr.Const[int32](2)) }), 5000, 5001, 5002)
	})
	t.Run("600 operands", func(t *testing.T) {
		const sum = 599 * 600 / 2
		gives(t, s, grow(600, func(e expr.Expr[int32], i int) expr.Expr[int32] { return expr.Add(e, x.Slice(0, i, i+3)) }), sum, sum+601, sum+1202)
	})
	t.Run("600 pieces", func(t *testing.T) {
		gives(t, s, expr.Stack(0, gt.Get(expr.Unstack(x, 0))(t)...), values(t, s, x)...)
	})
	t.Run("used twice at 50 levels", func(t *testing.T) {
		gives(t, s, grow(50, func(e expr.Expr[int32], _ int) expr.Expr[int32] { return expr.Sub(expr.Add(e, e), first) }), 0, 1, 2)
	})
	t.Run("used through two views at 50 levels", func(t *testing.T) {
		gives(t, s, grow(50, func(e expr.Expr[int32], _ int) expr.Expr[int32] { return expr.Maximum(e, expr.Flip(e)) }), 2, 1, 2)
	})
}

func TestAFirstCallInACapture(t *testing.T) {
	_, s := gt.Open(t)
	x, out := upload(t, s, []float64{3, 1, 2, 6, 5, 4}, 2, 3), gt.Own(tensor.Alloc[float64](s, 2))(t)
	built := fusion.Compiled()
	g := gt.Own(graph.Capture(s, func(s *cuda.Stream) error {
		running, err := expr.Eval(s, expr.CumSum(expr.Sort(expr.Trunc(expr.Hypot(x, expr.Const(0.5))), 1), 1))
		if err != nil {
			return err
		}
		defer running.Close()
		return expr.Assign(s, out, expr.Sum(expr.MatMul(running, x.T()), 1))
	}))(t)
	if fusion.Compiled() == built && !capturedBefore {
		t.Error("the capture built no kernel")
	}
	capturedBefore = true
	exec := gt.Own(g.Instantiate())(t)
	gt.Do(t, exec.Launch(s))
	gives(t, s, out, 63, 180)
	gt.Do(t, tensor.Fill(s, x, 1), exec.Launch(s))
	gives(t, s, out, 12, 12)
}

var capturedBefore bool // under -count

func TestUnknownSizesRefuseACapture(t *testing.T) {
	_, s := gt.Open(t)
	x := counting[int32](t, s, 4)
	for name, call := range map[string]func(*cuda.Stream) error{
		"expr.Select":       func(s *cuda.Stream) error { return gt.Err(expr.Select(s, x, expr.Equal(x, x))) },
		"expr.Nonzero":      func(s *cuda.Stream) error { return gt.Err(expr.Nonzero(s, x)) },
		"expr.Unique":       func(s *cuda.Stream) error { return gt.Err(expr.Unique(s, x)) },
		"expr.RepeatEach":   func(s *cuda.Stream) error { return gt.Err(expr.RepeatEach(s, x, x, 0)) },
		"expr.NewGenerator": func(s *cuda.Stream) error { return gt.Err(expr.NewGenerator(s, 1)) },
	} {
		gt.Refused(t, gt.Err(graph.Capture(s, call)), cuda.ErrCapturing, name)
	}
	gives(t, s, expr.Sum(x), 6)
}

func TestOrderBetweenStreams(t *testing.T) {
	tensortest.CheckOrder(t, func(s *cuda.Stream) tensortest.Mover {
		return func(dst, src tensortest.Matrix) error { return expr.Assign(s, dst, expr.Maximum(src, src)) }
	})
}

func TestGoroutinesShareAnExpression(t *testing.T) {
	dev, s := gt.Open(t)
	sums := expr.Sum(expr.Square(expr.Neg(counting[int32](t, s, 2, 3))), 0)
	var group sync.WaitGroup
	for range 4 {
		s, out := gt.Own(dev.NewStream())(t), gt.Own(tensor.Alloc[int32](s, 3))(t)
		group.Go(func() {
			assigned := expr.Assign(s, out, sums)
			if got, err := tensor.Download(s, out); !slices.Equal(got, []int32{9, 17, 29}) {
				t.Error(got, assigned, err)
			}
		})
	}
	group.Wait()
}

func TestBuildingAllocatesLittle(t *testing.T) {
	if testenv.Race {
		t.Skip("the race detector allocates")
	}
	x := expr.Ones[float32](4, 5)
	if n := testing.AllocsPerRun(10, func() { expr.Add(x, expr.Exp(x)) }); n > 4 {
		t.Errorf("two nodes take %v allocations", n)
	}
}

func BenchmarkBuildingANode(b *testing.B) {
	x := expr.Ones[float32](1024)
	b.ReportAllocs()
	for b.Loop() {
		expr.Mul(x, x)
	}
}

func TestAResultGetsAnEventOnlyIfAnotherStreamCouldWait(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t) // The streams of the whole process count.
		return
	}
	dev, s := gt.Open(t)
	k, x := gt.Load(t, dev), gt.Own(tensor.Upload(s, []int32{1, 2}, 2))(t)
	double := func(x *tensor.Tensor[int32]) *tensor.Tensor[int32] {
		return gt.Own(expr.Eval(s, expr.Add(x, x)))(t)
	}
	holds := func(s *cuda.Stream, x *tensor.Tensor[int32], want ...int32) {
		t.Helper()
		gt.Holds(t, s, gt.Get(x.Buffer())(t), want...)
	}
	holds(s, double(x), 2, 4)
	var early *tensor.Tensor[int32]
	t.Run("alone", func(inner *testing.T) {
		gt.Replace(inner, &ffi.Driver, "cuEventRecord", func(libcuda.CUevent, libcuda.CUstream) error {
			inner.Error("an event was recorded")
			return nil
		})
		early = double(double(x))
	})
	side := gt.Own(dev.NewStream())(t)
	holds(side, early, 4, 8) // A stream that comes later still waits for it.

	late := double(early)
	defer k.Block(t, s)()
	holds(side, late, 8, 16) // It does not wait for the work that follows.
}
