package main

import (
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// The guide quotes this.
const report = `kernel saxpy: panic: runtime error: index out of range [2] with length 2, at kernels.go:10, in block (0,0,0), thread (2,0,0)`

func TestTheTour(t *testing.T) {
	gt.Open(t)
	var out strings.Builder
	gt.Do(t, run(t.Context(), 20, &out))
	for _, want := range []string{"saxpy: [12 24 36]\nsum: 72\n", report, "tiledProduct: 20×20"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, out.String())
		}
	}
}

func TestProductsOfOblongMatrices(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Own(LoadKernels(dev))(t)
	numbered := func(rows, cols int) (matrix, matrixArg) {
		m := matrix{make([]float32, rows*cols), rows, cols}
		for i := range m.data {
			m.data[i] = float32(i % 11)
		}
		return m, matrixArg{gt.Own(cuda.Upload(s, m.data))(t), rows, cols}
	}
	a, onDeviceA := numbered(17, 35)
	b, onDeviceB := numbered(35, 3)
	for _, launch := range []func(*cuda.Stream, cuda.LaunchConfig, matrixArg, matrixArg, matrixArg) error{k.Product, k.TiledProduct} {
		want, c := numbered(a.rows, b.cols)
		for i := range want.data {
			want.data[i] = dot(a, b, i/want.cols, i%want.cols)
		}
		gt.Do(t, launch(s, cuda.Cover2D(c.cols, c.rows, cuda.Dim3{X: tile, Y: tile}), c, onDeviceA, onDeviceB))
		gt.Holds(t, s, c.data, want.data...)
	}
}
