// Descent solves a least-squares problem by gradient descent, with its rows shared
// among GPUs. Each step is one graph: two cuBLAS products, an all-reduce of the
// gradient, and an update. Any number of ranks gives the same answer, to rounding.
// With no GPU, it runs on the simulator.
//
// Usage:
//
//	descent [-ranks n]                                    one process, with a GPU for each rank
//	descent -ranks n -rank i -file path [-device ordinal]   one of n processes
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/nccl"
	"github.com/cugo/cugo/sim"
)

type options struct {
	problem
	ranks, rank, device int
	file                string
}

func main() {
	var o options
	flag.IntVar(&o.rows, "rows", 4096, "the `number` of rows, at least 4 for each column")
	flag.IntVar(&o.cols, "cols", 8, "the `number` of columns")
	flag.IntVar(&o.steps, "steps", 100, "the `number` of steps")
	flag.IntVar(&o.ranks, "ranks", 1, "the `number` of ranks")
	flag.StringVar(&o.file, "file", "", "be one of several processes, which meet through this `path`")
	flag.IntVar(&o.rank, "rank", 0, "with -file, this process's `rank`")
	flag.IntVar(&o.device, "device", 0, "with -file, its GPU's `ordinal`")
	flag.Parse()
	if flag.NArg() > 0 || min(o.cols, o.steps, o.ranks) < 1 || o.rows/4 < o.cols || o.rows < o.ranks || o.rows > 1<<30/o.cols || o.file == "" && o.rank+o.device != 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	_, err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "descent:", err)
		os.Exit(1)
	}
}

// run returns the solution that each of this process's ranks has found.
func run(ctx context.Context, o options, out io.Writer) ([][]float64, error) {
	comms, err := connect(ctx, o)
	if err != nil {
		return nil, err
	}
	// The first rank to fail cancels the others, and its error is the cause.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	results := make([][]float64, len(comms))
	var running sync.WaitGroup
	for i, c := range comms {
		running.Go(func() {
			defer c.Close()
			x, err := o.solve(ctx, c)
			if err != nil {
				cancel(err)
				_ = c.Abort() // The other ranks must not wait for this one.
			}
			results[i] = x
		})
	}
	running.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	fmt.Fprintf(out, "rank %d of %d, on %s\nx = %.10f\n", comms[0].Rank(), o.ranks, comms[0].Device(), results[0][:min(o.cols, 8)])
	return results, nil
}

func connect(ctx context.Context, o options) ([]*nccl.Comm, error) {
	simulated, err := sim.EnableIfNoGPU(sim.WithDevices(o.ranks))
	if simulated && o.file != "" && o.ranks > 1 {
		err = errors.New("the simulator has only the ranks of one process: leave out -file")
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if o.file != "" {
		dev, err := cuda.Open(o.device)
		if err != nil {
			return nil, err
		}
		defer dev.Close()
		c, err := nccl.NewCommFromFile(ctx, dev, o.file, o.rank, o.ranks)
		return []*nccl.Comm{c}, err
	}
	devs := make([]*cuda.Device, o.ranks)
	for i := range devs {
		if devs[i], err = cuda.Open(i); err != nil {
			return nil, err
		}
		defer devs[i].Close()
	}
	return nccl.NewComms(ctx, devs)
}
