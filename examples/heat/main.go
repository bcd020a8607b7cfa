// Heat simulates a rod under a moving torch. The torch's position is a kernel
// argument that changes at every step, so no graph can simply be replayed; a
// graph.Runner updates one in place instead. It runs without and with the Runner,
// and checks both against the CPU. With no GPU, it runs on the simulator.
//
// Usage:
//
//	heat [-cells n] [-steps n]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/sim"
)

func main() {
	cells := flag.Int("cells", 512, "the `length` of the rod")
	steps := flag.Int("steps", 100, "the `number` of steps")
	flag.Parse()
	if flag.NArg() > 0 || min(*cells, *steps) < 1 || *cells > 1<<30 {
		fmt.Fprintln(os.Stderr, "heat: it takes only -cells, from 1 to 2³⁰, and -steps, from 1")
		os.Exit(2)
	}
	if err := run(context.Background(), *cells, *steps, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "heat:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, cells, steps int, out io.Writer) error {
	simulated, err := sim.EnableIfNoGPU()
	if err != nil {
		return err
	}
	if simulated {
		fmt.Fprintln(out, "Running on the CPU simulator: the results are real, but the times say nothing about a GPU.")
	}
	dev, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer dev.Close()
	s, err := dev.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()
	r, err := newRod(sc, cells)
	if err != nil {
		return err
	}
	want := onCPU(cells, steps)
	fmt.Fprintf(out, "device:         %s\n", dev)
	fmt.Fprintf(out, "hottest cell:   %d, at %.6g\n", slices.Index(want, slices.Max(want)), slices.Max(want))

	timed := func(name string, step func(t int) error) error {
		_ = cuda.Fill(s, r.now, 0)
		_ = s.Synchronize(ctx)
		if err := sc.Err(); err != nil {
			return err
		}
		begin := time.Now()
		for t := range steps {
			if err := step(t); err != nil {
				return err
			}
		}
		got, err := cuda.Download(s, r.now)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-15s %.1f µs a step\n", name+":", time.Since(begin).Seconds()*1e6/float64(steps))
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-9*(1+b) }) {
			return fmt.Errorf("the result %s differs from the CPU's", name)
		}
		return nil
	}
	if err := timed("without Runner", func(t int) error { return r.step(s, t) }); err != nil {
		return err
	}

	var runner graph.Runner
	defer runner.Close()
	err = timed("with Runner", func(t int) error {
		return runner.Run(s, func(s *cuda.Stream) error { return r.step(s, t) })
	})
	if err != nil {
		return err
	}
	stats := runner.Stats()
	fmt.Fprintf(out, "executables:    %d built, %d updates in place\n", stats.Builds, stats.Updates)
	if stats.LastRefusal != nil {
		fmt.Fprintf(out, "last rebuild:   %v\n", stats.LastRefusal)
	}
	return nil
}
