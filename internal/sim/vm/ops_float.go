package vm

import (
	"math"
	"slices"

	"github.com/cugo/cugo/internal/sim/fp"
)

func init() {
	define("fma rcp sqrt", arithmetic)
	// A GPU's approximations are not reproduced: these are as exact as the type allows.
	define("rsqrt", approximation(func(x float64) float64 { return 1 / math.Sqrt(x) }))
	define("sin", approximation(math.Sin))
	define("cos", approximation(math.Cos))
	define("lg2", approximation(func(x float64) float64 {
		if math.Abs(x-1) < 0.5 {
			return math.Log(x) / math.Ln2 // Here math.Log2 loses digits.
		}
		return math.Log2(x)
	}))
	define("ex2", approximation(math.Exp2))
	define("tanh", approximation(math.Tanh))
	define("copysign", func(d *decoder) {
		t := d.typ("f32 f64")
		sign := t.format.Sign()
		d.compute(t, func(a, b, _ uint64) uint64 { return a&sign | b&^sign }, t, t)
	})
}

const roundingMods = "rn rz rm rp"

var roundings = map[string]fp.Mode{"rz": fp.TowardZero, "rm": fp.Down, "rp": fp.Up, "rna": fp.NearestAway}

// A floatOp says how an instruction takes its operands and finishes its result.
type floatOp struct {
	*typ
	mode           fp.Mode
	ftz, sat, relu bool
}

func (d *decoder) floatOp() floatOp {
	return floatOp{d.typ(floatTypes), roundings[d.oneOf(roundingMods)], d.has("ftz"), d.has("sat"), d.has("relu")}
}

func (f floatOp) flush(x uint64) uint64 {
	if f.ftz {
		return f.format.Flush(x)
	}
	return x
}

func (f floatOp) value(x uint64) float64 { return f.format.Value(f.flush(x)) }

func (f floatOp) result(x float64) uint64 {
	switch {
	case f.sat && !(x > 0), f.relu && x <= 0:
		x = 0
	case f.sat:
		x = min(x, 1)
	}
	if f.ftz && f.format.Tiny(x, f.mode) {
		x = math.Copysign(0, x)
	}
	return f.format.Round(x, f.mode)
}

// lanes returns op as a function of one element's bits.
func (f floatOp) lanes(op func(a, b, c float64) float64) laneFunc {
	return func(a, b, c uint64) uint64 {
		x := op(f.value(a), f.value(b), f.value(c))
		if f.typ == f64 {
			return double(x, a, b, c)
		}
		return f.result(x)
	}
}

func asSingle(x uint64) float32 { return math.Float32frombits(uint32(x)) }

func asDouble(x uint64) float64 { return math.Float64frombits(x) }

// single returns the bits of a result in float32, where every NaN is the same.
func single(x float32) uint64 {
	if math.IsNaN(float64(x)) {
		return 1<<31 - 1
	}
	return uint64(math.Float32bits(x))
}

// double returns the bits of a result in float64, where a NaN operand passes through.
func double(x float64, a, b, c uint64) uint64 {
	if math.IsNaN(x) {
		return doubleNaN(a, b, c)
	}
	return math.Float64bits(x)
}

const quietBit = 1 << 51

func doubleNaN(a, b, c uint64) uint64 {
	for _, operand := range [...]uint64{b, c, a} {
		if fp.Double.IsNaN(operand) {
			return operand | quietBit
		}
	}
	return 0xfff<<52 | quietBit
}

func addSingles(a, b, _ uint64) uint64 { return single(asSingle(a) + asSingle(b)) }

// The host computes these itself when they round to nearest and no more.
var native = map[string]laneFunc{
	"add.f32": addSingles,
	"sub.f32": func(a, b, _ uint64) uint64 { return single(asSingle(a) - asSingle(b)) },
	"mul.f32": func(a, b, _ uint64) uint64 { return single(asSingle(a) * asSingle(b)) },
	"div.f32": func(a, b, _ uint64) uint64 { return single(asSingle(a) / asSingle(b)) },
	"fma.f32": func(a, b, c uint64) uint64 { return single(fp.FMA32(asSingle(a), asSingle(b), asSingle(c))) },
	"add.f64": func(a, b, _ uint64) uint64 { return double(asDouble(a)+asDouble(b), a, b, 0) },
	"sub.f64": func(a, b, _ uint64) uint64 { return double(asDouble(a)-asDouble(b), a, b, 0) },
	"mul.f64": func(a, b, _ uint64) uint64 { return double(asDouble(a)*asDouble(b), a, b, 0) },
	"fma.f64": func(a, b, c uint64) uint64 { return double(math.FMA(asDouble(a), asDouble(b), asDouble(c)), a, b, c) },
}

func arithmetic(d *decoder) {
	rounded := slices.ContainsFunc(d.mods, func(mod string) bool { return listed(roundingMods, mod) })
	f := d.floatOp()
	lanes, operands := f.arithmetic(d.in.Opcode, d.oneOf("approx full"))
	x := d.compute(f.typ, lanes, slices.Repeat([]*typ{f.typ}, operands)...)
	if !rounded && listed("mul add sub", d.in.Opcode) {
		d.noteFusible(f, x)
	}
}

func (f floatOp) arithmetic(name, approx string) (lanes laneFunc, operands int) {
	format, mode, operands := f.format, f.mode, 2
	var op func(a, b, c float64) float64
	switch name {
	case "add":
		op = func(a, b, _ float64) float64 { return format.Add(a, b, mode) }
	case "sub":
		op = func(a, b, _ float64) float64 { return format.Add(a, -b, mode) }
	case "mul":
		op = func(a, b, _ float64) float64 { return format.Mul(a, b, mode) }
	case "div":
		op = func(a, b, _ float64) float64 {
			if approx == "approx" && math.Abs(b) > 0x1p126 {
				return a * math.Copysign(0, b) // Its reciprocal underflows.
			}
			return format.Div(a, b, mode)
		}
	case "rcp":
		op, operands = func(a, _, _ float64) float64 { return format.Div(1, a, mode) }, 1
	case "sqrt":
		op, operands = func(a, _, _ float64) float64 { return format.Sqrt(a, mode) }, 1
	default:
		op, operands, name = func(a, b, c float64) float64 { return format.FMA(a, b, c, mode) }, 3, "fma"
	}
	lanes = native[name+"."+f.name]
	if lanes == nil || f != (floatOp{typ: f.typ}) || approx != "" {
		lanes = f.coarse(f.each(f.lanes(op)))
	}
	if general := lanes; name == "div" && f.typ == f64 { // Here the first NaN wins.
		lanes = func(a, b, _ uint64) uint64 { return choose(format.IsNaN(a), a|quietBit, general(a, b, 0)) }
	}
	return lanes, operands
}

// coarse is for the approximations in float64 with .ftz, which see and give only
// the upper half of a number.
func (f floatOp) coarse(lanes laneFunc) laneFunc {
	if f.typ != f64 || !f.ftz {
		return lanes
	}
	const lower = 1<<32 - 1
	return func(a, _, _ uint64) uint64 {
		x := f.flush(lanes(a&^lower, 0, 0))
		return choose(fp.Double.IsNaN(x), fp.Double.NaN(), x) &^ lower
	}
}

func approximation(op func(float64) float64) func(*decoder) {
	return func(d *decoder) {
		f := d.floatOp()
		d.need("approx")
		d.compute(f.typ, f.coarse(f.each(f.lanes(func(a, _, _ float64) float64 { return op(a) }))), f.typ)
	}
}

func signFloats(d *decoder) {
	f, negate := d.floatOp(), d.in.Opcode == "neg"
	sign := f.format.Sign()
	x := d.compute(f.typ, f.each(func(a, _, _ uint64) uint64 {
		if f.format.IsNaN(a) {
			return f.nan(a, 0)
		}
		return f.flush(choose(negate, a^sign, a&^sign))
	}), f.typ)
	if negate {
		d.noteFusible(f, x)
	}
}

// nan returns the result of an operation on a NaN.
func (f floatOp) nan(a, b uint64) uint64 {
	if f.typ == f64 {
		return doubleNaN(a, b, 0)
	}
	return f.format.NaN()
}

// extreme returns the greater or the lesser of two elements, of which -0 is less
// than 0. A NaN wins only if it spreads.
func (f floatOp) extreme(greater, nanSpreads bool) laneFunc {
	return func(a, b, _ uint64) uint64 {
		x, y := f.value(a), f.value(b)
		switch nans := bit(math.IsNaN(x)) + bit(math.IsNaN(y)); {
		case nans == 2, nans == 1 && nanSpreads:
			return f.nan(a, b)
		case nans == 1:
			return f.flush(choose(math.IsNaN(x), b, a))
		}
		return f.flush(choose((x < y || x == y && math.Signbit(x)) == greater, b, a))
	}
}

func extremeFloats(d *decoder) {
	f, xorSign, magnitudes := d.floatOp(), d.has("xorsign"), d.has("abs")
	pick, sign := f.extreme(d.in.Opcode == "max", d.has("NaN")), f.format.Sign()
	dropped := sign * bit(magnitudes)
	if len(d.in.Args) == 4 {
		d.compute(f.typ, func(a, b, c uint64) uint64 { return pick(pick(a&^dropped, b&^dropped, 0), c&^dropped, 0) }, f.typ, f.typ, f.typ)
		return
	}
	d.compute(f.typ, f.each(func(a, b, _ uint64) uint64 {
		x := pick(a&^dropped, b&^dropped, 0)
		return choose(xorSign && !f.format.IsNaN(x), x|(a^b)&sign, x)
	}), f.typ, f.typ)
}
