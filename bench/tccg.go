package main

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cugo/cugo/cuda"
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
	logSum  float64 // of its speed-ups
}

type tccg struct {
	s          *cuda.Stream
	kernels    *Kernels
	torch      *peer
	contenders []*contender
}

func againstPyTorch(dev *cuda.Device) error {
	b := &tccg{contenders: []*contender{
		{name: "cublas", options: []einsum.Option{einsum.WithEngine(einsum.CuBLAS)}},
		{name: "cutensor", options: []einsum.Option{einsum.WithEngine(einsum.CuTENSOR)}},
		{name: "cutensor_tuned", options: []einsum.Option{einsum.WithEngine(einsum.CuTENSOR), einsum.WithAutotune()}},
		{name: "both_tuned", options: []einsum.Option{einsum.WithAutotune()}},
	}}
	if _, _, err := cutensor.Version(); err != nil {
		fmt.Fprintln(os.Stderr, "timing only the cuBLAS engine:", err)
		b.contenders = b.contenders[:1]
	}
	errs := make([]error, 3)
	b.s, errs[0] = dev.NewStream()
	b.kernels, errs[1] = LoadKernels(dev)
	b.torch, errs[2] = startPyTorch()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	defer b.torch.Close()

	fmt.Fprintln(os.Stderr, dev)
	b.row("case\tpytorch_ns", func(c *contender) string { return c.name + "_ns" })
	count := 0.0
	for line := range strings.Lines(tccgCases) {
		if expr, extents, isCase := strings.Cut(strings.TrimSpace(line), "\t"); isCase {
			if err := b.measure(expr, extents); err != nil {
				return fmt.Errorf("%s: %w", expr, err)
			}
			count++
		}
	}
	b.row("geometric mean of the speed-ups\t1", func(c *contender) string { return fmt.Sprintf("%.3f", math.Exp(c.logSum/count)) })
	return nil
}

func (b *tccg) row(start string, cell func(*contender) string) {
	for _, c := range b.contenders {
		start += "\t" + cell(c)
	}
	fmt.Println(start)
}

func (b *tccg) operand(indices, extents string, seed uint32) (*tensor.Tensor[float32], error) {
	var shape []int
	for _, index := range indices {
		_, rest, _ := strings.Cut(extents, string(index)+"=")
		n, err := strconv.Atoi(strings.Split(rest, ",")[0])
		if err != nil {
			return nil, err
		}
		shape = append(shape, n)
	}
	t, errAlloc := tensor.Alloc[float32](b.s, shape...)
	buf, errView := t.Buffer()
	return t, cmp.Or(errAlloc, errView, b.kernels.Noise(b.s, cuda.Linear(t.Len()), buf, int64(t.Len()), seed))
}

// measure takes turns between PyTorch and the contenders. Each run allocates its result.
func (b *tccg) measure(expr, extents string) error {
	const rounds = 5
	terms := strings.FieldsFunc(expr, func(c rune) bool { return c < 'a' })
	x, errX := b.operand(terms[0], extents, 0)
	y, errY := b.operand(terms[1], extents, 1<<28)
	_, errLoad := query[int64](b.torch, "load", expr, extents)
	once, errOnce := query[int64](b.torch, "time", 1)
	if err := cmp.Or(errX, errY, errLoad, errOnce); err != nil {
		return err
	}
	defer x.Close()
	defer y.Close()
	runs := int(1 + 10*time.Millisecond.Nanoseconds()/once)

	plans, times := map[*contender]*einsum.Plan[float32]{}, map[*contender][]int64{}
	for _, c := range b.contenders {
		plan, err := einsum.NewPlan(b.s, expr, []*tensor.Tensor[float32]{x, y}, c.options...)
		if plans[c] = plan; err == nil {
			err = b.check(plan, x, y)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	var theirs []int64
	for range rounds {
		ns, err := query[int64](b.torch, "time", runs)
		theirs = append(theirs, ns)
		for _, c := range b.contenders {
			// The first run after the other process's is slower, on either side.
			err = cmp.Or(err, b.repeat(1, plans[c], x, y))
			start := time.Now()
			err = cmp.Or(err, b.repeat(runs, plans[c], x, y))
			times[c] = append(times[c], time.Since(start).Nanoseconds())
		}
		if err != nil {
			return err
		}
	}
	b.row(fmt.Sprintf("%s\t%.0f", expr, median(theirs)/float64(runs)), func(c *contender) string {
		c.logSum += math.Log(median(theirs) / median(times[c]))
		return fmt.Sprintf("%.0f", median(times[c])/float64(runs))
	})
	return nil
}

func (b *tccg) repeat(runs int, plan *einsum.Plan[float32], x, y *tensor.Tensor[float32]) (err error) {
	for range runs {
		result, errEval := plan.Eval(b.s, x, y)
		err = cmp.Or(err, errEval, result.Close())
	}
	return cmp.Or(err, b.s.Synchronize(context.Background()))
}

// check compares elements at random with PyTorch's, closely enough to notice TF32 on either side.
func (b *tccg) check(plan *einsum.Plan[float32], x, y *tensor.Tensor[float32]) error {
	const samples, tolerance = 64, 5e-5
	result, err := plan.Eval(b.s, x, y)
	if err != nil {
		return err
	}
	defer result.Close()
	var norm, distance float64
	for range samples {
		i := rand.IntN(result.Len())
		ours, errOurs := tensor.Download(b.s, result.Reshape(-1).Index(0, i))
		theirs, errTheirs := query[float64](b.torch, "element", i)
		if err := cmp.Or(errOurs, errTheirs); err != nil {
			return err
		}
		norm, distance = math.Hypot(norm, theirs), math.Hypot(distance, float64(ours[0])-theirs)
	}
	if !(distance <= tolerance*norm) {
		return fmt.Errorf("the result differs from PyTorch's by %.2g of its norm", distance/norm)
	}
	return nil
}
