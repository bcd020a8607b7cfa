package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/tensor"
)

// A formula is a case with one result, from operands of one shape. peer/arrays.py has each by its name.
type formula struct {
	name, peer string
	shape      []int
	operands   int
	offset     float32 // which is added to the noise in each operand
	tolerance  float64
	build      func(x []floats) value
}

// small is Black-Scholes on so few elements that the time is the host's.
var small = formula{"expr-small", "torch.compile", []int{1024}, 3, 2, 1e-5, blackScholes}

func formulas(side int) []formula {
	vector := []int{side * side}
	return []formula{
		small,
		{"expr-add", "PyTorch", vector, 2, 0, 0, func(x []floats) value { return expr.Add(x[0], x[1]) }},
		{"expr-colsum", "PyTorch", []int{side, side}, 1, 0, 1e-4, func(x []floats) value { return expr.Sum(x[0], 0) }},
		{"expr-cumsum", "PyTorch", vector, 1, 0, 1e-3, func(x []floats) value { return expr.CumSum(x[0], 0) }},
		{"expr-black-scholes", "torch.compile", vector, 3, 2, 1e-5, blackScholes},
		{"expr-sqdist", "torch.compile", vector, 2, 0, 1e-4, squaredDistance},
		{"expr-softmax", "torch.compile", []int{2 * side, side / 2}, 1, 0, 1e-5, softmax},
		{"expr-sort", "CuPy", vector, 1, 0, 0, func(x []floats) value { return expr.Sort(x[0], 0) }},
	}
}

// blackScholes returns the prices of call options, from those of the stocks, the strikes and the years left.
func blackScholes(x []floats) value {
	const rate, volatility = 0.02, 0.3
	c := expr.Const[float32]
	cdf := func(x value) value { return expr.Mul(c(0.5), expr.Add(c(1), expr.Erf(expr.Mul(x, c(1/math.Sqrt2))))) }
	s, k, t := x[0], x[1], x[2]
	spread := expr.Mul(c(volatility), expr.Sqrt(t))
	d1 := expr.Div(expr.Add(expr.Log(expr.Div(s, k)), expr.Mul(c(rate+volatility*volatility/2), t)), spread)
	discounted := expr.Mul(k, expr.Exp(expr.Mul(c(-rate), t)))
	return expr.Sub(expr.Mul(s, cdf(d1)), expr.Mul(discounted, cdf(expr.Sub(d1, spread))))
}

func squaredDistance(x []floats) value {
	d := expr.Sub(x[0], x[1])
	return expr.Sum(expr.Mul(d, d))
}

func softmax(x []floats) value {
	e := expr.Exp(expr.Sub(x[0], expr.ExpandDims(expr.Max(x[0], 1), 1)))
	return expr.Div(e, expr.ExpandDims(expr.Sum(e, 1), 1))
}

func (a arrays) formula(f formula) error {
	sc := a.s.NewScope()
	defer sc.Close()
	x := make([]floats, f.operands)
	for i := range x {
		x[i], _ = a.noise(sc.Stream(), i, f.shape...) // The scope keeps the first error.
		if f.offset != 0 {
			_ = expr.Assign(sc.Stream(), x[i], expr.Add(x[i], expr.Const(f.offset)))
		}
	}
	if err := sc.Err(); err != nil {
		return err
	}
	m := match[float32]{
		name: f.name, argument: f.shape, check: like[float32](a.s, f.tolerance),
		eval: func() (floats, error) { return expr.Eval(a.s, f.build(x)) },
	}
	if f.name == small.name {
		m.runs = 2000 // A short batch would time the waking of both sides' threads.
	}
	return m.row(a, f.peer)
}

func (a arrays) normal() error {
	g, err := expr.NewGenerator(a.s, a.seed)
	if err != nil {
		return err
	}
	defer g.Close()
	n := a.side * a.side
	return match[float32]{
		name: "expr-normal", argument: []int{n},
		eval: func() (floats, error) { return expr.Eval(a.s, expr.Normal[float32](g, n)) },
		check: func(_ *peer, result floats) error {
			sample, err := tensor.Download(a.s, result.Step(0, a.side/64+1))
			return cmp.Or(err, checkNormal(sample))
		},
	}.row(a, "PyTorch")
}

// checkNormal holds the first four moments of a sample to within six standard errors of the normal distribution's.
func checkNormal(sample []float32) error {
	n := float64(len(sample))
	for i, want := range []struct{ mean, variance float64 }{{0, 1}, {1, 2}, {0, 15}, {3, 96}} {
		var mean float64
		for _, x := range sample {
			mean += math.Pow(float64(x), float64(i+1)) / n
		}
		if !(math.Abs(mean-want.mean) <= 6*math.Sqrt(want.variance/n)) {
			return fmt.Errorf("moment %d of the numbers is %.4g, not %g", i+1, mean, want.mean)
		}
	}
	return nil
}

// topK finds both the values and their positions, as PyTorch does. Equal values may come in any
// order there, so the positions are checked against our operand.
func (a arrays) topK() error {
	sc := a.s.NewScope()
	defer sc.Close()
	x, err := a.noise(sc.Stream(), 0, a.side*a.side)
	if err != nil {
		return err
	}
	both := func() (values floats, positions *tensor.Tensor[int64], err error) {
		v, p := expr.TopK(x, 100, 0)
		err = expr.EvalAll(a.s, expr.Into(&values, v), expr.Into(&positions, p))
		return values, positions, err
	}
	return match[float32]{
		name: "expr-topk", argument: x.Shape(),
		eval: func() (floats, error) {
			values, positions, err := both()
			return values, cmp.Or(err, positions.Close())
		},
		check: func(p *peer, result floats) error {
			values, positions, err := both()
			if err != nil {
				return err
			}
			defer values.Close()
			defer positions.Close()
			return cmp.Or(like[float32](a.s, 0)(p, result), a.checkPositions(x, values, positions))
		},
	}.row(a, "PyTorch")
}

func (a arrays) checkPositions(x, values floats, positions *tensor.Tensor[int64]) error {
	want, errValues := tensor.Download(a.s, values)
	at, errPositions := tensor.Download(a.s, positions)
	if err := cmp.Or(errValues, errPositions); err != nil {
		return err
	}
	for i, position := range at {
		got, err := tensor.Download(a.s, x.Index(0, int(position)))
		if err != nil {
			return err
		}
		if got[0] != want[i] || slices.Contains(at[:i], position) {
			return fmt.Errorf("position %d, of value number %d, is wrong or repeated", position, i)
		}
	}
	return nil
}
