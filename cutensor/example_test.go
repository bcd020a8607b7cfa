package cutensor_test

import (
	"fmt"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// This is a softmax of each row, with the rows' sums in between.
func Example() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	x, sums := must(tensor.Upload(s, []float32{0, 0, 1, 3}, 2, 2)), must(tensor.Alloc[float32](s, 2))
	defer x.Close()
	defer sums.Close()

	exp, total := cutensor.Modes(x, "ij").With(cutensor.Exp), cutensor.Modes(sums, "i")
	if err := cutensor.Reduce(s, cutensor.Add, 1, exp, 0, total); err != nil {
		panic(err)
	}
	if err := cutensor.Binary(s, cutensor.Mul, 1, total.With(cutensor.Reciprocal), 1, exp); err != nil {
		panic(err)
	}
	fmt.Printf("%.2f\n", must(tensor.Download(s, x))) // [0.50 0.50 0.12 0.88]
}

func ExamplePlan() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	a, c := must(tensor.Upload(s, []float32{1, 2, 3, 4}, 2, 2)), must(tensor.Alloc[float32](s, 2, 2))
	defer a.Close()
	defer c.Close()

	plan := &cutensor.Plan{Candidates: 4, WorkspaceLimit: 1 << 20}
	for range 10 {
		err := cutensor.Contract(s, 1, cutensor.Modes(a, "ik"), cutensor.Modes(a, "jk"), 0, cutensor.Modes(c, "ij"), cutensor.WithPlan(plan))
		if err != nil {
			panic(err)
		}
	}
	fmt.Println(must(tensor.Download(s, c)), plan.LastChoice().Timed) // [5 11 11 25] 4
}

func TestExamples(t *testing.T) {
	open(t)
	gt.Prints(t, Example, "[0.50 0.50 0.12 0.88]\n")
	gt.Prints(t, ExamplePlan, "[5 11 11 25] 4\n")
}
