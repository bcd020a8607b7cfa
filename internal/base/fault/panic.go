package fault

import (
	"fmt"
	"path"
	"strings"
)

// A PanicError is the panic of one thread of a Go kernel. Package cuda documents it.
type PanicError struct {
	Kernel        string // as in Go, such as "scale[float32]"
	Message       string // as in "runtime error: integer divide by zero"
	Block, Thread struct{ X, Y, Z int }
	Stack         []Frame // from the panic to the kernel
}

// A Frame is a place in a Go function.
type Frame struct {
	Func, File string
	Line       int
}

func (e *PanicError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s: panic: %s", e.Kernel, e.Message)
	if len(e.Stack) > 0 {
		fmt.Fprintf(&text, ", at %s:%d", path.Base(e.Stack[0].File), e.Stack[0].Line)
	}
	fmt.Fprintf(&text, ", in block (%d,%d,%d), thread (%d,%d,%d)", e.Block.X, e.Block.Y, e.Block.Z, e.Thread.X, e.Thread.Y, e.Thread.Z)
	if len(e.Stack) > 1 {
		for _, f := range e.Stack {
			fmt.Fprintf(&text, "\n\t%s, at %s:%d", f.Func, f.File, f.Line)
		}
	}
	return text.String()
}

// Unwrap returns [ErrPanic].
func (e *PanicError) Unwrap() error { return ErrPanic }
