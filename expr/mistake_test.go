package expr_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

func TestAMistakeNamesItsCallAndTravels(t *testing.T) {
	_, s := gt.Open(t)
	a, b := counting[float32](t, s, 2, 3), counting[float32](t, s, 4)
	_, file, line, _ := runtime.Caller(0)
	wrong := expr.Sub(a, b)
	top, indices := expr.TopK(expr.Softmax(expr.Concat(0, a, wrong), 0), 1, 0)
	want := fmt.Sprintf("expr.Eval: expr.Sub at %s:%d: the shapes (2, 3) and (4) do not broadcast together", file, line+1)
	gt.Refused(t, gt.Err(expr.Eval(s, top)), cuda.ErrInvalid, want)
	gt.Refused(t, gt.Err(expr.Eval(s, expr.Take(b, indices, 0))), cuda.ErrInvalid, want)
	gt.Refused(t, gt.Err(expr.Explain(top)), cuda.ErrInvalid, "expr.Sub at")
}

func TestMistakes(t *testing.T) {
	_, s := gt.Open(t)
	a, v, i := counting[float32](t, s, 2, 3), counting[float32](t, s, 4), counting[int32](t, s, 3, 3)
	empty, huge, deep := a.Slice(1, 0, 0), expr.Ones[float32](1<<40), expr.Ones[float32](slices.Repeat([]int{1}, 64)...)
	top, _ := expr.TopK(a, 4, 1)
	for _, c := range []struct {
		x        interface{ Err() error }
		op, text string
	}{
		{expr.Exp[float32](nil), "Exp", "the expression is nil"},
		{expr.Add(a, (*tensor.Tensor[float32])(nil)), "Add", "the tensor is nil"},
		{expr.Neg(a.Index(5, 0)), "Neg", "has no axis 5"},
		{expr.Where(expr.IsNaN(a), a, v), "Where", "(2, 3) and (4)"},
		{expr.Add(huge, expr.ExpandDims(huge, 1)), "Add", "overflows"},
		{expr.Sum(a, 2), "Sum", "the shape (2, 3) has no axis 2"},
		{expr.Var(a, 1, -1), "Var", "names axis 1 of the shape (2, 3) twice"},
		{expr.Max(empty), "Max", "axis 1 of the shape (2, 0) has no element"},
		{expr.ArgMin(empty, 1), "ArgMin", "has no element"},
		{expr.Sort(a, -3), "Sort", "has no axis -3"},
		{top, "TopK", "does not have 4 elements"},
		{expr.SearchSorted(a, v), "SearchSorted", "one axis, not the shape (2, 3)"},
		{expr.Slice(a, 1, 2, 4), "Slice", "[2:4] is out of range"},
		{expr.Index(a, 0, 2), "Index", "2 is out of range"},
		{expr.Step(a, 0, 0), "Step", "the step is 0"},
		{expr.Permute(a, 0), "Permute", "does not name each axis"},
		{expr.MatrixTranspose(v), "MatrixTranspose", "has no axis -2"},
		{expr.Diagonal(a, 0, 0), "Diagonal", "twice"},
		{expr.Squeeze(a, 0), "Squeeze", "does not have one element"},
		{expr.ExpandDims(a, 3), "ExpandDims", "cannot get a new axis 3"},
		{expr.ExpandDims(deep, 0), "ExpandDims", "cannot get a new axis 0"},
		{expr.Reshape(a, 4, -1), "Reshape", "do not make the shape (4, -1)"},
		{expr.Broadcast(a, 3, 3), "Broadcast", "does not broadcast to (3, 3)"},
		{expr.BroadcastAll(a, v)[1], "BroadcastAll", "do not broadcast"},
		{expr.Concat[float32](0), "Concat", "no operands"},
		{expr.Concat(0, a, a.T()), "Concat", "differ by more than axis 0"},
		{expr.Stack(0, a, v), "Stack", "(2, 3) and (4) differ"},
		{expr.Pad(a, 0, -1, 0, 0), "Pad", "the width -1"},
		{expr.Repeat(huge, 1<<40, 0), "Repeat", "overflows"},
		{expr.Tile(a, -2), "Tile", "the count -2"},
		{expr.Zeros[bool](2, -1), "Zeros", "negative extent"},
		{expr.Eye[int8](-1, 1, 0), "Eye", "negative extent"},
		{expr.Tril(v, 0), "Tril", "has no axis -2"},
		{expr.MeshGrid(v, a)[0], "MeshGrid", "one axis"},
		{expr.Arange[int32](0, 5, 0), "Arange", "the steps of 0 from 0 to 5"},
		{expr.Arange(0, math.NaN(), 1), "Arange", "to NaN"},
		{expr.Arange[uint64](0, math.MaxUint64, 1), "Arange", "too many"},
		{expr.Linspace(0.0, 1, -1), "Linspace", "negative extent"},
		{expr.Take(empty, i, 1), "Take", "has no element"},
		{expr.TakeAlongAxis(a, i, 1), "TakeAlongAxis", "indices of the shape (3, 3) do not fit axis 1 of the shape (2, 3)"},
		{expr.Scatter(a, i, a, 1), "Scatter", "do not fit"},
		{expr.ScatterAdd(a, i, a, 0), "ScatterAdd", "the updates: the shape (2, 3) does not broadcast to (3, 3)"},
		{expr.Histogram(a, 0, 0, 1), "Histogram", "the number of bins 0"},
		{expr.Histogram(a, 2, 1, 0), "Histogram", "from 1 to 0"},
		{expr.Histogram(a, 2, 0, 1e39), "Histogram", "not finite in float32"},
		{expr.HistogramWithEdges(a, a), "HistogramWithEdges", "not the shape (2, 3)"},
		{expr.MatMul(a, a), "MatMul", "(2, 3) and (2, 3) cannot be multiplied"},
		{expr.VecDot(a, v.Slice(0, 0, 1), -1), "VecDot", "no dot product"},
		{expr.TensorDot(a, a, []int{0}, []int{1}), "TensorDot", "do not match"},
		{expr.Normal[float32](nil, 2), "Normal", "the generator is nil"},
		{expr.Integers[int32](nil, 2, 2), "Integers", "no integer from 2 up to 2"},
	} {
		err := c.x.Err()
		testenv.WantError(t, err, "expr."+c.op+" at ", "mistake_test.go:", c.text)
		if !errors.Is(err, cuda.ErrInvalid) {
			t.Errorf("%v does not match ErrInvalid", err)
		}
	}
}

func TestFailedCallsStopAScopeAndLeaveNothing(t *testing.T) {
	dev, s := gt.Open(t)
	a, closed := counting[int32](t, s, 2, 3), counting[int32](t, s, 3)
	stale := expr.Add(a, closed)
	gt.Do(t, closed.Close())
	used := gt.Used(t, dev)
	var result *tensor.Tensor[int32]
	calls := map[string]func(*cuda.Stream) error{}
	for text, call := range map[string]func(*cuda.Stream) error{
		"the expression is nil":          func(s *cuda.Stream) error { return gt.Err(expr.Eval[int32](s, nil)) },
		"the tensor is closed":           func(s *cuda.Stream) error { return gt.Err(expr.Eval(s, stale)) },
		"the destination: the tensor is": func(s *cuda.Stream) error { return expr.Assign(s, nil, a) },
		"does not broadcast to (3, 2)":   func(s *cuda.Stream) error { return expr.Assign(s, a.T(), a) },
		"written":                        func(s *cuda.Stream) error { return expr.Assign(s, a.Broadcast(2, 2, 3), a) },
		"overlap": func(s *cuda.Stream) error {
			return expr.EvalAll(s, expr.Into(&result, a), expr.To(a, a), expr.To(a.T(), a.T()))
		},
		"output 1: the output is nil":    func(s *cuda.Stream) error { return expr.EvalAll(s, expr.Into(&result, a), expr.Output{}) },
		"the pointer to the result":      func(s *cuda.Stream) error { return expr.EvalAll(s, expr.Into(nil, a)) },
		"does not begin with the mask's": func(s *cuda.Stream) error { return gt.Err(expr.Select(s, a, expr.Ones[bool](3))) },
		"closed":                         func(s *cuda.Stream) error { return gt.Err(expr.UniqueAll(s, stale)) },
		"no coordinates":                 func(s *cuda.Stream) error { return gt.Err(expr.Nonzero(s, expr.Const(true))) },
		"the count -1 is negative":       func(s *cuda.Stream) error { return gt.Err(expr.RepeatEach(s, a, expr.Const[int8](-1), 0)) },
		"the sum of the counts":          func(s *cuda.Stream) error { return gt.Err(expr.RepeatEach(s, a, expr.Const[uint64](1<<63), 1)) },
		"the counts: the shape (2, 3)":   func(s *cuda.Stream) error { return gt.Err(expr.RepeatEach(s, a, a, 0)) },
	} {
		testenv.WantError(t, call(s), "expr.", text)
		testenv.WantError(t, call(nil), "expr.")
		calls[text] = call
	}
	if now := gt.Used(t, dev); now != used || result != nil {
		t.Errorf("the memory in use went from %d to %d, and the result is %v", used, now, result)
	}
	tensortest.CheckScopes(t, s, calls)
}

func TestAnIndexOutOfRangeIsAPanicOfTheKernel(t *testing.T) {
	_, s := gt.Open(t)
	x, out := counting[int32](t, s, 3), gt.Own(tensor.Alloc[int32](s, 3))(t)
	for _, e := range []expr.Expr[int32]{
		expr.Take(x, expr.Add(x, x), 0),
		expr.Take(x, expr.Const[int32](-4), 0),
		expr.Take(x, expr.Const[uint64](math.MaxUint64), 0),
		expr.Scatter(x, expr.Add(x, x), x, 0),
	} {
		gt.Do(t, expr.Assign(s, out, e))
		gt.Refused(t, s.Synchronize(t.Context()), cuda.ErrPanic, "out of range")
	}
	gives(t, s, expr.Take(x, expr.Const[int32](-3), 0), 0)
}

func TestEdgesOutOfOrderAreAPanicOfTheKernel(t *testing.T) {
	_, s := gt.Open(t)
	edges := upload(t, s, []int64{1 << 60, 1<<60 + 2, 1<<60 + 1}, 3)
	for _, counts := range []expr.Expr[int64]{
		expr.HistogramWithEdges(edges, edges),
		expr.HistogramWithEdges(expr.Convert[int8](edges), expr.Convert[int8](edges)),
	} {
		gt.Own(expr.Eval(s, counts))(t)
		gt.Refused(t, s.Synchronize(t.Context()), cuda.ErrPanic, "must ascend")
	}
}

func TestZeroValuesAreRefused(t *testing.T) {
	for _, g := range []*expr.Generator{nil, {}} {
		testenv.WantError(t, g.Counter().Err(), "the generator is nil")
		gt.Do(t, g.Close())
	}
	gt.Do(t, expr.Uniques[int32]{}.Close())
	gt.Refused(t, gt.Err(expr.Unstack(expr.Const(1.0), 0)), cuda.ErrInvalid, "has no axis 0")
	gt.Refused(t, gt.Err(expr.BroadcastShapes([]int{2}, []int{3})), cuda.ErrInvalid, "(2) and (3)")
}
