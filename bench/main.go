// Bench times cugo beside a C program on the same GPU, alternating between the
// two, and prints the medians as tab-separated values. It needs cc and a CUDA
// toolkit. See docs/performance.md.
package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
)

const batches = 201

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	ours, err := newSide(dev)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "cugo-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	theirs, err := startPeer(dir)
	if err != nil {
		return err
	}
	defer theirs.Close()

	fmt.Fprintln(os.Stderr, dev)
	fmt.Println("case\tpeer\tcugo_ns\tpeer_ns\tspeedup\tcugo_allocs")
	var ourKernels, theirKernels int
	for _, c := range ours.cases() {
		cugoNs, peerNs, err := measure(c, ours, theirs)
		if err != nil {
			return err
		}
		allocs := testing.AllocsPerRun(c.batch-1, func() { err = cmp.Or(err, c.run()) }) // It adds a run.
		if err := cmp.Or(err, ours.wait()); err != nil {
			return err
		}
		fmt.Printf("%s\tC\t%.0f\t%.0f\t%.3f\t%.0f\n", c.name, cugoNs, peerNs, peerNs/cugoNs, allocs)
		theirKernels += batches * c.batch * c.kernels
		ourKernels += (batches + 1) * c.batch * c.kernels
	}

	// Each kernel added 1.
	y, errOurs := cuda.Download(ours.s, ours.y)
	sum, errTheirs := theirs.ask("check", 0)
	if err := cmp.Or(errOurs, errTheirs); err != nil {
		return err
	}
	if int(y[0]) != ourKernels || int(sum) != theirKernels {
		return fmt.Errorf("cugo ran %v of %d kernels, and C %d of %d", y[0], ourKernels, sum, theirKernels)
	}
	return nil
}

// measure returns each side's median time for one operation.
func measure(c benchCase, ours *side, theirs *peer) (cugoNs, peerNs float64, err error) {
	var cugoTimes, peerTimes []int64
	for range batches {
		start := time.Now()
		for range c.batch {
			if err := c.run(); err != nil {
				return 0, 0, err
			}
		}
		cugoTimes = append(cugoTimes, time.Since(start).Nanoseconds())
		if err := ours.wait(); err != nil {
			return 0, 0, err
		}
		ns, err := theirs.ask(c.name, c.batch)
		if err != nil {
			return 0, 0, err
		}
		peerTimes = append(peerTimes, ns)
	}
	median := func(times []int64) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / float64(c.batch)
	}
	return median(cugoTimes), median(peerTimes), nil
}
