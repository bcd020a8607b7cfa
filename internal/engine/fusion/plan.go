package fusion

import (
	"cmp"
	"slices"
	"sync"

	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// A plan is the steps of one evaluation, in order.
type plan struct {
	steps   []step
	buffers []*buffer
	unused  []buffer        // They are allocated several at a time.
	stored  map[*Node]place // the nodes that earlier steps have put into memory
	halved  map[*Node]*Node // long reductions, by the short ones that finish them
	drafts  []*draft
}

// A small formula takes longer to plan than to run, and most of that time would go on fresh memory.
var spareDrafts = sync.Pool{New: func() any { return &draft{kernel: new(kernel), visited: map[visit]int{}} }}

// release ends the use of the plan and its kernels. What is kept for the next holds no tensor.
func (p *plan) release() {
	for _, d := range p.drafts {
		clear(d.code)
		clear(d.accesses)
		clear(d.visited)
		*d.kernel = kernel{variables: d.variables[:0], code: d.code[:0], accesses: d.accesses[:0], outputs: d.outputs[:0], schedule: schedule{axes: d.axes[:0]}}
		*d = draft{kernel: d.kernel, visited: d.visited, positions: d.positions[:0], numbers: d.numbers[:0]}
		spareDrafts.Put(d)
	}
}

// A step is a kernel, or a routine with its operands.
type step struct {
	kernel          *kernel
	routine         *Routine
	results, inputs []place
}

// A buffer is a tensor that the caller has given, or a temporary one.
type buffer struct {
	view    *strided.View // nil for a temporary, and for an operand of a [Formula]
	elem    *dtype.Type
	written bool
	bytes   int // of a temporary

	number      int // in the plan
	first, last int // the steps that use it, from 1
}

// addresses has where each of a plan's buffers has the offset 0, in one run of it.
type addresses []libcuda.CUdeviceptr

func (list addresses) of(b *buffer, offset int) libcuda.CUdeviceptr {
	return list[b.number] + libcuda.CUdeviceptr(offset*b.elem.Size)
}

func (p *plan) newBuffer(b buffer) *buffer {
	if len(p.unused) == 0 {
		p.unused = make([]buffer, 4)
		p.buffers = slices.Grow(p.buffers, len(p.unused))
	}
	b.number = len(p.buffers)
	p.unused[0] = b
	p.buffers, p.unused = append(p.buffers, &p.unused[0]), p.unused[1:]
	return p.buffers[b.number]
}

// A place is an array in a buffer. Its strides may be negative.
type place struct {
	*buffer
	strided.Layout
}

// given returns the place of one of the caller's tensors.
func (p *plan) given(v *strided.View, t *dtype.Type, written bool) place {
	i := slices.IndexFunc(p.buffers, func(b *buffer) bool { return b.view == v && !b.written })
	if i < 0 || written {
		i = p.newBuffer(buffer{view: v, elem: t, written: written}).number
	}
	return place{p.buffers[i], strided.Layout{Shape: v.Layout().Shape, Strides: v.Layout().Strides}}
}

func (p *plan) temporary(t *dtype.Type, shape []int) place {
	l := strided.RowMajor(shape)
	return place{p.newBuffer(buffer{elem: t, bytes: l.Len() * t.Size}), l}
}

func (p *plan) add(s step) {
	p.steps = append(p.steps, s)
	use := func(b *buffer) {
		if b != nil {
			b.first, b.last = cmp.Or(b.first, len(p.steps)), len(p.steps)
		}
	}
	for _, at := range slices.Concat(s.results, s.inputs) {
		use(at.buffer)
	}
	if s.kernel != nil {
		for i := range s.kernel.accesses {
			use(s.kernel.accesses[i].buffer)
		}
	}
}

func (p *plan) remember(n *Node, at place) place {
	if p.stored == nil {
		p.stored = map[*Node]place{}
	}
	p.stored[n] = at
	return at
}

// An output is a node, and the place that it broadcasts to.
type output struct {
	place
	node *Node
}

// assign adds the steps that fill some places. Those of one shape share kernels.
func (p *plan) assign(outputs ...output) {
	fused := make([]output, 0, 2)
	for _, o := range outputs {
		if o.Len() > 0 && !p.assignDirectly(o) {
			fused = append(fused, o)
		}
	}
	for len(fused) > 0 {
		shape := fused[0].Shape
		slices.SortStableFunc(fused, func(a, b output) int { return bit(slices.Equal(b.Shape, shape)) - bit(slices.Equal(a.Shape, shape)) })
		fused = fused[p.fuse(fused):]
	}
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// assignDirectly has a routine or the pieces of a join write to the place itself, if they can.
func (p *plan) assignDirectly(o output) bool {
	n := o.node
	if _, done := p.stored[n]; done || !slices.Equal(n.Shape, o.Shape) {
		return false
	}
	switch n.kind {
	case called:
		if o.Contiguous() {
			p.call(n.call, &o)
		}
		return o.Contiguous()
	case pieced:
		pieces := make([]output, len(n.args))
		for i, piece := range n.args {
			pieces[i] = output{o.place, piece}
			pieces[i].Shape = piece.Shape
			for axis, offset := range n.offsets[i] {
				pieces[i].Offset += offset * o.Strides[axis]
			}
		}
		p.assign(pieces...)
		return true
	case reshaped:
		inner := place{o.buffer, strided.RowMajor(n.args[0].Shape)}
		if inner.Offset = o.Offset; !inner.Restride(&o.Layout) {
			return false
		}
		p.assign(output{inner, n.args[0]})
		return true
	case reindexed:
		inner, ok := o.undo(n)
		return ok && p.assignDirectly(output{inner, n.args[0]})
	}
	return false
}

// undo returns the place for a view's operand, if the view only reorders its axes, or adds or
// drops ones of one element.
func (at place) undo(view *Node) (inner place, ok bool) {
	inner = place{at.buffer, strided.Layout{Offset: at.Offset, Shape: view.args[0].Shape, Strides: make([]int, len(view.axes))}}
	taken := make([]bool, len(at.Shape))
	for i, axis := range view.axes {
		if inner.Shape[i] == 1 {
			continue
		}
		from := -1
		for j, step := range axis.Steps {
			if step == 0 || at.Shape[j] == 1 {
				continue
			}
			if step != 1 || from >= 0 || taken[j] || at.Shape[j] != inner.Shape[i] {
				return inner, false
			}
			from, taken[j] = j, true
		}
		if from < 0 {
			return inner, false
		}
		inner.Strides[i] = at.Strides[from]
	}
	return inner, inner.Len() == at.Len()
}

// store puts a node into a contiguous temporary.
func (p *plan) store(n *Node) place {
	at := p.temporary(n.Type, n.Shape)
	p.assign(output{at, n})
	return p.remember(n, at)
}

// locate returns where a node's elements are. It stores those that are not a view of memory.
func (p *plan) locate(n *Node) place {
	if at, done := p.stored[n]; done {
		return at
	}
	switch n.kind {
	case leaf:
		return p.given(n.view, n.Type, false)
	case given:
		p.buffers[n.operand].elem = n.Type
		return place{p.buffers[n.operand], strided.Layout{Shape: n.Shape, Strides: n.numbers}}
	case called:
		p.call(n.call, nil)
		return p.stored[n]
	case reindexed:
		if !p.inMemory(n.args[0]) {
			break
		}
		inner := p.locate(n.args[0])
		at := place{inner.buffer, strided.Layout{Offset: inner.Offset, Shape: n.Shape, Strides: make([]int, len(n.Shape))}}
		for i, axis := range n.axes {
			at.Offset += axis.Start * inner.Strides[i]
			for j, step := range axis.Steps {
				at.Strides[j] += step * inner.Strides[i]
			}
		}
		return at
	case reshaped:
		inner, l := p.locate(n.args[0]), strided.RowMajor(n.Shape)
		if l.Len() > 0 && !l.Restride(&inner.Layout) {
			inner, l = p.store(n.args[0]), strided.RowMajor(n.Shape)
		}
		l.Offset = inner.Offset
		return place{inner.buffer, l}
	}
	return p.store(n)
}

// inMemory reports whether a node is a view of something that is in memory, or must be put there in any case.
func (p *plan) inMemory(n *Node) bool {
	for ; n.kind == reindexed || n.kind == reshaped && n.axes != nil; n = n.args[0] {
		if _, done := p.stored[n]; done {
			return true
		}
	}
	_, done := p.stored[n]
	return done || n.kind == leaf || n.kind == given || n.kind == called || n.kind == pieced || n.kind == reshaped
}

// call adds a routine's step. direct, if it is not nil, gives one of the results its place.
func (p *plan) call(c *call, direct *output) {
	s, empty := step{routine: c.Routine}, true
	for _, input := range c.inputs {
		at := p.locate(input)
		if !at.Contiguous() && (!c.AnyStrides || slices.ContainsFunc(at.Strides, func(n int) bool { return n < 0 })) {
			at = p.store(input)
		}
		s.inputs = append(s.inputs, at)
	}
	for _, result := range c.results {
		var at place
		if direct != nil && direct.node == result {
			at = direct.place
		} else {
			at = p.temporary(result.Type, result.Shape)
		}
		s.results, empty = append(s.results, p.remember(result, at)), empty && at.Len() == 0
	}
	if !empty {
		p.add(s)
	}
}
