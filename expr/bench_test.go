package expr_test

import (
	"math"
	"testing"

	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

// BenchmarkSmall is for profiling the host's work: it builds and evaluates some 50 nodes over four elements.
func BenchmarkSmall(b *testing.B) {
	_, s := gt.Open(b)
	one := func() *tensor.Tensor[float32] { return gt.Own(tensor.Upload(s, []float32{1, 2, 3, 4}, 4))(b) }
	spot, strike, years, c := one(), one(), one(), expr.Const[float32]
	cdf := func(x expr.Expr[float32]) expr.Expr[float32] {
		return expr.Mul(c(0.5), expr.Add(c(1), expr.Erf(expr.Mul(x, c(1/math.Sqrt2)))))
	}
	b.ReportAllocs()
	for b.Loop() {
		spread := expr.Mul(c(0.3), expr.Sqrt(years))
		d1 := expr.Div(expr.Add(expr.Log(expr.Div(spot, strike)), expr.Mul(c(0.065), years)), spread)
		discounted := expr.Mul(strike, expr.Exp(expr.Mul(c(-0.02), years)))
		price, err := expr.Eval(s, expr.Sub(expr.Mul(spot, cdf(d1)), expr.Mul(discounted, cdf(expr.Sub(d1, spread)))))
		if err != nil || price.Close() != nil {
			b.Fatal(err)
		}
	}
}
