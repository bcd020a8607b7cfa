package gonumblas_test

import (
	"fmt"
	"log"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gonumblas"
)

func Example() {
	dev, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	impl, err := gonumblas.New(dev)
	if err != nil {
		log.Fatal(err)
	}
	defer impl.Close()
	defer blas64.Use(blas64.Implementation())
	blas64.Use(impl)

	for _, n := range []int{4, 4000} {
		ones := mat.NewDense(100, n, slices.Repeat([]float64{1}, 100*n))
		var product mat.Dense
		product.Mul(ones, ones.T())
		fmt.Println(product.At(0, 0), "after", impl.Stats().Calls, "on the GPU")
	}
	// Output:
	// 4 after 0 on the GPU
	// 4000 after 1 on the GPU
}
