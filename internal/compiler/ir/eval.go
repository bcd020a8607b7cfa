package ir

import (
	"math"
	"math/bits"
)

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// wrap returns the bits of a constant in the form in which its type keeps them.
func wrap(t Type, n int64) int64 {
	switch t {
	case I32:
		return int64(int32(n))
	case F32:
		return int64(uint32(n))
	}
	return n
}

func unsigned(t Type, n int64) uint64 {
	if t == I32 {
		return uint64(uint32(n))
	}
	return uint64(n)
}

func toFloat(t Type, n int64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(n)))
	}
	return math.Float64frombits(uint64(n))
}

func fromFloat(t Type, x float64) int64 {
	if t == F32 {
		return int64(math.Float32bits(float32(x)))
	}
	return int64(math.Float64bits(x))
}

// Eval returns the bits of a pure value whose operands have the given bits. It reports false
// for what only a device can compute, and where the result is not defined.
func (v *Value) Eval(args [3]int64) (int64, bool) {
	if len(v.Args) == 0 || len(v.Args) > len(args) {
		return 0, false
	}
	from, x, y := v.Args[0].Type, args[0], args[1]
	var n int64
	ok := true
	switch {
	case v.Op == Select:
		n = args[2-x]
	case v.Op == Bitcast:
		n = x
	case v.Op == Offset:
		n = x + y*v.Int
	case v.Op == Aligned:
		n = bit(x%v.Int == 0)
	case from.IsFloat():
		n, ok = v.evalFloat(toFloat(from, x), toFloat(from, y), toFloat(from, args[2]))
	case v.Op == IntToFloat && v.Type == F32: // Going through a float64 would round twice.
		n = fromFloat(F32, float64(float32(x)))
	case v.Op == UintToFloat && v.Type == F32:
		n = fromFloat(F32, float64(float32(unsigned(from, x))))
	default:
		n, ok = v.evalInt(from, x, y)
	}
	return wrap(v.Type, n), ok
}

func (v *Value) evalInt(t Type, x, y int64) (int64, bool) {
	ux, uy, unused := unsigned(t, x), unsigned(t, y), 64-8*t.Size()
	if y == 0 && Div <= v.Op && v.Op <= RemU {
		return 0, false
	}
	var n int64
	switch v.Op {
	case Add:
		n = x + y
	case Sub:
		n = x - y
	case Mul:
		n = x * y
	case MulHigh:
		high, _ := bits.Mul64(uint64(x<<unused), uint64(y))
		n = int64(high) - x>>63&y - y>>63&(x<<unused)
	case MulHighU:
		high, _ := bits.Mul64(ux<<unused, uy)
		n = int64(high)
	case Div:
		n = x / y
	case DivU:
		n = int64(ux / uy)
	case Rem:
		n = x % y
	case RemU:
		n = int64(ux % uy)
	case Min:
		n = min(x, y)
	case Max:
		n = max(x, y)
	case MinU:
		n = int64(min(ux, uy))
	case MaxU:
		n = int64(max(ux, uy))
	case And:
		n = x & y
	case Or:
		n = x | y
	case Xor:
		n = x ^ y
	case Shl:
		n = x << uint32(y)
	case Shr:
		n = x >> uint32(y)
	case ShrU:
		n = int64(ux >> uint32(y))
	case Rotate:
		n = int64(bits.RotateLeft32(uint32(x), int(y&31)))
	case SignExtend:
		n = x << (64 - v.Int) >> (64 - v.Int)
	case Clz:
		n = int64(bits.LeadingZeros64(ux)) - unused
	case Popc:
		n = int64(bits.OnesCount64(ux))
	case Reverse:
		n = int64(bits.Reverse64(ux) >> unused)
	case Not:
		n = 1 - x
	case Eq, Ne:
		n = bit(x == y == (v.Op == Eq))
	case Lt, Le:
		n = bit(x < y || x == y && v.Op == Le)
	case LtU, LeU:
		n = bit(ux < uy || x == y && v.Op == LeU)
	case SExt, Trunc:
		n = x
	case ZExt:
		n = int64(ux)
	case IntToFloat:
		n = fromFloat(F64, float64(x))
	case UintToFloat:
		n = fromFloat(F64, float64(ux))
	default:
		return 0, false
	}
	return n, true
}

// evalFloat computes in float64. That has enough bits for rounding again to a float32 to give
// the right result, in all but an FMA.
func (v *Value) evalFloat(x, y, z float64) (int64, bool) {
	var r float64
	switch v.Op {
	case FEq:
		return bit(x == y), true
	case FLt:
		return bit(x < y), true
	case FLe:
		return bit(x <= y), true
	case FloatToInt:
		return int64(x), math.Abs(x) < math.Ldexp(1, 8*int(v.Type.Size())-1)
	case FloatToUint:
		return int64(uint64(x)), x > -1 && x < math.Ldexp(1, 8*int(v.Type.Size()))
	case FAdd:
		r = x + y
	case FSub:
		r = x - y
	case FMul:
		r = x * y
	case FDiv:
		r = x / y
	case FMin:
		r = min(x, y)
	case FMax:
		r = max(x, y)
	case FMA:
		if r = math.FMA(x, y, z); v.Type == F32 {
			return 0, false
		}
	case FNeg:
		r = -x
	case FAbs:
		r = math.Abs(x)
	case Sqrt:
		r = math.Sqrt(x)
	case Floor:
		r = math.Floor(x)
	case Ceil:
		r = math.Ceil(x)
	case FTrunc:
		r = math.Trunc(x)
	case RoundEven:
		r = math.RoundToEven(x)
	case FConvert:
		r = x
	default:
		return 0, false
	}
	if math.IsNaN(r) {
		r = math.NaN() // Processors differ in the sign and the payload, and the output must not.
	}
	return fromFloat(v.Type, r), true
}
