package cutensor

import (
	"fmt"
	"sync"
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

// outcomes are the devices' plan caches. cuTENSOR has one of its own, but version 2.5 cannot
// read back a file that has some of its default choices.
var outcomes = struct {
	sync.Mutex
	of map[*core.Device]map[string]outcome
}{of: map[*core.Device]map[string]outcome{}}

func withOutcomes(dev *core.Device, f func(map[string]outcome)) {
	outcomes.Lock()
	defer outcomes.Unlock()
	if outcomes.of[dev] == nil {
		outcomes.of[dev] = map[string]outcome{}
	}
	f(outcomes.of[dev])
}

func remember(known map[string]outcome, problem string, o outcome) {
	delete(known, problem)
	for other := range known {
		if len(known) < mostOutcomes {
			break
		}
		delete(known, other)
	}
	known[problem] = o
}

// tuned returns the fastest of the plan's candidates.
func (c *call) tuned(problem *tensorop.Problem, s tensorop.Settings) (k *kernel, err error) {
	name := fmt.Sprintf("%s; %d %d %d %t", problem.String(), int32(c.plan.Algorithm), c.plan.WorkspaceLimit, c.plan.Candidates, c.plan.JIT)
	var best outcome
	var found bool
	withOutcomes(c.op.Device(), func(known map[string]outcome) { best, found = known[name] })
	if found {
		k, err = c.newKernel(problem, best.apply(s))
	}
	if !found || tensorop.Refused(err) {
		if k, best, err = c.fastest(problem, s); err == nil {
			withOutcomes(c.op.Device(), func(known map[string]outcome) { remember(known, name, best) })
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
	if err := c.op.NotCaptured("timing a plan's candidates (use the plan once beforehand)"); err != nil {
		return nil, best, err
	}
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
	args.Result = room + libcuda.CUdeviceptr(workspace)
	for i := 0; i < len(kernels) && err == nil; i++ {
		tried[i].Time, err = library.Measure(c.op, func() error { return kernels[i].Run(c.op, args, room) })
		if winner == nil || tried[i].Time < best.Time {
			winner, best = kernels[i], tried[i]
		}
	}
	best.Timed = len(kernels)
	return winner, best, err
}
