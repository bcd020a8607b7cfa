package cuda_test

import (
	"fmt"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
	"github.com/cugo/cugo/sys/libcuda"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// This prints [12 24 36].
func Example() {
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()

	mod, err := nvrtc.Load(dev, `
		__global__ void saxpy(float a, const float *x, float *y, int n) {
			int i = blockIdx.x * blockDim.x + threadIdx.x;
			if (i < n) y[i] += a * x[i];
		}`)
	check(err)
	defer mod.Close()
	saxpy, err := mod.Kernel("saxpy")
	check(err)

	x, err := cuda.Upload(s, []float32{1, 2, 3})
	check(err)
	defer x.Close()
	y, err := cuda.Upload(s, []float32{10, 20, 30})
	check(err)
	defer y.Close()

	check(saxpy.Launch(s, cuda.Linear(x.Len()), float32(2), x, y, int32(x.Len())))
	out, err := cuda.Download(s, y)
	check(err)
	fmt.Println(out)
}

// This takes the right half of a 2×4 array.
func ExampleCopy2D() {
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()
	whole, err := cuda.Upload(s, []int32{
		1, 2, 3, 4,
		5, 6, 7, 8,
	})
	check(err)
	defer whole.Close()

	corner, err := whole.Slice(2, whole.Len())
	check(err)
	half := make([]int32, 4)
	check(cuda.Copy2D(s, cuda.Host(half), 2, corner, 4, 2, 2))
	fmt.Println(half)
	// Output: [3 4 7 8]
}

// This makes a driver call that the package does not wrap, a fill of every
// other element.
func ExampleStream_Do() {
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()
	x, err := cuda.Upload(s, make([]uint32, 4))
	check(err)
	defer x.Close()

	check(s.Do(func(raw libcuda.CUstream) error {
		const pitch, value, width, height = 8, 7, 1, 2
		return libcuda.MemsetD2D32Async(x.Raw(), pitch, value, width, height, raw)
	}, x))
	out, err := cuda.Download(s, x)
	check(err)
	fmt.Println(out)
	// Output: [7 0 7 0]
}

func ExampleLinear() {
	cfg := cuda.Linear(1000)
	fmt.Println(cfg.Grid, cfg.Block)
	// Output: 4×1×1 256×1×1
}

func TestExamples(t *testing.T) {
	gt.NeedNVRTC(t)
	gt.Prints(t, Example, "[12 24 36]\n")
}

func ExampleScope() {
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()
	scope := s.NewScope()
	defer scope.Close() // It closes x and y.

	x, _ := cuda.Upload(scope.Stream(), []int32{1, 2, 3})
	y, _ := cuda.Alloc[int32](scope.Stream(), 2)
	_ = cuda.Copy(scope.Stream(), y, x)
	_, err = cuda.Download(scope.Stream(), y) // It does nothing, since the copy has failed.
	fmt.Println(err)
	// Output: cuda.Copy: the destination has 2 elements and the source 3
}
