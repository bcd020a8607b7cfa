package main

import (
	"cmp"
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
	defer s.Close() //nolint:staticcheck // Closing nil is allowed.
	// A call on a nil object is an error, not a panic, so one check at the end will do.
	var owned []*cuda.Buffer[float64]
	defer func() {
		for _, b := range owned {
			_ = b.Close()
		}
	}()
	upload := func(data []float64) *cuda.Buffer[float64] {
		b, uploadErr := cuda.Upload(s, data)
		owned, err = append(owned, b), cmp.Or(err, uploadErr)
		return b
	}
	hostA, hostB := p.shard(p.rows*c.Rank()/c.Size(), p.rows*(c.Rank()+1)/c.Size())
	a, b, residual := cublas.NewMatrix(upload(hostA), len(hostB), p.cols), upload(hostB), upload(hostB)
	x, gradient := upload(make([]float64, p.cols)), upload(make([]float64, p.cols))
	if err != nil {
		return nil, err
	}

	vec, rate := cublas.NewVector[float64], 0.5/float64(p.rows)
	g, err := graph.Capture(s, func(s *cuda.Stream) error {
		return cmp.Or(
			cuda.Copy(s, residual, b),
			cublas.Gemv(s, 1, a, vec(x), -1, vec(residual)),           // Ax - b, for our rows
			cublas.Gemv(s, 1, a.T(), vec(residual), 0, vec(gradient)), // their share of the gradient
			nccl.AllReduce(s, c, gradient, gradient, nccl.Sum),
			cublas.Axpy(s, -rate, vec(gradient), vec(x)),
		)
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
		if err := cmp.Or(ctx.Err(), step.Launch(s)); err != nil {
			return nil, err
		}
	}
	if err := s.Synchronize(ctx); err != nil {
		return nil, err
	}
	return cuda.Download(s, x)
}
