package einsum

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/sys/libcutensor"
)

// An Engine is what does a plan's steps.
type Engine int32

// The engines.
const (
	// Auto is CuBLAS. Under [WithAutotune] it is CuTENSOR for each step that that library,
	// if it is installed, does faster. Without that option cuTENSOR is not loaded.
	Auto Engine = iota
	// CuTENSOR contracts operands where they are.
	CuTENSOR
	// CuBLAS multiplies large matrices with that library, after permuting the operands whose
	// strides do not allow that. Kernels of this module's do sums, scalings, outer products,
	// and products that are small or thin or have many short axes.
	CuBLAS
)

func (e Engine) String() string { return option.EnumName(e, "Engine", "auto", "cuTENSOR", "cuBLAS") }

// An Option changes how a [Plan] computes.
type Option func(*settings)

type settings struct {
	engine     Engine
	tf32, tune bool
	pick       func([]*method) int // for tests, in place of the cheapest
}

// WithEngine forces an engine. What that lacks or refuses is then an error.
func WithEngine(e Engine) Option { return func(s *settings) { s.engine = e } }

// WithTF32 lets products of float32 or complex64 round their inputs to 10 bits of
// fraction, to use tensor cores. Other types ignore it.
func WithTF32() Option { return func(s *settings) { s.tf32 = true } }

// WithAutotune times up to 16 ways to do each step, from both engines unless one is
// forced, and keeps the fastest. [NewPlan] then waits for its stream, as does a first run
// with other strides or alignment. During a capture nothing is timed.
func WithAutotune() Option { return func(s *settings) { s.tune = true } }

// check fails if the engine is unknown, or is cuTENSOR and that is missing.
func (s *settings) check() (err error) {
	switch s.engine {
	case Auto, CuBLAS:
	case CuTENSOR:
		_, err = libcutensor.GetVersion()
	default:
		err = fault.Invalidf("%s is unknown", s.engine)
	}
	return err
}
