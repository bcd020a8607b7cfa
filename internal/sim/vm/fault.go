package vm

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/cugo/cugo/internal/ptx"
	"github.com/cugo/cugo/sys/libcuda"
)

// A faultError is an error in a running kernel.
type faultError struct {
	Status libcuda.CUresult
	text   string
}

func (f *faultError) Error() string { return f.Status.String() + ": " + f.text }

func (f *faultError) Unwrap() error { return f.Status }

// fault ends the kernel, over what a lane did in the step before w.pc.
func (w *warp) fault(lane int, status libcuda.CUresult, format string, args ...any) {
	const mostCallers = 10
	m, at := w.Kernel.module, group{frame: w.frame, pc: w.pc}.source()
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %s, block %s, thread %s, %s: ", readable(w.Kernel.Name), w.index, w.thread(lane), m.place(at))
	fmt.Fprintf(&text, format, args...)
	fmt.Fprintf(&text, "\n\t%s", m.line(at.Line))
	for f := w.frame; f.parent != nil && w.frame.depth-f.depth < mostCallers; f = f.parent {
		fmt.Fprintf(&text, "\n\tin %s, called from %s", readable(f.fn.tree.Name), m.place(group{frame: f.parent, pc: f.returnPC}.source()))
	}
	panic(&faultError{status, text.String()})
}

// source returns the instruction before the group's next step.
func (g group) source() *ptx.Instr { return g.frame.fn.code[g.pc-1].source }

func (w *warp) thread(lane int) Dim { return w.Block.index(w.id*WarpSize + lane) }

// place returns an instruction's line and, if the PTX has it, that of its source.
func (m *Module) place(in *ptx.Instr) string {
	text := fmt.Sprint("PTX line ", in.Line)
	if in.Loc == nil {
		return text
	}
	position := func(l *ptx.Loc) string { return fmt.Sprintf("%s:%d", m.files[l.File], l.Line) }
	outer := in.Loc
	for outer.InlinedAt != nil {
		outer = outer.InlinedAt
	}
	if outer != in.Loc {
		return fmt.Sprintf("%s (%s, inlined at %s)", text, position(in.Loc), position(outer))
	}
	return fmt.Sprintf("%s (%s)", text, position(in.Loc))
}

// readable returns the C++ name of a symbol.
func readable(symbol string) string {
	name := demangle.Filter(symbol, demangle.NoParams)
	if _, local, ok := strings.Cut(name, ")::"); ok {
		return local
	}
	return name
}
