package main

import (
	"cmp"
	"errors"
	"math"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
)

//go:generate go tool cugo gen --arch compute_60 kernels.cu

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

func newRod(s *cuda.Stream, cells int) (*rod, error) {
	var r rod
	var errs [3]error
	r.now, errs[0] = cuda.Alloc[float64](s, cells)
	r.next, errs[1] = cuda.Alloc[float64](s, cells)
	r.kernels, errs[2] = LoadKernels(s.Device())
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return &r, nil
}

func (r *rod) Close() error { return errors.Join(r.now.Close(), r.next.Close(), r.kernels.Close()) }

func (r *rod) cool(s *cuda.Stream) error { return cuda.Fill(s, r.now, 0) }

// step queues step t. Some steps end by quenching half of the rod, which gives
// their graph another shape.
func (r *rod) step(s *cuda.Stream, t int) error {
	n, from, to := r.now.Len(), r.now, r.next
	for range sweeps {
		if err := r.kernels.Diffuse(s, cuda.Linear(n), int32(n), from, to, torch(n, t)); err != nil {
			return err
		}
		from, to = to, from
	}
	if !quenched(t) {
		return nil
	}
	half, err := r.now.Slice(0, n/2)
	return cmp.Or(err, graph.Label(s, "quench", func(s *cuda.Stream) error { return cuda.Fill(s, half, 0) }))
}

// onCPU computes the same.
func onCPU(n, steps int) []float64 {
	from, to := make([]float64, n), make([]float64, n)
	for t := range steps {
		at := torch(n, t)
		for range sweeps {
			for i := range n {
				to[i] = 0.5*from[i] + 0.25*(from[max(i-1, 0)]+from[min(i+1, n-1)]) + max(0, 1-math.Abs(float64(i)-at)/8)
			}
			from, to = to, from
		}
		if quenched(t) {
			clear(from[:n/2])
		}
	}
	return from
}
