package main

import (
	"context"
	"math/rand/v2"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/nccl"
)

// A problem is to minimise |Ax - b|, where A is random and b is A·(1, 2, 3, ...) plus noise.
type problem struct {
	rows, cols, steps int
}

// shard returns some rows of A and of b. Each row has its own seed, so it is the
// same whichever rank has it.
func (p problem) shard(first, end int) (a, b []float64) {
	for row := first; row < end; row++ {
		r := rand.New(rand.NewPCG(1, uint64(row)))
		sum := 0.1 * r.NormFloat64()
		for j := range p.cols {
			a = append(a, r.NormFloat64())
			sum += a[len(a)-1] * float64(j+1)
		}
		b = append(b, sum)
	}
	return a, b
}

// solve does one rank's part, and returns x.
func (p problem) solve(ctx context.Context, c *nccl.Comm) ([]float64, error) {
	s, err := c.Device().NewStream()
	if err != nil {
		return nil, err
	}
	defer s.Close()
	sc := s.NewScope()
	defer sc.Close()
	s = sc.Stream()

	first, end := p.rows*c.Rank()/c.Size(), p.rows*(c.Rank()+1)/c.Size()
	hostA, hostB := p.shard(first, end)
	elements, _ := cuda.Upload(s, hostA)
	a := cublas.NewMatrix(elements, end-first, p.cols)
	b, _ := cuda.Upload(s, hostB)
	residual, _ := cuda.Alloc[float64](s, end-first)
	gradient, _ := cuda.Alloc[float64](s, p.cols)
	x, _ := cuda.Upload(s, make([]float64, p.cols))
	if err := sc.Err(); err != nil {
		return nil, err
	}

	// One step is x -= rate Aᵀ(Ax - b). Each rank computes the share of its own rows.
	vec := cublas.NewVector[float64]
	rate := 0.5 / float64(p.rows)
	g, err := graph.Capture(s, func(s *cuda.Stream) error {
		sc := s.NewScope()
		defer sc.Close()
		s = sc.Stream()

		_ = cuda.Copy(s, residual, b)
		_ = cublas.Gemv(s, 1, a, vec(x), -1, vec(residual))
		_ = cublas.Gemv(s, 1, a.T(), vec(residual), 0, vec(gradient))
		_ = nccl.AllReduce(s, c, gradient, gradient, nccl.Sum)
		_ = cublas.Axpy(s, -rate, vec(gradient), vec(x))
		return sc.Err()
	})
	if err != nil {
		return nil, err
	}
	defer g.Close()
	step, err := g.Instantiate()
	if err != nil {
		return nil, err
	}
	defer step.Close()
	for range p.steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := step.Launch(s); err != nil {
			return nil, err
		}
	}
	if err := s.Synchronize(ctx); err != nil {
		return nil, err
	}
	return cuda.Download(s, x)
}
