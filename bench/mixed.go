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

// An outcome is the nanoseconds that one contraction or kernel takes in each way.
type outcome []float64

// These are the ways, in the order of an outcome.
const (
	byPyTorch = iota
	byPlainCall
	byAutoEngine
	byCuBLASEngine
	byCuTENSOREngine
)

// mixed times plain calls of einsum.Eval on the mix. It reports the geometric means, the
// contraction on which we do worst, the total of plans without options beside that of plans for
// the engine that needs no cuTENSOR, and the geometric means with cuTENSOR forced. Without that
// library it has two rows, and then fails.
func (b *bench) mixed() error {
	engines := []einsum.Engine{einsum.Auto, einsum.CuBLAS, einsum.CuTENSOR}
	_, _, missing := cutensor.Version()
	if missing != nil {
		engines = nil
	}
	var outcomes []outcome
	for _, each := range drawMix(b.seed) {
		err := b.withContraction(each.expr, each.extents, func(c contraction) error {
			ours := []evaluation{func() (*tensor.Tensor[float32], error) { return einsum.Eval(c.s, each.expr, c.operands...) }}
			for _, engine := range engines {
				eval, err := c.planned(each.expr, einsum.WithEngine(engine))
				if err != nil {
					return err
				}
				ours = append(ours, eval)
			}
			times, err := c.race(ours...)
			outcomes = append(outcomes, times)
			fmt.Fprintf(b.log, "%s\t%s\t%s\t%.0f\n", each.kind, each.expr, each.extents, times)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s with %s: %w", each.expr, each.extents, err)
		}
	}
	worst := slices.MinFunc(outcomes, func(x, y outcome) int {
		return cmp.Compare(x[byPyTorch]/x[byPlainCall], y[byPyTorch]/y[byPlainCall])
	})
	report("einsum-mixed", "PyTorch", geometricMean(outcomes, byPlainCall), geometricMean(outcomes, byPyTorch))
	report("einsum-mixed-worst", "PyTorch", worst[byPlainCall], worst[byPyTorch])
	if missing == nil {
		report("einsum-mixed-total", "no cuTENSOR", total(outcomes, byAutoEngine), total(outcomes, byCuBLASEngine))
		report("einsum-mixed-cutensor", "PyTorch", geometricMean(outcomes, byCuTENSOREngine), geometricMean(outcomes, byPyTorch))
	}
	return missing
}

func geometricMean(outcomes []outcome, way int) float64 {
	var logs float64
	for _, o := range outcomes {
		logs += math.Log(o[way])
	}
	return math.Exp(logs / float64(len(outcomes)))
}

func total(outcomes []outcome, way int) (ns float64) {
	for _, o := range outcomes {
		ns += o[way]
	}
	return ns
}
