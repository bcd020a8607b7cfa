package device

import "math"

// IsInf needs no branch.
//
//cugo:replaces math.IsInf
func IsInf(x float64, sign int) bool {
	inf := math.Inf(1)
	return sign == 0 && math.Abs(x) == inf || sign > 0 && x == inf || sign < 0 && x == -inf
}

// Max differs from the built-in function in that +Inf wins over a NaN.
//
//cugo:replaces math.Max
func Max(x, y float64) float64 {
	if math.IsInf(x, 1) || math.IsInf(y, 1) {
		return math.Inf(1)
	}
	return max(x, y)
}

// Min differs from the built-in function in that -Inf wins over a NaN.
//
//cugo:replaces math.Min
func Min(x, y float64) float64 {
	if math.IsInf(x, -1) || math.IsInf(y, -1) {
		return math.Inf(-1)
	}
	return min(x, y)
}

// Float16 has the layout of half.Float16.
type Float16 struct{ Bits uint16 }

// Widen is one instruction.
//
//cugo:replaces (github.com/cugo/cugo/half.Float16).Float32
func Widen(x Float16) float32 {
	return PureAsm[float32]("{ .reg .b16 h; cvt.u16.u32 h, $1; cvt.f32.f16 $0, h; }", x)
}

// Narrow is one instruction for each number.
//
//cugo:replaces github.com/cugo/cugo/half.encodeFloat16
//cugo:nocheck
func Narrow(dst []uint16, src []float32) {
	for i, x := range src {
		dst[i] = PureAsm[uint16]("{ .reg .b16 h; cvt.rn.f16.f32 h, $1; cvt.u32.u16 $0, h; }", x)
	}
}
