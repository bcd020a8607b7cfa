package fusion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/strided"
)

// Explain returns a line for each kernel or routine that evaluating some nodes together into new tensors takes.
func Explain(nodes ...*Node) (lines []string) {
	p, outputs := new(plan), make([]output, len(nodes))
	for i, n := range nodes {
		outputs[i] = output{p.temporary(n.Type, n.Shape), n}
	}
	defer p.release()
	p.assign(outputs...)
	for _, s := range p.steps {
		if s.kernel == nil {
			lines = append(lines, fmt.Sprintf("%s to %s", s.routine.Name, strided.Format(s.results[0].Shape)))
		} else {
			lines = append(lines, s.kernel.String())
		}
	}
	return lines
}

func (k *kernel) String() string {
	rows, length, loads := 1, 1, 0
	for i, a := range k.axes {
		if i < k.outer {
			rows *= a.extent
		} else {
			length *= a.extent
		}
	}
	for _, in := range k.code {
		loads += bit(in.operation == load && k.accesses[in.number].buffer != nil)
	}
	over := fmt.Sprintf("map of %d", rows*length)
	if k.side > 0 {
		over += " in tiles"
	}
	if k.inner != nil {
		over = fmt.Sprintf("reduction of %d × %d", rows, length)
	}
	if k.parts > 1 {
		over += fmt.Sprintf(" in %d parts", k.parts)
	}
	return fmt.Sprintf("%s, %d in and %d out: %s", over, loads, len(k.outputs), strings.Join(k.functions(), ", "))
}

// functions returns the names of what the kernel computes, each once.
func (k *kernel) functions() (names []string) {
	for _, in := range k.code {
		name := ""
		switch {
		case in.operation == reduce:
			name = "reduce by " + in.fn.Name
		case in.operation == check:
			name = "gather"
		case in.fn != nil:
			name = in.fn.Name
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return []string{"copy"}
	}
	return names
}
