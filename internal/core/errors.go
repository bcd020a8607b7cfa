package core

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/cugo/cugo/sys/libcuda"
)

// These are documented where package cuda exports them.
var (
	ErrClosed     = errors.New("closed")
	ErrInvalid    = errors.New("invalid argument")
	ErrCapturing  = errors.New("not allowed during a capture")
	ErrInCallback = errors.New("not allowed in a host callback")
	ErrFatal      = errors.New("fatal device error")
	ErrNoDevice   = errors.New("no usable GPU")
)

// Error is the error of every operation of the safe packages.
type Error struct {
	Op  string // as in "cuda.Alloc"
	Err error
}

func (e *Error) Error() string { return e.Op + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Wrap names the operation in err, if there is an error. An operation that is
// built from another takes over its error.
func Wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	if fatal, ok := errors.AsType[*fatalError](err); ok {
		fatal.reported.Store(true)
	}
	return &Error{op, unnamed(err)}
}

// A fatalError is the reason why a device is lost. The reaper, or a Close, may be
// the first to see it, so it notes when an operation has passed it on.
type fatalError struct {
	error
	reported atomic.Bool
}

func (e *fatalError) Unwrap() error { return e.error }

func unnamed(err error) error {
	if named, ok := err.(*Error); ok { //nolint:errorlint // Only the outermost name goes.
		return named.Err
	}
	return err
}

// A kindError matches a sentinel without repeating its text.
type kindError struct {
	kind, detail error
}

func (e *kindError) Error() string { return e.detail.Error() }

func (e *kindError) Unwrap() []error { return []error{e.kind, e.detail} }

// Errorf is fmt.Errorf for an error that also matches kind.
func Errorf(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Errorf(format, args...)}
}

// Invalidf returns an error that matches [ErrInvalid].
func Invalidf(format string, args ...any) error { return Errorf(ErrInvalid, format, args...) }

// Unset is the error for a nil or zero object.
func Unset(what string) error { return Invalidf("the %s is nil or was never created", what) }

func closedError(what string) error { return Errorf(ErrClosed, "the %s is closed", what) }

func capturingError(what string) error {
	return Errorf(ErrCapturing, "%s is not allowed during a capture", what)
}

// panicError must be called by the deferred function that recovered value.
func panicError(who string, value any) error {
	if err, ok := value.(error); ok {
		return fmt.Errorf("%s panicked: %w\n%s", who, err, debug.Stack())
	}
	return fmt.Errorf("%s panicked: %v\n%s", who, value, debug.Stack())
}

// isSticky reports whether err is a status after which the context is lost.
func isSticky(err error) bool {
	status, _ := errors.AsType[libcuda.CUresult](err)
	switch status {
	case libcuda.CUDA_ERROR_ILLEGAL_ADDRESS, libcuda.CUDA_ERROR_LAUNCH_TIMEOUT, libcuda.CUDA_ERROR_ASSERT,
		libcuda.CUDA_ERROR_HARDWARE_STACK_ERROR, libcuda.CUDA_ERROR_ILLEGAL_INSTRUCTION,
		libcuda.CUDA_ERROR_MISALIGNED_ADDRESS, libcuda.CUDA_ERROR_INVALID_ADDRESS_SPACE,
		libcuda.CUDA_ERROR_INVALID_PC, libcuda.CUDA_ERROR_LAUNCH_FAILED, libcuda.CUDA_ERROR_TENSOR_MEMORY_LEAK,
		libcuda.CUDA_ERROR_ECC_UNCORRECTABLE, libcuda.CUDA_ERROR_NVLINK_UNCORRECTABLE,
		libcuda.CUDA_ERROR_CONTAINED, libcuda.CUDA_ERROR_EXTERNAL_DEVICE,
		libcuda.CUDA_ERROR_MPS_CLIENT_TERMINATED, libcuda.CUDA_ERROR_CONTEXT_IS_DESTROYED:
		return true
	}
	return false
}
