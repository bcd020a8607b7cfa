package cublas_test

import (
	"fmt"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// This computes A·Aᵀ.
func ExampleGemm() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	in := must(cuda.Upload(s, []float32{
		1, 2, 3,
		4, 5, 6,
	}))
	defer in.Close()
	out := must(cuda.Alloc[float32](s, 4))
	defer out.Close()

	a, c := cublas.NewMatrix(in, 2, 3), cublas.NewMatrix(out, 2, 2)
	check(cublas.Gemm(s, 1, a, a.T(), 0, c))
	fmt.Println(must(cuda.Download(s, out)))
	fmt.Println(cublas.Gemm(s, 1, a, a, 0, c))
	// Output:
	// [14 32 32 77]
	// cublas.Gemm: the shapes do not fit: A is 2×3, B is 2×3 and C is 2×2
}

// This computes y = (x·x)·x + y without waiting for x·x, so it could be captured.
func ExampleDotTo() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	rows := must(cuda.Upload(s, []float64{
		3, 4,
		1, 1,
	}))
	defer rows.Close()
	dot := must(cuda.Alloc[float64](s, 1))
	defer dot.Close()

	m := cublas.NewMatrix(rows, 2, 2)
	x, y := m.Row(0), m.Row(1)
	check(cublas.DotTo(s, dot, x, x))
	check(cublas.Axpy(s, dot, x, y))
	fmt.Println(must(cuda.Download(s, rows)))
	// Output: [3 4 76 101]
}

// This solves two systems of two equations.
func ExampleGetrfBatched() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	matrices := must(cuda.Upload(s, []float64{
		2, 1,
		0, 4,

		0, 1,
		2, 0,
	}))
	defer matrices.Close()
	sides := must(cuda.Upload(s, []float64{4, 8, 3, 8}))
	defer sides.Close()
	pivots, info := must(cuda.Alloc[int32](s, 4)), must(cuda.Alloc[int32](s, 2))
	defer pivots.Close()
	defer info.Close()

	a, b := cublas.NewBatch(matrices, 2, 2, 2), cublas.NewBatch(sides, 2, 2, 1)
	check(cublas.GetrfBatched(s, a, pivots, info))
	check(cublas.GetrsBatched(s, a, pivots, b))
	fmt.Println(must(cuda.Download(s, info)), must(cuda.Download(s, sides)))
	// Output: [0 0] [1 2 4 3]
}

// This is one layer of a network in bfloat16: y = ReLU(x·W + bias).
func ExampleMatmul() {
	s := must(must(cuda.Open(0)).NewStream())
	defer s.Close()
	upload := func(values ...float32) *cuda.Buffer[half.BFloat16] {
		narrow := make([]half.BFloat16, len(values))
		half.Encode(narrow, values)
		return must(cuda.Upload(s, narrow))
	}
	x, w, bias, y := upload(1, 2), upload(1, 0, -1, 0, 1, -1), upload(0.5, 0.5, 0.5), upload(0, 0, 0)
	defer x.Close()
	defer w.Close()
	defer bias.Close()
	defer y.Close()

	plan := &cublas.Plan{Activation: cublas.ReLU}
	check(cublas.Matmul(s, plan, 1, cublas.NewMatrix(x, 1, 2), cublas.NewMatrix(w, 2, 3), 0, cublas.NewMatrix(y, 1, 3), cublas.WithBias(cublas.NewVector(bias))))
	fmt.Println(must(cuda.Download(s, y)))
	// Output: [1.5 2.5 0]
}
