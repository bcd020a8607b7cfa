package cublas_test

import (
	"fmt"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// This computes A·Aᵀ.
func ExampleGemm() {
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()
	in, err := cuda.Upload(s, []float32{
		1, 2, 3,
		4, 5, 6,
	})
	check(err)
	defer in.Close()
	out, err := cuda.Alloc[float32](s, 4)
	check(err)
	defer out.Close()

	a := cublas.NewMatrix(in, 2, 3)
	check(cublas.Gemm(s, 1, a, a.T(), 0, cublas.NewMatrix(out, 2, 2)))
	product, err := cuda.Download(s, out)
	check(err)
	fmt.Println(product)
	// Output: [14 32 32 77]
}
