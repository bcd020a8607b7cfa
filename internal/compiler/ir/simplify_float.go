package ir

import "math"

// simplifyFloat has only rules that keep every bit of a result that is not a NaN.
func (b *Builder) simplifyFloat(v *Value) *Value {
	x := v.Args[0]
	switch v.Op {
	case FEq, FLt, FLe:
		if x, y := b.narrowFloat(x), b.narrowFloat(v.Args[1]); x != nil && y != nil {
			return b.Do(v.Op, x, y)
		}
	case FNeg, FAbs, Floor, Ceil, FTrunc, RoundEven:
		if v.Op == FNeg && x.Op == FNeg {
			return x.Args[0]
		}
		if x := b.narrowFloat(x); x != nil {
			return b.Convert(FConvert, F64, b.Do(v.Op, x))
		}
	case FMin, FMax:
		if x, y := b.narrowFloat(x), b.narrowFloat(v.Args[1]); x != nil && y != nil {
			return b.Convert(FConvert, F64, b.Do(v.Op, x, y))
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

// narrowFloat returns the F32 that equals an F64, if one is at hand.
func (b *Builder) narrowFloat(x *Value) *Value {
	switch {
	case x.Type != F64:
	case x.Op == FConvert:
		return x.Args[0]
	case x.Op == Const && float64(float32(x.Float())) == x.Float():
		return b.Float(F32, x.Float())
	}
	return nil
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
	case op == FloatToInt, op == FloatToUint:
		if x := b.narrowFloat(x); x != nil {
			return b.Convert(op, v.Type, x)
		}
	case op == FConvert && x.Op == Sqrt:
		// A float64 has so many more bits that rounding twice does no harm.
		if x := b.narrowFloat(x.Args[0]); x != nil {
			return b.Do(Sqrt, x)
		}
	case op == FConvert:
		return b.narrowFloat(x)
	}
	return nil
}
