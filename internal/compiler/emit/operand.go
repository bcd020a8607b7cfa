package emit

import (
	"fmt"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// classes has the kinds of register, by the type that they hold.
var classes = [...]struct{ declared, prefix string }{
	ir.Bool: {"pred", "%p"}, ir.I32: {"b32", "%r"}, ir.I64: {"b64", "%rd"}, ir.F32: {"f32", "%f"}, ir.F64: {"f64", "%fd"},
}

// class returns the kind of register for a value. A pointer that can lead into only one space
// is an address within that space, which for shared memory has 32 bits.
func (e *entry) class(v *ir.Value) ir.Type {
	switch {
	case v.Type != ir.Ptr:
		return v.Type
	case e.origins.Space(v) == ir.Shared:
		return ir.I32
	}
	return ir.I64
}

// temp returns a new register. One for a pointer takes a generic address.
func (e *entry) temp(class ir.Type) string {
	if class == ir.Ptr {
		class = ir.I64
	}
	e.counts[class]++
	return fmt.Sprint(classes[class].prefix, e.counts[class]-1)
}

// dest returns the register that a value is computed in.
func (e *entry) dest(v *ir.Value) string {
	if v.Op == ir.Extract {
		return e.parts(v.Args[0])[v.Int]
	}
	if e.registers[v] == nil {
		e.registers[v] = []string{e.temp(e.class(v))}
	}
	return e.registers[v][0]
}

// parts returns the registers of a tuple.
func (e *entry) parts(v *ir.Value) []string {
	if e.registers[v] == nil {
		var types []ir.Type
		if v.Op == ir.LoadVector {
			types = slices.Repeat([]ir.Type{v.Aux.(ir.Type)}, int(v.Int))
		} else {
			types = v.Aux.(*ir.Assembly).Results
		}
		for _, t := range types {
			e.registers[v] = append(e.registers[v], e.temp(t))
		}
	}
	return e.registers[v]
}

// register returns the register that holds a value.
func (e *entry) register(v *ir.Value) string {
	e.current.uses = append(e.current.uses, v)
	if v.Op.Floats() && e.code[v] == nil {
		user := e.current
		e.current = new(code)
		e.code[v], e.prologue = e.current, append(e.prologue, v)
		e.floating(v)
		e.current = user
	}
	return e.dest(v)
}

// operand returns a value as a register or a literal.
func (e *entry) operand(v *ir.Value) string {
	switch {
	case v.Op == ir.SiteID:
		return fmt.Sprint(e.site(v.Aux.(*ir.Site)))
	case v.Op == ir.Const && v.Type != ir.Bool:
		return literal(v)
	}
	return e.register(v)
}

func literal(v *ir.Value) string {
	switch {
	case v.Type == ir.F32:
		return fmt.Sprintf("0f%08X", v.Int)
	case v.Type == ir.F64:
		return fmt.Sprintf("0d%016X", uint64(v.Int))
	case v.Int < -1<<31:
		return fmt.Sprintf("%#x", uint64(v.Int))
	}
	return fmt.Sprint(v.Int)
}

func (e *entry) floating(v *ir.Value) {
	switch v.Op {
	case ir.Const:
		e.op("mov."+classes[e.class(v)].declared, e.dest(v), literal(v))
	case ir.Special:
		e.op("mov.u32", e.dest(v), "%"+v.Aux.String())
	case ir.Addr:
		e.op("mov."+unsigned(e.class(v)), e.dest(v), e.symbol(v.Symbol()))
	case ir.Param:
		e.load(v, ".param", fmt.Sprintf("%s+%d", e.symbol(v.Symbol()), v.Int))
	}
}

// symbol declares a piece of memory, and returns its name.
func (e *entry) symbol(s *ir.Symbol) string {
	switch {
	case e.symbols[s] != "":
	case s.Space == ir.Global:
		if e.symbols[s] = e.table(s); e.symbols[s] == "" {
			e.fail("the table %s has pointers that lead in a circle: link its elements by their indices", s)
		}
	case s.Space == ir.Params:
		e.symbols[s] = fmt.Sprint("param$", slices.Index(e.f.Params, s))
	case s.Dynamic:
		e.symbols[s] = "shared$dynamic"
		e.declare(".extern .shared .align 16 .b8 shared$dynamic[];")
	default:
		e.symbols[s] = e.variable(s)
	}
	return e.symbols[s]
}

func (e *entry) variable(s *ir.Symbol) string {
	name := fmt.Sprintf("%s$%d", s.Space, len(e.variables))
	e.variables = append(e.variables, fmt.Sprintf(".%s .align %d .b8 %s[%d];", s.Space, s.Align, name, max(1, s.Size)))
	return name
}

// generic returns a value in the form that memory holds, which for a pointer is a generic address.
func (e *entry) generic(v *ir.Value) string {
	if v.Type != ir.Ptr {
		return e.operand(v)
	}
	space, r := e.origins.Space(v), e.register(v)
	switch space {
	case ir.Shared, ir.Private:
		wide := e.temp(ir.I64)
		if space == ir.Shared {
			e.op("cvt.u64.u32", wide, r)
			r = wide
		}
		e.op(fmt.Sprintf("cvta.%s.u64", space), wide, r)
		return wide
	case ir.Params:
		e.fail("a fault in cugo's compiler: the address of a parameter is kept")
	}
	return r
}

// operandLike returns v in the form of a value that may take it on.
func (e *entry) operandLike(like, v *ir.Value) string {
	if v.Type == ir.Ptr && e.origins.Space(like) != e.origins.Space(v) {
		return e.generic(v)
	}
	return e.operand(v)
}

func signed(t ir.Type) string   { return fmt.Sprint("s", 8*t.Size()) }
func unsigned(t ir.Type) string { return fmt.Sprint("u", 8*t.Size()) }

// plain returns the name of a type for an instruction that only moves bits.
func plain(t ir.Type) string {
	if t == ir.Ptr {
		return "b64"
	}
	return classes[t].declared
}
