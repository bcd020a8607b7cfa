package einsum_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/tensor"
)

type (
	array  = *tensor.Tensor[float32]
	arrays = []array
)

// counting returns 0, 1, 2 and so on in a shape.
func counting(t testing.TB, s *cuda.Stream, shape ...int) array {
	var data []float32
	for range tt.Positions(shape) {
		data = append(data, float32(len(data)))
	}
	return gt.Own(tensor.Upload(s, data, shape...))(t)
}

func eachEngine(t *testing.T, f func(*testing.T, *cuda.Stream, einsum.Option)) {
	for _, engine := range []einsum.Engine{einsum.CuTENSOR, einsum.CuBLAS} {
		t.Run(engine.String(), func(t *testing.T) {
			_, s := gt.Open(t)
			if engine == einsum.CuTENSOR {
				gt.NeedCuTENSOR(t)
			}
			f(t, s, einsum.WithEngine(engine))
		})
	}
}

func holds(t testing.TB, s *cuda.Stream, what string, x array, shape []int, want ...float32) {
	t.Helper()
	if got := gt.Get(tensor.Download(s, x))(t); !slices.Equal(got, want) || !slices.Equal(x.Shape(), shape) {
		t.Errorf("%s gave %v in the shape %v, want %v in %v", what, got, x.Shape(), want, shape)
	}
}

// The answers are NumPy's.
func TestNumPysAnswers(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		n := func(shape ...int) array { return counting(t, s, shape...) }
		five := n(6).Index(0, 5)
		for _, c := range []struct {
			expr     string
			operands arrays
			shape    []int
			want     []float32
		}{
			{"ii", arrays{n(3, 3)}, nil, []float32{12}},
			{"ii->i", arrays{n(3, 3)}, []int{3}, []float32{0, 4, 8}},
			{"iji->j", arrays{n(2, 3, 2)}, []int{3}, []float32{7, 11, 15}},
			{"ji", arrays{n(2, 3)}, []int{3, 2}, []float32{0, 3, 1, 4, 2, 5}},
			{"aB", arrays{n(2, 3)}, []int{3, 2}, []float32{0, 3, 1, 4, 2, 5}},
			{"i,j", arrays{n(2), n(3)}, []int{2, 3}, []float32{0, 0, 0, 0, 1, 2}},
			{"bij,bjk->bik", arrays{n(2, 1, 2), n(2, 2, 2)}, []int{2, 1, 2}, []float32{2, 3, 26, 31}},
			{"ij,k->i", arrays{n(2, 3), n(4)}, []int{2}, []float32{18, 72}},
			{"", arrays{five}, nil, []float32{5}},
			{",->", arrays{five, five}, nil, []float32{25}},
			{" , i ", arrays{five, n(2)}, []int{2}, []float32{0, 5}},
			{"i,i", arrays{n(4), n(4)}, nil, []float32{14}},
			{"ij,jk", arrays{n(2, 0), n(0, 2)}, []int{2, 2}, []float32{0, 0, 0, 0}},
			{"ij,jk", arrays{n(0, 2), n(2, 3)}, []int{0, 3}, nil},
			{"i,i", arrays{n(0), five.Reshape(1)}, nil, []float32{0}},
			{"ij,jk", arrays{n(2, 1), n(3, 2)}, []int{2, 2}, []float32{0, 0, 6, 9}},
			{"ij->j", arrays{five.Broadcast(3, 2)}, []int{2}, []float32{15, 15}},
			{"ij,jk", arrays{five.Broadcast(2, 3), n(2).Broadcast(3, 2)}, []int{2, 2}, []float32{0, 15, 0, 15}},
			{"i...,i...", arrays{n(2, 2, 1), n(2, 3)}, []int{2, 3}, []float32{6, 8, 10, 9, 13, 17}},
			{"...ii->i...", arrays{n(2, 2, 2)}, []int{2, 2}, []float32{0, 4, 3, 7}},
			{"i...->i", arrays{n(2)}, []int{2}, []float32{0, 1}},
			{"b...,b...->b", arrays{n(2, 2, 2), n(2, 2, 2)}, []int{2}, []float32{14, 126}},
			{"...->", arrays{n(2, 3)}, nil, []float32{15}},
			{"i...,...->i", arrays{n(2, 2, 1), n(3)}, []int{2}, []float32{3, 15}},
			{"...i,...i->i", arrays{n(2, 1, 2), n(3, 2)}, []int{2}, []float32{12, 36}},
			{"i...->i", arrays{n(2, 0)}, []int{2}, []float32{0, 0}},
			{"i->...i", arrays{n(2)}, []int{2}, []float32{0, 1}},
		} {
			plan := gt.Get(einsum.NewPlan(s, c.expr, c.operands, engine))(t)
			holds(t, s, c.expr, gt.Own(plan.Eval(s, c.operands...))(t), c.shape, c.want...)
			holds(t, s, c.expr, gt.Own(einsum.Eval(s, c.expr, c.operands...))(t), c.shape, c.want...)
		}
	})
}

func TestBadExpressions(t *testing.T) {
	_, s := gt.Open(t)
	a, b := counting(t, s, 2, 3), counting(t, s, 4, 2)
	for expr, want := range map[string]string{
		"ij,jk":         `the index 'j' has the extent 3 in operand 0 ("ij", shape (2, 3)), and 4 in operand 1 ("jk", shape (4, 2))`,
		"ij,kk":         `the index 'k' has the extents 4 and 2 in operand 1`,
		"i...,...i":     `its axis -1 has the extent 3 in operand 0 ("i...", shape (2, 3)), and 4 in operand 1`,
		"ij,k":          `operand 1 ("k", shape (4, 2)) needs one index for each of its 2 axes`,
		"ij...k,lm":     `operand 0 ("ij...k", shape (2, 3)) needs one index`,
		"ij":            "subscripts for 1 operands, and 2 were given",
		"ij,ki->x":      "the index 'x', and no operand has",
		"ij,ki->jj":     "the index 'j' twice",
		"i...,...i->":   `the "..." does not broadcast`,
		"ij,k1":         "the '1' at character 5, in operand 1, is no index",
		"ij,kï":         "the 'ï' at character 5",
		"ij,k…":         "the '…' at character 5",
		"ij,ki-j":       "the '-' at character 6",
		"ij,ki->j..":    `the '.' at character 9, in the result, is not part of "..."`,
		"...i...,ki":    "operand 0 has two ellipses",
		"ij,ki->j,k":    "there is one result",
		"ij,ki->j->k":   "there is one result",
		"%d,%s->%v\x00": `"%d,%s->%v\x00": the '%' at character 1`,
	} {
		gt.Refused(t, gt.Err(einsum.Eval(s, expr, a, b)), cuda.ErrInvalid, "einsum.Eval: ", want)
	}
	huge := counting(t, s).Broadcast(1 << 40)
	gt.Refused(t, gt.Err(einsum.Eval(s, "i,j", huge, huge)), cuda.ErrInvalid, "the result", "overflows")
	gt.Refused(t, gt.Err(einsum.Eval(s, "i", huge)), cuda.ErrOutOfMemory)
	gt.Refused(t, gt.Err(einsum.Eval[float32](s, "")), cuda.ErrInvalid, "0 were given")
	gt.Refused(t, gt.Err(einsum.Eval(s, "ij,ki", a, nil)), cuda.ErrInvalid, "operand 1: the tensor is nil")
	gt.Refused(t, gt.Err(einsum.Eval(nil, "ij", a)), cuda.ErrInvalid, "stream")
	twos := counting(t, s).Broadcast(slices.Repeat([]int{2}, 33)...)
	gt.Refused(t, gt.Err(einsum.Eval(s, "...,abcdefghijklmnopqrstuvwxyzABCDEFG->...", twos, twos)), cuda.ErrInvalid, "66 indices")
}

func TestBadResults(t *testing.T) {
	_, s := gt.Open(t)
	a, x := counting(t, s, 2, 2), counting(t, s, 2, 4)
	gt.Refused(t, einsum.EvalTo(s, x, "ij,jk", a, a), cuda.ErrInvalid, `the result: it has the shape (2, 4), and "ij,jk->ik" needs (2, 2)`)
	gt.Refused(t, einsum.EvalTo(s, x.Slice(1, 1, 3), "ij,jk", a, x.Slice(1, 0, 2)), cuda.ErrInvalid, "the result overlaps operand 1")
	gt.Refused(t, einsum.EvalTo(s, x.Index(1, 0).Broadcast(2, 2), "ij", a), cuda.ErrInvalid, "the result: it cannot be written")
	gt.Refused(t, einsum.EvalTo(s, nil, "ij", a), cuda.ErrInvalid, "the result: the tensor is nil")
	gt.Do(t, einsum.EvalTo(s, x.Slice(1, 2, 4), "ij,jk", a, x.Slice(1, 0, 2)))
	holds(t, s, "a product into a half of its operand's tensor", x, []int{2, 4}, 0, 1, 4, 5, 4, 5, 12, 17)
}

// large checks sizes at which kernels tile, split their sums and use tensor cores.
func large[T tt.Element](t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		rng := rand.New(rand.NewPCG(8, 8))
		extents := map[rune]int{'a': 72, 'b': 40, 'c': 3, 'd': 24, 'k': 56, 'n': 20_001}
		for _, expr := range []string{"akc,bck->cab", "kda,bk->abd", "dak,dbk->dba", "nc->c", "cn->c", "n,n->", "cn,nc->c", "abd->b", "abd->dab", "ak,k->a", "ab,ba->ab", "nc,c->n"} {
			inputs, result, _ := strings.Cut(expr, "->")
			var hosts []*tt.Host
			var operands []*tensor.Tensor[T]
			for indices := range strings.SplitSeq(inputs, ",") {
				// Positive terms cannot cancel, so a lost one shows.
				f := tt.New[T](t, s, tt.Packed(rng.IntN(2)*rng.IntN(8), shapeOf(indices, extents)...), func() complex128 { return complex(rng.Float64(), rng.Float64()) })
				hosts, operands = append(hosts, f.Host), append(operands, f.Tensor)
			}
			dst := tt.New[T](t, s, tt.Packed(0, shapeOf(result, extents)...), tt.NaN)
			gt.Do(t, gt.Get(einsum.NewPlan(s, expr, operands, engine))(t).EvalTo(s, dst.Tensor, operands...))
			dst.Check(t, tt.Einsum(strings.Split(inputs, ","), result, hosts...), min(256*tt.Epsilon[T](), 1e-5))
		}
	})
}

func TestLargerOperands(t *testing.T) {
	if testing.Short() {
		large[float32](t)
		return
	}
	tt.EachType(t, large[half.Float16], large[half.BFloat16], large[float32], large[float64], large[complex64], large[complex128])
}

func TestMoreThan2To31Elements(t *testing.T) {
	cudatest.NeedGPU(t, "it takes 26 GiB")
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		const rows, cols = 1<<16 + 1, 1 << 15
		eval := func(expr string, operands ...array) array {
			return gt.Own(gt.Get(einsum.NewPlan(s, expr, operands, engine))(t).Eval(s, operands...))(t)
		}
		line, want := make([]float32, rows), make([]float32, rows)
		for i := range line {
			line[i], want[i] = float32(i%7), float32(i%7*cols)
		}
		ones := gt.Own(tensor.Alloc[float32](s, cols, 8))(t)
		gt.Do(t, tensor.Fill(s, ones, 1))
		x := eval("ij->ji", eval("i,j", gt.Own(tensor.Upload(s, line, rows))(t), ones.Index(1, 0)))
		for _, got := range []array{eval("ji->i", x), eval("ji,jk->ki", x, ones).Index(0, 7)} {
			if !slices.Equal(gt.Get(tensor.Download(s, got))(t), want) {
				t.Errorf("%v is wrong", got)
			}
		}
		var squares float64
		for _, value := range line {
			squares += float64(value*value) * cols
		}
		if got := gt.Get(tensor.Download(s, eval("ji,ji", x, x)))(t)[0]; !tt.Exactly(complex(squares, 0)).Near(complex(float64(got), 0), 1e-3) {
			t.Errorf("the sum of the squares is %v, want %v", got, squares)
		}
	})
}

func TestTF32OnlyWhenAsked(t *testing.T) {
	cudatest.NeedGPU(t, "the simulator has one precision")
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		x := gt.Own(tensor.Alloc[float32](s, 1024, 1024))(t)
		gt.Do(t, tensor.Fill(s, x, 0), tensor.Fill(s, x.Diagonal(0, 1), 1+0x1p-15))
		for want, opt := range map[float32]einsum.Option{1 + 0x1p-14: einsum.WithAutotune(), 1: einsum.WithTF32()} {
			y := gt.Own(gt.Get(einsum.NewPlan(s, "ij,jk", arrays{x, x}, engine, opt))(t).Eval(s, x, x))(t)
			holds(t, s, "a square", y.Index(0, 9).Index(0, 9), nil, want)
		}
	})
}
