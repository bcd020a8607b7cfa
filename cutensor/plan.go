package cutensor

import (
	"sync/atomic"
	"time"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/engine/tensorop"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/library"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// An Option changes how an operation is computed.
type Option struct {
	plan      *Plan
	precision Precision
	tf32      bool
}

// WithPlan has p choose the operation's kernel, and remember it. A nil p changes nothing.
func WithPlan(p *Plan) Option { return Option{plan: p} }

// WithTF32 lets a contraction of float32 or complex64 round its inputs to 10 bits of
// fraction, to use tensor cores. Other types and operations ignore it.
func WithTF32() Option { return Option{tf32: true} }

// WithPrecision sets the least precision of the arithmetic, whatever [WithTF32] allows. An
// operation that lacks that precision fails.
func WithPrecision(p Precision) Option { return Option{precision: p} }

// A Precision is the format in which an operation multiplies. Contractions and reductions
// take any that is no wider than their type's own, and may use a wider one. Element-wise
// operations take only the default and, for a 16-bit float, its own.
type Precision int32

// The precisions.
const (
	// DefaultPrecision is FP64 if an operand is float64 or complex128, and otherwise FP32.
	DefaultPrecision = Precision(tensorop.Natural)
	FP16             = Precision(tensorop.FP16)
	BF16             = Precision(tensorop.BF16)
	TF32             = Precision(tensorop.TF32)   // 10 bits of fraction, on tensor cores
	TF32x3           = Precision(tensorop.TF32x3) // three such products, for nearly FP32
	FP32             = Precision(tensorop.FP32)
	FP64             = Precision(tensorop.FP64)
)

func (p Precision) String() string {
	return option.EnumName(p, "Precision", "DefaultPrecision", "FP16", "BF16", "TF32", "TF32x3", "FP32", "FP64")
}

// An Algorithm is a way to do a contraction. Other operations ignore it.
type Algorithm int32

// The algorithms.
const (
	DefaultAlgorithm Algorithm = iota // what a quick model of performance picks
	Patient                           // what a better model picks, in some milliseconds
	GETT                              // one kernel, on the operands where they are
	TGETT                             // the same, after transposing one input
	TTGT                              // transposes around a matrix product
)

var algorithms = [...]ct.Algo{ct.CUTENSOR_ALGO_DEFAULT, ct.CUTENSOR_ALGO_DEFAULT_PATIENT, ct.CUTENSOR_ALGO_GETT, ct.CUTENSOR_ALGO_TGETT, ct.CUTENSOR_ALGO_TTGT}

func (a Algorithm) String() string {
	return option.EnumName(a, "Algorithm", "DefaultAlgorithm", "Patient", "GETT", "TGETT", "TTGT")
}

// A Plan says how operations choose their kernels, and remembers the choice for each
// problem, up to 256 of them. A problem is an operation with its operands' types, layouts
// and alignment, so a plan never runs a kernel on operands that it does not suit.
//
// The zero value is ready to use, and needs no Close. Set its fields before its first
// use; then any stream and goroutine may share it.
type Plan struct {
	Algorithm Algorithm
	// WorkspaceLimit is the most device memory that a kernel may need, in bytes. 0 leaves
	// it to cuTENSOR, and a negative number means none. Only the need is allocated.
	WorkspaceLimit int
	// Candidates, if more than 1, is how many kernels to time, up to 64. The first call
	// with a problem then waits for its stream and cannot be captured, unless the device's
	// plan cache has the outcome; see [SavePlanCache].
	Candidates int
	// JIT lets cuTENSOR compile a kernel for each contraction, which takes seconds. The
	// first call with a problem then cannot be captured.
	JIT bool

	choices library.Cache[*kernel]
	last    atomic.Pointer[kernel]
}

// oneShot serves the calls that have no plan.
var oneShot Plan

// A Choice describes the kernel that a [Plan] has chosen.
type Choice struct {
	Workspace int           // in bytes
	Timed     int           // how many candidates were timed
	Time      time.Duration // of the fastest, if any were
}

// LastChoice returns the choice for the plan's latest call.
func (p *Plan) LastChoice() Choice {
	if p == nil || p.last.Load() == nil {
		return Choice{}
	}
	return p.last.Load().Choice
}

const mostCandidates = 64

func (p *Plan) check() error {
	switch {
	case p.Algorithm < 0 || int(p.Algorithm) >= len(algorithms):
		return fault.Invalidf("the plan has the unknown %s", p.Algorithm)
	case p.Candidates < 0 || p.Candidates > mostCandidates:
		return fault.Invalidf("the plan has %d candidates, not 0 to %d", p.Candidates, mostCandidates)
	}
	return nil
}

type kernel struct {
	*tensorop.Plan
	Choice
}

// kernel returns the plan's kernel for the call's problem.
func (c *call) kernel(problem *tensorop.Problem) (k *kernel, err error) {
	p := c.plan
	c.key = problem.AppendKey(library.AppendKey(c.key[:0], c.op.Device().Ordinal))
	k, known := p.choices.Get(c.key)
	if !known {
		s := tensorop.Settings{Algorithm: algorithms[p.Algorithm], JIT: p.JIT, Limit: p.WorkspaceLimit}
		if p.JIT {
			// cuTENSOR opens NVRTC by name, and so gets this copy, which leaves signals alone.
			_, _ = ffi.NVRTC.Load()
		}
		switch {
		case problem.Kind == tensorop.SparseContraction:
			k, err = c.newKernel(problem, tensorop.Settings{Limit: s.Limit})
		case p.Candidates > 1:
			k, err = c.tuned(problem, s)
		default:
			k, err = c.newKernel(problem, s)
		}
		if err != nil {
			return nil, err
		}
		k = p.choices.Add(c.key, k)
	}
	p.last.Store(k)
	return k, nil
}

func (c *call) newKernel(problem *tensorop.Problem, s tensorop.Settings) (*kernel, error) {
	plan, err := tensorop.NewPlan(c.op, problem, s)
	if err != nil {
		return nil, err
	}
	return &kernel{plan, Choice{Workspace: plan.Workspace()}}, nil
}
