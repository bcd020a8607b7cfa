package einsum

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

type address = libcuda.CUdeviceptr

// A task is d = alpha·Σa·b, or d = alpha·Σa if b is nil.
type task struct {
	a, b  *term
	d     *term // nil if the method may choose its layout
	kept  set
	alpha float64
}

// addresses are where a task's terms are, and its method's own memory.
type addresses struct {
	a, b, d, scratch address
}

// A method is one way to do a task.
type method struct {
	engine  Engine
	name    string
	d       *term
	scratch int     // in bytes
	cost    float64 // an estimate, in seconds
	run     func(*core.Op, addresses) error
	release func() // may be nil
}

func (m *method) Release() {
	if m.release != nil {
		m.release()
	}
}

type step struct {
	task
	*method
	scratchOffset int
}

// A program evaluates a network for one layout of its operands and its result.
type program struct {
	steps     []step
	workspace int
	zeroes    bool // in place of steps: every sum is empty
}

// Release frees the host memory of the libraries' plans.
func (p *program) Release() {
	for _, s := range p.steps {
		s.Release()
	}
}

func (t *term) in(places []strided.Place, workspace address) address {
	switch {
	case t == nil:
		return 0
	case t.slot == inWorkspace:
		return workspace + address(t.offset)
	}
	return places[t.slot].Addr
}

var zeroElement [16]byte

// run queues every step in one operation, so that no other call on the stream comes between
// two and overwrites the workspace.
func (p *program) run(op *core.Op, places []strided.Place, workspace address) error {
	if result := places[len(places)-1]; p.zeroes {
		return kernels.Fill(op, result, zeroElement[:result.Size])
	}
	for i := range p.steps {
		s := &p.steps[i]
		at := addresses{s.a.in(places, workspace), s.b.in(places, workspace), s.method.d.in(places, workspace), workspace + address(s.scratchOffset)}
		if err := s.run(op, at); err != nil {
			return err
		}
	}
	return nil
}

const workspaceAlign = 256

func aligned(size int) int { return (size + workspaceAlign - 1) / workspaceAlign * workspaceAlign }

// An arena hands out the lowest free part of a workspace.
type arena struct {
	used []part // by offset
	size int
}

type part struct {
	offset, size int
}

func (a *arena) take(size int) (offset int) {
	if size == 0 {
		return 0
	}
	size, at := aligned(size), 0
	for ; at < len(a.used) && a.used[at].offset-offset < size; at++ {
		offset = a.used[at].offset + a.used[at].size
	}
	a.used, a.size = slices.Insert(a.used, at, part{offset, size}), max(a.size, offset+size)
	return offset
}

func (a *arena) free(offset int) {
	at, _ := slices.BinarySearchFunc(a.used, offset, func(p part, offset int) int { return cmp.Compare(p.offset, offset) })
	a.used = slices.Delete(a.used, at, at+1)
}
