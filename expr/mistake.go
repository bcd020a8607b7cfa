package expr

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/cugo/cugo/internal/base/typed"
)

// A mistake is an expression that could not be built.
type mistake[T any] struct{ err *sourceError }

func (m mistake[T]) Shape() []int              { return nil }
func (m mistake[T]) Err() error                { return m.err }
func (m mistake[T]) Operand() typed.Operand[T] { return typed.OperandOf[T](m.err) }

// A sourceError is an error in building an expression, with the call that caused it.
type sourceError struct {
	op, file string
	line     int
	err      error
}

func (e *sourceError) Error() string {
	return fmt.Sprintf("%s at %s:%d: %v", e.op, e.file, e.line, e.err)
}

func (e *sourceError) Unwrap() error { return e.err }

// ownPrefix begins the runtime's name for each function of this package.
var ownPrefix = reflect.TypeFor[sourceError]().PkgPath() + "."

// locate adds to err the function of this package that the program has called, and the place of
// that call, unless err has them. Both come from the stack, so calls that succeed pay nothing for them.
func locate(err error) *sourceError {
	e, located := errors.AsType[*sourceError](err)
	if located {
		return e
	}
	e = &sourceError{err: err}
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for {
		frame, _ := frames.Next()
		name, own := strings.CutPrefix(frame.Function, ownPrefix)
		if !own {
			e.file, e.line = frame.File, frame.Line
			return e
		}
		e.op = "expr." + strings.TrimSuffix(name, "[...]")
	}
}
