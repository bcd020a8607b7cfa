package main

import (
	"cmp"
	"context"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
)

//go:generate go tool cugo gen --arch compute_60 kernels.cu

// These are the same in peer/peer.c.
const elements, graphNodes = 256, 100

// A benchCase is one operation. A batch of them is timed together.
type benchCase struct {
	name    string
	batch   int
	kernels int // that one operation runs
	run     func() error
}

// side is cugo's side. Its objects live until the process ends.
type side struct {
	s    *cuda.Stream
	k    *Kernels
	x, y *cuda.Buffer[float32]
	exec *graph.Exec
	a    float32
}

func newSide(dev *cuda.Device) (*side, error) {
	c, errs := &side{a: 1}, make([]error, 4)
	c.s, errs[0] = dev.NewStream()
	c.k, errs[1] = LoadKernels(dev)
	c.x, errs[2] = cuda.Alloc[float32](c.s, elements)
	c.y, errs[3] = cuda.Alloc[float32](c.s, elements)
	if err := cmp.Or(cmp.Or(errs...), cuda.Fill(c.s, c.x, 1), cuda.Fill(c.s, c.y, 0)); err != nil {
		return nil, err
	}
	g, err := graph.Capture(c.s, func(*cuda.Stream) (err error) {
		for range graphNodes {
			err = cmp.Or(err, c.launch())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.exec, err = g.Instantiate()
	return c, cmp.Or(err, g.Close())
}

func (c *side) launch() error {
	return c.k.Saxpy(c.s, cuda.Linear(elements), c.a, c.x, c.y, int32(elements))
}

func (c *side) wait() error { return c.s.Synchronize(context.Background()) }

func (c *side) cases() []benchCase {
	return []benchCase{
		// The batch is short enough not to fill the driver's queue.
		{"launch", 500, 1, func() error {
			return c.k.Saxpy(c.s, cuda.Linear(elements), c.a, c.x, c.y, int32(elements))
		}},
		{"launch-wait", 100, 1, func() error { return cmp.Or(c.launch(), c.wait()) }},
		{"replay", 20, graphNodes, func() error { return cmp.Or(c.exec.Launch(c.s), c.wait()) }},
		{"alloc", 500, 0, func() error {
			b, err := cuda.Alloc[byte](c.s, 1<<20)
			return cmp.Or(err, b.Close())
		}},
	}
}
