package randprog

import (
	"fmt"
	"slices"
	"strings"
)

// prelude is what the programs of the flavour "language" share.
const prelude = `import (
	"math"
	"unsafe"

	"` + root + `/twin"
)

// note adds a result to a thread's output.
func note(slot *uint64, v uint64) { *slot = (*slot^*slot>>29)*1000003 + v + 1 }

// same hides a constant from the language, and not from the optimizer.
func same[T any](v T) T { return v }

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func rotate[T twin.Integer](v T, n uint) T { return v<<n | v>>(8*uint(unsafe.Sizeof(v))-n) }

// bitsOf gives every NaN the same bits.
func bitsOf(x float64) uint64 { return choose(x != x, 1, math.Float64bits(x)) }

// notNaN keeps the sign of a NaN from showing in the zeros and infinities of a quotient.
func notNaN[T complex64 | complex128](x T) T { return choose(x != x, 1, x) }

func floatOf(bits uint64) float64 {
	return choose(bits&4 == 0, float64(int64(bits))/8, math.Float64frombits(bits))
}

// whole converts only what fits.
func whole[F float32 | float64](x F) int64 {
	if x > -0x1p63 && x < 0x1p63 {
		return int64(x)
	}
	return 0
}

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}
`

// A language writes one program of that flavour.
//
// Go does not fix the order of all the operations in a statement. So expressions have no
// effects and cannot panic, and a statement adds at most one operation that has or can.
type language struct {
	dice
	names
	suffix       string // of the names at the package's level
	declarations []string
	types        []*goType // those that this program prefers
	budget       int       // how much more code may be written, counting inlined calls
	risky        bool      // Some statements may panic.
	scope
}

// A scope is what the code at some point can refer to.
type scope struct {
	variables []variable // The first is a uint64, or an array of them.
	functions []function
	loops     []*label
	results   []*goType
	depth     int
	pure      bool // The function has no output to write to, and must not panic.
}

type variable struct {
	name  string
	typ   *goType
	fixed bool // It may not be changed.
}

type function struct {
	name            string
	params, results []*goType
	pure, method    bool // A method's receiver is its first parameter.
	cost            int
}

type label struct {
	name string
	used bool
}

func writeLanguage(d dice, seed int) program {
	g := &language{dice: d, suffix: fmt.Sprint("_", seed), risky: d.chance(30)}
	g.chooseTypes()
	var tables []variable
	for range g.IntN(2) {
		table := variable{g.fresh("table") + g.suffix, arrayOf(g.between(1, 9), g.integerType()), true}
		elements := list(slices.Repeat([]*goType{table.typ.elem}, table.typ.length), g.literal)
		g.declarations = append(g.declarations, fmt.Sprintf("var %s = %s{%s}", table.name, table.typ.name, elements))
		tables = append(tables, table)
	}
	for range g.IntN(3) {
		g.declareHelper(tables)
	}

	g.variables = append([]variable{{name: "input", typ: arrayOf(len(Words{}), uint64Type)}}, tables...)
	g.budget = g.between(40, 250)
	var body strings.Builder
	for _, t := range g.types {
		body.WriteString(g.define(t, g.expression(t, 1)) + "\n")
	}
	for g.budget > 0 {
		body.WriteString(g.statement() + "\n")
	}
	for _, v := range g.variables {
		body.WriteString(g.noteAll(v.name, v.typ) + "\n")
	}

	name := fmt.Sprint("language", seed)
	kernel := fmt.Sprintf(`//cugo:kernel
		//cugo:nofuse
		func %s(out, in [][%d]uint64) {
			output, input := &out[twin.GlobalIdx().X], in[twin.GlobalIdx().X]
			%s}`, name, len(Words{}), body.String())
	return program{name, strings.Join(append(g.declarations, kernel), "\n\n"), "randprog.Language(" + name + ")"}
}

// chooseTypes picks few types, so that the program's values often meet.
func (g *language) chooseTypes() {
	g.types = []*goType{oneOf(g.dice, integerTypes...), oneOf(g.dice, integerTypes...)}
	for _, t := range []*goType{intType, boolType, oneOf(g.dice, float32Type, float64Type)} {
		if g.chance(50) {
			g.types = append(g.types, t)
		}
	}
	if g.chance(15) {
		g.types = append(g.types, oneOf(g.dice, complexTypes...))
	}
	for range g.between(1, 4) {
		t := arrayOf(oneOf(g.dice, 1, 2, 3, 4, 5, 8, 40), g.anyType())
		if g.chance(45) {
			t = &goType{kind: structure, name: g.fresh("record") + g.suffix, fields: g.someTypes(1, 4)}
			var fields strings.Builder
			for i, f := range t.fields {
				fmt.Fprintf(&fields, "f%d %s\n", i, f.name)
			}
			g.declarations = append(g.declarations, fmt.Sprintf("type %s struct {\n%s}", t.name, &fields))
		}
		if t.size() <= 90 {
			g.types = append(g.types, t)
		}
	}
}

func (g *language) anyType() *goType { return oneOf(g.dice, g.types...) }

func (g *language) integerType() *goType {
	if t := g.anyType(); t.isInteger() {
		return t
	}
	return oneOf(g.dice, integerTypes...)
}

func (g *language) someTypes(least, most int) (types []*goType) {
	for range g.between(least, most) {
		types = append(types, g.anyType())
	}
	return types
}

// declareHelper adds a pure function or method to the package.
func (g *language) declareHelper(tables []variable) {
	f := function{name: g.fresh("helper") + g.suffix, params: append(g.someTypes(1, 2), uint64Type), results: g.someTypes(1, 1), pure: true}
	f.method = f.params[0].kind == structure
	helpers := g.functions
	g.scope = scope{functions: helpers, results: f.results, pure: true, depth: 1}
	params := g.parameters(f)
	slices.Reverse(g.variables)
	g.variables = append(g.variables, tables...)
	g.budget = 30
	body := g.body()
	f.cost = 30 - g.budget
	receiver := ""
	if f.method {
		receiver, params = "("+params[0]+")", params[1:]
	}
	g.declarations = append(g.declarations, fmt.Sprintf("func %s %s(%s) %s %s", receiver, f.name, strings.Join(params, ", "), f.results[0].name, body))
	g.scope = scope{functions: append(helpers, f)}
}

// parameters brings a function's parameters into scope, and returns their declarations.
func (g *language) parameters(f function) (declarations []string) {
	for _, t := range f.params {
		v := variable{name: g.fresh("p"), typ: t}
		g.variables = append(g.variables, v)
		declarations = append(declarations, v.name+" "+t.name)
	}
	return declarations
}

func (g *language) body() string {
	return "{\n" + g.statements() + g.returnStatement() + "\n}"
}

// noteAll returns statements that add every part of a value to the output.
func (g *language) noteAll(value string, t *goType) string {
	note := func(bits string) string { return fmt.Sprintf("note(&output[%d], %s)", g.IntN(len(Words{})), bits) }
	switch t.kind {
	case floating:
		return note("bitsOf(float64(" + value + "))")
	case complexKind:
		return g.noteAll("real("+value+")", t.elem) + "\n" + g.noteAll("imag("+value+")", t.elem)
	case boolean:
		return note("choose[uint64](" + value + ", 3, 5)")
	case array, slice:
		element := g.fresh("e")
		return fmt.Sprintf("for _, %s := range %s {\n%s\n}", element, value, g.noteAll(element, t.elem))
	case structure:
		var lines []string
		for i, f := range t.fields {
			lines = append(lines, g.noteAll(fmt.Sprintf("%s.f%d", value, i), f))
		}
		return strings.Join(lines, "\n")
	case pointer:
		return g.noteAll("(*"+value+")", t.elem)
	}
	return note("uint64(" + value + ")")
}

// list joins a piece of code for each type with commas.
func list(types []*goType, write func(*goType) string) string {
	parts := make([]string, len(types))
	for i, t := range types {
		parts[i] = write(t)
	}
	return strings.Join(parts, ", ")
}
