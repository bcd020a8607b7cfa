package randprog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// expression returns a value of a type. It is never a constant, so it cannot overflow as one.
func (g *language) expression(t *goType, depth int) string {
	g.budget--
	if !t.isValue() {
		return g.reference(t)
	}
	if depth <= 0 || g.chance(15) {
		return g.leaf(t)
	}
	sub := func(t *goType) string { return g.expression(t, depth-1) }
	if f := g.pureFunction(t); f != nil && g.chance(25) {
		return g.call(*f, sub)
	}
	if g.chance(6) {
		return fmt.Sprintf("choose(%s, %s, %s)", sub(boolType), sub(t), sub(t))
	}

	other := g.anyType()
	templates := map[kind][]string{
		signed: integerTemplates, unsigned: integerTemplates,
		floating: {
			"({x} + {y})", "({y} - {x})", "({x} * {y})", "({x} / {y})", "({y} / {x})", "(-{x})", "min({x}, {y})", "max({y}, {x})",
			"({x}*{y} + {x})", "{T}({integer})", "{T}({float})", "{T}(floatOf(uint64({integer})))",
		},
		complexKind: {"({x} + {y})", "({y} - {x})", "({x} * {y})", "(notNaN({x}) / notNaN({y}))", "(-{x})", "complex({part}, {part})"},
		boolean:     {"({x} && {x})", "({x} || {x})", "(!{x})", "({other} == {other})", "({other} != {other})", "{order}", "{order}", "{order}", "{order}"},
	}[t.kind]
	if templates == nil {
		return g.composite(t, sub)
	}
	return expand(oneOf(g.dice, templates...), map[string]func() string{
		"T":       always(t.name),
		"x":       func() string { return sub(t) },
		"y":       func() string { return g.operand(t, depth-1) },
		"c":       func() string { return g.literal(t) },
		"count":   func() string { return strconv.Itoa(oneOf(g.dice, 1, 2, 7, t.bits/2, t.bits-1, t.bits, 70)) },
		"integer": func() string { return sub(g.integerType()) },
		"float":   func() string { return sub(oneOf(g.dice, float32Type, float64Type)) },
		"part":    func() string { return sub(t.elem) },
		"other":   func() string { return sub(other) },
		"order": func() string {
			if other.kind > floating {
				other = g.integerType()
			}
			return fmt.Sprintf("(%s %s %s)", sub(other), oneOf(g.dice, "<", "<=", ">", ">="), g.operand(other, depth-1))
		},
	})
}

var integerTemplates = []string{
	"({x} + {y})", "({y} + {x})", "({x} - {y})", "({y} - {x})", "({x} * {y})", "({x} & {y})", "({x} | {y})", "({x} ^ {y})", "({y} &^ {x})",
	"({x} / {c})", "({x} % {c})", "({y} / ({x} | 1))", "({y} % ({x} | 1))", "(-{x})", "(^{x})", "min({x}, {y})", "max({y}, {x})",
	"({x} << {count})", "({x} >> {count})", "({y} << uint8({integer}))", "({y} >> uint({integer}))", "({x} << ({integer} & 31))", "({x} >> ({integer} & 63))",
	"rotate({x}, {count})", "{T}({integer})", "{T}({integer})", "{T}({integer})", "{T}(whole({float}))",
}

// operand returns an expression or a constant.
func (g *language) operand(t *goType, depth int) string {
	if t.isNumber() && g.chance(35) {
		return g.literal(t)
	}
	return g.expression(t, depth)
}

func (g *language) leaf(t *goType) string {
	if t.isNumber() && g.chance(10) {
		return "same(" + oneOf(g.dice, g.literal(t), g.literal(t), t.name+"(0)") + ")"
	}
	if place, _ := g.place(false, is(t)); place != "" {
		return place
	}
	word := g.variables[0].name
	if g.variables[0].typ.kind == array {
		word += fmt.Sprintf("[%d]", g.IntN(len(Words{})))
	}
	switch t.kind {
	case signed, unsigned:
		return t.name + "(" + word + ")"
	case floating:
		return t.name + "(floatOf(" + word + "))"
	case complexKind:
		return "complex(" + g.leaf(t.elem) + ", " + g.leaf(t.elem) + ")"
	case boolean:
		return "(" + word + "&1 == 0)"
	}
	return g.composite(t, g.leaf)
}

// composite returns a literal of an array or a struct, with some of its parts left zero.
func (g *language) composite(t *goType, part func(*goType) string) string {
	var parts strings.Builder
	for i, f := range t.fields {
		if g.chance(80) {
			fmt.Fprintf(&parts, "f%d: %s, ", i, part(f))
		}
	}
	for i := range t.length {
		if g.IntN(t.length) < 3 {
			fmt.Fprintf(&parts, "%d: %s, ", i, part(t.elem))
		}
	}
	return "(" + t.name + "{" + parts.String() + "})"
}

// reference returns a pointer or a slice that leads into a variable, or "" if none suits.
func (g *language) reference(t *goType) string {
	if t.kind == pointer {
		if place, _ := g.place(true, is(t.elem)); place != "" {
			return "&" + place
		}
		return ""
	}
	place, found := g.place(true, func(u *goType) bool { return isSequence(u) && u.elem.name == t.elem.name })
	if place == "" {
		return ""
	}
	return fmt.Sprintf(oneOf(g.dice, "%s[%s:]", "%s[:1+%s]"), place, g.index(place, found))
}

func is(t *goType) func(*goType) bool { return func(u *goType) bool { return u.name == t.name } }

func isSequence(t *goType) bool { return t.kind == array || t.kind == slice }

// place returns a variable or a part of one whose type is wanted, or "" if it finds none.
func (g *language) place(writable bool, wanted func(*goType) bool) (string, *goType) {
	for range 12 {
		v := recent(g.dice, g.variables)
		if writable && v.fixed {
			continue
		}
		// Indices are written only once the path is known to lead somewhere.
		var steps []func(string) string
		t := v.typ
		for t != nil && !wanted(t) {
			switch outer := t; t.kind {
			case array, slice:
				steps, t = append(steps, func(s string) string { return s + "[" + g.index(s, outer) + "]" }), t.elem
			case structure:
				i := g.IntN(len(t.fields))
				steps, t = append(steps, func(s string) string { return fmt.Sprintf("%s.f%d", s, i) }), t.fields[i]
			case pointer:
				steps, t = append(steps, func(s string) string { return "(*" + s + ")" }), t.elem
			default:
				t = nil
			}
		}
		if t != nil {
			text := v.name
			for _, step := range steps {
				text = step(text)
			}
			return text, t
		}
	}
	return "", nil
}

// index returns one that is within an array or a slice.
func (g *language) index(sequence string, t *goType) string {
	if g.chance(55) {
		return strconv.Itoa(g.IntN(max(t.length, 1)))
	}
	i := g.leaf(g.integerType())
	if t.kind == slice {
		return fmt.Sprintf("uint(%s)%%uint(len(%s))", i, sequence)
	}
	return fmt.Sprintf("uint(%s)%%%d", i, t.length)
}

func (g *language) pureFunction(result *goType) *function {
	i := slices.IndexFunc(g.functions, func(f function) bool { return f.pure && f.results[0] == result && f.cost < g.budget })
	if i < 0 {
		return nil
	}
	return &g.functions[i]
}

func (g *language) call(f function, argument func(*goType) string) string {
	g.budget -= f.cost
	if f.method {
		return fmt.Sprintf("%s.%s(%s)", argument(f.params[0]), f.name, list(f.params[1:], argument))
	}
	return fmt.Sprintf("%s(%s)", f.name, list(f.params, argument))
}
