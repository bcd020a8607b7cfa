package emit

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// instructions has the operations that are one instruction, with the operands in order. A
// capital stands for a type: S, U and B for the result's as signed, unsigned and plain, and
// X, Y and Z likewise for the first operand's. The rounding modes keep the driver's compiler
// from fusing anything.
var instructions = map[ir.Op]string{
	ir.Add: "add.S", ir.Sub: "sub.S", ir.Mul: "mul.lo.S", ir.MulHigh: "mul.hi.S", ir.MulHighU: "mul.hi.U",
	ir.Min: "min.S", ir.Max: "max.S", ir.MinU: "min.U", ir.MaxU: "max.U",
	ir.And: "and.B", ir.Or: "or.B", ir.Xor: "xor.B", ir.Not: "not.B",
	ir.Shl: "shl.B", ir.Shr: "shr.S", ir.ShrU: "shr.U", ir.Clz: "clz.Z", ir.Popc: "popc.Z", ir.Reverse: "brev.B",
	ir.Eq: "setp.eq.X", ir.Ne: "setp.ne.X", ir.Lt: "setp.lt.X", ir.Le: "setp.le.X", ir.LtU: "setp.lt.Y", ir.LeU: "setp.le.Y",
	ir.FEq: "setp.eq.Z", ir.FLt: "setp.lt.Z", ir.FLe: "setp.le.Z",
	ir.FAdd: "add.rn.B", ir.FSub: "sub.rn.B", ir.FMul: "mul.rn.B", ir.FDiv: "div.rn.B", ir.FMA: "fma.rn.B",
	ir.FNeg: "neg.B", ir.FAbs: "abs.B", ir.Sqrt: "sqrt.rn.B",
	ir.Floor: "cvt.rmi.B.B", ir.Ceil: "cvt.rpi.B.B", ir.FTrunc: "cvt.rzi.B.B", ir.RoundEven: "cvt.rni.B.B",
	ir.SExt: "cvt.S.X", ir.ZExt: "cvt.U.Y", ir.Trunc: "cvt.U.Y",
	ir.IntToFloat: "cvt.rn.B.X", ir.UintToFloat: "cvt.rn.B.Y", ir.FloatToInt: "cvt.rzi.S.Z", ir.FloatToUint: "cvt.rzi.U.Z",
}

func (e *entry) value(v *ir.Value) {
	switch v.Op {
	case ir.Phi:
		e.op("mov."+plain(e.class(v)), e.dest(v), e.incoming(v))
	case ir.Extract:
		e.current.uses = v.Args
	case ir.Local:
		e.op("mov.u64", e.dest(v), e.variable(v.Symbol()))
	case ir.Opaque:
		e.op("mov.u64", e.dest(v), "1")
	case ir.Offset:
		e.offset(v)
	case ir.Load, ir.LoadVector:
		e.loadFrom(v)
	case ir.Store:
		e.store(v)
	case ir.Asm, ir.PureAsm:
		e.assembly(v)
	case ir.Call:
		e.call(v)
	case ir.Report:
		e.report(v)
	case ir.Div, ir.DivU, ir.Rem, ir.RemU:
		e.divide(v)
	case ir.FMin, ir.FMax:
		e.extreme(v)
	case ir.Select:
		e.op("selp."+plain(e.class(v)), e.dest(v), e.operandLike(v, v.Args[1]), e.operandLike(v, v.Args[2]), e.register(v.Args[0]))
	case ir.Rotate:
		e.op("shf.l.wrap.b32", e.dest(v), e.register(v.Args[0]), e.register(v.Args[0]), e.operand(v.Args[1]))
	case ir.SignExtend:
		e.op(fmt.Sprint("cvt.s32.s", v.Int), e.dest(v), e.register(v.Args[0]))
	case ir.FConvert:
		e.op(map[ir.Type]string{ir.F32: "cvt.rn.f32.f64", ir.F64: "cvt.f64.f32"}[v.Type], e.dest(v), e.register(v.Args[0]))
	case ir.Bitcast:
		e.op("mov."+plain(v.Type.Bits()), e.dest(v), e.generic(v.Args[0]))
	case ir.Aligned:
		class := e.class(v.Args[0])
		low := e.temp(class)
		e.op("and."+plain(class), low, e.register(v.Args[0]), fmt.Sprint(v.Int-1))
		e.op("setp.eq."+plain(class), e.dest(v), low, "0")
	default:
		if v.Op != ir.Mul || !e.multiply(v) {
			e.simple(v)
		}
	}
}

func (e *entry) simple(v *ir.Value) {
	name, ok := instructions[v.Op]
	if !ok {
		e.fail("a fault in cugo's compiler: there is no instruction for %s", v.Definition())
		return
	}
	from, operands := v.Args[0].Type, []string{e.dest(v)}
	for _, arg := range v.Args {
		if len(v.Args) == 1 {
			operands = append(operands, e.register(arg))
		} else {
			operands = append(operands, e.generic(arg))
		}
	}
	var text strings.Builder
	for _, c := range name {
		if i := strings.IndexRune("SUBXYZ", c); i >= 0 {
			text.WriteString([...]func(ir.Type) string{signed, unsigned, plain}[i%3]([...]ir.Type{v.Type, from}[i/3]))
		} else {
			text.WriteRune(c)
		}
	}
	e.op(text.String(), operands...)
}

// narrow returns an I64 as an operand of 32 bits, if it was widened by op or is a constant that could be.
func (e *entry) narrow(v *ir.Value, op ir.Op) (operand func() string, ok bool) {
	if v.Op == op {
		return func() string { return e.operand(v.Args[0]) }, true
	}
	return func() string { return literal(v) }, v.Op == ir.Const && (op == ir.SExt && v.Int == int64(int32(v.Int)) || op == ir.ZExt && v.Int>>32 == 0)
}

// multiply writes a product that has a cheaper form, and reports whether it has.
func (e *entry) multiply(v *ir.Value) bool {
	for i, op := range []ir.Op{ir.SExt, ir.ZExt} {
		x, narrowX := e.narrow(v.Args[0], op)
		if y, narrowY := e.narrow(v.Args[1], op); v.Type == ir.I64 && narrowX && narrowY {
			e.op("mul.wide."+[...]string{"s32", "u32"}[i], e.dest(v), x(), y())
			return true
		}
	}
	if y := v.Args[1]; y.Op == ir.Const && bits.OnesCount64(uint64(y.Int)) == 1 {
		e.op("shl."+plain(v.Type), e.dest(v), e.operand(v.Args[0]), fmt.Sprint(bits.TrailingZeros64(uint64(y.Int))))
		return true
	}
	return false
}

func (e *entry) divide(v *ir.Value) {
	name, t, x, y := "div.", unsigned(v.Type), e.register(v.Args[0]), e.operand(v.Args[1])
	if v.Op == ir.Rem || v.Op == ir.RemU {
		name = "rem."
	}
	isSigned, fixed := v.Op == ir.Div || v.Op == ir.Rem, v.Args[1].Op == ir.Const
	if isSigned {
		t = signed(v.Type)
	}
	done := ""
	if v.Type == ir.I64 && !fixed { // Most numbers are small, and dividing them is several times as fast.
		both, large, slow := e.temp(ir.I64), e.temp(ir.Bool), e.newLabel()
		lowX, lowY := e.temp(ir.I32), e.temp(ir.I32)
		done = e.newLabel()
		e.op("or.b64", both, x, y)
		e.op("setp.gt.u64", large, both, "0xffffffff")
		e.op("@"+large+" bra", slow)
		e.op("cvt.u32.u64", lowX, x)
		e.op("cvt.u32.u64", lowY, y)
		e.op(name+"u32", lowX, lowX, lowY)
		e.op("cvt.u64.u32", e.dest(v), lowX)
		e.op("bra.uni", done)
		e.line(slow + ":")
	}
	e.op(name+t, e.dest(v), x, y)
	if isSigned && !fixed && v.Flags&ir.NoWrap == 0 { // PTX does not say what the least number gives with -1.
		minusOne := e.temp(ir.Bool)
		e.op("setp.eq."+t, minusOne, y, "-1")
		if v.Op == ir.Div {
			e.op("@"+minusOne+" neg."+t, e.dest(v), x)
		} else {
			e.op("@"+minusOne+" mov."+t, e.dest(v), "0")
		}
	}
	if done != "" {
		e.line(done + ":")
	}
}

// extreme writes an FMin or an FMax. PTX's own pass over a NaN, but for a form that newer GPUs have.
func (e *entry) extreme(v *ir.Value) {
	name, t, x, y := strings.TrimPrefix(v.Op.String(), "f"), plain(v.Type), e.operand(v.Args[0]), e.operand(v.Args[1])
	if v.Type == ir.F32 && e.capability >= 80 {
		e.op(name+".NaN.f32", e.dest(v), x, y)
		return
	}
	if c := v.Args[1]; c.Op == ir.Const && !math.IsNaN(c.Float()) && (c.Float() != 0 || c.Int == 0) {
		// A NaN fails the comparison, and so is kept. The choice of comparison orders the zeros.
		beyond := e.temp(ir.Bool)
		e.op("setp."+map[ir.Op]string{ir.FMin: "gt.", ir.FMax: "le."}[v.Op]+t, beyond, x, y)
		e.op("selp."+t, e.dest(v), y, x, beyond)
		return
	}
	ordinary, unordered := e.temp(v.Type), e.temp(ir.Bool)
	e.op(name+"."+t, ordinary, x, y)
	e.op("setp.nan."+t, unordered, x, y)
	e.op("selp."+t, e.dest(v), literal(e.f.Float(v.Type, math.NaN())), ordinary, unordered)
}
