package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/tensor"
)

// firstCallVariable is set for the process that times our side of expr-first.
const firstCallVariable = "CUGO_BENCH_FIRST_CALL"

// first times the first call of the small formula in a process that has compiled nothing, and
// has no cache. Both sides start with their operands on the device, and end with the result there.
func (a arrays) first() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self)
	cmd.Env, cmd.Stderr = append(os.Environ(), firstCallVariable+"=1", noDriverCache), os.Stderr
	answer, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("our fresh process: %w", err)
	}
	var ours, sum float64
	if _, err := fmt.Sscan(string(answer), &ours, &sum); err != nil {
		return err
	}
	p, theirs, err := a.begin(small.name, small.shape)
	if err != nil {
		return err
	}
	if p != nil {
		want, err := query[float64](p, "sum")
		if err != nil {
			return err
		}
		if !(math.Abs(sum-want) <= small.tolerance*want) {
			return fmt.Errorf("the prices add up to %g, and the peer's to %g", sum, want)
		}
	}
	a.report("expr-first", small.peer, outcome{ours, float64(theirs)})
	return nil
}

// serveFirstCall does not return in the process that [arrays.first] starts.
func serveFirstCall() {
	if os.Getenv(firstCallVariable) == "" {
		return
	}
	if err := firstCall(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// firstCall prints the nanoseconds of the call, and the sum of its result.
func firstCall() error {
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	s, err := dev.NewStream()
	if err != nil {
		return err
	}
	x := make([]floats, small.operands)
	for i := range x {
		if x[i], err = tensor.Upload(s, hostNoise(i, small.shape[0], small.offset), small.shape...); err != nil {
			return err
		}
	}
	errBefore, start := wait(s), time.Now()
	result, err := expr.Eval(s, small.build(x))
	err = cmp.Or(errBefore, err, wait(s))
	took := time.Since(start)
	prices, errDownload := tensor.Download(s, result)
	if err := cmp.Or(err, errDownload); err != nil {
		return err
	}
	var sum float64
	for _, price := range prices {
		sum += float64(price)
	}
	fmt.Println(took.Nanoseconds(), sum)
	return nil
}

// hostNoise returns what the kernel for noise writes, plus an offset. Loading that kernel would
// start the driver's compiler before the clock.
func hostNoise(operand, n int, offset float32) []float32 {
	x := make([]float32, n)
	for i := range x {
		h := uint32(i + operand*secondSeed)
		for range 3 {
			h = (h ^ h>>16) * 0x45d9f3b
		}
		x[i] = float32(h>>8)/(1<<23) - 1 + offset
	}
	return x
}
