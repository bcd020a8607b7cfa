package cublas

import (
	"sync"
	"time"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/library"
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
	// TF32 gives [WithTF32] to every call with this plan.
	TF32 bool
	// WorkspaceLimit is the most device memory that an algorithm may need, in bytes. 0
	// means 32 MiB, or 4 before compute capability 9.0, and a negative number none.
	WorkspaceLimit int
	// Candidates, if more than 1, is how many of cuBLASLt's suggestions to time, up to
	// 64. The first use with a new shape then waits for its stream, and cannot be captured.
	Candidates int

	choices library.Cache[choice]
	mu      sync.Mutex // guards last
	last    Choice
}

// defaultPlan serves the calls that have no plan.
var defaultPlan Plan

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

const mostCandidates = 64

func (p *Plan) check() error {
	switch {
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

// noteChoice keeps a choice for [Plan.LastChoice].
func (p *Plan) noteChoice(ch Choice) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = ch
}
