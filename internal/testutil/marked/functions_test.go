package marked

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

func upload[T any](t *testing.T, s *cuda.Stream, data []T, shape ...int) *tensor.Tensor[T] {
	t.Helper()
	x := gputest.Get(tensor.Upload(s, data, shape...))(t)
	t.Cleanup(func() { _ = x.Close() })
	return x
}

func values[T expr.Element](s *cuda.Stream, x expr.Expr[T]) ([]T, error) {
	result, err := expr.Eval(s, x)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	return tensor.Download(s, result)
}

func gives[T expr.Element](t *testing.T, s *cuda.Stream, x expr.Expr[T], want ...T) {
	t.Helper()
	if got, err := values(s, x); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestFunctionFusesWithItsNeighbours(t *testing.T) {
	_, s := cudatest.Open(t)
	spots, strikes := []float32{80, 100, 130}, []float32{90, 100, 110, 120, 200}
	years := TwiceFloat32Expr(expr.Const[float32](0.75))
	sums := expr.Sum(PriceExpr(upload(t, s, spots, 3, 1), upload(t, s, strikes, 5), years), 1)
	if kernels, err := expr.Explain(sums); len(kernels) != 1 {
		t.Errorf("it takes %q: %v", kernels, err)
	}
	for i, got := range gputest.Get(values(s, sums))(t) {
		var want float32
		for _, k := range strikes {
			want += price(spots[i], k, 1.5)
		}
		if !(math.Abs(float64(got-want)) < 1e-3) {
			t.Errorf("sum %d is %v, want %v", i, got, want)
		}
	}
}

func TestLoopsTablesAndTypes(t *testing.T) {
	_, s := cudatest.Open(t)
	points := []complex64{0, 3, 0.5, 1 + 1i, -1, 0.375, 0.25 + 1i}
	var want []uint8
	for _, c := range points {
		want = append(want, escape(c, 20, true))
	}
	gives(t, s, EscapeExpr(upload(t, s, points, len(points)), TwiceInt64Expr(expr.Const[int64](10)), expr.Const(true)), want...)
	gives(t, s, LookUpExpr(upload(t, s, []int8{0, 1, 2, 0, 2}, 5), upload(t, s, []int8{3, 1, 2, 0, 3}, 5)), 10, -7, 24, 0, 0)
	gives(t, s, Widened(expr.Const(half.From[half.BFloat16](1.5))), 1.5)
}

func TestPanicsAreReportedAsAKernels(t *testing.T) {
	_, s := cudatest.Open(t)
	for row, want := range map[int8]string{-1: "a `negative` row", 3: "runtime error: index out of range [3] with length 3"} {
		_, err := values(s, LookUpExpr(upload(t, s, []int8{0, row}, 2), expr.Const[int8](1)))
		if p, ok := errors.AsType[*cuda.PanicError](err); !ok || p.Message != want || p.Stack[0].Func != "lookUp" || p.Stack[0].File != "functions.go" {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	gives(t, s, LookUpExpr(expr.Const[int8](0), expr.Const[int8](1)), 2)
}

func TestMistakesTravel(t *testing.T) {
	x := expr.Zeros[float32](2)
	wrong := PriceExpr(x, x, expr.Zeros[float32](3))
	testenv.WantError(t, TwiceFloat32Expr(expr.Exp(wrong)).Err(), "marked.PriceExpr at ", "functions_test.go:", "(2)", "(3)")
	testenv.WantError(t, TwiceFloat32Expr(nil).Err(), "marked.TwiceFloat32Expr at ")

	edited := func() error { return cuda.CheckSource("functions.go", kernelsSource, "an earlier digest") }
	for want, f := range map[string]*expr.Custom{
		"functions.go has changed": {Code: twiceFloat32ExprCode.Code, Check: edited},
		"another version of cugo":  {Code: "ir 0 0\n"},
		"compiled for other types": {Code: twiceInt64ExprCode.Code},
	} {
		testenv.WantError(t, expr.CallCustom[float32](f, expr.CustomArg(x)).Err(), want, "run go generate")
	}
}
