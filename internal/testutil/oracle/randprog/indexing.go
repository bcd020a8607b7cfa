package randprog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An indexing writes one program of that flavour, from the templates in idioms.go.
//
// Nothing keeps such a program within its slices, free of races or short. Its trial finds out
// what the program does with each set of arguments by running it as plain Go.
type indexing struct {
	dice
	names
	element string // the type of the slices' elements
	wild    int    // how often, in percent, a choice is one that range analysis may not follow
	budget  int    // of statements
	indexScope
}

type indexScope struct {
	ints    []string // all that may be used as an int
	uniform []string // those that are the same in every thread
	mutable []string // those that may be assigned to
	own     string   // one that differs between threads, for the indices of stores
	inputs  []string // slices
	outputs []string
	depth   int
	inLoop  bool
}

func writeIndexing(d dice, seed int) program {
	g := &indexing{dice: d, wild: oneOf(d, 0, 0, 5, 15, 40), budget: d.between(1, 9)}
	g.element = oneOf(d, "float32", "float32", "int32", "uint32", "uint8", "int16", "int64", "float64")
	g.uniform = []string{"n", "m", "n", "m", oneOf(d, "int(p)", "int(q)", "len(x)", "len(out)", "size")}
	g.ints = append(slices.Clone(g.uniform), oneOf(d, "t", "b", "total"), "g", "g")
	g.own, g.inputs, g.outputs = "g", []string{"y", "x"}, []string{"out"}

	var body strings.Builder
	if g.chance(25) {
		body.WriteString(g.fill(twoDimensions))
		g.ints, g.own = append(g.ints, "h", "h"), "cell"
	}
	shared := g.chance(15)
	if shared {
		body.WriteString(g.fill(fillTile))
		g.inputs = append(g.inputs, "tile")
	}
	for g.budget > 0 {
		body.WriteString(g.statement() + "\n")
		if shared && g.chance(50) {
			body.WriteString(g.fill(oneOf(d, tileRounds...)))
		}
	}
	body.WriteString(g.fill(oneOf(d, endings...)))

	name, block, directive := fmt.Sprint("indexing", seed), 0, ""
	if g.chance(15) {
		block = oneOf(d, 1, 8, 32, 48)
		directive = fmt.Sprintf("//cugo:block %d\n", block)
	}
	source := fmt.Sprintf(`//cugo:kernel
		%sfunc %s(out, sums, x, y []%s, index []int32, n, m int, p int32, q uint32) {
			g, t, b, size, total := twin.GlobalIdx().X, twin.ThreadIdx().X, twin.BlockIdx().X, twin.BlockDim().X, twin.GlobalDim().X
			var acc %[3]s
			var local [8]%[3]s
			_, _, _, _, _, _ = g, t, b, size, total, local
			%s}`, directive, name, g.element, &body)
	return program{name, source, fmt.Sprintf("randprog.Indexing(%s, %d)", name, block)}
}

// pick chooses a template, which is one of the wild ones as often as the program is wild.
func (g *indexing) pick(i idioms) string {
	if g.chance(g.wild) {
		return oneOf(g.dice, i.wild...)
	}
	return oneOf(g.dice, i.tame...)
}

// fill expands a template. The words that declare a name bring it into scope for those after.
func (g *indexing) fill(template string) string {
	k, s := g.fresh("k"), g.fresh("s")
	from, to, own := recent(g.dice, g.inputs), recent(g.dice, g.outputs), g.own
	if g.chance(12) {
		from = to
	}
	declare := func(name string, lists ...*[]string) func() string {
		return func() string {
			for _, l := range lists {
				*l = append(slices.Clip(*l), name)
			}
			return ""
		}
	}
	return expand(template, map[string]func() string{
		"T": always(g.element), "from": always(from), "to": always(to), "own": always(own), "k": always(k), "s": always(s),
		"c": func() string { return strconv.Itoa(oneOf(g.dice, 1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 16, 32)) },
		"huge": func() string {
			return oneOf(g.dice, "(1<<31 - 1)", "(1<<31)", "(1<<32)", "(1<<30)", "(1<<62)", "(1<<63 - 1)", "65536")
		},
		"v":       func() string { return recent(g.dice, g.ints) },
		"u":       func() string { return oneOf(g.dice, g.uniform...) },
		"e":       func() string { return g.integer(2) },
		"bound":   func() string { return g.fill(g.pick(bounds)) },
		"test":    func() string { return g.fill(g.pick(tests)) },
		"slot":    func() string { return g.fill(g.pick(slots)) },
		"less":    func() string { return oneOf(g.dice, "<", "<", "<=") },
		"more":    func() string { return oneOf(g.dice, ">", ">=") },
		"decayed": always(g.decayed()),
		"mutable": func() string { return oneOf(g.dice, g.mutable...) },

		"+int": declare(k, &g.ints, &g.ints), "+mutable": declare(k, &g.ints, &g.mutable),
		"+input": declare(s, &g.inputs), "+output": declare(s, &g.outputs),
		"+own":  func() string { g.own = k; return "" },
		"block": func() string { return g.block(false) },
		"loop":  func() string { return "twin.Step()\n" + g.block(true) },
	})
}

// decayed returns acc, changed so that a sum depends on the order of its terms.
func (g *indexing) decayed() string {
	if strings.HasPrefix(g.element, "float") {
		return g.element + "(acc*0.99)" // The conversion forbids fusing.
	}
	return "acc*3"
}

func (g *indexing) integer(depth int) string {
	if depth == 0 || g.chance(30) {
		return recent(g.dice, g.ints)
	}
	return g.fill(expand(g.pick(arithmetic), map[string]func() string{"a": func() string { return g.integer(depth - 1) }}))
}

func (g *indexing) block(loop bool) (text string) {
	defer func(outer indexScope) { g.indexScope = outer }(g.indexScope)
	g.depth++
	g.inLoop = g.inLoop || loop
	for range g.IntN(3) {
		text += g.statement() + "\n"
	}
	return text + g.fill(g.pick(oneOf(g.dice, loads, loads, stores))) + "\n"
}

func (g *indexing) statement() string {
	g.budget--
	use := func(weight int, applies bool, i idioms) rule {
		return rule{weight, func() string {
			if !applies {
				return ""
			}
			return g.fill(g.pick(i))
		}}
	}
	scoped := func(weight int, i idioms) rule {
		r := use(weight, g.depth < 3 && g.budget >= 0, i)
		return rule{weight, func() string {
			defer func(outer indexScope) { g.indexScope = outer }(g.indexScope)
			return r.write()
		}}
	}
	return g.apply(
		use(5, true, loads), use(3, true, stores), use(4, true, definitions), use(1, true, exits),
		use(4, g.mutable != nil, updates), use(2, g.inLoop, loopExits), use(2, g.depth < 3 && g.budget >= 0, openLoops),
		scoped(9, loops), scoped(5, branches),
	)
}
