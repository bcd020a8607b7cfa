package lower

import (
	"errors"
	"fmt"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/internal/compiler/ir"
)

var verb = regexp.MustCompile(`%([-+# 0]*\d*)(\.\d*)?(.?)`)

// printf turns Go's format into C's, for the device's vprintf. Every argument takes 8 bytes.
func (f *frame) printf(site *ssa.Call, format value) value {
	operands, list, ok := f.variadic(site)
	if !ok {
		return f.refuse(listOperands)
	}
	return f.when(step{
		ready: func(args []value) bool {
			for i, t := range append([]types.Type{types.Typ[types.String]}, list...) {
				if is(t, types.IsString) && !isText(args[i]) {
					return false
				}
			}
			return true
		},
		refusal: "the format of gpu.Printf, and any string that it prints, must be a constant",
		do: func(args []value) value {
			p := &printing{kernel: f.kernel, values: args[1:], types: list}
			text := verb.ReplaceAllStringFunc(textOf(args[0]), p.verb)
			if p.err == nil && len(p.values) > 0 {
				p.err = errors.New("it has more operands than verbs")
			}
			if most := 32; len(p.words) > most {
				p.err = fmt.Errorf("the device prints at most %d values at a time", most)
			}
			if p.err != nil {
				return f.refuse("gpu.Printf: %v", p.err)
			}
			words := f.variable(types.NewArray(types.Typ[types.Int64], int64(len(p.words))))
			for i, word := range p.words {
				f.Store(f.Field(words, 8*int64(i)), word, ir.Whole)
			}
			f.Emit(ir.Value{Op: ir.Call, Args: []*ir.Value{f.text(text).leaves[0], words}, Aux: &ir.Extern{Name: "vprintf", Result: ir.I32}})
			return value{}
		},
	}, append([]value{format}, operands...)...)
}

type printing struct {
	*kernel
	values []value // that are left
	types  []types.Type
	words  []*ir.Value
	err    error
}

// verb returns C's form of a verb, and takes its operand.
func (p *printing) verb(text string) string {
	m := verb.FindStringSubmatch(text)
	if text == "%%" || p.err != nil {
		return text
	}
	if len(p.values) == 0 {
		p.err = fmt.Errorf("there is no operand for %s", text)
		return ""
	}
	v, t := p.values[0], p.types[0]
	p.values, p.types = p.values[1:], p.types[1:]
	converted := p.operand(v, t, "%"+m[1], m[2], m[3])
	if converted == "" {
		p.err = fmt.Errorf("%s cannot print a value of type %s", text, p.typeName(t))
	}
	return converted
}

// operand returns the format for one value, or "" if the verb does not suit it.
func (p *printing) operand(v value, t types.Type, start, precision, letter string) string {
	oneOf := func(letters string) bool { return letter != "" && strings.Contains(letters, letter) }
	choice := func(cond *ir.Value, yes, no string) *ir.Value {
		return p.Do(ir.Select, cond, p.text(yes).leaves[0], p.text(no).leaves[0])
	}
	switch {
	case is(t, types.IsString) && oneOf("vs"):
		p.words = append(p.words, p.text(textOf(v)).leaves[0])
		return start + precision + "s"
	case is(t, types.IsBoolean) && oneOf("vt"):
		p.words = append(p.words, choice(v.leaves[0], "true", "false"))
		return start + "s"
	case is(t, types.IsInteger) && oneOf("vdxXoc"):
		n, unsigned := p.widen(v.leaves[0], t), is(t, types.IsUnsigned)
		switch {
		case oneOf("vd") && unsigned:
			letter = "u"
		case oneOf("vd"):
			letter = "d"
		case letter == "c":
			// C's %c takes 4 bytes, which would move a second one. A string of one byte takes 8.
			character := p.variable(types.Typ[types.Int32])
			p.Store(character, p.With(ir.And, p.Do(ir.Trunc, n), 0xff), ir.Whole)
			p.words = append(p.words, character)
			return start + "s"
		case !unsigned: // Go prints a sign where C prints the bits.
			p.words, start = append(p.words, choice(p.With(ir.Lt, n, 0), "-", "")), "%s"+start
			n = p.Do(ir.Max, n, p.Do(ir.Sub, p.int(0), n))
		}
		p.words = append(p.words, n)
		return start + precision + "ll" + letter
	case is(t, types.IsFloat) && oneOf("veEfFgG"):
		x := v.leaves[0]
		if precision == "" && oneOf("vgG") {
			precision = map[ir.Type]string{ir.F32: ".9", ir.F64: ".17"}[x.Type]
		}
		p.words = append(p.words, p.Convert(ir.FConvert, ir.F64, x))
		return start + precision + strings.NewReplacer("v", "g", "F", "f").Replace(letter)
	case is(t, types.IsComplex) && oneOf("veEfFgG"):
		part := func(i int, start string) string {
			return p.operand(scalars(v.leaves[i]), types.Typ[types.Float64], start, precision, letter)
		}
		return "(" + part(0, start) + part(1, "%+"+start[1:]) + "i)"
	}
	return ""
}
