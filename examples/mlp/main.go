// Mlp runs the forward pass of a multilayer perceptron with random weights, in
// bfloat16. It tunes each layer's product once, records the pass as a graph, replays
// that for new inputs, and checks every result against the CPU. With no GPU, it runs
// on the simulator.
//
// Usage:
//
//	mlp [-batch n] [-widths n,n,...]
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/sim"
)

const (
	mostSize  = 1 << 14
	tolerance = 0x1p-6 // two steps of bfloat16
)

func main() {
	batch := flag.Int("batch", 16, "the `number` of samples in a batch")
	text := flag.String("widths", "784,256,128,10", "the `list` of the input's width and each layer's")
	flag.Parse()
	widths, err := parseWidths(*text)
	if flag.NArg() > 0 || *batch < 1 || *batch > mostSize {
		err = fmt.Errorf("it takes only -widths and -batch, from 1 to %d", mostSize)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mlp:", err)
		os.Exit(2)
	}
	if err := run(context.Background(), widths, *batch, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "mlp:", err)
		os.Exit(1)
	}
}

func parseWidths(text string) (widths []int, err error) {
	for field := range strings.SplitSeq(text, ",") {
		width, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || width < 1 || width > mostSize {
			return nil, fmt.Errorf("the width %q is not a number from 1 to %d", field, mostSize)
		}
		widths = append(widths, width)
	}
	if len(widths) < 2 {
		return nil, fmt.Errorf("-widths needs the input's width and at least one layer's, not only %s", text)
	}
	return widths, nil
}

func run(ctx context.Context, widths []int, batch int, out io.Writer) error {
	simulated, err := sim.EnableIfNoGPU()
	if err != nil {
		return err
	}
	repeats := 1000
	if simulated {
		fmt.Fprintln(out, "Running on the CPU simulator: the results are real, but the times say nothing about a GPU.")
		repeats = 3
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
	rng := rand.New(rand.NewPCG(1, 2))
	m := randomModel(rng, widths)
	net, err := newNetwork(sc, m, batch)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "device:         %s\n", dev)
	fmt.Fprintf(out, "network:        %v in bfloat16, %d samples a batch\n", widths, batch)

	// A plan times its candidates when it is first used, which a capture does not allow.
	_ = cuda.Fill(s, net.input, bf16{})
	_ = net.forward(s)
	if err := sc.Err(); err != nil {
		return err
	}
	g, err := graph.Capture(s, net.forward)
	if err != nil {
		return err
	}
	defer g.Close()
	exec, err := g.Instantiate()
	if err != nil {
		return err
	}
	defer exec.Close()

	// The graph has recorded where the input is, so it sees each new one.
	const inputs = 3
	worst := 0.0
	for range inputs {
		input := normal(rng, batch*widths[0], 1)
		_ = cuda.Copy(s, net.input, cuda.Host(input))
		_ = exec.Launch(s)
		output, _ := cuda.Download(s, net.output)
		if err := sc.Err(); err != nil {
			return err
		}
		worst = max(worst, m.distance(input, output))
		if !(worst <= tolerance) { // NaN fails too.
			return fmt.Errorf("the result is %.2g from the CPU's, relative to its norm", worst)
		}
	}
	fmt.Fprintf(out, "checked:        %d batches agree with the CPU, within %.2g of their norm\n", inputs, worst)

	timed := func(name string, pass func(*cuda.Stream) error) error {
		begin := time.Now()
		for range repeats {
			_ = pass(s)
			_ = s.Synchronize(ctx)
			if err := sc.Err(); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "%-15s %.1f µs a pass\n", name+":", time.Since(begin).Seconds()*1e6/float64(repeats))
		return nil
	}
	if err := timed("plain calls", net.forward); err != nil {
		return err
	}
	return timed("as a graph", exec.Launch)
}
