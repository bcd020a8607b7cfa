package vm

import (
	"math"
	"strings"

	"github.com/cugo/cugo/internal/sim/fp"
)

func init() { define("cvt", convert) }

const convertedTypes = "u8 s8 " + intTypes + " " + floatTypes + " tf32 e4m3x2 e5m2x2"

func convert(d *decoder) {
	if d.has("pack") {
		convertAndPack(d)
		return
	}
	to, from := d.typ(convertedTypes), d.typ(convertedTypes)
	rounding := d.oneOf(roundingMods + " rna rni rzi rmi rpi")
	ftz := d.has("ftz") // It concerns only float32, and a GPU ignores it on the way to float16.
	in := floatOp{typ: from, ftz: ftz && from == f32 && to.format != fp.Half}
	out := floatOp{to, roundings[strings.TrimSuffix(rounding, "i")], ftz && to == f32, d.has("sat"), d.has("relu")}

	var f laneFunc
	switch {
	case from.kind != 'f' && to.kind != 'f':
		d.computeAll(to, intToInt(to, from, out.sat), from)
		return
	case from.kind != 'f':
		f = intToFloat(out, from)
	case to.kind != 'f':
		f = floatToInt(to, in, out.mode)
	default:
		f = floatToFloat(out, in, rounding, d.has("satfinite"))
	}
	switch {
	case from.packed:
		d.compute(to, func(a, _, _ uint64) uint64 { return f(a>>from.bits, 0, 0)<<to.bits | f(a, 0, 0) }, from)
	case to.packed:
		d.compute(to, func(a, b, _ uint64) uint64 { return f(a, 0, 0)<<to.bits | f(b, 0, 0) }, from, from)
	default:
		d.compute(to, f, from)
	}
}

func intToInt(to, from *typ, saturate bool) vecFunc {
	if first, second := from.extender(), to.extender(); !saturate {
		return lanewise(func(a, _, _ uint64) uint64 { return second.extend(first.extend(a)) })
	}
	_, most := to.limits()
	return lanewise(func(a, _, _ uint64) uint64 {
		return choose(from.signed(), to.clamp(int64(from.extend(a))), min(from.extend(a), most))
	})
}

func intToFloat(out floatOp, from *typ) laneFunc {
	return func(a, _, _ uint64) uint64 {
		negative := from.less(a, 0)
		x := out.format.FromInt(negative, choose(negative, -from.extend(a), from.extend(a)), out.mode)
		if out.sat {
			return out.result(out.format.Value(x))
		}
		return x
	}
}

func floatToInt(to *typ, in floatOp, mode fp.Mode) laneFunc {
	least, most := to.limits()
	nan := to.extend(bit(in.typ == f64 || to.bits == 64) << (to.bits - 1))
	return func(a, _, _ uint64) uint64 {
		switch x := mode.Integer(in.value(a)); {
		case math.IsNaN(x):
			return nan
		case x <= float64(least):
			return uint64(least)
		case x >= float64(most):
			return most
		case x < 0:
			return uint64(int64(x))
		default:
			return uint64(x)
		}
	}
}

func floatToFloat(out, in floatOp, rounding string, finite bool) laneFunc {
	shift := 0
	if out.format == fp.TF32 {
		shift = 13 // It lies in a word as a float32 does.
	}
	nan := convertedNaN(out, in, rounding)
	return func(a, _, _ uint64) (b uint64) {
		switch x := in.value(a); {
		case math.IsNaN(x) && !out.sat:
			// With .rna, a GPU steps back from any top exponent, a NaN's too.
			return (nan(a) - bit(finite && rounding == "rna")) << shift
		case strings.HasSuffix(rounding, "i"):
			b = out.result(out.mode.Integer(x))
		default:
			b = out.result(x)
		}
		if finite {
			b = out.format.Saturate(b)
		}
		return b << shift
	}
}

// convertedNaN returns what becomes of a NaN, which depends on the unit of a GPU
// that does the conversion.
func convertedNaN(out, in floatOp, rounding string) func(uint64) uint64 {
	switch {
	case out.typ == f64 || in.typ == f64:
		return func(a uint64) uint64 { return out.format.ConvertNaN(in.format, choose(in.ftz, in.format.NaN(), a)) }
	case rounding == "rna":
		return func(a uint64) uint64 { return low(a, 32) >> 13 }
	case rounding == "" && !out.ftz && out.typ == f32 && in.format != fp.Half: // These only move bits.
		return func(a uint64) uint64 { return a << (32 - in.bits) }
	}
	return func(uint64) uint64 { return out.format.NaN() }
}

func convertAndPack(d *decoder) {
	d.need("sat")
	to, from := d.typ("u8 s8 u16 s16"), d.typ("s32")
	f := func(a, b, c uint64) uint64 {
		part := func(x uint64) uint64 { return low(to.clamp(int64(from.extend(x))), to.bits) }
		return (c<<to.bits|part(a))<<to.bits | part(b)
	}
	if to.bits == 16 {
		d.compute(u32, f, from, from)
	} else {
		d.compute(u32, f, from, from, d.typ("b32"))
	}
}
