package einsum

import (
	"slices"

	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/internal/transfer"
)

// fastest times methods on the operands, with scratch memory in place of any other term.
func (c *compiler) fastest(t task, methods []*method) (best int, err error) {
	// The estimates are rough, but not by this much. cuTENSOR's methods have none.
	const hopeless, mostOwn = 4, 8
	size := func(t *term) int { return aligned(t.reach * c.elem.Size) }
	if first := slices.IndexFunc(methods, func(m *method) bool { return m.engine == CuBLAS }); first >= 0 {
		end := first + 1
		for end < min(len(methods), first+mostOwn) && methods[end].cost < hopeless*methods[first].cost {
			end++
		}
		methods = methods[:end]
	}
	var inputs, result, scratch int
	for _, m := range methods {
		result, scratch = max(result, size(m.d)), max(scratch, m.scratch)
	}
	for _, input := range []*term{t.a, t.b} {
		if input != nil && input.slot == inWorkspace {
			inputs = max(inputs, size(input))
		}
	}
	room, err := c.op.Scratch(inputs + result + scratch)
	if err == nil {
		err = transfer.Fill(c.op, room, inputs, []byte{0x3c}) // A number near 0.01 or 1 in every type.
	}
	if err != nil {
		return 0, err
	}
	at := addresses{room, room, room + address(inputs), room + address(inputs+result)}
	if t.a.slot != inWorkspace {
		at.a = c.places[t.a.slot].Addr
	}
	if t.b == nil || t.b.slot != inWorkspace {
		at.b = t.b.in(c.places, 0)
	}
	w, err := library.Fastest(c.op, len(methods), func(i int) error { return methods[i].run(c.op, at) }, nil)
	return w.Index, err
}
