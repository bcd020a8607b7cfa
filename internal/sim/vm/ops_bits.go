package vm

import (
	"cmp"
	"math/bits"

	"github.com/cugo/cugo/internal/ptx"
)

func init() {
	define("mov", move)
	define("and", logic(lanewise(func(a, b, _ uint64) uint64 { return a & b })))
	define("or", logic(lanewise(func(a, b, _ uint64) uint64 { return a | b })))
	define("xor", logic(lanewise(func(a, b, _ uint64) uint64 { return a ^ b })))
	define("not", unaryBits("pred "+bitTypes, nil, func(a uint64, _ int) uint64 { return ^a }))
	define("cnot", unaryBits(bitTypes, nil, func(a uint64, _ int) uint64 { return bit(a == 0) }))
	define("brev", unaryBits("b32 b64", nil, func(a uint64, n int) uint64 { return bits.Reverse64(a) >> (64 - n) }))
	define("popc", unaryBits("b32 b64", u32, func(a uint64, _ int) uint64 { return uint64(bits.OnesCount64(a)) }))
	define("clz", unaryBits("b32 b64", u32, func(a uint64, n int) uint64 { return uint64(n - bits.Len64(a)) }))
	define("shl shr", shift)
	define("shf", funnelShift)
	define("lop3", lookUpLogic)
	define("prmt", permute)
	define("bfe", extractField)
	define("bfi", insertField)
	define("bfind", findBit)
	define("fns", findNthBit)
	define("bmsk szext", maskOrExtend)
}

// move also joins and splits the parts of a register.
func move(d *decoder) {
	args, n, t := d.args(2), d.vectorSize(), d.typ("pred "+valueTypes)
	to, from := max(len(args[0].Items), n), max(len(args[1].Items), n)
	parts := max(to, from)
	if parts == 1 && args[0].Kind != ptx.Vector && args[1].Kind != ptx.Vector {
		d.noteFusible(floatOp{}, d.computeAll(t, copyAll, t))
		return
	}
	part := t
	if to != from {
		if part = (&typ{name: "part", kind: 'b', bits: t.bits / parts}); min(to, from) != 1 || parts == 3 || part.bits < 8 {
			d.fail("the parts do not make up the whole")
		}
	}
	toType, fromType := part, t
	if to == 1 {
		toType, fromType = t, part
	}
	sources, dests := d.vector(args[1], from, d.source, fromType), d.vector(args[0], to, d.dest, toType)
	if to == from { // Copies keep the components apart if the two sides share some.
		for j, r := range sources {
			sources[j] = d.computed(func(w *warp, to *vec) { *to = w.regs[r] })
		}
		d.run(func(w *warp, m mask) {
			for j, r := range dests {
				w.regs[r].take(&w.regs[sources[j]], m)
			}
		})
		return
	}
	d.run(func(w *warp, m mask) {
		whole, keep := &w.scratch, fromType.extender().keep
		*whole = vec{}
		for j, r := range sources {
			for i, v := range &w.regs[r] {
				whole[i] |= v & keep << (j * part.bits & 63)
			}
		}
		for j, r := range dests {
			to, shift := &w.regs[r], j*part.bits&63
			for i := range m.lanes {
				to[i] = whole[i] >> shift
			}
		}
	})
}

func logic(f vecFunc) func(*decoder) {
	return func(d *decoder) {
		t := d.typ("pred " + bitTypes + " " + intTypes)
		d.computeAll(t, f, t, t)
	}
}

// unaryBits defines an operation on a value and its width. A nil result means the
// operand's type.
func unaryBits(list string, result *typ, f func(a uint64, n int) uint64) func(*decoder) {
	return func(d *decoder) {
		t := d.typ(list)
		d.compute(cmp.Or(result, t), func(a, _, _ uint64) uint64 { return f(low(a, t.bits), t.bits) }, t)
	}
}

func shift(d *decoder) {
	t := d.typ(bitTypes + " " + intTypes)
	e, f := t.extender(), lanewise(func(a, n, _ uint64) uint64 { return a << uint32(n) })
	switch {
	case d.in.Opcode == "shl":
	case t.signed():
		f = lanewise(func(a, n, _ uint64) uint64 { return uint64(int64(e.extend(a)) >> uint32(n)) })
	default:
		f = lanewise(func(a, n, _ uint64) uint64 { return a & e.keep >> uint32(n) })
	}
	d.computeAll(t, f, t, u32)
}

// amount decodes how a count of bits is brought into the range 0 to 32.
func (d *decoder) amount() func(uint64) uint64 {
	if d.need("clamp wrap") == "wrap" {
		return func(n uint64) uint64 { return n % 32 }
	}
	return func(n uint64) uint64 { return min(low(n, 32), 32) }
}

func join(lo, hi uint64) uint64 { return hi<<32 | low(lo, 32) }

func funnelShift(d *decoder) {
	left, amount, t := d.need("l r") == "l", d.amount(), d.typ("b32")
	d.compute(t, func(a, b, n uint64) uint64 { return join(a, b) >> choose(left, 32-amount(n), amount(n)) }, t, t, t)
}

func maskOrExtend(d *decoder) {
	amount, t := d.amount(), d.typ("b32 u32 s32")
	f := func(start, width, _ uint64) uint64 { return (1<<amount(width) - 1) << amount(start) }
	if d.in.Opcode == "szext" {
		f = func(a, width, _ uint64) uint64 { return field(a, 0, amount(width), t) }
	}
	d.compute(t, f, t, t)
}

func lookUpLogic(d *decoder) {
	if d.oneOf("and or") != "" {
		d.lack()
	}
	args, t := d.args(5), d.typ("b32")
	if args[4].Kind != ptx.Int {
		d.fail("the table must be a number")
	}
	table := args[4].Value
	d.apply(d.dest(args[0], t), func(a, b, c uint64) (result uint64) {
		for row := range uint64(8) {
			if table>>row&1 != 0 {
				result |= (a ^ (row>>2 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
			}
		}
		return result
	}, d.source(args[1], t), d.source(args[2], t), d.source(args[3], t))
}

// The selectors that each mode of prmt stands for.
var permutations = map[string][4]uint64{
	"f4e": {0x3210, 0x4321, 0x5432, 0x6543}, "b4e": {0x5670, 0x6701, 0x7012, 0x0123},
	"ecl": {0x3210, 0x3211, 0x3222, 0x3333}, "ecr": {0x0000, 0x1110, 0x2210, 0x3210},
	"rc8": {0x0000, 0x1111, 0x2222, 0x3333}, "rc16": {0x1010, 0x3232, 0x1010, 0x3232},
}

func permute(d *decoder) {
	t := d.typ("b32")
	selectors, fixed := permutations[d.oneOf("f4e b4e ecl ecr rc8 rc16")]
	d.compute(t, func(a, b, selector uint64) (result uint64) {
		if fixed {
			selector = selectors[selector%4]
		}
		for i := 0; i < 32; i, selector = i+8, selector>>4 {
			chosen := join(a, b) >> (selector % 8 * 8) & 0xff
			result |= choose(selector&8 != 0, chosen>>7*0xff, chosen) << i
		}
		return result
	}, t, t, t)
}

// field returns some bits of a, extended. Past its top, a goes on as it extends.
func field(a, start, width uint64, t *typ) uint64 {
	switch a = t.extend(a); {
	case width == 0:
		return 0
	case t.signed():
		return signExtend(uint64(int64(a)>>start), int(min(width, 64)))
	}
	return low(a>>start, int(min(width, 64)))
}

// position returns the part of a field's start or width that a GPU looks at.
func position(n uint64, t *typ) uint64 { return choose(t.bits == 64, low(n, 32), low(n, 8)) }

func extractField(d *decoder) {
	t := d.typ(wordTypes)
	d.compute(t, func(a, start, width uint64) uint64 { return field(a, position(start, t), position(width, t), t) }, t, u32, u32)
}

func insertField(d *decoder) {
	args, t := d.args(5), d.typ("b32 b64")
	to, a, b, start, width := d.dest(args[0], t), d.source(args[1], t), d.source(args[2], t), d.source(args[3], u32), d.source(args[4], u32)
	d.run(func(w *warp, m mask) {
		for i := range m.lanes {
			at := position(w.regs[start][i], t)
			replaced := (uint64(1)<<position(w.regs[width][i], t) - 1) << at
			w.regs[to][i] = w.regs[b][i]&^replaced | w.regs[a][i]<<at&replaced
		}
	})
}

func findBit(d *decoder) {
	fromTop, t := d.has("shiftamt"), d.typ(wordTypes)
	d.compute(u32, func(a, _, _ uint64) uint64 {
		n := bits.Len64(t.extend(choose(t.less(a, 0), ^a, a)))
		return choose(fromTop && n > 0, uint64(t.bits-n), uint64(n-1))
	}, t)
}

func findNthBit(d *decoder) {
	t := d.typ("b32")
	d.compute(t, func(set, base, offset uint64) uint64 {
		n, step := int64(int32(offset)), 1
		if n < 0 {
			n, step = -n, -1
		}
		for at := int(uint32(base)); at >= 0 && at < 32; at += step {
			if n -= int64(set >> at & 1); n <= 0 {
				return choose(set>>at&1 != 0, uint64(at), ^uint64(0))
			}
		}
		return ^uint64(0)
	}, t, t, t)
}
