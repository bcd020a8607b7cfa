package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cugo/cugo/cutensor"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/tensor"
)

// An outcome is the nanoseconds that one contraction of the mix takes.
type outcome struct {
	torch, plain, withoutCuTENSOR float64
}

// mixed times plain calls of einsum.Eval on the mix. It reports the geometric means, the
// contraction on which we do worst, and our total beside that without cuTENSOR. If that
// library is missing, it has the first two rows, and then fails.
func (b *bench) mixed() error {
	var outcomes []outcome
	for _, each := range drawMix(b.seed) {
		err := b.withContraction(each.expr, each.extents, func(c contraction) error {
			without, err := c.planned(each.expr, einsum.WithEngine(einsum.CuBLAS))
			if err != nil {
				return err
			}
			times, err := c.race(func() (*tensor.Tensor[float32], error) { return einsum.Eval(c.s, each.expr, c.operands...) }, without)
			if err == nil {
				outcomes = append(outcomes, outcome{times[0], times[1], times[2]})
				fmt.Fprintf(b.log, "%s\t%s\t%s\t%.0f\n", each.kind, each.expr, each.extents, times)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s with %s: %w", each.expr, each.extents, err)
		}
	}
	var logOurs, logTheirs, total, totalWithout float64
	for _, o := range outcomes {
		logOurs, logTheirs = logOurs+math.Log(o.plain), logTheirs+math.Log(o.torch)
		total, totalWithout = total+o.plain, totalWithout+o.withoutCuTENSOR
	}
	count := float64(len(outcomes))
	worst := slices.MinFunc(outcomes, func(x, y outcome) int { return cmp.Compare(x.torch/x.plain, y.torch/y.plain) })
	report("einsum-mixed", "PyTorch", math.Exp(logOurs/count), math.Exp(logTheirs/count))
	report("einsum-mixed-worst", "PyTorch", worst.plain, worst.torch)
	_, _, missing := cutensor.Version()
	if missing == nil {
		report("einsum-mixed-total", "no cuTENSOR", total, totalWithout)
	}
	return missing
}
