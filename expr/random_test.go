package expr_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

func TestRandomNumbersHaveTheirDistributions(t *testing.T) {
	_, s := gt.Open(t)
	const n = 10_000
	g := gt.Own(expr.NewGenerator(s, 1))(t)
	for name, c := range map[string]struct {
		x                         expr.Expr[float64]
		mean, variance, low, high float64
	}{
		"uniform":        {expr.Uniform[float64](g, n), 0.5, 1.0 / 12, 0, 1},
		"uniform halves": {expr.Convert[float64](expr.Uniform[half.Float16](g, n)), 0.5, 1.0 / 12, 0, 1},
		"normal":         {expr.Convert[float64](expr.Normal[float32](g, n)), 0, 1, -6, 6},
		"complex normal": {expr.Imag[float64](expr.Normal[complex64](g, n)), 0, 0.5, -5, 5},
		"integers":       {expr.Convert[float64](expr.Integers[int8](g, -3, 4, n)), 0, 4, -3, 4},
	} {
		data := values(t, s, c.x)
		mean, variance := stat.MeanVariance(data, nil)
		if math.Abs(mean-c.mean) > 4*math.Sqrt(c.variance/n) || math.Abs(variance/c.variance-1) > 0.06 || slices.Min(data) < c.low || slices.Max(data) >= c.high {
			t.Errorf("%s: the mean is %v, the variance %v, and the range from %v to %v", name, mean, variance, slices.Min(data), slices.Max(data))
		}
	}
}

func TestEachEvaluationDrawsNewNumbers(t *testing.T) {
	_, s := gt.Open(t)
	g := gt.Own(expr.NewGenerator(s, 7))(t)
	x := expr.Uniform[float32](g, 2, 3)
	first, second := values(t, s, x), values(t, s, x)
	if slices.Equal(first, second) {
		t.Errorf("drew %v twice", first)
	}
	gives(t, s, g.Counter(), 2)
	gives(t, s, expr.All(expr.Equal(x, expr.Flip(expr.Flip(x)))), true)
	gives(t, s, expr.Any(expr.Equal(x, expr.Uniform[float32](g, 2, 3))), false)

	// The numbers depend on the position in the array, and not on how a kernel walks over it.
	gt.Do(t, tensor.Fill(s, g.Counter(), 0))
	out := gt.Own(tensor.Alloc[float32](s, 3, 2))(t).T()
	exec := gt.Own(gt.Own(graph.Capture(s, func(s *cuda.Stream) error { return expr.Assign(s, out, x) }))(t).Instantiate())(t)
	gt.Do(t, g.Close(), exec.Launch(s))
	gives(t, s, out, first...)
	gt.Do(t, exec.Launch(s))
	gives(t, s, out, second...)

	gt.Refused(t, gt.Err(expr.Eval(s, x)), cuda.ErrClosed, "the generator is closed")
	if other := gt.Own(expr.NewGenerator(s, 8))(t); slices.Equal(values(t, s, expr.Uniform[float32](other, 6)), first) {
		t.Error("two seeds give the same numbers")
	}
}

func TestSelectSeesOneDraw(t *testing.T) {
	_, s := gt.Open(t)
	x := expr.Uniform[float32](gt.Own(expr.NewGenerator(s, 1))(t), 200)
	large := values(t, s, gt.Own(expr.Select(s, x, expr.Greater(x, expr.Const[float32](0.5))))(t))
	if len(large) < 70 || len(large) > 130 || slices.Min(large) <= 0.5 {
		t.Errorf("selected %v", large)
	}
}
