package fusion

import (
	"slices"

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
	at, err := p.declare(op)
	if err == nil && p.overwritesInput(at) {
		p = planFor(assignments, true)
		defer p.release()
		at, err = p.declare(op)
	}
	if err != nil {
		return err
	}
	return p.queue(op, at, op.Scratch)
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

func (p *plan) declare(op *core.Op) (addresses, error) {
	at := make(addresses, len(p.buffers))
	for _, b := range p.buffers {
		if b.view == nil {
			continue
		}
		access := core.Read
		if b.written {
			access = core.Write
		}
		used, err := b.view.Use(op, access, b.elem.Size, b.elem.Real().Size)
		if err != nil {
			return nil, err
		}
		at[b.number] = used.Addr
	}
	for _, s := range p.steps {
		if s.routine != nil && s.routine.Declare != nil {
			if err := s.routine.Declare(op); err != nil {
				return nil, err
			}
		}
	}
	return at, nil
}

// overwritesInput reports whether a step would change an element that is yet to be read.
func (p *plan) overwritesInput(at addresses) bool {
	for _, to := range p.buffers {
		for _, from := range p.buffers {
			if !to.written || from.written || from.view == nil || to.first == 0 || from.last < to.first ||
				!to.view.Place(to.elem.Size).Overlaps(from.view.Place(from.elem.Size)) {
				continue
			}
			if k := p.steps[to.first-1].kernel; from.last > to.first || k == nil || !k.inPlace(to, from, at) {
				return true
			}
		}
	}
	return false
}

// inPlace reports whether each element of one buffer that the kernel reads is the one of another
// that the same thread then writes.
func (k *kernel) inPlace(to, from *buffer, at addresses) bool {
	for _, w := range k.accesses {
		for _, r := range k.accesses {
			if w.buffer == to && r.buffer == from && (to.elem.Size != from.elem.Size ||
				at.of(to, w.start) != at.of(from, r.start) || !(linear{steps: w.steps}).equal(linear{steps: r.steps})) {
				return false
			}
		}
	}
	return true
}

// queue runs the steps. A temporary takes over the memory of one that is finished with.
func (p *plan) queue(op *core.Op, at addresses, allocate func(bytes int) (libcuda.CUdeviceptr, error)) (err error) {
	type piece struct {
		bytes  int
		holder *buffer
	}
	held := make([]piece, 0, 8)
	for i, s := range p.steps {
		for _, b := range p.buffers {
			if b.first != i+1 || b.bytes == 0 {
				continue
			}
			if j := slices.IndexFunc(held, func(old piece) bool { return old.holder.last <= i && old.bytes >= b.bytes }); j >= 0 {
				at[b.number], held[j].holder = at[held[j].holder.number], b
			} else if at[b.number], err = allocate(b.bytes); err != nil {
				return err
			} else {
				held = append(held, piece{b.bytes, b})
			}
		}
		if s.kernel != nil {
			err = s.kernel.queue(op, at)
		} else {
			err = s.routine.Run(op, at.places(s.results), at.places(s.inputs))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (list addresses) places(of []place) []strided.Place {
	places := make([]strided.Place, len(of))
	for i, at := range of {
		places[i] = strided.Place{Addr: list.of(at.buffer, at.Offset), Size: at.elem.Size, Layout: &strided.Layout{Shape: at.Shape, Strides: at.Strides}}
	}
	return places
}
