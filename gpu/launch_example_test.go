package gpu_test

import (
	"fmt"
	"log"

	"github.com/cugo/cugo/cuda"
	kernels "github.com/cugo/cugo/gpu/internal/sm75"
	"github.com/cugo/cugo/sim"
)

// This launches the kernel dot of the overview. In its package, "cugo gen ." has written LoadKernels
// and the method Dot.
func Example() {
	if _, err := sim.EnableIfNoGPU(); err != nil {
		log.Fatal(err)
	}
	dev, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	sum, err := dot(dev, []float32{1, 2, 3}, []float32{4, 5, 6})
	fmt.Println(sum, err)
	// Output: 32 <nil>
}

func dot(dev *cuda.Device, x, y []float32) (float32, error) {
	k, err := kernels.LoadKernels(dev)
	if err != nil {
		return 0, err
	}
	defer k.Close()
	stream, err := dev.NewStream()
	if err != nil {
		return 0, err
	}
	defer stream.Close()

	// A scope frees the buffers, and keeps the first error.
	scope := stream.NewScope()
	defer scope.Close()
	s := scope.Stream()
	onX, _ := cuda.Upload(s, x)
	onY, _ := cuda.Upload(s, y)
	total, _ := cuda.Upload(s, []float32{0})
	_ = k.Dot(s, cuda.Blocks(8, 128), total, onX, onY)
	result, _ := cuda.Download(s, total)
	if err := scope.Err(); err != nil {
		return 0, err
	}
	return result[0], nil
}
