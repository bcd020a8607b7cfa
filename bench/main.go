// Bench times cugo beside a peer on the same GPU, alternating between the two, and
// prints the medians as tab-separated values. See docs/performance.md.
//
// Usage:
//
//	bench         launches, graphs and memory, against C; needs cc and a CUDA toolkit
//	bench tccg    einsum, against PyTorch; needs python3 with torch
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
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
	switch strings.Join(os.Args[1:], " ") {
	case "":
		return againstC(dev)
	case "tccg":
		return againstPyTorch(dev)
	}
	return errors.New("usage: bench [tccg]")
}

func againstC(dev *cuda.Device) error {
	ours, err := newSide(dev)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "cugo-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	theirs, err := startC(dir)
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
	return median(cugoTimes) / float64(c.batch), median(peerTimes) / float64(c.batch), nil
}

func median(times []int64) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}
