package cublas_test

import (
	"cmp"
	"io"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

// Elements are small integers, so every type computes exactly.

func number[T cublas.Number](v complex128) (out T) {
	switch p := any(&out).(type) {
	case *float32:
		*p = float32(real(v))
	case *float64:
		*p = real(v)
	case *complex64:
		*p = complex64(v)
	case *complex128:
		*p = v
	}
	return out
}

func widen[T cublas.Number](v T) complex128 {
	value := reflect.ValueOf(v)
	if value.CanFloat() {
		return complex(value.Float(), 0)
	}
	return value.Complex()
}

func random[T cublas.Number](rng *rand.Rand, n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = number[T](complex(float64(rng.IntN(9)-4), float64(rng.IntN(9)-4)))
	}
	return data
}

func one[T cublas.Number](t *testing.T, s *cuda.Stream, v T) *cuda.Buffer[T] {
	return gt.Own(cuda.Upload(s, []T{v}))(t)
}

// An operand is a padded matrix on the device, and the same on the host.
type operand[T cublas.Number] struct {
	cublas.Matrix[T]
	buf   *cuda.Buffer[T]
	data  []T
	index func(i, j int) int
	form  byte
}

func newOperand[T cublas.Number](t *testing.T, s *cuda.Stream, rng *rand.Rand, rows, cols int, form byte) operand[T] {
	if form != 'N' {
		rows, cols = cols, rows
	}
	o := operand[T]{data: random[T](rng, (rows+2)*(cols+3)), form: form}
	o.buf = gt.Own(cuda.Upload(s, o.data))(t)
	o.Matrix = cublas.NewMatrix(o.buf, rows+2, cols+3).Slice(1, rows+1, 2, cols+2)
	o.index = func(i, j int) int { return (j+1)*(cols+3) + i + 2 }
	switch form {
	case 'N':
		o.index = func(i, j int) int { return (i+1)*(cols+3) + j + 2 }
	case 'T':
		o.Matrix = o.T()
	case 'H':
		o.Matrix = o.H()
	}
	return o
}

func (o operand[T]) at(i, j int) T {
	if o.form == 'H' {
		return number[T](cmplx.Conj(widen(o.data[o.index(i, j)])))
	}
	return o.data[o.index(i, j)]
}

func testGemm[T cublas.Number](t *testing.T) {
	_, s := gt.Open(t)
	rng := rand.New(rand.NewPCG(3, 4))
	alpha, beta := number[T](1.5+2i), number[T](-0.5+1i)
	alphaBuf, betaBuf := one(t, s, alpha), one(t, s, beta)
	for forms := range strings.FieldsSeq("NNN NTN TNN TTN HNN NHN HHN THN NNT NTT TNT TTT") {
		for _, size := range [][3]int{{3, 7, 5}, {1, 1, 1}, {2, 3, 0}, {0, 2, 2}, {33, 17, 65}} {
			for where := range 4 {
				m, n, k := size[0], size[1], size[2]
				a, b := newOperand[T](t, s, rng, m, k, forms[0]), newOperand[T](t, s, rng, k, n, forms[1])
				c := newOperand[T](t, s, rng, m, n, forms[2])
				switch where {
				case 0:
					gt.Do(t, cublas.Gemm(s, alpha, a.Matrix, b.Matrix, beta, c.Matrix))
				case 1:
					gt.Do(t, cublas.Gemm(s, alphaBuf, a.Matrix, b.Matrix, beta, c.Matrix))
				case 2:
					gt.Do(t, cublas.Gemm(s, alpha, a.Matrix, b.Matrix, betaBuf, c.Matrix))
				case 3:
					gt.Do(t, cublas.Gemm(s, alphaBuf, a.Matrix, b.Matrix, betaBuf, c.Matrix))
				}
				for i := range m {
					for j := range n {
						var sum T
						for l := range k {
							sum += a.at(i, l) * b.at(l, j)
						}
						c.data[c.index(i, j)] = alpha*sum + beta*c.at(i, j)
					}
				}
				if got := gt.Get(cuda.Download(s, c.buf))(t); !slices.Equal(got, c.data) {
					t.Fatalf("%s %v, scalars %d:\ngot  %v\nwant %v", forms, size, where, got, c.data)
				}
			}
		}
	}

	a, nan := cublas.NewMatrix(one[T](t, s, 3), 1, 1), number[T](cmplx.NaN())
	c, d := one(t, s, nan), one(t, s, nan)
	gt.Do(t, cublas.Gemm(s, 1, a, a, 0, cublas.NewMatrix(c, 1, 1)), cublas.Gemm(s, 2.0, a, a, one[T](t, s, 0), cublas.NewMatrix(d, 1, 1)))
	gt.Holds(t, s, c, 9)
	gt.Holds(t, s, d, 18)
}

func TestGemm(t *testing.T) {
	t.Run("float32", testGemm[float32])
	t.Run("float64", testGemm[float64])
	t.Run("complex64", testGemm[complex64])
	t.Run("complex128", testGemm[complex128])
}

func testVectors[T cublas.Number](t *testing.T) {
	_, s := gt.Open(t)
	const n = 500
	// The vectors are three interleaved columns.
	data := random[T](rand.New(rand.NewPCG(5, 6)), 3*n)
	buf := gt.Own(cuda.Upload(s, data))(t)
	m := cublas.NewMatrix(buf, n, 3)
	x, y, z := m.Col(0), m.T().Row(1), m.Col(2)
	alpha, dst := number[T](2-1i), one[T](t, s, 9)
	gt.Do(t, cublas.Axpy(s, alpha, x, y), cublas.Scal(s, one(t, s, alpha), x), cublas.Copy(s, y, z),
		cublas.Axpy(s, one[T](t, s, -1), x, z), cublas.Scal(s, 0.5, z), cublas.DotTo(s, dst, x, y))
	var dot T
	var squares float64
	for row := range slices.Chunk(data, 3) {
		row[1] += alpha * row[0]
		row[0] *= alpha
		row[2] = (row[1] - row[0]) / 2
		dot += row[0] * row[1]
		squares += math.Pow(cmplx.Abs(widen(row[2])), 2)
	}
	gt.Holds(t, s, buf, data...)
	gt.Holds(t, s, dst, dot)
	if got := gt.Get(cublas.Dot(s, x, y))(t); got != dot {
		t.Errorf("Dot = %v, want %v", got, dot)
	}
	if got := gt.Get(cublas.Nrm2(s, z))(t); !(math.Abs(got/math.Sqrt(squares)-1) < 1e-6) {
		t.Errorf("Nrm2 = %v, want %v", got, math.Sqrt(squares))
	}
	empty := cublas.NewVector(gt.Own(cuda.Alloc[T](s, 0))(t))
	gt.Do(t, cublas.DotTo(s, dst, empty, empty), cublas.Axpy(s, 1, empty, empty))
	gt.Holds(t, s, dst, 0)
}

func TestVectors(t *testing.T) {
	t.Run("float32", testVectors[float32])
	t.Run("float64", testVectors[float64])
	t.Run("complex64", testVectors[complex64])
	t.Run("complex128", testVectors[complex128])
}

func TestBadOperandsAreRefused(t *testing.T) {
	_, s := gt.Open(t)
	buf := gt.Own(cuda.Upload(s, slices.Repeat([]float32{1}, 16)))(t)
	m, v, first := cublas.NewMatrix(buf, 4, 4), cublas.NewVector(buf), gt.Get(buf.Slice(0, 1))(t)
	z := cublas.NewMatrix(one[complex64](t, s, 1), 1, 1)
	for want, err := range map[string]error{
		"A is 4×4, B is 3×4 and C is 4×4":   cublas.Gemm(s, 1, m, m.Slice(0, 3, 0, 4), 0, m),
		"cannot hold a 5×4":                 cublas.Gemm(s, 1, cublas.NewMatrix(buf, 5, 4).T(), m, 0, m),
		"cannot hold a -1×4":                cublas.Gemm(s, 1, m, cublas.NewMatrix(buf, -1, 4), 0, m),
		"hold a 4294967296×4294967296":      cublas.Gemm(s, 1, m, m, 0, cublas.NewMatrix(buf, 1<<32, 1<<32)),
		"[0:5, 0:1] is out of range":        cublas.Gemm(s, 1, m.Slice(0, 5, 0, 1), m, 0, m),
		"A: the buffer is nil":              cublas.Gemm(s, 1, cublas.Matrix[float32]{}, m, 0, m),
		"C overlaps":                        cublas.Gemm(s, 1, m, m, 0, m),
		"B: a conjugated operand":           cublas.Gemm(s, 1, z, z.H().T(), 0, z),
		"C cannot be a conjugated":          cublas.Gemm(s, 1, z, z, 0, z.H()),
		"cannot be conjugated":              cublas.Scal(s, 1, z.H().Row(0)),
		"x has 16 elements and y 4":         cublas.Axpy(s, 1, v, m.Row(0)),
		"y: [0:4, 4:5] is out of range":     cublas.Copy(s, m.Row(0), m.Col(4)),
		"x and y overlap":                   cublas.Axpy(s, 1, m.Row(1), m.Col(2)),
		"operands are real":                 cublas.Scal(s, 1i, v),
		"alpha has 16 elements":             cublas.Scal(s, buf, v),
		"alpha: the buffer is nil":          cublas.Scal(s, (*cuda.Buffer[float32])(nil), v),
		"alpha lies inside":                 cublas.Scal(s, first, v),
		"dst lies inside":                   cublas.DotTo(s, first, v, v),
		"float32 elements cannot go in a f": cublas.Nrm2To(s, one[float64](t, s, 0), v),
		"the stream is nil":                 cublas.Scal(nil, 1, v),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
	// Blocks of one matrix interleave without overlapping.
	gt.Do(t, cublas.Gemm(s, 1, m.Slice(2, 4, 0, 2), m.Slice(0, 2, 2, 4), 1, m.Slice(2, 4, 2, 4)))
	gt.Holds(t, s, buf, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3, 3, 1, 1, 3, 3)
	gt.Do(t, buf.Close())
	gt.Refused(t, cublas.Scal(s, 1, v), cuda.ErrClosed)
}

func TestSizesPast31Bits(t *testing.T) {
	cudatest.NeedGPU(t, "it takes 8 GiB")
	_, s := gt.Open(t)
	const rows = 1<<30 + 8
	buf := gt.Own(cuda.Alloc[float32](s, 2*rows))(t)
	tail := func(b *cuda.Buffer[float32]) *cuda.Buffer[float32] { return gt.Get(b.Slice(b.Len()-2, b.Len()))(t) }
	gt.Do(t, cuda.Fill(s, buf, 0), cuda.Copy(s, tail(buf), cuda.Host([]float32{3, 4})), cublas.Scal(s, 2, cublas.NewVector(buf)))
	gt.Holds(t, s, tail(buf), 6, 8)
	if norm := gt.Get(cublas.Nrm2(s, cublas.NewVector(buf)))(t); math.Abs(norm-10) > 1e-5 {
		t.Errorf("norm %v, want 10", norm)
	}
	// The last 16×16 block of a matrix with more than 2³¹ elements.
	m, out := cublas.NewMatrix(buf, 16, 2*rows/16), gt.Own(cuda.Alloc[float32](s, 256))(t)
	block := m.Slice(0, 16, 2*rows/16-16, 2*rows/16)
	gt.Do(t, cublas.Gemm(s, 1, block, block.T(), 0, cublas.NewMatrix(out, 16, 16)))
	gt.Holds(t, s, tail(out), 0, 100)
}

func TestCapturedRoutines(t *testing.T) {
	dev, s := gt.Open(t)
	const n = 256
	ones := cublas.NewMatrix(gt.Own(cuda.Upload(s, slices.Repeat([]float32{1}, n*n)))(t), n, n)
	scale := one[float32](t, s, 1)
	before := gt.Used(t, dev)
	var execs []*graph.Exec
	var sums []*cuda.Buffer[float32]
	var owned []io.Closer
	fresh := gt.Get(dev.NewStream())(t) // Its first cuBLAS call is inside a capture.
	for i := range 2 {
		c, sum := gt.Get(cuda.Upload(s, make([]float32, n*n)))(t), gt.Get(cuda.Alloc[float32](s, 1))(t)
		g := gt.Get(graph.Capture(fresh, func(s *cuda.Stream) error {
			return cmp.Or(cublas.Gemm(s, scale, ones, ones, i, cublas.NewMatrix(c, n, n)), cublas.DotTo(s, sum, cublas.NewMatrix(c, n, n).Row(7), ones.Row(0)))
		}))(t)
		wantNoAllocationNodes(t, g)
		execs, sums = append(execs, gt.Get(g.Instantiate())(t)), append(sums, sum)
		owned = append(owned, execs[i], sum)
		gt.Do(t, g.Close(), c.Close())
	}
	gt.Do(t, cuda.Fill(s, scale, 2), fresh.WaitStream(s))
	for range 50 {
		gt.Do(t, execs[0].Launch(s), execs[1].Launch(fresh))
	}
	gt.Holds(t, s, sums[0], 2*n*n)
	gt.Holds(t, fresh, sums[1], 50*2*n*n)

	_, err := graph.Capture(fresh, func(s *cuda.Stream) error { return gt.Err(cublas.Nrm2(s, ones.Row(0))) })
	gt.Refused(t, err, cuda.ErrCapturing, "cublas.Nrm2", "result on the host")
	for _, c := range append(owned, fresh) {
		gt.Do(t, c.Close())
	}
	if after := gt.Used(t, dev); after != before {
		t.Errorf("%d bytes remain in use", after-before)
	}
}

func wantNoAllocationNodes(t *testing.T, g *graph.Graph) {
	nodes := make([]libcuda.CUgraphNode, gt.Get(g.NumNodes())(t))
	count := uintptr(len(nodes))
	gt.Do(t, libcuda.GraphGetNodes(g.Raw(), &nodes[0], &count))
	for _, node := range nodes {
		var kind libcuda.CUgraphNodeType
		if gt.Do(t, libcuda.GraphNodeGetType(node, &kind)); kind == libcuda.CU_GRAPH_NODE_TYPE_MEM_ALLOC {
			t.Error("the graph has an allocation node")
		}
	}
}

func TestGoroutinesMixScalarKinds(t *testing.T) {
	dev, s := gt.Open(t)
	streams := []*cuda.Stream{s, gt.Own(dev.NewStream())(t), gt.Own(dev.NewStream())(t)}
	var wg sync.WaitGroup
	var results []*cuda.Buffer[float64]
	for id := range 16 {
		s := streams[id%len(streams)]
		x, y, alpha := one[float64](t, s, 1), one[float64](t, s, 0), one(t, s, float64(id))
		results = append(results, y)
		wg.Go(func() {
			for range 100 {
				if err := cmp.Or(cublas.Axpy(s, id, cublas.NewVector(x), cublas.NewVector(y)), cublas.Axpy(s, alpha, cublas.NewVector(x), cublas.NewVector(y))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for id, y := range results {
		gt.Holds(t, streams[id%len(streams)], y, float64(200*id))
	}
}

func TestRoutinesDoNotAllocate(t *testing.T) {
	_, s := gt.Open(t)
	a, c := cublas.NewMatrix(one[float32](t, s, 1), 1, 1), cublas.NewMatrix(one[float32](t, s, 1), 1, 1)
	dst := one[float32](t, s, 1)
	gt.NoAllocs(t, func() {
		if err := cmp.Or(cublas.Gemm(s, 1.5, a, a, dst, c), cublas.Axpy(s, 2, a.Row(0), c.Row(0)), cublas.DotTo(s, dst, a.Row(0), a.Row(0))); err != nil {
			t.Fatal(err)
		}
	})
}
