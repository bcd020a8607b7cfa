package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/tensor"
	"github.com/cugo/cugo/tensor/npy"
)

// load returns the matrix in a file, with its rows scaled to length 1. The caller closes it.
func load(s *cuda.Stream, path string) (*tensor.Tensor[float32], error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // The caller names the file.
	}
	defer file.Close()
	h, err := npy.ReadHeader(file)
	if err != nil {
		return nil, err
	}
	if len(h.Shape) != 2 || min(h.Shape[0], h.Shape[1]) == 0 {
		return nil, fmt.Errorf("it has the shape %v, and a search needs a matrix that is not empty", h.Shape)
	}
	switch h.Type {
	case npy.Float16:
		return loadAs[half.Float16, float32](s, file, h)
	case npy.Float32:
		return loadAs[float32, float32](s, file, h)
	case npy.Float64:
		return loadAs[float64, float64](s, file, h)
	}
	return nil, fmt.Errorf("it holds %s, and a search needs float16, float32 or float64", h.Type)
}

// loadAs is the rest of load for a file that holds T, whose rows are scaled in the type W.
func loadAs[T expr.Float, W float32 | float64](s *cuda.Stream, r io.Reader, h npy.Header) (*tensor.Tensor[float32], error) {
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	raw, _ := npy.ReadData[T](s, r, h)
	x := expr.Convert[W](raw)
	numbers := expr.Where(expr.All(expr.IsFinite(x), 1), expr.Const[int64](-1), expr.Arange(0, int64(h.Shape[0]), 1))
	last, _ := expr.Eval(s, expr.Max(numbers))
	bad, err := tensor.Download(s, last)
	if err != nil {
		return nil, err // It is the scope's first.
	}
	if bad[0] >= 0 {
		return nil, fmt.Errorf("row %d has a NaN or an infinity", bad[0])
	}
	matrix, err := expr.Eval(s, expr.Convert[float32](unitRows(x)))
	if err != nil {
		return nil, err
	}
	return matrix.Own(), nil
}

// unitRows scales each row to length 1, but for a row of zeros. It first divides by the
// row's largest element, so that no square overflows or vanishes.
func unitRows[T float32 | float64](x expr.Expr[T]) expr.Expr[T] {
	divide := func(x, byRow expr.Expr[T]) expr.Expr[T] {
		return expr.Div(x, expr.ExpandDims(expr.Where(expr.Equal(byRow, expr.Const[T](0)), expr.Const[T](1), byRow), 1))
	}
	x = divide(x, expr.Max(expr.Abs(x), 1))
	return divide(x, expr.Sqrt(expr.Sum(expr.Square(x), 1)))
}
