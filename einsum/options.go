package einsum

import (
	"errors"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcutensor"
)

// An Engine is what does a plan's steps.
type Engine int32

// The engines.
const (
	// Auto is CuTENSOR if that library is installed, and CuBLAS if it is not and for any
	// step that it refuses.
	Auto Engine = iota
	// CuTENSOR contracts operands where they are.
	CuTENSOR
	// CuBLAS multiplies strided batches of matrices. Kernels of this module's permute the
	// operands whose strides do not allow that, and do sums and small or thin products.
	CuBLAS
)

func (e Engine) String() string { return core.EnumName(e, "Engine", "auto", "cuTENSOR", "cuBLAS") }

// An Option changes how a [Plan] computes.
type Option func(*settings)

type settings struct {
	engine     Engine
	tf32, tune bool
	pick       func(methods int) int // for tests, in place of the cheapest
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

// resolve checks the engine, and makes it CuBLAS if there is no other.
func (s *settings) resolve() error {
	if s.engine < Auto || s.engine > CuBLAS {
		return core.Invalidf("%s is unknown", s.engine)
	}
	if s.engine == CuBLAS {
		return nil
	}
	_, err := libcutensor.GetVersion()
	if s.engine == Auto && errors.Is(err, ffi.ErrNoLibrary) {
		s.engine, err = CuBLAS, nil
	}
	return err
}
