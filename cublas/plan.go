package cublas

import (
	"sync"
	"time"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	lt "github.com/cugo/cugo/sys/libcublaslt"
)

// An Activation is the function that a [Plan] applies to each element of a result.
type Activation int32

// The activations.
const (
	Identity Activation = iota
	ReLU
	GELU // by its approximation with tanh
)

func (a Activation) String() string {
	return option.EnumName(a, "Activation", "Identity", "ReLU", "GELU")
}

// A Plan says how [Matmul] computes, and remembers the algorithm that it has chosen for
// each shape, layout and alignment of its operands, up to 256 of them.
//
// The zero value is ready to use, and needs no Close. Set its fields before its first
// use; then any stream and goroutine may share it.
type Plan struct {
	Activation Activation
	// TF32 is as [WithTF32].
	TF32 bool
	// WorkspaceLimit is the most device memory that an algorithm may need, in bytes. 0
	// means 32 MiB, or 4 before compute capability 9.0, and a negative number none.
	WorkspaceLimit int
	// Candidates, if more than 1, is how many of cuBLASLt's suggestions to time, up to
	// 64. The first use with a new shape then waits for its stream, and cannot be captured.
	Candidates int

	mu      sync.Mutex
	choices map[problem]choice
	last    Choice
}

// A Choice describes the algorithm that a [Plan] has chosen.
type Choice struct {
	Workspace int           // in bytes
	Timed     int           // how many candidates were timed
	Time      time.Duration // of the fastest, if any were
}

type choice struct {
	Choice
	algo  lt.MatmulAlgo
	found bool
}

// LastChoice returns the choice for the latest product that the plan was used for.
func (p *Plan) LastChoice() Choice {
	if p == nil {
		return Choice{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

const mostChoices, mostCandidates = 256, 64

func (p *Plan) check() error {
	switch {
	case p == nil:
		return fault.Unset("plan")
	case p.Activation < Identity || p.Activation > GELU:
		return fault.Invalidf("the plan has the unknown %s", p.Activation)
	case p.Candidates < 0 || p.Candidates > mostCandidates:
		return fault.Invalidf("the plan has %d candidates, not 0 to %d", p.Candidates, mostCandidates)
	}
	return nil
}

func (p *Plan) workspaceLimit(dev *core.Device) int {
	if p.WorkspaceLimit == 0 {
		return matrixLevel.workspaceSize(dev)
	}
	return max(p.WorkspaceLimit, 0)
}

func (p *Plan) recall(key *problem) (choice, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ch, known := p.choices[*key]
	if ch.found {
		p.last = ch.Choice
	}
	return ch, known
}

func (p *Plan) remember(key *problem, ch choice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.choices == nil {
		p.choices = map[problem]choice{}
	}
	for other := range p.choices {
		if len(p.choices) < mostChoices {
			break
		}
		delete(p.choices, other)
	}
	if p.choices[*key] = ch; ch.found {
		p.last = ch.Choice
	}
}
