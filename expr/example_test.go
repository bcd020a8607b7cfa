package expr_test

import (
	"fmt"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	points := must(tensor.Upload(s, []float32{0, 0, 4, 5, 1, 2}, 3, 2))
	defer points.Close()
	centre := must(tensor.Upload(s, []float32{1, 1}, 2))
	defer centre.Close()

	d := expr.Sub(points, centre) // Nothing is queued yet.
	squares := must(expr.Eval(s, expr.Sum(expr.Mul(d, d), 1)))
	defer squares.Close()
	fmt.Println(must(tensor.Download(s, squares)))
	// Output: [2 25 1]
}

func ExampleAssign() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	x := must(tensor.Upload(s, []int32{1, 2, 3, 4}, 2, 2))
	defer x.Close()

	if err := expr.Assign(s, x, expr.Add(x, x.T())); err != nil {
		panic(err)
	}
	fmt.Println(must(tensor.Download(s, x)))
	// Output: [2 5 5 8]
}

func ExampleEvalAll() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	scores := must(tensor.Upload(s, []float32{0.25, -3, 0.5, 2}, 4))
	defer scores.Close()

	var values *tensor.Tensor[float32]
	var indices *tensor.Tensor[int64]
	best, at := expr.TopK(expr.Abs(scores), 2, 0)
	if err := expr.EvalAll(s, expr.Into(&values, best), expr.Into(&indices, at)); err != nil {
		panic(err)
	}
	defer values.Close()
	defer indices.Close()
	fmt.Println(must(tensor.Download(s, values)), must(tensor.Download(s, indices)))
	// Output: [3 2] [1 3]
}

func ExampleSelect() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()

	n := expr.Arange[int32](0, 10, 1)
	multiples := must(expr.Select(s, n, expr.Equal(expr.FloorMod(n, expr.Const[int32](3)), expr.Const[int32](0))))
	defer multiples.Close()
	fmt.Println(must(tensor.Download(s, multiples)))
	// Output: [0 3 6 9]
}

// The output is the same on the simulator and on a GPU.
func ExampleGenerator() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	g := must(expr.NewGenerator(s, 1))
	defer g.Close()

	dice := expr.Integers[int32](g, 1, 7, 5)
	for range 2 {
		throw := must(expr.Eval(s, dice))
		fmt.Println(must(tensor.Download(s, throw)))
		if err := throw.Close(); err != nil {
			panic(err)
		}
	}
	// Output:
	// [6 5 6 4 4]
	// [2 3 6 3 4]
}

func ExampleExplain() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	x := must(tensor.Alloc[float32](s, 256, 1024))
	defer x.Close()

	for _, line := range must(expr.Explain(expr.Sort(expr.Softmax(x, 1), 1))) {
		fmt.Println(line)
	}
	// Output:
	// reduction of 256 × 1024, 1 in and 1 out: reduce by maximum, subtract, exp, reduce by add, divide
	// sort to (256, 1024)
}
