package gpu_test

import (
	"fmt"
	"testing"

	"github.com/cugo/cugo/gpu"
)

// A function that takes tensors can be tested on the CPU, with views of slices.
func ExampleTensor2() {
	trace := func(m gpu.Tensor2[float32]) (sum float32) {
		rows, cols := m.Shape()
		for i := range min(rows, cols) {
			sum += m.At(i, i)
		}
		return sum
	}
	fmt.Println(trace(gpu.View2([]float32{1, 2, 3, 4, 5, 6}, 2, 3)))
	// Output: 6
}

func TestViewsAreRowMajor(t *testing.T) {
	x := make([]int, 720)
	gpu.View1(x, 2).Set(1, 1)
	gpu.View2(x, 2, 3).Set(1, 0, 3)
	gpu.View3(x, 2, 3, 4).Set(1, 2, 1, 21)
	gpu.View4(x, 2, 3, 4, 5).Set(1, 2, 3, 1, 116)
	gpu.View5(x, 2, 3, 4, 5, 6).Set(1, 2, 3, 4, 1, 715)
	for _, i := range []int{1, 3, 21, 116, 715} {
		if x[i] != i {
			t.Errorf("element %d is %d", i, x[i])
		}
	}
	defer func() {
		if got := fmt.Sprint(recover()); got != "runtime error: index out of range [3] with length 3" {
			t.Errorf("an index past its axis gave %s", got)
		}
	}()
	gpu.View2(x, 2, 3).At(0, 3)
}
