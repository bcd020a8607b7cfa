// Package fault has the errors that all the safe packages share, so that a failure of one
// kind matches one sentinel, whichever package it came from.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// These are documented where package cuda exports them.
var (
	ErrClosed     = errors.New("closed")
	ErrInvalid    = errors.New("invalid argument")
	ErrCapturing  = errors.New("not allowed during a capture")
	ErrInCallback = errors.New("not allowed in a host callback")
	ErrFatal      = errors.New("fatal device error")
	ErrPanic      = errors.New("a kernel panicked")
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
	if fatal, ok := errors.AsType[*FatalError](err); ok {
		fatal.Reported.Store(true)
	}
	return &Error{op, Unnamed(err)}
}

// A FatalError is the reason why a device is lost. The reaper, or a Close, may be
// the first to see it, so it notes when an operation has passed it on.
type FatalError struct {
	Err      error
	Reported atomic.Bool
}

func (e *FatalError) Error() string { return e.Err.Error() }

func (e *FatalError) Unwrap() error { return e.Err }

// Unnamed returns err without the name of its operation.
func Unnamed(err error) error {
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

// Closed is the error for an object that is used after its Close.
func Closed(what string) error { return Errorf(ErrClosed, "the %s is closed", what) }

// Capturing is the error for an action that a graph cannot hold.
func Capturing(what string) error {
	return Errorf(ErrCapturing, "%s is not allowed during a capture", what)
}

// Panic turns a panic into an error with its stack. It must be called by the deferred function that recovered value.
func Panic(who string, value any) error {
	if err, ok := value.(error); ok {
		return fmt.Errorf("%s panicked: %w\n%s", who, err, debug.Stack())
	}
	return fmt.Errorf("%s panicked: %v\n%s", who, value, debug.Stack())
}
