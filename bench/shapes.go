package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/tensor"
)

// A shapeCase is one of PyTorch's kernels on views of noise, with a row-major result. The peer reads its exported fields.
type shapeCase struct {
	kind  string
	Op    string // as PyTorch names it
	Axes  []int  // of a reduction
	Views []view
	Pool  int // the elements of the noise that each view is within
}

type view struct {
	Shape, Strides []int
	Offset         int
}

func shapeName(i int) string { return fmt.Sprintf("expr-shapes/%02d", i) }

// shapeNames lets -run choose the row, or some of its cases.
func shapeNames() string {
	names := []string{"expr-shapes"}
	for i := range shapeCount {
		names = append(names, shapeName(i))
	}
	return strings.Join(names, " ")
}

// shapes reports the case on which we do worst, or under -alone the slowest.
func (a arrays) shapes() error {
	sc := a.s.NewScope()
	defer sc.Close()
	cases := drawShapes(a.seed, a.side*a.side)
	var pools [2]*cuda.Buffer[float32]
	for i := range pools {
		t, err := a.noise(sc.Stream(), i, cases[0].Pool)
		if err != nil {
			return err
		}
		if pools[i], err = t.Buffer(); err != nil {
			return err
		}
	}
	var outcomes []outcome
	var failures []error
	for i, c := range cases {
		if !a.chosen.MatchString("expr-shapes") && !a.chosen.MatchString(shapeName(i)) {
			continue
		}
		times, err := a.shapeCase(c, pools)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s, %v: %w", shapeName(i), c, err))
			continue
		}
		outcomes = append(outcomes, times)
		fmt.Fprintf(a.log, "%s\t%.0f\t%.3f\t%v\n", shapeName(i), times, times[byPeer]/times[byExpr], c)
	}
	if failures == nil {
		a.report("expr-shapes", "PyTorch", slices.MinFunc(outcomes, func(x, y outcome) int {
			return cmp.Or(cmp.Compare(x[byPeer]/x[byExpr], y[byPeer]/y[byExpr]), cmp.Compare(y[byExpr], x[byExpr]))
		}))
	}
	return errors.Join(failures...)
}

func (c shapeCase) String() string {
	parts := []string{c.kind + " " + c.Op}
	if c.Axes != nil {
		parts[0] += fmt.Sprint(" over ", c.Axes)
	}
	for _, v := range c.Views {
		parts = append(parts, fmt.Sprintf("%v strides %v offset %d", v.Shape, v.Strides, v.Offset))
	}
	return strings.Join(parts, "; ")
}

func (a arrays) shapeCase(c shapeCase, pools [2]*cuda.Buffer[float32]) (outcome, error) {
	var x [2]floats
	for i, v := range c.Views {
		buf, err := pools[i].Slice(v.Offset, c.Pool)
		if err != nil {
			return nil, err
		}
		x[i] = tensor.Strided(buf, v.Shape, v.Strides)
	}
	if c.Op == "argmax" {
		return playShape(a, c, 0, func() expr.Expr[int64] { return expr.ArgMax(x[0], c.Axes[0]) })
	}
	op := map[string]struct {
		tolerance float64
		build     func() value
	}{
		"add":     {0, func() value { return expr.Add(x[0], x[1]) }},
		"mul":     {0, func() value { return expr.Mul(x[0], x[1]) }},
		"maximum": {0, func() value { return expr.Maximum(x[0], x[1]) }},
		"exp":     {1e-6, func() value { return expr.Exp(x[0]) }},
		"sum":     {1e-3, func() value { return expr.Sum(x[0], c.Axes...) }},
		"mean":    {1e-3, func() value { return expr.Mean(x[0], c.Axes...) }},
		"amax":    {0, func() value { return expr.Max(x[0], c.Axes...) }},
	}[c.Op]
	return playShape(a, c, op.tolerance, op.build)
}

func playShape[T float32 | int64](a arrays, c shapeCase, tolerance float64, build func() expr.Expr[T]) (outcome, error) {
	return match[T]{
		name: "expr-shapes", argument: c, check: like[T](a.s, tolerance), rounds: 3,
		eval: func() (*tensor.Tensor[T], error) { return expr.Eval(a.s, build()) },
	}.play(a)
}
