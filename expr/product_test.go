package expr_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

// Small integers are exact in float32, so cuBLAS must agree with plain loops, as must the fused kernel.
func TestMatMulOnEveryLayout(t *testing.T) {
	_, s := gt.Open(t)
	g := &grower{Rand: rand.New(rand.NewPCG(1, 2)), memory: make([]int32, memorySize)}
	for i := range g.memory {
		g.memory[i] = g.Int32N(9) - 4
	}
	g.buffer = gt.Own(cuda.Upload(s, g.memory))(t)
	floats := gt.Own(expr.Eval(s, expr.Convert[float32](tensor.View(g.buffer, memorySize))))(t)
	operand := func(batch []int, rows, cols int) (twin, *tensor.Tensor[float32]) {
		shape := append(slices.Clone(batch[g.IntN(len(batch)+1):]), rows, cols)
		for i := range len(shape) - 2 {
			shape[i] = []int{1, shape[i], shape[i]}[g.IntN(3)]
		}
		view, places := g.view(shape)
		start := gt.Get(floats.Slice(0, int(places.data[0]), memorySize).Buffer())(t)
		h := tabulate(shape, func(at []int) int32 { return g.memory[places.at(at)] })
		return twin{view, h, view.String()}, tensor.Strided(start, shape, view.Strides())
	}
	for i := range testenv.Size(400, 40) {
		m, k, n, batch := 1+g.IntN(3), 1+g.IntN(4), 1+g.IntN(3), []int{2, 3, 2}[g.IntN(4):]
		a, x := operand(batch, m, k)
		b, y := operand(batch, k, n)
		product := expr.MatMul(x, y)
		want := tabulate(product.Shape(), func(at []int) (sum int32) {
			for j := range k {
				sum += a.at(with(at, len(at)-1, j)) * b.at(with(at, len(at)-2, j))
			}
			return sum
		})
		got := values(t, s, product)
		if !slices.EqualFunc(got, want.data, func(x float32, n int32) bool { return x == float32(n) }) {
			t.Fatalf("%v times %v: got %v, want %v", x, y, got, want.data)
		}
		if i%20 == 0 {
			gives(t, s, expr.MatMul(a, b), want.data...)
		}
	}
}

func TestMatMulOfVectorsAndOfViewsThatBLASLacks(t *testing.T) {
	_, s := gt.Open(t)
	a, v := counting[float32](t, s, 2, 3), counting[float32](t, s, 3)
	for _, c := range []struct {
		x     expr.Expr[float32]
		shape []int
		want  []float32
	}{
		{expr.MatMul(a, v), []int{2}, []float32{5, 14}},
		{expr.MatMul(v, a.T()), []int{2}, []float32{5, 14}},
		{expr.MatMul(v, v), nil, []float32{5}},
		{expr.MatMul(v, a.T().Broadcast(2, 3, 2)), []int{2, 2}, []float32{5, 14, 5, 14}},
		{expr.MatMul(v.Broadcast(2, 3), a.T()), []int{2, 2}, []float32{5, 14, 5, 14}},
		{expr.MatMul(expr.Flip(a), v), []int{2}, []float32{10, 1}},
		{expr.MatMul(expr.Neg(a), expr.Ones[float32](3)), []int{2}, []float32{-3, -12}},
		{expr.VecDot(a.T(), v, 0), []int{2}, []float32{5, 14}},
	} {
		if gives(t, s, c.x, c.want...); !slices.Equal(c.x.Shape(), c.shape) {
			t.Errorf("got the shape %v, want %v", c.x.Shape(), c.shape)
		}
	}
}
