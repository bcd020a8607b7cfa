package vm

import (
	"fmt"
	"math/bits"
	"slices"
)

func init() {
	define("add sub", byType(addInts, arithmetic))
	define("mul mad", byType(multiplyInts, arithmetic))
	define("div", byType(divideInts, arithmetic))
	define("min max", byType(extremeInts, extremeFloats))
	define("abs neg", byType(signInts, signFloats))
	define("addc subc", addInts)
	define("madc", multiplyInts)
	define("rem", divideInts)
	define("mul24 mad24", multiply24)
	define("dp4a dp2a", dotProduct)
	define("sad", func(d *decoder) {
		t := d.typ(intTypes)
		d.compute(t, func(a, b, c uint64) uint64 { return c + choose(t.less(a, b), b-a, a-b) }, t, t, t)
	})
}

func byType(ints, floats func(*decoder)) func(*decoder) {
	return func(d *decoder) {
		if d.onFloats() {
			floats(d)
		} else {
			ints(d)
		}
	}
}

func choose(first bool, a, b uint64) uint64 {
	if first {
		return a
	}
	return b
}

// combiner returns an operation that atomics and reductions have too.
func combiner(op string, t *typ) laneFunc {
	switch op {
	case "add":
		return func(a, b, _ uint64) uint64 { return a + b }
	case "min":
		return func(a, b, _ uint64) uint64 { return choose(t.less(a, b), a, b) }
	case "max":
		return func(a, b, _ uint64) uint64 { return choose(t.less(a, b), b, a) }
	case "and":
		return func(a, b, _ uint64) uint64 { return a & b }
	case "or":
		return func(a, b, _ uint64) uint64 { return a | b }
	}
	return func(a, b, _ uint64) uint64 { return a ^ b }
}

func addInts(d *decoder) {
	t, subtract, f := d.typ(intTypes+" "+pairTypes), d.in.Opcode[0] == 's', combiner("add", nil)
	if subtract {
		f = func(a, b, _ uint64) uint64 { return a - b }
	}
	switch plain := f; {
	case len(d.mods) == 0 && d.in.Opcode == "add" && !t.packed:
		d.computeAll(t, lanewise(func(a, b, _ uint64) uint64 { return a + b }), t, t)
		return
	case d.usesCarry():
		args := d.args(3)
		d.withCarry(t, subtract, identity, d.source(args[1], t), zeroReg, d.source(args[2], t))
		return
	case t == s32 && d.has("sat"):
		f = func(a, b, _ uint64) uint64 { return t.clamp(int64(plain(t.extend(a), t.extend(b), 0))) }
	}
	d.compute(t, t.each(f), t, t)
}

func (d *decoder) usesCarry() bool {
	return len(d.in.Opcode) == len("addc") || slices.Contains(d.mods, "cc")
}

// withCarry compiles first(a, b) ± c, with the carry flag going in, out or both.
// For a subtraction the flag is the opposite of a borrow, as on a GPU.
func (d *decoder) withCarry(t *typ, subtract bool, first laneFunc, a, b, c reg) {
	takes, gives, to := len(d.in.Opcode) == len("addc"), d.has("cc"), d.dest(d.in.Args[0], t)
	d.run(func(w *warp, m mask) {
		for i := range m.lanes {
			carry, term := bit(subtract), w.regs[c][i]
			if takes {
				carry = w.regs[carryReg][i] & 1
			}
			if subtract {
				term = ^term
			}
			sum, out := bits.Add64(low(first(w.regs[a][i], w.regs[b][i], 0), t.bits), low(term, t.bits), carry)
			if w.regs[to][i] = sum; gives {
				w.regs[carryReg][i] = out | sum>>t.bits
			}
		}
	})
}

// product returns the low or the high half of a product of two t.
func product(t *typ, part string) laneFunc {
	switch {
	case part != "hi":
		return func(a, b, _ uint64) uint64 { return a * b }
	case t.bits < 64:
		return func(a, b, _ uint64) uint64 { return t.extend(a) * t.extend(b) >> t.bits }
	}
	return func(a, b, _ uint64) uint64 {
		high, _ := bits.Mul64(a, b)
		if t.signed() {
			high -= a>>63*b + b>>63*a
		}
		return high
	}
}

func multiplyInts(d *decoder) {
	part, t := d.need("lo hi wide"), d.typ(intTypes)
	f, result := product(t, part), t
	if part == "wide" {
		if result = types[fmt.Sprintf("%c%d", t.kind, 2*t.bits)]; result == nil {
			d.fail("no type is that wide")
		}
	}
	switch e := t.extender(); {
	case part != "hi" && !d.usesCarry():
		operands := []*typ{t, t, result}[:2+bit(d.in.Opcode == "mad")]
		d.computeAll(result, lanewise(func(a, b, c uint64) uint64 { return e.extend(a)*e.extend(b) + c }), operands...)
	case d.in.Opcode == "mul":
		d.compute(result, f, t, t)
	case d.usesCarry():
		args := d.args(4)
		d.withCarry(t, false, f, d.source(args[1], t), d.source(args[2], t), d.source(args[3], t))
	default:
		d.compute(result, d.plusThird(f, result), t, t, result)
	}
}

// plusThird adds the third operand to f, saturating if the instruction says so.
func (d *decoder) plusThird(f laneFunc, t *typ) laneFunc {
	if t == s32 && d.has("sat") {
		return func(a, b, c uint64) uint64 { return t.clamp(int64(t.extend(f(a, b, 0)) + t.extend(c))) }
	}
	return func(a, b, c uint64) uint64 { return f(a, b, 0) + c }
}

func multiply24(d *decoder) {
	shift, t := 16*bit(d.need("lo hi") == "hi"), d.typ("u32 s32")
	narrow := &typ{kind: t.kind, bits: 24}
	f := func(a, b, _ uint64) uint64 { return narrow.extend(a) * narrow.extend(b) >> shift }
	if d.in.Opcode == "mul24" {
		d.compute(t, f, t, t)
	} else {
		d.compute(t, d.plusThird(f, t), t, t, t)
	}
}

func divideInts(d *decoder) {
	t, remainder := d.typ(intTypes), d.in.Opcode == "rem"
	d.compute(t, func(a, b, _ uint64) uint64 {
		switch a, b = t.extend(a), t.extend(b); {
		case b == 0:
			return ^uint64(0) // PTX leaves it open; this is what a GPU gives.
		case t.signed() && remainder:
			return uint64(int64(a) % int64(b))
		case t.signed():
			return uint64(int64(a) / int64(b))
		case remainder:
			return a % b
		}
		return a / b
	}, t, t)
}

func extremeInts(d *decoder) {
	t := d.typ(intTypes + " " + pairTypes)
	f := combiner(d.in.Opcode, t)
	if plain := f; t.signed() && d.has("relu") {
		f = func(a, b, _ uint64) uint64 { return uint64(max(int64(t.extend(plain(a, b, 0))), 0)) }
	}
	d.compute(t, t.each(f), t, t)
}

func signInts(d *decoder) {
	t, always := d.typ("s16 s32 s64"), d.in.Opcode == "neg"
	d.compute(t, func(a, _, _ uint64) uint64 { return choose(always || t.less(a, 0), -a, a) }, t)
}

func dotProduct(d *decoder) {
	terms, skip := 4, 0
	if d.in.Opcode == "dp2a" {
		terms, skip = 2, 16*int(bit(d.need("lo hi") == "hi"))
	}
	first, second := &typ{kind: d.typ("u32 s32").kind, bits: 32 / terms}, &typ{kind: d.typ("u32 s32").kind, bits: 8}
	d.compute(u32, func(a, b, sum uint64) uint64 {
		for i := range terms {
			sum += first.extend(a>>(i*first.bits)) * second.extend(b>>(skip+8*i))
		}
		return sum
	}, u32, u32, u32)
}
