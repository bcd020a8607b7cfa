package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/tensor"
)

// secondSeed is that of a second operand, here and in peer/common.py.
const secondSeed = 1 << 28

// repeated times some runs and a wait. The first run after the other process's is
// slower, on either side, and is left out.
func (b *bench) repeated(runs int, once func() error) side {
	return func() (int64, error) {
		err, start := cmp.Or(once(), wait(b.s)), time.Now()
		for range runs {
			err = cmp.Or(err, once())
		}
		err = cmp.Or(err, wait(b.s))
		return time.Since(start).Nanoseconds(), err
	}
}

func (p *peer) repeated(runs int) side {
	return func() (int64, error) { return query[int64](p, "time", runs) }
}

// agrees compares elements of a result, at random, with the peer's.
func (p *peer) agrees(size int, tolerance float64, element func(i int) (float64, error)) error {
	const samples = 64
	var norm, distance float64
	for range samples {
		i := rand.IntN(size)
		ours, errOurs := element(i)
		theirs, errTheirs := query[float64](p, "element", i)
		if err := cmp.Or(errOurs, errTheirs); err != nil {
			return err
		}
		norm, distance = math.Hypot(norm, theirs), math.Hypot(distance, ours-theirs)
	}
	if !(distance <= tolerance*norm) {
		return fmt.Errorf("the result differs from the peer's by %.2g of its norm", distance/norm)
	}
	return nil
}

func (b *bench) gemmBF16() error {
	const n, runs = 8192, 10
	torch, err := b.torch()
	if err != nil {
		return err
	}
	var m [3]cublas.Matrix[half.BFloat16]
	var last *cuda.Buffer[half.BFloat16]
	for i := range m {
		if last, err = cuda.Alloc[half.BFloat16](b.s, n*n); err != nil {
			return err
		}
		defer last.Close()
		if err := b.kernels.NoiseBfloat16(b.s, cuda.Linear(n*n), last, n*n, uint32(i*secondSeed)); err != nil {
			return err
		}
		m[i] = cublas.NewMatrix(last, n, n)
	}
	if _, err := query[int64](torch, "matmul", n); err != nil {
		return err
	}
	medians, err := alternate(21, b.repeated(runs, func() error { return cublas.GemmMixed(b.s, 1, m[0], m[1], 0, m[2]) }), torch.repeated(runs))
	product, errDownload := cuda.Download(b.s, last)
	if err = cmp.Or(err, errDownload); err == nil {
		err = torch.agrees(n*n, 1e-2, func(i int) (float64, error) { return float64(product[i].Float32()), nil })
	}
	if err == nil {
		report("gemm-bf16", "PyTorch", medians[0]/runs, medians[1]/runs)
	}
	return err
}

// A contraction is two operands, which PyTorch has too.
type contraction struct {
	*bench
	torch    *peer
	operands []*tensor.Tensor[float32]
}

// withContraction calls f with an expression's operands. extents is as in "i=2,j=3".
func (b *bench) withContraction(expr, extents string, f func(contraction) error) error {
	torch, err := b.torch()
	if err != nil {
		return err
	}
	c := contraction{bench: b, torch: torch}
	inputs, _, _ := strings.Cut(expr, "->")
	for i, term := range strings.Split(inputs, ",") {
		var shape []int
		for _, index := range term {
			_, rest, _ := strings.Cut(extents, string(index)+"=")
			n, err := strconv.Atoi(strings.Split(rest, ",")[0])
			if err != nil {
				return err
			}
			shape = append(shape, n)
		}
		t, err := tensor.Alloc[float32](b.s, shape...)
		if err != nil {
			return err
		}
		defer t.Close()
		buf, errView := t.Buffer()
		if err := cmp.Or(errView, b.kernels.Noise(b.s, cuda.Linear(t.Len()), buf, int64(t.Len()), uint32(i*secondSeed))); err != nil {
			return err
		}
		c.operands = append(c.operands, t)
	}
	if _, err := query[int64](torch, "einsum", expr, extents); err != nil {
		return err
	}
	return f(c)
}

// An evaluation queues a contraction into a new tensor.
type evaluation func() (*tensor.Tensor[float32], error)

// planned returns the evaluation by a plan with the given options.
func (c contraction) planned(expr string, options ...einsum.Option) (evaluation, error) {
	plan, err := einsum.NewPlan(c.s, expr, c.operands, options...)
	return func() (*tensor.Tensor[float32], error) { return plan.Eval(c.s, c.operands...) }, err
}

// race returns the time of one evaluation by PyTorch, and then of each of ours.
func (c contraction) race(ours ...evaluation) ([]float64, error) {
	once, err := c.torch.repeated(1)()
	if err != nil {
		return nil, err
	}
	runs := int(1 + 10*time.Millisecond.Nanoseconds()/once)
	sides := []side{c.torch.repeated(runs)}
	for _, eval := range ours {
		s, err := c.checked(runs, eval)
		if err != nil {
			return nil, err
		}
		sides = append(sides, s)
	}
	times, err := alternate(5, sides...)
	for i := range times {
		times[i] /= float64(runs)
	}
	return times, err
}

// checked returns a side that allocates each result, once one has agreed with
// PyTorch's closely enough to rule out TF32 on either side.
func (c contraction) checked(runs int, eval evaluation) (side, error) {
	result, err := eval()
	if err != nil {
		return nil, err
	}
	defer result.Close()
	err = c.torch.agrees(result.Len(), 5e-5, func(i int) (float64, error) {
		ours, err := tensor.Download(c.s, result.Reshape(-1).Index(0, i))
		if err != nil {
			return 0, err
		}
		return float64(ours[0]), nil
	})
	return c.repeated(runs, func() error {
		result, err := eval()
		return cmp.Or(err, result.Close())
	}), err
}

func (b *bench) einsumSmall() error {
	const expr, runs = "ij,jk->ik", 500
	return b.withContraction(expr, "i=64,j=64,k=64", func(c contraction) error {
		ours, err := c.checked(runs, func() (*tensor.Tensor[float32], error) { return einsum.Eval(b.s, expr, c.operands...) })
		if err != nil {
			return err
		}
		medians, err := alternate(31, ours, c.torch.repeated(runs))
		if err == nil {
			report("einsum-small", "PyTorch", medians[0]/runs, medians[1]/runs)
		}
		return err
	})
}
