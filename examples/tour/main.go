// Tour runs the kernels of docs/go-kernels.md, from a loop to a tiled matrix product.
// With no GPU, it runs on the simulator.
//
// Usage:
//
//	tour [-size n]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sim"
)

func main() {
	size := flag.Int("size", 100, "the `number` of rows and columns in the matrices")
	flag.Parse()
	if flag.NArg() > 0 || *size < 1 || *size > 1<<15 {
		fmt.Fprintln(os.Stderr, "tour: it takes only -size, from 1 to 32768")
		os.Exit(2)
	}
	if err := run(context.Background(), *size, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tour:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, size int, out io.Writer) error {
	simulated, err := sim.EnableIfNoGPU()
	if err != nil {
		return err
	}
	if simulated {
		fmt.Fprintln(out, "Running on the CPU simulator: the results are real, but the times say nothing about a GPU.")
	}
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer dev.Close()
	s, err := dev.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	k, err := LoadKernels(dev)
	if err != nil {
		return err
	}
	defer k.Close()

	if err := vectors(s, k, out); err != nil {
		return err
	}
	fmt.Fprintln(out, "a mistake:", mistake(ctx, s, k))
	return matrices(ctx, s, k, size, out)
}

// vectors runs the kernels saxpy and sum.
func vectors(s *cuda.Stream, k *Kernels, out io.Writer) error {
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	x, _ := cuda.Upload(s, []float32{1, 2, 3})
	y, _ := cuda.Upload(s, []float32{10, 20, 30})
	_ = k.Saxpy(s, cuda.Linear(y.Len()), 2, x, y)
	result, _ := cuda.Download(s, y) // [12 24 36]

	total, _ := cuda.Upload(s, []float32{0})
	_ = k.Sum(s, cuda.Blocks(64, 256), total, y)
	sums, _ := cuda.Download(s, total) // [72]

	if err := sc.Err(); err != nil {
		return err
	}
	fmt.Fprintln(out, "saxpy:", result)
	fmt.Fprintln(out, "sum:", sums[0])
	return nil
}

// mistake returns the error of a kernel that reads past the end of a slice.
func mistake(ctx context.Context, s *cuda.Stream, k *Kernels) error {
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	x, _ := cuda.Upload(s, []float32{1, 2}) // one too few
	y, _ := cuda.Upload(s, []float32{10, 20, 30})
	_ = k.Saxpy(s, cuda.Linear(y.Len()), 2, x, y)
	_ = s.Synchronize(ctx)
	return sc.Err()
}
