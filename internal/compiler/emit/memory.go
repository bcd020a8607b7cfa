package emit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// offset writes a product and a sum, from which the driver's compiler makes better code than from one mad.
func (e *entry) offset(v *ir.Value) {
	class, p, i := e.class(v), e.register(v.Args[0]), v.Args[1]
	if i.Op == ir.Const {
		e.op("add."+signed(class), e.dest(v), p, literal(e.f.Const(class, i.Int*v.Int)))
		return
	}
	scale, bytes := literal(e.f.Const(class, v.Int)), e.temp(class)
	switch small := v.Int == int64(int32(v.Int)); {
	case class == ir.I32 && (i.Op == ir.SExt || i.Op == ir.ZExt):
		e.op("mul.lo.s32", bytes, e.operand(i.Args[0]), scale)
	case class == ir.I32:
		e.op("cvt.u32.u64", bytes, e.register(i))
		e.op("mul.lo.s32", bytes, bytes, scale)
	case v.Int == 1:
		bytes = e.register(i)
	case i.Op == ir.SExt && small:
		e.op("mul.wide.s32", bytes, e.operand(i.Args[0]), scale)
	case i.Op == ir.ZExt && small && v.Int > 0:
		e.op("mul.wide.u32", bytes, e.operand(i.Args[0]), scale)
	default:
		e.op("mul.lo.s64", bytes, e.register(i), scale)
	}
	e.op("add."+signed(class), e.dest(v), p, bytes)
}

// address returns what goes between an instruction's brackets.
func (e *entry) address(p *ir.Value) string {
	if base, offset := p.Split(); offset != 0 && -math.MaxInt32 < offset && offset < math.MaxInt32 {
		return fmt.Sprintf("%s+%d", e.register(base), offset)
	}
	return e.register(p)
}

// space returns an instruction's suffix for where a pointer leads.
func (e *entry) space(p *ir.Value) string {
	if s := e.origins.Space(p); s != ir.Generic {
		return "." + s.String()
	}
	return ""
}

func stored(s ir.Scalar) string {
	switch {
	case s.Width != ir.Whole:
		return s.Width.String()
	case s.Type == ir.Bool:
		return "u8"
	}
	return plain(s.Type)
}

func (e *entry) loadFrom(v *ir.Value) {
	p := v.Args[0]
	space := e.space(p)
	if space == ".global" && !slices.ContainsFunc(e.origins.Of(p), func(o ir.Origin) bool { return o.Buffer || o.Nil }) {
		space += ".nc" // A table never changes.
	}
	if v.Op == ir.Load {
		e.load(v, space, e.address(p))
		return
	}
	e.op(fmt.Sprintf("ld%s.v%d.%s", space, v.Int, plain(v.Aux.(ir.Type))), "{"+strings.Join(e.parts(v), ", ")+"}", "["+e.address(p)+"]")
}

func (e *entry) load(v *ir.Value, space, address string) {
	name, leadsTo := "ld"+space+"."+stored(v.Scalar()), ir.Generic
	if address = "[" + address + "]"; v.Type == ir.Ptr {
		leadsTo = e.origins.Space(v)
	}
	switch {
	case v.Type == ir.Bool:
		n := e.temp(ir.I32)
		e.op(name, n, address)
		e.op("setp.ne.u32", e.dest(v), n, "0")
	case leadsTo == ir.Shared:
		wide := e.temp(ir.I64)
		e.op(name, wide, address)
		e.op("cvta.to.shared.u64", wide, wide)
		e.op("cvt.u32.u64", e.dest(v), wide)
	case leadsTo == ir.Private:
		e.op(name, e.dest(v), address)
		e.op("cvta.to.local.u64", e.dest(v), e.dest(v))
	default:
		e.op(name, e.dest(v), address)
	}
}

func (e *entry) store(v *ir.Value) {
	var values []string
	for _, x := range v.Args[1:] {
		operand := e.generic(x)
		if x.Type == ir.Bool {
			n := e.temp(ir.I32)
			e.op("selp.u32", n, "1", "0", operand)
			operand = n
		} else if x.Op == ir.Const {
			operand = e.register(x)
		}
		values = append(values, operand)
	}
	name, what := "st"+e.space(v.Args[0]), values[0]
	if len(values) > 1 {
		name, what = fmt.Sprint(name, ".v", len(values)), "{"+strings.Join(values, ", ")+"}"
	}
	e.op(name+"."+stored(v.Scalar()), "["+e.address(v.Args[0])+"]", what)
}
