package vm

import "slices"

// The driver's compiler may fuse a mul and an add that name no rounding mode, which
// changes the result, and the PTX of "a*b - c" leaves that to it. These are the
// rules that it mostly follows. A product is fused if every use of it, perhaps
// through neg and mov, is such an add in the same basic block. Where both operands
// of an add qualify, a product with one use wins, and then the first operand.

// A fusible is a step that may take part.
type fusible struct {
	opcode   string // mul, add, sub, neg or mov
	op       floatOp
	pc       int
	block    int
	to, a, b reg
}

// noteFusible records the step that was just added.
func (d *decoder) noteFusible(op floatOp, x *application) {
	if d.in.Guard == nil && !d.m.debug {
		d.fusibles = append(d.fusibles, &fusible{d.in.Opcode, op, len(d.fn.code) - 1, d.basicBlock, x.to, x.a, x.b})
	}
}

// A use is an operand of an add that is a product or its negative.
type use struct {
	add     *fusible
	second  bool
	negated bool
}

type fusion struct {
	mul  *fusible
	uses []use
}

func (c *compiler) fuse() {
	readers := map[reg][]*fusible{}
	for _, f := range c.fusibles {
		readers[f.a], readers[f.b] = append(readers[f.a], f), append(readers[f.b], f)
	}
	var candidates []fusion
	for _, f := range c.fusibles {
		if f.opcode == "mul" && !f.op.sat {
			if uses := c.usesOf(f, f, false, readers); uses != nil {
				candidates = append(candidates, fusion{f, uses})
			}
		}
	}
	rank := func(f fusion) int { return int(2*bit(len(f.uses) > 1) + bit(f.uses[0].second)) }
	slices.SortStableFunc(candidates, func(f, g fusion) int { return rank(f) - rank(g) })
	taken := map[*fusible]bool{}
	for _, f := range candidates {
		if !slices.ContainsFunc(f.uses, func(u use) bool { return taken[u.add] }) {
			for _, u := range f.uses {
				taken[u.add] = true
			}
			c.rewrite(f)
		}
	}
}

// usesOf returns the adds that read what from writes, or nil if anything else
// reads or writes it.
func (c *compiler) usesOf(mul, from *fusible, negated bool, readers map[reg][]*fusible) (uses []use) {
	if c.mentions[from.to] != 1+len(readers[from.to]) {
		return nil
	}
	for _, f := range readers[from.to] {
		switch {
		case f.block != mul.block || f.pc <= from.pc || f.opcode == "mul" || f.a == f.b:
			return nil
		case f.opcode == "neg" || f.opcode == "mov":
			further := c.usesOf(mul, f, negated != (f.opcode == "neg"), readers)
			if uses = append(uses, further...); further == nil {
				return nil
			}
		case f.op.typ != mul.op.typ || f.op.ftz != mul.op.ftz || slices.ContainsFunc(uses, func(u use) bool { return u.add == f }):
			return nil
		default:
			uses = append(uses, use{f, f.b == from.to, negated})
		}
	}
	return uses
}

// rewrite has the mul also keep its factors, from which each add starts again.
func (c *compiler) rewrite(f fusion) {
	mul, a, b := f.mul, c.newReg(), c.newReg()
	product := c.fn.code[mul.pc].run
	c.fn.code[mul.pc].run = func(w *warp, m mask) {
		// Lanes that are waiting further on in this block still need theirs.
		w.regs[a].take(&w.regs[mul.a], m)
		w.regs[b].take(&w.regs[mul.b], m)
		product(w, m)
	}
	sign := mul.op.each(func(_, _, _ uint64) uint64 { return mul.op.format.Sign() })(0, 0, 0)
	for _, u := range f.uses {
		subtracts, other := u.add.opcode == "sub", u.add.b
		if u.second {
			other = u.add.a
		}
		productSign, otherSign := sign*bit(u.negated != (subtracts && u.second)), sign*bit(subtracts && !u.second)
		fma, _ := u.add.op.arithmetic("fma", "")
		each := func(a, b, c uint64) uint64 { return fma(a^productSign, b, c^otherSign) }
		c.fn.code[u.add.pc].run = (&application{each: each, to: u.add.to, a: a, b: b, c: other}).run
	}
}
