package cutensor

import (
	"fmt"
	"time"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/sys/libcuda"
)

// An outcome is the fastest of a problem's candidates, as a plan cache's file has it.
type outcome struct {
	Algorithm Algorithm     `json:"algorithm"`
	Rank      int           `json:"rank"`
	Timed     int           `json:"timed"`
	Time      time.Duration `json:"nanoseconds"`
}

func (o outcome) apply(s tensorop.Settings) tensorop.Settings {
	s.Algorithm, s.Rank = algorithms[o.Algorithm], o.Rank
	return s
}

const mostOutcomes = 4096

// planCaches have the outcomes of each device's tunings. cuTENSOR has such a cache of its own, but
// version 2.5 cannot read back a file that has some of its default choices.
var planCaches library.PerDevice[library.Cache[outcome]]

func planCache(dev *core.Device) *library.Cache[outcome] {
	cache, _ := planCaches.Get(dev, func(cache *library.Cache[outcome]) error {
		cache.Size = mostOutcomes
		return nil
	})
	return cache
}

// tuned returns the fastest of the plan's candidates.
func (c *call) tuned(problem *tensorop.Problem, s tensorop.Settings) (k *kernel, err error) {
	// Saved caches have this key, so its form must not change.
	key := fmt.Appendf(nil, "%s; %d %d %d %t", problem.String(), int32(c.plan.Algorithm), c.plan.WorkspaceLimit, c.plan.Candidates, c.plan.JIT)
	cache := planCache(c.op.Device())
	best, found := cache.Get(key)
	if found {
		k, err = c.newKernel(problem, best.apply(s))
	}
	if !found || tensorop.Refused(err) {
		k, best, err = c.fastest(problem, s)
		if err == nil {
			cache.Set(key, best)
		}
	}
	if err != nil {
		return nil, err
	}
	k.Timed, k.Time = best.Timed, best.Time
	return k, nil
}

// candidate returns the i-th kernel to try. Each of the two models misses some that the other finds.
func (c *call) candidate(i int) outcome {
	if c.plan.Algorithm == DefaultAlgorithm && c.kind >= tensorop.Contraction {
		return outcome{Algorithm: []Algorithm{DefaultAlgorithm, Patient}[i%2], Rank: i / 2}
	}
	return outcome{Algorithm: c.plan.Algorithm, Rank: i}
}

// fastest runs each candidate into scratch memory, so that the result stays as it is.
func (c *call) fastest(problem *tensorop.Problem, s tensorop.Settings) (winner *kernel, best outcome, err error) {
	var kernels []*kernel
	var tried []outcome
	defer func() {
		for _, k := range kernels {
			if k != winner {
				k.Release()
			}
		}
	}()
	workspace := 0
	for i := range c.plan.Candidates {
		k, err := c.newKernel(problem, c.candidate(i).apply(s))
		if err == nil {
			kernels, tried, workspace = append(kernels, k), append(tried, c.candidate(i)), max(workspace, k.Choice.Workspace)
		} else if i == 0 || !tensorop.Refused(err) {
			return nil, best, err
		}
	}
	result := problem.Operands[len(problem.Operands)-1]
	reach, args := 1, c.args
	for _, m := range result.Modes {
		reach += (m.Extent - 1) * m.Stride
	}
	workspace = (workspace + 255) / 256 * 256
	room, err := c.op.Scratch(workspace + reach*result.Type.Size)
	if err != nil {
		return nil, best, err
	}
	args.Result = room + libcuda.CUdeviceptr(workspace)
	w, err := library.Fastest(c.op, len(kernels), func(i int) error { return kernels[i].Run(c.op, args, room) }, nil)
	if err != nil {
		return nil, best, err
	}
	best = tried[w.Index]
	best.Timed, best.Time = w.Timed, w.Time
	return kernels[w.Index], best, nil
}
