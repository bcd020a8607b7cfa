package ir

import "math"

// simplifyFloat has only rules that keep every bit of a result that is not a NaN.
func (b *Builder) simplifyFloat(v *Value) *Value {
	x := v.Args[0]
	switch v.Op {
	case FEq, FLt, FLe:
		if y := v.Args[1]; x == y && v.Op == FLt {
			return b.Bool(false)
		} else if isNarrow(x) && isNarrow(y) {
			return b.Do(v.Op, b.narrowed(x), b.narrowed(y))
		}
	case FNeg, FAbs, Floor, Ceil, FTrunc, RoundEven:
		if v.Op == FNeg && x.Op == FNeg {
			return x.Args[0]
		}
		// Widening is slow, and a sign costs nothing, so a negative of a number that is needed wide stays.
		if isNarrow(x) && v.Op != FNeg {
			return b.Convert(FConvert, F64, b.Do(v.Op, b.narrowed(x)))
		}
	case FMin, FMax:
		if y := v.Args[1]; isNarrow(x) && isNarrow(y) {
			return b.Convert(FConvert, F64, b.Do(v.Op, b.narrowed(x), b.narrowed(y)))
		}
	case FMul:
		if y := v.Args[1]; y.Op == Const && y.Float() == 1 {
			return x
		}
	case FDiv:
		y := v.Args[1]
		if y.Op != Const {
			break
		}
		// The reciprocal of a power of two is exact.
		if fraction, exponent := math.Frexp(y.Float()); math.Abs(fraction) == 0.5 && -120 < exponent && exponent < 120 {
			return b.Do(FMul, x, b.Float(y.Type, 1/y.Float()))
		}
	}
	return nil
}

// isNarrow reports whether x is an F64 that equals an F32 which is at hand.
func isNarrow(x *Value) bool {
	switch {
	case x.Type != F64:
		return false
	case x.Op == FNeg:
		return x.Args[0].Op == FConvert
	case x.Op == Select:
		return (x.Args[1].Op != Select || x.Args[2].Op != Select) && isNarrow(x.Args[1]) && isNarrow(x.Args[2])
	}
	return x.Op == FConvert || x.Op == Const && float64(float32(x.Float())) == x.Float()
}

// narrowed returns that F32.
func (b *Builder) narrowed(x *Value) *Value {
	switch x.Op {
	case Const:
		return b.Float(F32, x.Float())
	case FNeg:
		return b.Do(FNeg, b.narrowed(x.Args[0]))
	case Select:
		return b.Do(Select, x.Args[0], b.narrowed(x.Args[1]), b.narrowed(x.Args[2]))
	}
	return x.Args[0]
}

func (b *Builder) simplifyConversion(v, x *Value) *Value {
	switch op := v.Op; {
	case (op == Bitcast || op == FConvert) && x.Type == v.Type:
		return x
	case op == Bitcast && x.Op == Bitcast && x.Args[0].Type == v.Type, op == Trunc && (x.Op == SExt || x.Op == ZExt):
		return x.Args[0]
	case op == IntToFloat && x.Op == SExt:
		return b.Convert(IntToFloat, v.Type, x.Args[0])
	case (op == IntToFloat || op == UintToFloat) && x.Op == ZExt:
		return b.Convert(UintToFloat, v.Type, x.Args[0])
	case (op == FloatToInt || op == FloatToUint) && isNarrow(x):
		return b.Convert(op, v.Type, b.narrowed(x))
	case op == FConvert && x.Op == Sqrt && isNarrow(x.Args[0]):
		// A float64 has so many more bits that rounding twice does no harm.
		return b.Do(Sqrt, b.narrowed(x.Args[0]))
	case op == FConvert && isNarrow(x):
		return b.narrowed(x)
	}
	return nil
}
