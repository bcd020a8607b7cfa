package main

import (
	_ "embed"
	"fmt"
	"math"
	"strings"

	"github.com/cugo/cugo/cutensor"
	"github.com/cugo/cugo/einsum"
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
		{"tccg-cutensor", []einsum.Option{einsum.WithEngine(einsum.CuTENSOR)}},
	}
	_, _, missing := cutensor.Version()
	if missing != nil {
		contenders = contenders[2:3]
	}
	logSums, count := make([]float64, 1+len(contenders)), 0.0
	for line := range strings.Lines(tccgCases) {
		expr, extents, isCase := strings.Cut(strings.TrimSpace(line), "\t")
		if !isCase {
			continue
		}
		count++
		err := b.withContraction(expr, extents, func(c contraction) error {
			var ours []evaluation
			for _, each := range contenders {
				eval, err := c.planned(expr, each.options...)
				if err != nil {
					return fmt.Errorf("%s: %w", each.name, err)
				}
				ours = append(ours, eval)
			}
			times, err := c.race(ours...)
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
