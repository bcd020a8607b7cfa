package main

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/cugo/cugo/cutensor"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/tensor"
)

//go:embed tccg.tsv
var tccgCases string

// A contender is one way to evaluate the contractions.
type contender struct {
	name    string
	options []einsum.Option
}

// tccg reports geometric means. Without cuTENSOR it has one row, and then fails.
func (b *bench) tccg() error {
	contenders := []contender{
		{"tccg", []einsum.Option{einsum.WithAutotune()}},
		{"tccg-untuned", nil},
		{"tccg-cublas", []einsum.Option{einsum.WithEngine(einsum.CuBLAS)}},
	}
	_, _, missing := cutensor.Version()
	if missing != nil {
		contenders = contenders[2:]
	}
	logSums, count := make([]float64, 1+len(contenders)), 0.0
	for line := range strings.Lines(tccgCases) {
		expr, extents, isCase := strings.Cut(strings.TrimSpace(line), "\t")
		if !isCase {
			continue
		}
		count++
		err := b.withContraction(expr, extents, func(c contraction) error {
			times, err := c.race(expr, contenders)
			for i, ns := range times {
				logSums[i] += math.Log(ns)
			}
			fmt.Fprintf(b.log, "%s\t%.0f\n", expr, times)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", expr, err)
		}
	}
	for i, c := range contenders {
		report(c.name, "PyTorch", math.Exp(logSums[1+i]/count), math.Exp(logSums[0]/count))
	}
	return missing
}

// race returns the time of one evaluation by PyTorch, and then by each contender.
func (c contraction) race(expr string, contenders []contender) ([]float64, error) {
	once, err := c.torch.repeated(1)()
	if err != nil {
		return nil, err
	}
	runs := int(1 + 10*time.Millisecond.Nanoseconds()/once)
	sides := []side{c.torch.repeated(runs)}
	for _, each := range contenders {
		plan, err := einsum.NewPlan(c.s, expr, c.operands, each.options...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", each.name, err)
		}
		ours, err := c.checked(runs, func() (*tensor.Tensor[float32], error) { return plan.Eval(c.s, c.operands...) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", each.name, err)
		}
		sides = append(sides, ours)
	}
	times, err := alternate(5, sides...)
	for i := range times {
		times[i] /= float64(runs)
	}
	return times, err
}
