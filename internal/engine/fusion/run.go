package fusion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// An Assignment is a tensor, and what to store in it, which has its type and broadcasts to its shape.
type Assignment struct {
	To   *strided.View
	From *Node
}

// Run queues assignments, as if all their right sides were computed first. It declares all the
// memory, so the operation has queued nothing yet. It refuses tensors that are closed or on
// another device, and destinations that cannot be written or overlap each other.
func Run(op *core.Op, assignments ...Assignment) error {
	for i, a := range assignments {
		if err := a.To.Err(); err != nil {
			return err
		}
		if err := a.To.Layout().CheckWritable(); err != nil {
			return err
		}
		for j, earlier := range assignments[:i] {
			if a.To.Place(a.From.Type.Size).Overlaps(earlier.To.Place(earlier.From.Type.Size)) {
				return fault.Invalidf("the destinations %d and %d overlap", j+1, i+1)
			}
		}
	}
	p := planFor(assignments, false)
	defer p.release()
	if err := p.declare(op); err != nil {
		return err
	}
	if p.overwritesInput() {
		p = planFor(assignments, true)
		defer p.release()
		if err := p.declare(op); err != nil {
			return err
		}
	}
	return p.queue(op)
}

// planFor plans assignments, with all the right sides put into temporaries first if staged is set.
func planFor(assignments []Assignment, staged bool) *plan {
	p, outputs := new(plan), make([]output, len(assignments))
	if staged {
		for i, a := range assignments {
			outputs[i] = output{p.temporary(a.From.Type, a.From.Shape), a.From}
		}
		p.assign(outputs...)
		for _, o := range outputs {
			p.remember(o.node, o.place)
		}
	}
	for i, a := range assignments {
		outputs[i] = output{p.given(a.To, a.From.Type, true), a.From}
	}
	p.assign(outputs...)
	return p
}

func (p *plan) declare(op *core.Op) error {
	for _, b := range p.buffers {
		if b.view == nil {
			continue
		}
		access := core.Read
		if b.written {
			access = core.Write
		}
		at, err := b.view.Use(op, access, b.elem.Size, b.elem.Real().Size)
		if err != nil {
			return err
		}
		b.addr = at.Addr
	}
	for _, s := range p.steps {
		if s.routine != nil && s.routine.Declare != nil {
			if err := s.routine.Declare(op); err != nil {
				return err
			}
		}
	}
	return nil
}

// overwritesInput reports whether a step would change an element that is yet to be read.
func (p *plan) overwritesInput() bool {
	for _, to := range p.buffers {
		for _, from := range p.buffers {
			if !to.written || from.written || from.view == nil || to.first == 0 || from.last < to.first ||
				!to.view.Place(to.elem.Size).Overlaps(from.view.Place(from.elem.Size)) {
				continue
			}
			if k := p.steps[to.first-1].kernel; from.last > to.first || k == nil || !k.inPlace(to, from) {
				return true
			}
		}
	}
	return false
}

// inPlace reports whether each element of one buffer that the kernel reads is the one of another
// that the same thread then writes.
func (k *kernel) inPlace(to, from *buffer) bool {
	for _, w := range k.accesses {
		for _, r := range k.accesses {
			if w.buffer == to && r.buffer == from && (to.elem.Size != from.elem.Size ||
				to.address(w.start) != from.address(r.start) || !(linear{steps: w.steps}).equal(linear{steps: r.steps})) {
				return false
			}
		}
	}
	return true
}

func (b *buffer) address(offset int) libcuda.CUdeviceptr {
	return b.addr + libcuda.CUdeviceptr(offset*b.elem.Size)
}

// queue runs the steps. A temporary takes over the memory of one that is finished with.
func (p *plan) queue(op *core.Op) (err error) {
	var held []*buffer // the last holder of each piece of memory
	for i, s := range p.steps {
		for _, b := range p.buffers {
			if b.first != i+1 || b.bytes == 0 {
				continue
			}
			if j := slices.IndexFunc(held, func(old *buffer) bool { return old.last <= i && old.bytes >= b.bytes }); j >= 0 {
				b.addr, b.bytes, held[j] = held[j].addr, held[j].bytes, b
			} else if b.addr, err = op.Scratch(b.bytes); err != nil {
				return err
			} else {
				held = append(held, b)
			}
		}
		if s.kernel != nil {
			err = s.kernel.queue(op)
		} else {
			err = s.routine.Run(op, placesOf(s.results), placesOf(s.inputs))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func placesOf(list []place) []strided.Place {
	places := make([]strided.Place, len(list))
	for i, at := range list {
		places[i] = strided.Place{Addr: at.address(at.Offset), Size: at.elem.Size, Layout: &strided.Layout{Shape: at.Shape, Strides: at.Strides}}
	}
	return places
}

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
	over := fmt.Sprintf("map of %d", rows)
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
