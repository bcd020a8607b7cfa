package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/cugo/cugo/cuda"
)

// matrices squares an n×n matrix with each of the two kernels, and times them.
func matrices(ctx context.Context, s *cuda.Stream, k *Kernels, n int, out io.Writer) error {
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	host := matrix{make([]float32, n*n), n, n}
	for i := range host.data {
		host.data[i] = float32(i%7 - 3) // Sums of small integers are exact, in any order.
	}
	input, _ := cuda.Upload(s, host.data)
	output, _ := cuda.Alloc[float32](s, n*n)
	a := matrixArg{data: input, rows: n, cols: n}
	c := matrixArg{data: output, rows: n, cols: n}
	cfg := cuda.Cover2D(c.cols, c.rows, cuda.Dim3{X: 16, Y: 16})

	for _, kernel := range []struct {
		name   string
		launch func() error
	}{
		{"product", func() error { return k.Product(s, cfg, c, a, a) }},
		{"tiledProduct", func() error { return k.TiledProduct(s, cfg, c, a, a) }},
	} {
		_ = kernel.launch() // The first launch loads the code.
		_ = cuda.Fill(s, output, 0)
		_ = s.Synchronize(ctx)
		begin := time.Now()
		_ = kernel.launch()
		_ = s.Synchronize(ctx)
		elapsed := time.Since(begin)

		square, _ := cuda.Download(s, output)
		if err := sc.Err(); err != nil {
			return err
		}
		if err := spotCheck(matrix{square, n, n}, host); err != nil {
			return fmt.Errorf("%s: %w", kernel.name, err)
		}
		fmt.Fprintf(out, "%s: %d×%[2]d in %v\n", kernel.name, n, elapsed.Round(time.Microsecond))
	}
	return nil
}

// spotCheck compares both diagonals of a's square with what the kernels' own helper gives on the CPU.
func spotCheck(square, a matrix) error {
	for row := range a.rows {
		for _, col := range []int{row, a.cols - 1 - row} {
			if got, want := square.at(row, col), dot(a, a, row, col); got != want {
				return fmt.Errorf("row %d, column %d is %v, and should be %v", row, col, got, want)
			}
		}
	}
	return nil
}
