package oracle

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/testutil/oracle/twin"
)

// samePanic checks the result of a wait. A device reports one thread's panic, and any will do.
func samePanic(result error, panics map[twin.Position]twin.Panic) error {
	got, ok := errors.AsType[*cuda.PanicError](result)
	if !ok {
		for at, p := range panics {
			return errors.Join(result, fmt.Errorf("no panic is reported, and in Go %v panics: %s, at %v", at, p.Message, lines(p.Stack)))
		}
		return result
	}
	want, ok := panics[twin.Position{Block: got.Block, Thread: got.Thread}]
	switch {
	case !ok:
		return fmt.Errorf("%w\nbut in Go that thread does not panic", got)
	case got.Message != want.Message || !slices.Equal(lines(got.Stack), lines(want.Stack)):
		return fmt.Errorf("%w\nbut in Go the panic is: %s, at %v", got, want.Message, lines(want.Stack))
	}
	return nil
}

// lines returns the places of a stack that are in the kernel's own folder. Elsewhere, Go has
// frames of the runtime and lacks those of the functions that it turns into instructions.
func lines(stack []cuda.Frame) (places []string) {
	for _, f := range stack {
		if path.Dir(f.File) == path.Dir(stack[len(stack)-1].File) {
			places = append(places, fmt.Sprint(path.Base(f.File), ":", f.Line))
		}
	}
	return places
}
