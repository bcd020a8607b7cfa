package main

import (
	"math"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
)

const (
	sweeps      = 40 // in a step; an even number ends in the buffer where it began
	quenchEvery = 25 // steps
)

// torch returns where the torch is in step t.
func torch(cells, t int) float64 { return float64(cells) * (0.5 + 0.4*math.Sin(float64(t)/20)) }

func quenched(t int) bool { return t%quenchEvery == quenchEvery-1 }

// A rod is temperatures on the GPU.
type rod struct {
	now, next *cuda.Buffer[float64]
	kernels   *Kernels
}

// newRod returns a rod whose parts belong to sc.
func newRod(sc *cuda.Scope, cells int) (*rod, error) {
	s := sc.Stream()
	kernels, err := LoadKernels(s.Device())
	if err != nil {
		return nil, err
	}
	_ = sc.Add(kernels)
	r := &rod{kernels: kernels}
	r.now, _ = cuda.Alloc[float64](s, cells)
	r.next, _ = cuda.Alloc[float64](s, cells)
	return r, sc.Err()
}

// step queues step t. Some steps end by quenching half of the rod, which gives
// their graph another shape.
func (r *rod) step(s *cuda.Stream, t int) error {
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	n := r.now.Len()
	from, to := r.now, r.next
	for range sweeps {
		_ = r.kernels.Diffuse(s, cuda.Linear(n), from, to, torch(n, t))
		from, to = to, from
	}
	if quenched(t) {
		_ = graph.Label(s, "quench", r.quench)
	}
	return sc.Err()
}

// quench queues the cooling of the rod's first half.
func (r *rod) quench(s *cuda.Stream) error {
	half, err := r.now.Slice(0, r.now.Len()/2)
	if err != nil {
		return err
	}
	return cuda.Fill(s, half, 0)
}

// onCPU computes the same.
func onCPU(n, steps int) []float64 {
	from, to := make([]float64, n), make([]float64, n)
	for t := range steps {
		at := torch(n, t)
		for range sweeps {
			for i := range n {
				to[i] = nextTemperature(from, i, at)
			}
			from, to = to, from
		}
		if quenched(t) {
			clear(from[:n/2])
		}
	}
	return from
}
