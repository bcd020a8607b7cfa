package gokernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
)

// A fixture has the kernels, and the stream of a scope. Its first error comes back from a download.
type fixture struct {
	*testing.T
	*Kernels
	s *cuda.Stream
}

func setUp(t *testing.T) fixture {
	dev, s := cudatest.Open(t)
	k, err := LoadKernels(dev)
	if err != nil {
		t.Fatal(err)
	}
	scope := s.NewScope()
	t.Cleanup(func() { _, _ = scope.Close(), k.Close() })
	return fixture{t, k, scope.Stream()}
}

type number interface {
	byte | int32 | uint32 | float32 | float64
}

// random returns n numbers from low up to high, and a buffer of them.
func random[T number](f fixture, n int, low, high float64) ([]T, *cuda.Buffer[T]) {
	r := rand.New(rand.NewPCG(uint64(n), math.Float64bits(high)))
	data := make([]T, n)
	for i := range data {
		data[i] = T(low + (high-low)*r.Float64())
	}
	return data, upload(f, data)
}

func upload[T any](f fixture, data []T) *cuda.Buffer[T] {
	buffer, _ := cuda.Upload(f.s, data)
	return buffer
}

// expect gives launch a buffer of n zeros, and then compares each element with want's.
func expect[T number](f fixture, n int, launch func(out *cuda.Buffer[T]) error, want func(i int) T) {
	f.Helper()
	out := upload(f, make([]T, n))
	if err := launch(out); err != nil {
		f.Fatal(err)
	}
	got, err := cuda.Download(f.s, out)
	if err != nil {
		f.Fatal(err)
	}
	tolerance := 1e-5
	if _, ok := any(got).([]float64); ok {
		tolerance = 1e-14
	}
	for i := range got {
		if w := float64(want(i)); !(math.Abs(float64(got[i])-w) <= tolerance*(1+math.Abs(w))) {
			f.Fatalf("element %d is %v, want %v", i, got[i], w)
		}
	}
}

func total[T number](n int, term func(i int) T) (sum T) {
	for i := range n {
		sum += term(i)
	}
	return sum
}

type floats = *cuda.Buffer[float32]

func TestKernelsOverAVector(t *testing.T) {
	const n = 1000
	f := setUp(t)
	x, dx := random[float32](f, n, 0, 1)
	expect(f, n, func(y floats) error {
		_ = f.Saxpy(f.s, cuda.Linear(n), 2, dx, y)
		return f.Saxpy(f.s, cuda.Linear(n), 3, dx, y)
	}, func(i int) float32 { return 5 * x[i] })

	expect(f, 1, func(out floats) error { return f.Sum(f.s, cuda.Blocks(2, 64), out, dx) },
		func(int) float32 { return total(n, func(i int) float32 { return x[i] }) })

	data, dData := random[byte](f, n, 0, 256)
	var counts [256]uint32
	for _, b := range data {
		counts[b]++
	}
	expect(f, len(counts), func(out *cuda.Buffer[uint32]) error { return f.Histogram(f.s, cuda.Blocks(2, 64), out, dData) },
		func(i int) uint32 { return counts[i] })

	in, dIn := random[int32](f, n, -100, 100)
	expect(f, n, func(out *cuda.Buffer[int32]) error { return f.Scan(f.s, cuda.Blocks(4, ScanBlock), out, dIn) },
		func(i int) int32 { return total(i%ScanBlock+1, func(back int) int32 { return in[i-back] }) })
}

func TestKernelsOverAPicture(t *testing.T) {
	const width, height, n = 45, 35, 45 * 35
	f := setUp(t)
	shape := cuda.Cover2D(width, height, cuda.Dim3{X: 32, Y: 8})
	src, dSrc := random[float32](f, n, -1, 1)
	at := func(i, dx, dy int) float32 {
		return src[min(max(i/width+dy, 0), height-1)*width+min(max(i%width+dx, 0), width-1)]
	}
	expect(f, n, func(dst floats) error { return f.Stencil(f.s, shape, dst, dSrc, width, height) }, func(i int) float32 {
		if i%width%(width-1) == 0 || i/width%(height-1) == 0 {
			return 0
		}
		return (at(i, 0, 0) + at(i, -1, 0) + at(i, 1, 0) + at(i, 0, -1) + at(i, 0, 1)) / 5
	})

	const side = 2*Radius + 1
	filter, dFilter := random[float32](f, side*side, -1, 1)
	expect(f, n, func(dst floats) error { return f.Convolve(f.s, shape, dst, dSrc, dFilter, width, height) }, func(i int) float32 {
		return total(side*side, func(k int) float32 { return filter[k] * at(i, k%side-Radius, k/side-Radius) })
	})

	tiles := cuda.LaunchConfig{Grid: cuda.Dim3{X: 2, Y: 2}, Block: cuda.Dim3{X: TransposeTile, Y: TransposeRows}}
	expect(f, n, func(dst floats) error { return f.Transpose(f.s, tiles, dst, dSrc, width, height) },
		func(i int) float32 { return src[i%height*width+i/height] })

	const limit = 12 // Rounding has not yet decided any point's fate.
	expect(f, n, func(out *cuda.Buffer[int32]) error { return f.Mandelbrot(f.s, shape, out, width, height, limit) }, func(i int) (steps int32) {
		c := complex(3*float64(i%width)/width-2, 3*float64(i/width)/height-1.5)
		for z := 0i; steps < limit && math.Hypot(real(z), imag(z)) <= 2; z = z*z + c {
			steps++
		}
		return steps
	})
}

func TestProducts(t *testing.T) {
	const rows, cols = 20, 70
	f := setUp(t)
	a, dA := random[float32](f, rows*cols, -1, 1)
	x, dX := random[float32](f, cols, -1, 1)
	expect(f, rows, func(y floats) error { return f.MatVec(f.s, cuda.Linear(rows*32), y, dA, dX) },
		func(i int) float32 { return total(cols, func(k int) float32 { return a[i*cols+k] * x[k] }) })

	starts := make([]int32, rows+1)
	for i := range rows {
		starts[i+1] = starts[i] + int32(i) // Row i has i elements.
	}
	columns, dColumns := random[int32](f, len(a), 0, cols)
	expect(f, rows, func(y floats) error {
		return f.SparseMatVec(f.s, cuda.Linear(rows), y, upload(f, starts), dColumns, dA, dX)
	}, func(i int) float32 {
		return total(i, func(k int) float32 { k += int(starts[i]); return a[k] * x[columns[k]] })
	})

	product := func(launch func(*cuda.Stream, cuda.LaunchConfig, floats, floats, floats, int) error, n, patch int) {
		t.Helper()
		a, dA := random[float32](f, n*n, -1, 1)
		b, dB := random[float32](f, n*n, -1, 0.9)
		shape := cuda.Cover2D(n/patch, n/patch, cuda.Dim3{X: Tile, Y: Tile})
		expect(f, n*n, func(c floats) error { return launch(f.s, shape, c, dA, dB, n) },
			func(i int) float32 { return total(n, func(k int) float32 { return a[i/n*n+k] * b[k*n+i%n] }) })
	}
	product(f.MatMul, 2*Tile+3, 1)
	product(f.BlockedMatMul, 2*Panel, Patch)
}

func TestNBody(t *testing.T) {
	const n = 50
	f := setUp(t)
	numbers, dNumbers := random[float32](f, 4*n, 0, 3)
	bodies, _ := cuda.Cast[Body](dNumbers)
	expect(f, 3*n, func(out floats) error {
		accelerations, _ := cuda.Cast[Vector](out)
		return f.NBody(f.s, cuda.Linear(n), accelerations, bodies)
	}, func(i int) float32 {
		return float32(total(n, func(other int) float64 {
			offset := func(axis int) float64 { return float64(numbers[4*other+axis] - numbers[i/3*4+axis]) }
			squared := Softening + total(3, func(axis int) float64 { return offset(axis) * offset(axis) })
			return float64(numbers[4*other+3]) * offset(i%3) / math.Pow(squared, 1.5)
		}))
	})
}

// The prices are those of the usual example, and obey the parity of puts and calls.
func TestBlackScholes(t *testing.T) {
	f := setUp(t)
	expect(f, 2, func(out floats) error {
		call, _ := out.Slice(0, 1)
		put, _ := out.Slice(1, 2)
		return f.BlackScholes(f.s, cuda.Linear(1), call, put, upload(f, []float32{42}), upload(f, []float32{40}), upload(f, []float32{0.5}), 0.1, 0.2)
	}, func(i int) float32 { return []float32{4.759422, 4.759422 - 42 + float32(40*math.Exp(-0.05))}[i] })
}

func TestDampedWave(t *testing.T) {
	const n = 300
	f := setUp(t)
	x, dX := random[float64](f, n, 0, 20)
	expect(f, n, func(y *cuda.Buffer[float64]) error { return f.DampedWave(f.s, cuda.Linear(n), y, dX, 0.1, 3) },
		func(i int) float64 { return math.Exp(-0.1*x[i])*math.Sin(3*x[i]) + math.Log(1+x[i]) })
}

func TestSoftmax(t *testing.T) {
	const rows, cols = 10, 70
	f := setUp(t)
	in, dIn := random[float32](f, rows*cols, 95, 105) // Their exponentials would overflow.
	expect(f, rows*cols, func(out floats) error { return f.Softmax(f.s, cuda.Linear(rows*32), out, dIn, rows, cols) }, func(i int) float32 {
		row := in[i/cols*cols:][:cols]
		weight := func(k int) float64 { return math.Exp(float64(row[k] - slices.Max(row))) }
		return float32(weight(i%cols) / total(cols, weight))
	})
}
