package randprog

import (
	"fmt"
	"slices"
	"strings"
)

func (g *language) value(t *goType) string { return g.expression(t, g.between(1, 3)) }

func (g *language) condition() string { return g.expression(boolType, 2) }

func (g *language) statement() string {
	g.budget--
	nested := 0
	if g.depth < 4 && g.budget > 0 {
		nested = 1
	}
	return g.apply(
		rule{6, func() string { t := g.anyType(); return g.define(t, g.value(t)) }},
		rule{5, g.defineReference}, rule{3, g.redirect},
		rule{12, g.assignment}, rule{8, g.update}, rule{3, g.swap}, rule{3, g.builtin},
		rule{6, g.output}, rule{6, g.callStatement}, rule{5, g.jump}, rule{3, g.hazard},
		rule{7 * nested, g.ifStatement}, rule{3 * nested, g.switchStatement}, rule{9 * nested, g.loop},
		rule{1 * nested, g.gotoStatement}, rule{3 * nested, g.closure},
	)
}

func (g *language) statements() (text string) {
	for range g.between(1, 4) {
		text += g.statement() + "\n"
	}
	return text
}

// inner returns the statements of a new scope.
func (g *language) inner() string {
	defer func(outer scope) { g.scope = outer }(g.scope)
	g.depth++
	return g.statements()
}

func (g *language) define(t *goType, value string) string {
	v := variable{name: g.fresh("v"), typ: t}
	g.variables = append(g.variables, v)
	return fmt.Sprintf("%s := %s; _ = %[1]s", v.name, value)
}

func (g *language) defineReference() string {
	t := oneOf(g.dice, pointerTo, sliceOf)(g.anyType())
	if value := g.reference(t); value != "" {
		return g.define(t, value)
	}
	return ""
}

// redirect makes a pointer or a slice lead to a variable that lives at least as long.
func (g *language) redirect() string {
	i := g.IntN(len(g.variables))
	v := g.variables[i]
	if v.typ.isValue() {
		return ""
	}
	defer func(all []variable) { g.variables = all }(g.variables)
	g.variables = g.variables[:i+1]
	if value := g.reference(v.typ); value != "" {
		return v.name + " = " + value
	}
	return ""
}

func (g *language) assignment() string {
	if place, t := g.place(true, is(g.anyType())); place != "" {
		return place + " = " + g.value(t)
	}
	return ""
}

func (g *language) update() string {
	place, t := g.place(true, (*goType).isNumber)
	switch {
	case place == "":
		return ""
	case g.chance(20):
		return place + oneOf(g.dice, "++", "--")
	case t.isInteger() && g.chance(40):
		return place + oneOf(g.dice, " ^= ", " |= ", " &^= ") + g.operand(t, 2)
	}
	return place + oneOf(g.dice, " += ", " -= ", " *= ") + g.operand(t, 2)
}

func (g *language) swap() string {
	t := g.anyType()
	a, _ := g.place(true, is(t))
	b, _ := g.place(true, is(t))
	if a == "" || b == "" {
		return ""
	}
	return fmt.Sprintf("%s, %s = %[2]s, %s", a, b, oneOf(g.dice, a, g.value(t)))
}

func (g *language) builtin() string {
	t := sliceOf(g.anyType())
	to, from := g.reference(t), g.reference(t)
	switch {
	case to == "" || from == "":
		return ""
	case g.chance(25):
		return "clear(" + to + ")"
	}
	return g.define(intType, "copy("+to+", "+from+")")
}

func (g *language) output() string {
	if t := g.anyType(); !g.pure && t.kind <= boolean {
		return g.noteAll(g.value(t), t)
	}
	return ""
}

// hazard returns a statement that panics for some inputs.
func (g *language) hazard() string {
	sequence, t := g.place(true, isSequence)
	if !g.risky || g.pure || sequence == "" {
		return ""
	}
	number := g.integerType()
	return expand(oneOf(g.dice,
		"{sequence}[{index}] = {element}",
		"{new} := {sequence}[{index}]; _ = {new}",
		"note(&output[0], uint64(len({sequence}[{index}:])))",
		"note(&output[1], uint64(len({sequence}[{index}:{index}])))",
		"note(&output[2], uint64(cap({sequence}[:{index}:{index}])))",
		"note(&output[3], uint64({number} / {number}))",
		"note(&output[4], uint64({number} % {number}))",
		"note(&output[5], uint64({number} << {index}))",
		"if {condition} && {condition} {\npanic(\"{new}\")\n}",
	), map[string]func() string{
		"sequence": always(sequence), "new": always(g.fresh("v")), "condition": g.condition,
		"element": func() string { return g.value(t.elem) },
		"number":  func() string { return g.value(number) },
		"index":   func() string { return fmt.Sprintf("(%s %% %d)", g.value(g.integerType()), t.length+2) },
	})
}

func (g *language) ifStatement() string {
	text := fmt.Sprintf("if %s {\n%s}", g.condition(), g.inner())
	if g.chance(40) {
		text += " else {\n" + g.inner() + "}"
	}
	return text
}

func (g *language) switchStatement() string {
	lines := []string{fmt.Sprintf("switch %s & 7 {", g.value(g.integerType()))}
	cases := g.Perm(9)[:g.between(1, 4)]
	for i, c := range cases {
		head := fmt.Sprintf("case %d:", c)
		if c == 8 {
			head = "default:"
		}
		if lines = append(lines, head, g.inner()); i < len(cases)-1 && g.chance(30) {
			lines = append(lines, "fallthrough")
		}
	}
	return strings.Join(lines, "\n") + "\n}"
}

func (g *language) loop() string {
	defer func(outer scope) { g.scope = outer }(g.scope)
	counter := variable{g.fresh("i"), g.integerType(), true}
	trips := fmt.Sprintf("%s(%d)", counter.typ.name, g.between(1, 5))
	if g.chance(60) {
		trips = "(" + g.value(counter.typ) + " % 5)"
	}
	template := oneOf(g.dice,
		"for {i} := range {trips} {\n_ = {i}",
		"for {i} := {trips}; {i} > 0; {i}-- {",
		"for {i} := {trips}; {i} < 5; {i} += 2 {",
		"for {i} := {trips} | 1; {i} != 0 && {i} < 9 && {i}+9 > 0; {i} *= 2 {",
	)
	var element []variable
	if sequence, t := g.place(false, isSequence); sequence != "" && t.length < 10 && g.chance(25) {
		element = []variable{{name: g.fresh("e"), typ: t.elem}}
		template, counter.typ = fmt.Sprintf("for {i}, %s := range %s {\n_, _ = {i}, %[1]s", element[0].name, sequence), intType
	} else if g.chance(20) {
		template, counter.typ = "for {i} := range upTo(int({trips})) {\n_ = {i}", intType
	}
	g.variables = append(append(g.variables, counter), element...)
	l := &label{name: g.fresh("loop")}
	g.loops = append(g.loops, l)
	text := expand(template, map[string]func() string{"i": always(counter.name), "trips": always(trips)}) + "\n" + g.inner() + "}"
	if l.used {
		return l.name + ":\n" + text
	}
	return text
}

func (g *language) jump() string {
	var jump string
	switch {
	case len(g.loops) > 0 && g.chance(85):
		l := oneOf(g.dice, g.loops...)
		jump, l.used = oneOf(g.dice, "break ", "continue ")+l.name, true
	case g.results != nil:
		jump = g.returnStatement()
	default:
		return ""
	}
	return fmt.Sprintf("if %s {\n%s\n}", g.condition(), jump)
}

func (g *language) returnStatement() string { return "return " + list(g.results, g.value) }

// gotoStatement returns a jump forwards, or a loop that has two entries.
func (g *language) gotoStatement() string {
	return expand(oneOf(g.dice,
		"{\nif {condition} {\ngoto {label}\n}\n{\n{inner}}\n{label}:\n}",
		"{\nleft := 3\nif {condition} {\ngoto {label}b\n}\n{label}a:\n{\n{inner}}\n{label}b:\n{\n{inner}}\nif left--; left > 0 && {condition} {\ngoto {label}a\n}\n}",
	), map[string]func() string{"label": always(g.fresh("skip")), "condition": g.condition, "inner": g.inner})
}

func (g *language) closure() string {
	outer, before := g.scope, g.budget
	f := function{name: g.fresh("f"), params: g.someTypes(0, 2), results: g.someTypes(1, 2)}
	g.loops, g.results, g.depth = nil, f.results, g.depth+1
	params, body := strings.Join(g.parameters(f), ", "), g.body()
	g.scope, f.cost = outer, before-g.budget
	g.functions = append(slices.Clip(g.functions), f)
	results := list(f.results, func(t *goType) string { return t.name })
	return fmt.Sprintf("%s := func(%s) (%s) %s\n%s", f.name, params, results, body, g.receive(f))
}

func (g *language) callStatement() string {
	if len(g.functions) == 0 {
		return ""
	}
	if f := recent(g.dice, g.functions); f.cost < g.budget {
		return g.receive(f)
	}
	return ""
}

// receive calls a function, and defines a variable for each result.
func (g *language) receive(f function) string {
	call := g.call(f, g.value)
	results := list(f.results, func(t *goType) string {
		g.variables = append(g.variables, variable{name: g.fresh("v"), typ: t})
		return g.variables[len(g.variables)-1].name
	})
	return fmt.Sprintf("%s := %s; %s = %[1]s", results, call, list(f.results, func(*goType) string { return "_" }))
}
