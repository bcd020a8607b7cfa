package llm_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/llm"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

type bf16 = half.BFloat16

func open(t testing.TB) (*cuda.Stream, *rand.Rand) {
	_, s := gt.OpenWith(t, cublas.Version)
	return s, rand.New(rand.NewPCG(1, 2))
}

func random[T tt.Element](t testing.TB, s *cuda.Stream, rng *rand.Rand, shape ...int) *tt.Fixture[T] {
	return tt.New[T](t, s, tt.Packed(0, shape...), tt.Uniform(rng))
}

func values[T expr.Element](t testing.TB, s *cuda.Stream, x expr.Expr[T]) []T {
	t.Helper()
	return gt.Get(tensor.Download(s, gt.Own(expr.Eval(s, x))(t)))(t)
}

func TestQuantisingErrsByAtMostHalfALevel(t *testing.T) {
	s, rng := open(t)
	const rows, columns = 5, 96
	source := tt.Tabulate(func(at []int) complex128 { // Rows of many sizes, one far from 0, and one of equal weights.
		return complex([]float64{1e-6, 1, 1e30, 0.1, 0}[at[0]]*rng.NormFloat64()+[]float64{0, 0, 0, 5, -3}[at[0]], 0)
	}, rows, columns)
	matrix := tt.New[bf16](t, s, tt.Scattered(rng, rows, columns), source.Source())
	for bits, bytes := range map[int]int{16: 960, 8: 540, 4: 300} {
		w := gt.Own(llm.NewWeights(s, matrix.Tensor, bits))(t)
		stored := values(t, s, w.Matrix())
		for i, got := range stored {
			group := make([]float64, 32)
			for j := range group {
				group[j] = real(matrix.At(i/columns, i%columns/32*32+j))
			}
			level := (slices.Max(group) - slices.Min(group)) / float64(int(1)<<bits-1)
			if limit := map[int]float64{8: 1.01 * level, 4: 0.51 * level}[bits]; !(math.Abs(float64(got)-group[i%32]) <= limit) { // A scale has 8 bits itself.
				t.Fatalf("in %d bits, weight %d is %g, want %g within %g", bits, i, got, group[i%32], limit)
			}
		}
		picked := w.Rows(gt.Own(tensor.Upload(s, []int32{3, 1}, 2, 1))(t))
		if got := values(t, s, picked); !slices.Equal(got, slices.Concat(stored[3*columns:4*columns], stored[columns:2*columns])) || fmt.Sprint(picked.Shape()) != "[2 1 96]" {
			t.Errorf("in %d bits, rows 3 and 1 are %v, in the shape %v", bits, got, picked.Shape())
		}
		if r, c := w.Dims(); w.Bytes() != bytes || r != rows || c != columns {
			t.Errorf("in %d bits there are %d×%d weights in %d bytes, want %d", bits, r, c, w.Bytes(), bytes)
		}
	}
}

// linear checks a call against its formula. Each bit of options is one of them.
func linear[Y, X llm.Float](t *testing.T, s *cuda.Stream, rng *rand.Rand, w *llm.Weights, layout func(...int) *tt.Host, options int, tolerance float64) {
	t.Helper()
	rows, columns := w.Dims()
	isNormed, isGated, accumulates := options&1 != 0, options&2 != 0 && rows%2 == 0, options&4 != 0
	matrix, scale, outputs := values(t, s, w.Matrix()), random[bf16](t, s, rng, columns), rows
	var opts []llm.Option
	if isNormed {
		opts = append(opts, llm.WithRMSNorm(scale.Tensor, 0.25))
	}
	if isGated {
		opts, outputs = append(opts, llm.WithGate()), rows/2
	}
	start := tt.NaN
	if accumulates {
		opts, start = append(opts, llm.WithAccumulation()), tt.Uniform(rng)
	}
	x, y := tt.New[X](t, s, layout(columns), tt.Uniform(rng)), tt.New[Y](t, s, layout(outputs), start)
	gt.Do(t, llm.Linear(s, y.Tensor, w, x.Tensor, opts...))

	dot := func(token []int, row int) (sum, size float64) {
		var squares float64
		for j := range columns {
			v := real(x.At(append(slices.Clone(token), j)...))
			if squares += v * v; isNormed {
				v *= real(scale.At(j))
			}
			sum, size = sum+v*float64(matrix[row*columns+j]), size+v*v
		}
		if factor := 1 / math.Sqrt(squares/float64(columns)+0.25); isNormed {
			return sum * factor, math.Sqrt(size) * factor
		}
		return sum, math.Sqrt(size)
	}
	y.Check(t, func(at []int) tt.Value {
		token, row := at[:len(at)-1], at[len(at)-1]
		want, size := dot(token, row)
		if isGated {
			lower, _ := dot(token, row+outputs)
			want, size = want/(1+math.Exp(-want))*lower, size*size
		}
		if accumulates {
			want += real(y.At(at...))
		}
		return tt.Value{Exact: complex(want, 0), Magnitude: size + math.Abs(want)}
	}, tolerance+tt.Epsilon[Y]())
	x.Check(t, x.Unchanged)
}

func TestLinearForOneVector(t *testing.T) {
	s, rng := open(t)
	shapes := [][2]int{{1, 32}, {7, 96}, {34, 1056}, {4, 8192 + 64}, {2, 14336}}
	if !sim.Enabled() {
		shapes = append(shapes, [2]int{20002, 576})
	} else if !testing.Short() {
		shapes = append(shapes, [2]int{8500, 32}) // A warp takes several turns.
	}
	for _, bits := range []int{16, 8, 4} {
		for i, shape := range shapes {
			t.Run(fmt.Sprint(bits, " bits ", shape), func(t *testing.T) {
				w := gt.Own(llm.NewWeights(s, random[bf16](t, s, rng, shape[:]...).Tensor, bits))(t)
				vector, row := func(n ...int) *tt.Host { return tt.Packed(8, n...) }, func(n ...int) *tt.Host { return tt.Packed(0, 1, n[0]) }
				linear[float32, float32](t, s, rng, w, vector, 0, 2e-5)
				linear[float32, bf16](t, s, rng, w, row, 4+i%4, 2e-5)
				linear[bf16, float32](t, s, rng, w, vector, 3+i%2*4, 2e-5)
			})
		}
	}
}

func TestLinearForRowsAndOddViews(t *testing.T) {
	s, rng := open(t)
	for _, c := range [][3]int{{16, 6, 13}, {16, 10, 64}, {8, 10, 64}, {4, 6, 32}} {
		w := gt.Own(llm.NewWeights(s, random[bf16](t, s, rng, c[1], c[2]).Tensor, c[0]))(t)
		for options := range 8 {
			packed := func(n ...int) *tt.Host { return tt.Packed(0, 3, n[0]) }
			scattered := func(n ...int) *tt.Host { return tt.Scattered(rng, append([]int{5}[:options%2], n...)...) }
			linear[float32, bf16](t, s, rng, w, packed, options, 0.01)
			linear[bf16, float32](t, s, rng, w, scattered, options, 0.01)
		}
		linear[bf16, bf16](t, s, rng, w, func(n ...int) *tt.Host { return tt.Packed(0, 0, n[0]) }, 7, 0)
	}
}

// The kernel multiplies by subnormal numbers, which must cost no range.
func TestQuantisedProductsOfLargeAndSmallInputs(t *testing.T) {
	s, rng := open(t)
	x, y := random[float32](t, s, rng, 64).Tensor, gt.Own(tensor.Alloc[float32](s, 2))(t)
	for _, bits := range []int{8, 4} {
		w := gt.Own(llm.NewWeights(s, random[bf16](t, s, rng, 2, 64).Tensor, bits))(t)
		gt.Do(t, llm.Linear(s, y, w, x))
		want := values(t, s, y)
		for _, factor := range []float32{0x1p-90, 0x1p-45, 0x1p46, 0x1p115} {
			gt.Do(t, llm.Linear(s, y, w, gt.Own(expr.Eval(s, expr.Mul(x, expr.Const(factor))))(t)))
			if got := values(t, s, y); got[0]/factor != want[0] || got[1]/factor != want[1] {
				t.Errorf("in %d bits, inputs times %g give %v, want that times %v", bits, factor, got, want)
			}
		}
	}
}

func TestAnAccumulationKeepsSubnormalNumbers(t *testing.T) {
	s, _ := open(t)
	const tiny = math.SmallestNonzeroFloat32
	w := gt.Own(llm.NewWeights(s, expr.Convert[bf16](expr.Eye[float32](8, 8, 0)), 16))(t)
	old := []float32{3 * tiny, 0, 0x1p-126, 0x1p-126 - tiny, 0x1p-126 - tiny, 0x1p-100, -0x1p-100 + 0x1p-124, 1}
	terms := []float32{0, 5 * tiny, -0x1p-127, 0x1p-110, 0x1p-100, -0x1p-100, 0x1p-100, 2}
	want := make([]float32, len(old))
	for i := range want {
		want[i] = old[i] + terms[i]
	}
	y := gt.Own(tensor.Upload(s, old, 8))(t)
	gt.Do(t, llm.Linear(s, y, w, gt.Own(tensor.Upload(s, terms, 8))(t), llm.WithAccumulation()))
	gt.Holds(t, s, gt.Get(y.Buffer())(t), want...)
}

func TestATokensKernelsStartWhileTheOnesBeforeThemRun(t *testing.T) {
	s, rng := open(t)
	if major, _ := s.Device().ComputeCapability(); major < 9 {
		t.Skip("needs compute capability 9.0")
	}
	w := gt.Own(llm.NewWeights(s, random[bf16](t, s, rng, 64, 64).Tensor, 4))(t)
	x, q, cache := random[float32](t, s, rng, 64).Tensor, random[bf16](t, s, rng, 64).Tensor, random[bf16](t, s, rng, 1, 9, 32).Tensor
	length, start := gt.Own(tensor.Upload(s, []int32{7}))(t), values(t, s, x)
	step := func(s *cuda.Stream) error {
		return cmp.Or(llm.Linear(s, q, w, x), llm.Attend(s, q.Reshape(2, 32), q.Reshape(2, 32), cache, cache, length), llm.Linear(s, x, w, q, llm.WithAccumulation()))
	}
	gt.Do(t, step(s))
	want := values(t, s, x)
	fast := gt.Own(gt.Own(graph.Capture(s, step))(t).Optimize())(t)
	gt.Do(t, tensor.UploadTo(s, x, start), gt.Own(fast.Instantiate())(t).Launch(s))
	if report := fast.Optimization(); report.Nodes != 4 || report.Programmatic != 3 || !slices.Equal(values(t, s, x), want) {
		t.Errorf("the graph gives other bits, or is not a chain of four with programmatic edges:\n%s", report)
	}
}

// A product reads its weights before it waits, so the kernel that it overlaps must not be the one that writes them.
func TestAGraphThatMakesItsOwnWeights(t *testing.T) {
	s, rng := open(t)
	matrix, x, y := random[bf16](t, s, rng, 512, 64).Tensor, random[float32](t, s, rng, 64).Tensor, gt.Own(tensor.Alloc[float32](s, 512))(t)
	step := func(s *cuda.Stream) error {
		w, err := llm.NewWeights(s, expr.Neg(matrix), 16)
		return cmp.Or(err, llm.Linear(s, y, w, x), w.Close())
	}
	fast := gt.Own(gt.Own(graph.Capture(s, step))(t).Optimize())(t)
	if report := fast.Optimization(); report.Nodes != 3 || report.Depth != 3 {
		t.Errorf("no kernel stands between the two:\n%s", report)
	}
	exec := gt.Own(fast.Instantiate())(t)
	for range 3 {
		gt.Do(t, tensor.Copy(s, matrix, random[bf16](t, s, rng, 512, 64).Tensor), exec.Launch(s))
		got := values(t, s, y)
		if gt.Do(t, step(s)); !slices.Equal(got, values(t, s, y)) {
			t.Fatal("the graph has multiplied by other weights")
		}
	}
}

func TestWeightsBelongToTheirScope(t *testing.T) {
	s, rng := open(t)
	scope, x := s.NewScope(), random[bf16](t, s, rng, 32, 32).Tensor
	w := gt.Get(llm.NewWeights(scope.Stream(), x, 8))(t)
	gt.Do(t, w.Err(), scope.Close())
	gt.Refused(t, llm.Linear(s, x.Index(0, 0), w, x.Index(0, 1)), cuda.ErrClosed, "weights")
	gt.Refused(t, gt.Err(expr.Eval(s, w.Matrix())), cuda.ErrClosed)
	gt.CallMethods(t, (*llm.Weights)(nil))
	gt.CallMethods(t, new(llm.Weights))
	tt.CheckScopes(t, s, map[string]func(*cuda.Stream) error{
		"NewWeights": func(s *cuda.Stream) error { return gt.Err(llm.NewWeights(s, x, 3)) },
		"Linear":     func(s *cuda.Stream) error { return llm.Linear(s, x, w, x) },
		"Attend":     func(s *cuda.Stream) error { return llm.Attend(s, x, x, x, x, nil) },
	})
}

func TestLayersThatDoNotFitAreRefused(t *testing.T) {
	s, rng := open(t)
	of := func(shape ...int) *tensor.Tensor[bf16] { return random[bf16](t, s, rng, shape...).Tensor }
	w, x, y := gt.Own(llm.NewWeights(s, of(3, 8), 16))(t), of(8), of(3)
	for text, err := range map[string]error{
		"llm.NewWeights: the matrix has the shape (8)": gt.Err(llm.NewWeights(s, x, 16)),

		"the shape (0, 32)":      gt.Err(llm.NewWeights(s, of(0, 32), 8)),
		"not 5":                  gt.Err(llm.NewWeights(s, of(2, 32), 5)),
		"has 40 columns":         gt.Err(llm.NewWeights(s, of(2, 40), 4)),
		"matrix":                 gt.Err(llm.NewWeights(s, nil, 4)),
		"x has the shape (3)":    llm.Linear(s, y, w, of(3)),
		"and must have (2, 3)":   llm.Linear(s, y, w, of(2, 8)),
		"an even number of rows": llm.Linear(s, of(1), w, x, llm.WithGate()),
		"needs 8 elements":       llm.Linear(s, y, w, x, llm.WithRMSNorm(of(3), 0)),
		"the epsilon -1":         llm.Linear(s, y, w, x, llm.WithRMSNorm(x, -1)),
		"the norm's scale":       llm.Linear(s, y, w, x, llm.WithRMSNorm(nil, 0)),
		"y overlaps an input":    llm.Linear(s, x.Slice(0, 0, 3), w, x),
		"it cannot be written":   llm.Linear(s, of(1).Broadcast(3), w, x),
		"weights is nil":         llm.Linear(s, y, nil, x),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, text)
	}
}
