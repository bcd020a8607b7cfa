package einsum

import (
	"fmt"
	"slices"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// A compiler turns a network into a program, for operands and a result in given places.
type compiler struct {
	*network
	settings
	op     *core.Op
	elem   *dtype.Type
	places []strided.Place

	program program
	arena   arena
	err     error
}

func (c *compiler) compile() (*program, error) {
	if slices.Contains(c.extents, 0) {
		return &program{zeroes: true}, nil
	}
	result := c.given(len(c.inputs), c.places[len(c.inputs)])
	result.label = "result"
	var terms []*term
	var once, twice set
	for i := range c.inputs {
		t := c.given(i, c.places[i])
		t.label = fmt.Sprint("#", i)
		terms, once, twice = append(terms, t), once|t.indices, twice|once&t.indices
	}
	// Along an index that every operand only repeats, a sum multiplies and a result repeats.
	every := set(1)<<len(c.extents) - 1
	final := task{d: result, kept: once & result.indices, alpha: c.size(every &^ once &^ result.indices)}
	if final.kept != result.indices {
		final.d = nil
	}

	final.a = terms[0]
	if len(terms) > 1 {
		final.a, final.b = c.contract(terms, final.kept, twice)
	}
	if final.d == nil && final.b == nil && final.a.indices == final.kept { // There is only the repeating.
		c.add(task{a: final.a, d: result, kept: result.indices, alpha: final.alpha})
	} else if last := c.add(final); last != result {
		c.add(task{a: last, d: result, kept: result.indices, alpha: 1})
	}
	c.program.workspace = c.arena.size
	if c.err != nil {
		c.program.Release()
		return nil, c.err
	}
	finished := c.program // It must not keep the compiler, and so the operands, alive.
	return &finished, nil
}

// contract adds every step but the last, whose inputs it returns.
func (c *compiler) contract(terms []*term, kept, shared set) (a, b *term) {
	sets := make([]set, len(terms))
	for i, t := range terms {
		sets[i] = t.indices & (kept | shared)
	}
	// An operand is summed over its own indices only when it is needed, to keep the workspace small.
	ready := func(i int) *term {
		if t := terms[i]; i < len(sets) && t.indices != sets[i] {
			return c.add(task{a: t, kept: sets[i], alpha: 1})
		}
		return terms[i]
	}
	pairs := c.order(sets, kept)
	for _, p := range pairs[:len(pairs)-1] {
		terms = append(terms, c.add(task{a: ready(p.a), b: ready(p.b), kept: p.result, alpha: 1}))
	}
	last := pairs[len(pairs)-1]
	return ready(last.a), ready(last.b)
}

// add makes a task a step, and returns its result. After an error it does nothing.
func (c *compiler) add(t task) *term {
	var m *method
	if bytes := c.size(t.kept) * float64(c.elem.Size); c.err == nil && t.d == nil && bytes > float64(c.op.Device().Memory) {
		c.err = fmt.Errorf("a step's result has %.3g bytes, more than the device: %w", bytes, libcuda.CUDA_ERROR_OUT_OF_MEMORY)
	}
	if c.err == nil {
		m, c.err = c.choose(t)
	}
	if c.err != nil {
		return &term{indices: t.kept}
	}
	if t.d == nil {
		m.d.offset, m.d.label = c.arena.take(m.d.reach*c.elem.Size), fmt.Sprint("t", len(c.program.steps)+1)
	}
	s := step{t, m, c.arena.take(m.scratch)}
	if m.scratch > 0 {
		c.arena.free(s.scratchOffset)
	}
	for _, input := range []*term{t.a, t.b} {
		if input != nil && input.slot == inWorkspace {
			c.arena.free(input.offset)
		}
	}
	c.program.steps = append(c.program.steps, s)
	return m.d
}

// destination returns a task's result or, if that is free, one that keeps its inputs' orders.
func (c *compiler) destination(t task) *term {
	switch {
	case t.d != nil:
		return t.d
	case t.b == nil:
		return c.packed(t.a.sorted(t.kept))
	}
	return c.packed(slices.Concat(t.b.sorted(t.kept&^t.a.indices), t.a.sorted(t.kept)))
}
