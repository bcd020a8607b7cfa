package expr_test

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

func upload[T any](t testing.TB, s *cuda.Stream, data []T, shape ...int) *tensor.Tensor[T] {
	t.Helper()
	return gt.Own(tensor.Upload(s, data, shape...))(t)
}

// counting returns a tensor of 0, 1, 2 and so on.
func counting[T int32 | float32](t testing.TB, s *cuda.Stream, shape ...int) *tensor.Tensor[T] {
	t.Helper()
	data := make([]T, size(shape))
	for i := range data {
		data[i] = T(i)
	}
	return upload(t, s, data, shape...)
}

func size(shape []int) int {
	n := 1
	for _, extent := range shape {
		n *= extent
	}
	return n
}

// values evaluates x, and returns its elements.
func values[T expr.Element](t testing.TB, s *cuda.Stream, x expr.Expr[T]) []T {
	t.Helper()
	result, ok := x.(*tensor.Tensor[T])
	if !ok {
		result = gt.Get(expr.Eval(s, x))(t)
		defer result.Close()
	}
	return gt.Get(tensor.Download(s, result))(t)
}

// gives fails the test unless x has the wanted elements.
func gives[T expr.Element](t testing.TB, s *cuda.Stream, x expr.Expr[T], want ...T) {
	t.Helper()
	got := values(t, s, x)
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}
