package sm80

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

// random returns a matrix of small integers, whose sums are exact, with no element after its last.
func random[T gpu.Half](rows, cols, padding int, layout gpu.Layout) matrix[T] {
	source := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	if layout == gpu.ColMajor {
		rows, cols = cols, rows
	}
	m := matrix[T]{make([]T, rows*(cols+padding)-padding), cols + padding, layout}
	for i := range m.data {
		m.data[i] = half.From[T](float64(source.IntN(7) - 3))
	}
	return m
}

// product returns a·b, whose rows are n apart.
func product[T gpu.Half](a, b matrix[T], m, n, k int) []float32 {
	c := make([]float32, m*n)
	for i := range c {
		for j := range k {
			c[i] += a.from(i/n, j)[0].Float32() * b.from(j, i%n)[0].Float32()
		}
	}
	return c
}

// onDevice has the fields of the launchers' own types for a matrix.
type onDevice[T any] = struct {
	data   *cuda.Buffer[T]
	stride int
	layout gpu.Layout
}

func testProducts[T gpu.Half, Arg ~onDevice[T]](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[float32], int, Arg, Arg, int) error) {
	t.Helper()
	const m, n, k = 32, 24, 48
	upload := func(m matrix[T]) Arg { return Arg(onDevice[T]{gt.Own(cuda.Upload(s, m.data))(t), m.stride, m.layout}) }
	cfg := cuda.LaunchConfig{Grid: cuda.Dim3{X: n / 8, Y: m / 16}, Block: cuda.Dim3{X: gpu.WarpSize}}
	for _, layouts := range [][2]gpu.Layout{{gpu.RowMajor, gpu.RowMajor}, {gpu.RowMajor, gpu.ColMajor}, {gpu.ColMajor, gpu.RowMajor}, {gpu.ColMajor, gpu.ColMajor}} {
		a, b := random[T](m, k, 8, layouts[0]), random[T](k, n, 16, layouts[1])
		want := product(a, b, m, n, k)
		c := gt.Own(cuda.Upload(s, want))(t)
		for i := range want {
			want[i] *= 2
		}
		gt.Do(t, launch(s, cfg, c, n, upload(a), upload(b), k))
		gt.Holds(t, s, c, want...)

		for _, bad := range []struct {
			a, b matrix[T]
			want string
		}{
			{matrix[T]{a.data[:len(a.data)-1], a.stride, a.layout}, b, "index out of range"},
			{a, matrix[T]{b.data[:len(b.data)-1], b.stride, b.layout}, "index out of range"},
			{matrix[T]{a.data, a.stride - 1, a.layout}, b, "not a multiple of"},
			{a, matrix[T]{b.data, b.stride - 1, b.layout}, "not a multiple of"},
		} {
			gt.Do(t, launch(s, cfg, c, n, upload(bad.a), upload(bad.b), k))
			testenv.WantError(t, s.Synchronize(t.Context()), "products.go:", bad.want)
		}
	}
}

func TestProductsInEveryLayout(t *testing.T) {
	s, k := open(t)
	testProducts[half.Float16](t, s, k.DirectHalves)
	testProducts[half.BFloat16](t, s, k.DirectBrains)
	testProducts[half.Float16](t, s, k.StagedHalves)
	testProducts[half.BFloat16](t, s, k.StagedBrains)
}

func testCube[T gpu.Half](t *testing.T, s *cuda.Stream, launch func(*cuda.Stream, cuda.LaunchConfig, *cuda.Buffer[float32], *cuda.Buffer[T]) error) {
	t.Helper()
	x := random[T](16, 16, 0, gpu.RowMajor)
	square := matrix[T]{slices.Clone(x.data), 16, gpu.RowMajor}
	half.Encode(square.data, product(x, x, 16, 16, 16))
	c := gt.Own(cuda.Alloc[float32](s, len(x.data)))(t)
	gt.Do(t, launch(s, cuda.Blocks(1, gpu.WarpSize), c, gt.Own(cuda.Upload(s, x.data))(t)))
	gt.Holds(t, s, c, product(square, x, 16, 16, 16)...)
}

func TestAProductIsAFactorOfTheNext(t *testing.T) {
	s, k := open(t)
	testCube(t, s, k.CubeHalves)
	testCube(t, s, k.CubeBrains)
}

func TestPipelinedProduct(t *testing.T) {
	s, k := open(t)
	const n = 96
	a := random[half.Float16](n, n, 0, gpu.RowMajor)
	b := matrix[half.Float16]{slices.Clone(a.data), n, gpu.RowMajor}
	slices.Reverse(b.data)
	c := gt.Own(cuda.Alloc[float32](s, n*n))(t)
	cfg := cuda.LaunchConfig{Grid: cuda.Dim3{X: n / 32, Y: n / 32}, Block: cuda.Dim3{X: 128}}
	gt.Do(t, k.Pipelined(s, cfg, c, gt.Own(cuda.Upload(s, a.data))(t), gt.Own(cuda.Upload(s, b.data))(t), n))
	gt.Holds(t, s, c, product(a, b, n, n, n)...)
}
