package vm

import (
	"cmp"
	"math"
	"strings"

	"github.com/cugo/cugo/internal/sim/fp"
)

func init() {
	define("setp", setPredicate)
	define("set", setValue)
	define("selp", func(d *decoder) {
		t := d.typ(valueTypes)
		d.computeAll(t, lanewise(func(a, b, p uint64) uint64 { return b ^ (a^b)&-(p&1) }), t, t, pred)
	})
	define("slct", func(d *decoder) {
		t, tested := d.typ(valueTypes), d.typ("s32 f32")
		holds := d.relation(tested, equal|greater)
		d.compute(t, func(a, b, c uint64) uint64 { return choose(holds(c, 0), a, b) }, t, t, tested)
	})
	define("testp", testFloat)
}

// A relation is a set of the outcomes of comparing two values.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered
)

var relations = map[string]relation{
	"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal, "num": less | equal | greater, "nan": unordered,
}

const comparedTypes = valueTypes + " " + halfTypes

// comparison decodes a test of two elements of type t.
func (d *decoder) comparison(t *typ) func(a, b uint64) bool { return d.relation(t, d.wanted()) }

func (d *decoder) wanted() relation {
	name, orUnordered := strings.CutSuffix(d.need("eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan"), "u")
	return relations[name] | unordered*relation(bit(orUnordered))
}

func (d *decoder) relation(t *typ, want relation) func(a, b uint64) bool {
	if t.kind == 'f' {
		f := floatOp{typ: t, ftz: d.has("ftz")}
		return func(a, b uint64) bool {
			x, y := f.value(a), f.value(b)
			return want&cmp.Or(relation(bit(x < y)|bit(x == y)<<1|bit(x > y)<<2), unordered) != 0
		}
	}
	e := t.extender()
	return func(a, b uint64) bool { return want.holds(e, a, b)&1 != 0 }
}

// holds compares two integers, and returns a predicate. With its sign flipped, a
// signed one compares as if it were not.
func (r relation) holds(e extender, a, b uint64) uint64 {
	a, b = a&e.keep^e.sign, b&e.keep^e.sign
	return uint64(r) >> ((bit(a >= b) + bit(a > b)) & 3)
}

// comparands decodes the operands of set and setp, and how the outcome combines
// with the last of them.
func (d *decoder) comparands(t *typ) (a, b, c reg, combine laneFunc) {
	op := d.oneOf("and or xor")
	args := d.args(3 + int(bit(op != "")))
	if op != "" {
		c = d.source(args[3], pred)
	}
	return d.source(args[1], t), d.source(args[2], t), c, combiner(cmp.Or(op, "or"), pred)
}

func setPredicate(d *decoder) {
	t, want := d.typ(comparedTypes), d.wanted()
	holds := d.relation(t, want)
	a, b, c, combine := d.comparands(t)
	p, q := d.destPair(d.in.Args[0], pred)
	if q == sinkReg && len(d.in.Args) == 3 {
		x := d.apply(p, func(a, b, _ uint64) uint64 { return bit(holds(a, b)) }, a, b, zeroReg)
		if e := t.extender(); t.kind != 'f' {
			x.all = lanewise(func(a, b, _ uint64) uint64 { return want.holds(e, a, b) })
		}
		return
	}
	d.run(func(w *warp, m mask) {
		for i := range m.lanes {
			x, y, z := w.regs[a][i], w.regs[b][i], w.regs[c][i]
			second := !holds(x, y)
			if t.packed {
				second = holds(x>>t.bits, y>>t.bits)
			}
			w.regs[p][i], w.regs[q][i] = combine(bit(holds(x, y)), z, 0), combine(bit(second), z, 0)
		}
	})
}

func setValue(d *decoder) {
	result, t, yes := d.typ("u16 s16 u32 s32 f32 "+halfTypes), d.typ(comparedTypes), ^uint64(0)
	if result.kind == 'f' {
		yes = result.format.Round(1, fp.Nearest)
	}
	holds := d.comparison(t)
	a, b, c, combine := d.comparands(t)
	f := t.each(func(a, b, c uint64) uint64 { return combine(bit(holds(a, b)), c, 0) & 1 * yes })
	d.apply(d.dest(d.in.Args[0], result), func(a, b, c uint64) uint64 { return f(a, b, -(c & 1)) }, a, b, c)
}

func testFloat(d *decoder) {
	class, t := d.need("finite infinite number notanumber normal subnormal"), d.typ("f32 f64")
	d.compute(pred, func(a, _, _ uint64) uint64 {
		x := t.format.Value(a)
		nan, infinite, subnormal := math.IsNaN(x), math.IsInf(x, 0), x != 0 && t.format.Value(t.format.Flush(a)) == 0
		switch class {
		case "finite":
			return bit(!nan && !infinite)
		case "infinite":
			return bit(infinite)
		case "number":
			return bit(!nan)
		case "notanumber":
			return bit(nan)
		case "normal": // Zero counts.
			return bit(!nan && !infinite && !subnormal)
		}
		return bit(subnormal)
	}, t)
}
