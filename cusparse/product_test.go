package cusparse_test

import (
	"cmp"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cusparse/internal/kernels"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/cusparse"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
)

// column returns the first column of a matrix.
func column(h *tt.Host) *tt.Host {
	return tt.Tabulate(func(at []int) complex128 { return h.At(at[0], 0) }, h.Shape[0])
}

func productsAreSciPys[T cusparse.Number](t *testing.T) {
	s, rng := open(t)
	tolerance := 20 * tt.Epsilon[T]()
	eachCase(t, s, func(t *testing.T, c tt.Case, list *cusparse.Triplets[T]) {
		check := func(a *cusparse.Matrix[T], from, want *tt.Host) {
			x, y := tt.Holding[T](t, s, rng, from), tt.Blank[T](t, s, rng, want.Shape...)
			gt.Do(t, cusparse.Mul(s, y.Tensor, a, x))
			y.Check(t, want.Normwise(), tolerance)
			gt.Do(t, cusparse.MulAdd(s, y.Tensor, 1.5, a, x, -0.5))
			y.Check(t, want.Normwise(), tolerance)
		}
		for _, f := range formats {
			a := gt.Own(cusparse.Upload(s, f, list))(t)
			check(a, c["x"], c["ax"])
			check(a, column(c["x"]), column(c["ax"]))
			check(a.T(), c["y"], c["aty"])
			check(a.T(), column(c["y"]), column(c["aty"]))

			left, right := tt.Holding[T](t, s, rng, c["y"]), tt.Holding[T](t, s, rng, c["x"]).T()
			gt.Do(t, tensor.Fill(s, a.Values(), tt.From[T](tt.NaN())), cusparse.MulSampled(s, a, 4, left, right, 0), cusparse.MulSampled(s, a, -1, left, right, 1))
			gt.Do(t, cusparse.MulSampled(s, a, 7, left.Slice(1, 0, 0), right.Slice(0, 0, 0), 1.0/3))
			holds(t, s, "the sampled product", a, c["sampled"])
		}
	})
}

func TestAProductMayOverwriteItsOperand(t *testing.T) {
	s, _ := open(t)
	swap := gt.Own(cusparse.Upload(s, cusparse.CSR, &cusparse.Triplets[float32]{Rows: 2, Cols: 2, Entries: []cusparse.Entry[float32]{{0, 1, 1}, {1, 0, 1}}}))(t)
	x := vector[float32](t, s, 1, 2, 3, 4)
	gt.Do(t, cusparse.Mul(s, x.Reshape(2, 2), swap, x.Reshape(2, 2)), cusparse.Mul(s, x.Slice(0, 1, 3), swap, x.Slice(0, 0, 2)))
	gt.Holds(t, s, gt.Get(x.Buffer())(t), 3, 4, 3, 2)
}

// skewed returns a matrix with short rows, empty ones, and a few that are very long.
func skewed(rng *rand.Rand, n int) *cusparse.Triplets[float32] {
	list := &cusparse.Triplets[float32]{Rows: n, Cols: n}
	for row := range n {
		count := rng.IntN(6)
		if row%(n/3) == 1 {
			count = n
		}
		for range count {
			list.Add(row, rng.IntN(n), 2*rng.Float32()-1)
		}
	}
	list.Compact()
	return list
}

func TestLongRowsGiveTheRightSumsAndTheSameBitsEachTime(t *testing.T) {
	s, rng := open(t)
	n, runs := 300_000, 10
	if sim.Enabled() {
		n, runs = 2500, 1
	}
	list := skewed(rng, n)
	a := gt.Own(cusparse.Upload(s, cusparse.CSR, list))(t)
	for _, k := range []int{1, 5} {
		x, y := tt.New[float32](t, s, tt.Packed(0, n, k), tt.Uniform(rng)), alloc[float32](t, s, n, k)
		for _, m := range []*cusparse.Matrix[float32]{a, a.T()} {
			want := make([]float64, n*k)
			for _, e := range list.Entries {
				if m != a {
					e.Row, e.Col = e.Col, e.Row
				}
				for j := range k {
					want[e.Row*k+j] += float64(e.Value) * real(x.At(e.Col, j))
				}
			}
			gt.Do(t, cusparse.Mul(s, y, m, x.Tensor))
			got := gt.Get(tensor.Download(s, y))(t)
			for i := range got {
				if !(math.Abs(float64(got[i])-want[i]) < 2e-6*math.Sqrt(float64(n))) {
					t.Fatalf("%s: element %d of %d columns is %v, want %v", m, i, k, got[i], want[i])
				}
			}
			for range runs {
				gt.Do(t, cusparse.Mul(s, y, m, x.Tensor))
				gt.Holds(t, s, gt.Get(y.Buffer())(t), got...)
			}
		}
	}
}

func TestRowsOfEveryLengthMeetTheEdgesOfTiles(t *testing.T) {
	t.Run("float64", rowsOfEveryLength[float64])
	t.Run("complex64", rowsOfEveryLength[complex64])
	t.Run("complex128", rowsOfEveryLength[complex128])
}

func rowsOfEveryLength[T cusparse.Number](t *testing.T) {
	s, rng := open(t)
	const width = 5000
	for _, lengths := range [][]int{
		{kernels.Tile - 1}, {kernels.Tile}, {kernels.Tile - 1, 0, 1}, {kernels.Tile, 3}, {1, 3 * kernels.Tile, 0, kernels.Tile - 3, 2},
		append(make([]int, 2*kernels.Tile+5), 7), slices.Repeat([]int{kernels.Tile/2 - 1}, 4), rng.Perm(90),
	} {
		list, sums := &cusparse.Triplets[T]{Rows: len(lengths), Cols: width}, make([]T, len(lengths))
		for row, n := range lengths {
			for col := range n {
				value := tt.From[T](complex(float64((row+col)%97), 0))
				list.Add(row, col, value)
				sums[row] += value
			}
		}
		a := gt.Own(cusparse.Upload(s, cusparse.CSR, list))(t)
		for k := 1; k <= 2; k++ {
			var want []T
			for _, sum := range sums {
				want = append(want, slices.Repeat([]T{2*sum - 3}, k)...)
			}
			ones, y := alloc[T](t, s, width, k), alloc[T](t, s, list.Rows, k)
			gt.Do(t, tensor.Fill(s, ones, 1), tensor.Fill(s, y, 1), cusparse.MulAdd(s, y, 2, a, ones, -3))
			gt.Holds(t, s, gt.Get(y.Buffer())(t), want...)
		}
	}
}

func TestLargeProductsOfSparseMatrices(t *testing.T) {
	s, rng := open(t)
	cudatest.NeedGPU(t, "they have up to 200 million terms")
	banded := &cusparse.Triplets[float32]{Rows: 20_000, Cols: 20_000}
	for row := range banded.Rows {
		for col := max(row-50, 0); col < min(row+50, banded.Cols); col++ {
			banded.Add(row, col, 2*rng.Float32()-1)
		}
	}
	for _, list := range []*cusparse.Triplets[float32]{skewed(rng, 200_000), banded} {
		a := gt.Own(cusparse.Upload(s, cusparse.CSR, list))(t)
		square, again := gt.Own(cusparse.MulSparse(s, a, a))(t), gt.Own(cusparse.MulSparse(s, a, a))(t)
		got := gt.Get(cusparse.Download(s, square))(t)
		stored := slices.Clone(got.Entries)
		if got.Compact(); !slices.Equal(stored, got.Entries) || !slices.Equal(stored, gt.Get(cusparse.Download(s, again))(t).Entries) {
			t.Errorf("%s is not sorted, or varies from run to run", square)
		}
		x, y := tt.New[float32](t, s, tt.Packed(0, list.Rows), tt.Uniform(rng)).Tensor, alloc[float32](t, s, list.Rows)
		gt.Do(t, cusparse.Mul(s, y, square, x), cusparse.Mul(s, x, a, x), cusparse.Mul(s, x, a, x))
		off := gt.Own(expr.Eval(s, expr.Div(expr.Max(expr.Abs(expr.Sub(x, y))), expr.Max(expr.Abs(x)))))(t)
		if got := gt.Get(tensor.Download(s, off))(t)[0]; !(got < 1e-4) {
			t.Errorf("(A·A)·x is off by %g of its largest element", got)
		}
	}
}

func TestProductsAreOrderedWithOtherStreams(t *testing.T) {
	open(t)
	identity := &cusparse.Triplets[float32]{Rows: tt.Side * tt.Side, Cols: tt.Side * tt.Side}
	for i := range identity.Rows {
		identity.Add(i, i, 1)
	}
	var shared *cusparse.Matrix[float32]
	tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
		if shared == nil {
			shared = gt.Own(cusparse.Upload(s, cusparse.CSC, identity))(t)
		}
		return func(dst, src tt.Matrix) error { return cusparse.Mul(s, dst.Reshape(-1), shared, src.Reshape(-1)) }
	})
}

func TestAGraphSeesNewValuesAndKeepsItsMatrices(t *testing.T) {
	s, rng := open(t)
	a := gt.Own(cusparse.Upload(s, cusparse.CSC, laplacian[float64](3)))(t)
	p := gt.Own(cusparse.IncompleteCholesky(s, a))(t)
	x, got, want := tt.New[float64](t, s, tt.Packed(0, 9, 3), tt.Uniform(rng)).Tensor, alloc[float64](t, s, 9, 3), alloc[float64](t, s, 9, 3)
	sampled := gt.Own(cusparse.Convert(s, cusparse.COO, a))(t)
	work := func(s *cuda.Stream, y *tensor.Tensor[float64]) error {
		first := y.Index(1, 0)
		return errors.Join(cusparse.Mul(s, y, a, x), p.Solve(s, y, y), cusparse.MulSampled(s, sampled, 1, y, x.T(), 0),
			cusparse.Diagonal(s, first, sampled), cusparse.Mul(s, first, a, first), p.Solve(s, first, first))
	}
	exec := tt.Captured(t, s, func(s *cuda.Stream) error { return work(s, got) }) // It is the first use of each.
	gt.Do(t, expr.Assign(s, a.Values(), expr.Square(a.Values())), work(s, want), a.Close(), p.Close(), sampled.Close())
	core.Collect()
	gt.Do(t, exec.Launch(s), exec.Launch(s))
	gt.Holds(t, s, gt.Get(got.Buffer())(t), gt.Get(tensor.Download(s, want))(t)...)
}

func TestMakingAMatrixIsRefusedInACaptureAndSparesThoseOfOthers(t *testing.T) {
	s, _ := open(t)
	a, x := gt.Own(cusparse.Upload(s, cusparse.CSR, laplacian[float64](3)))(t), alloc[float64](t, s, 9, 2)
	closed := func(c io.Closer, err error) error { return cmp.Or(err, c.Close()) }
	calls := map[string]func(*cuda.Stream) error{
		"Upload":             func(s *cuda.Stream) error { return closed(cusparse.Upload(s, cusparse.CSR, laplacian[float64](2))) },
		"Download":           func(s *cuda.Stream) error { return gt.Err(cusparse.Download(s, a)) },
		"MulSparse":          func(s *cuda.Stream) error { return closed(cusparse.MulSparse(s, a, a.T())) },
		"IncompleteCholesky": func(s *cuda.Stream) error { return closed(cusparse.IncompleteCholesky(s, a)) },
		"IncompleteLU": func(s *cuda.Stream) error {
			p, err := cusparse.IncompleteLU(s, a)
			if err != nil {
				return err
			}
			return closed(p, p.Solve(s, x, x))
		},
	}
	tt.RefusedInCapture(t, s, calls)
	tt.BesideCaptures(t, s.Device(), func() {
		for _, call := range calls {
			gt.Do(t, call(s))
			core.Collect()
		}
	})
}
