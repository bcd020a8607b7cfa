package expr_test

import (
	"math"
	"slices"
	"testing"

	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
)

func TestEmptyArrays(t *testing.T) {
	_, s := gt.Open(t)
	x, none := gt.Own(tensor.Alloc[float32](s, 2, 0))(t), expr.Zeros[int64](0)
	gives(t, s, expr.Sum(x, 1), 0, 0)
	gives(t, s, expr.Prod(x), 1)
	gives(t, s, expr.IsNaN(expr.Add(expr.Mean(x, 1), expr.Var(x, 1))), true, true)
	gives(t, s, expr.LogSumExp(x), float32(math.Inf(-1)))
	gives(t, s, expr.MatMul(x, x.T()), 0, 0, 0, 0)
	gives(t, s, expr.Pad(x, 1, 1, 0, 5), 5, 5)
	gives(t, s, expr.Histogram(x, 2, 0, 1), 0, 0)
	gives(t, s, expr.IsIn(expr.Ones[float32](1), x), false)
	gives(t, s, expr.SearchSorted(x.Reshape(0), expr.Ones[float32]()), 0)
	gives(t, s, expr.ScatterAdd(expr.Ones[float32](2), none, x.Reshape(0), 0), 1, 1)
	top, _ := expr.TopK(expr.Ones[float32](2, 3), 0, 1)
	for _, e := range []expr.Expr[float32]{
		expr.Max(x, 0), expr.Softmax(x, 1), expr.Sort(x, 1), expr.CumSum(x, 1), expr.Diff(x, 1), expr.Flip(x), expr.Roll(x, 1, 1),
		expr.Step(x, 1, -2), expr.Tile(x, 2, 2), expr.Repeat(expr.Ones[float32](2), 0, 0), expr.Take(x, none, 1), expr.Concat(0, x, x),
		expr.MatMul(x.T(), expr.Ones[float32](2, 2)), expr.Arange[float32](1, 0, 1), expr.Linspace[float32](0, 1, 0), top,
		gt.Own(expr.Unique(s, x))(t), gt.Own(expr.Select(s, x, expr.IsNaN(x)))(t), gt.Own(expr.RepeatEach(s, x, none, 1))(t),
	} {
		gives(t, s, e)
	}
	gives(t, s, gt.Own(expr.Nonzero(s, x))(t))
	gives(t, s, gt.Own(expr.UniqueAll(s, x))(t).Counts)
}

func TestArraysWithoutAxes(t *testing.T) {
	_, s := gt.Open(t)
	x := upload(t, s, []float32{3})
	for _, e := range []expr.Expr[float32]{expr.Sum(x), expr.Max(x), expr.Mean(x), expr.Flip(x), expr.Tile(x), expr.Squeeze(x), expr.Permute(x), expr.TensorDot(x, expr.OnesLike(x), nil, nil)} {
		if gives(t, s, e, 3); len(e.Shape()) != 0 {
			t.Errorf("got the shape %v", e.Shape())
		}
	}
	gives(t, s, gt.Own(expr.Unique(s, x))(t), 3)
	gives(t, s, gt.Own(expr.Select(s, x, expr.Const(true)))(t), 3)
}

func TestRangesAtTheLimitsOfTheirTypes(t *testing.T) {
	_, s := gt.Open(t)
	gives(t, s, expr.Arange[int8](127, -128, -128), 127, -1)
	gives(t, s, expr.Arange[int64](math.MinInt64, math.MaxInt64, math.MaxInt64), math.MinInt64, -1, math.MaxInt64-1)
	gives(t, s, expr.Arange[uint64](math.MaxUint64-2, math.MaxUint64, 1), math.MaxUint64-2, math.MaxUint64-1)
	gives(t, s, expr.Linspace(0.1, 0.7, 1), 0.1)
	gives(t, s, expr.Index(expr.Linspace(0, 0.9, 4), 0, 3), 0.9)
	gives(t, s, expr.Step(expr.Arange[int8](0, 3, 1), 0, math.MinInt), 2)
}

func TestHalvesAreAddedInFloat32(t *testing.T) {
	_, s := gt.Open(t)
	const n = 4096 // A float16 cannot count past 2,048.
	x := gt.Own(expr.Eval(s, expr.Ones[half.Float16](n)))(t)
	want := half.From[half.Float16](n)
	gives(t, s, expr.Index(expr.CumSum(x, 0), 0, n-1), want)
	gives(t, s, expr.ScatterAdd(expr.Zeros[half.Float16](1), expr.Zeros[int64](n), x, 0), want)
	big := expr.Mul(x, expr.Const(want)) // Their sum is not finite in a float16.
	gives(t, s, expr.Mean(big), want)
}

func TestFloatsOf8BitsMoveAndConvert(t *testing.T) {
	_, s := gt.Open(t)
	x := expr.Convert[half.E4M3](counting[float32](t, s, 2, 2))
	gives(t, s, expr.Convert[float32](expr.Concat(0, expr.Triu(x, 0), expr.Ones[half.E4M3](1, 2))), 0, 1, 0, 3, 1, 1)
}

func TestTallAndWideReductions(t *testing.T) {
	_, s := gt.Open(t)
	n := testenv.Size(50_000, 5_000)
	if !sim.Enabled() {
		n = 5_000_000
	}
	g := gt.Own(expr.NewGenerator(s, 1))(t)
	for _, shape := range [][]int{{n, 3}, {3, n}} {
		x := gt.Own(expr.Eval(s, expr.Uniform[float32](g, shape...)))(t)
		long := slices.Index(shape, n)
		var want [3]float64
		for i, v := range values(t, s, x) {
			want[[]int{i % 3, i / n}[long]] += float64(v)
		}
		sums := values(t, s, expr.Sum(x, long))
		for i, sum := range sums {
			if math.Abs(float64(sum)-want[i]) > 1e-6*want[i] {
				t.Errorf("%v: sum %d is %v, want %v", shape, i, sum, want[i])
			}
		}
		gives(t, s, expr.Sum(x, long), sums...)
		gt.Do(t, tensor.Fill(s, x.Index(1-long, 1).Slice(0, n-9, n-7), float32(math.NaN())))
		gives(t, s, expr.IsNaN(expr.Max(x, long)), false, true, false)
		gives(t, s, expr.Index(expr.ArgMin(x, long), 0, 1), int64(n-9))
	}
}

func TestASumOfManyOnes(t *testing.T) {
	cudatest.NeedGPU(t, "it adds 2²⁸ numbers")
	_, s := gt.Open(t)
	x := gt.Own(expr.Eval(s, expr.Ones[float32](1<<28)))(t)
	gives(t, s, expr.Sum(x), 1<<28)
	gives(t, s, expr.Sum(x.Reshape(-1, 2), 0), 1<<27, 1<<27)
	gives(t, s, expr.Index(expr.CumSum(x, 0), 0, 1<<28-1), 1<<28)
}

func TestMoreElementsThan32BitsCount(t *testing.T) {
	cudatest.NeedGPU(t, "it takes 9 GiB")
	_, s := gt.Open(t)
	const side = 1<<16 + 3
	const n = side * side
	x := gt.Own(expr.Eval(s, expr.Convert[uint8](expr.FloorMod(expr.Arange[int64](0, n, 1), expr.Const[int64](251)))))(t)
	gives(t, s, x.Slice(0, n-2, n), (n-2)%251, (n-1)%251)
	const rest = n % 251
	gives(t, s, expr.Sum(expr.Convert[int64](x)), n/251*(250*251/2)+rest*(rest-1)/2)
	gives(t, s, expr.Take(x, expr.Const[int64](n-5), 0), (n-5)%251)

	gt.Do(t, tensor.Fill(s, x.Index(0, n-7), 255))
	gives(t, s, expr.ArgMax(x, 0), n-7)
	gives(t, s, expr.ArgMax(x.Slice(0, n-3<<30, n), 0), 3<<30-7)
	gives(t, s, gt.Own(expr.Nonzero(s, expr.Equal(x.Reshape(side, side), expr.Const[uint8](255))))(t), side-1, side-7)
	gt.Do(t, expr.Assign(s, x.Reshape(side, side), x.Reshape(side, side).T()))
	gives(t, s, expr.ArgMax(x, 0), (side-7)*side+side-1)
}

func TestTheMostAxes(t *testing.T) {
	_, s := gt.Open(t)
	x := counting[int32](t, s, append(slices.Repeat([]int{1}, 62), 2, 2)...)
	gives(t, s, expr.MatMul(x.Index(0, 0), x.Index(0, 0)), 2, 3, 6, 11)
	testenv.WantError(t, expr.MatMul(x, x).Err(), "the most is 64") // The terms of the sums need one more.
	gives(t, s, expr.Sum(x.T(), 0), 1, 5)
	gives(t, s, expr.IsIn(x, expr.Const[int32](2)), false, false, true, false)
}
