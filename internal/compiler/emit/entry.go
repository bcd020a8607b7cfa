package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// An entry is one function being written. The code for every value is made first. Only that of
// the values which other code refers to is kept, since many fold into their uses.
type entry struct {
	*Module
	f       *ir.Func
	origins *ir.Origins
	err     error

	registers map[*ir.Value][]string
	counts    [len(classes)]int
	labels    int
	symbols   map[*ir.Symbol]string
	variables []string
	prologue  []*ir.Value

	code    map[*ir.Value]*code
	current *code
	pos     *ir.Pos
}

// A code is the lines for one value, and the values that they refer to.
type code struct {
	lines []string
	uses  []*ir.Value
	kept  bool
}

// Add writes a function as an entry. It takes an abi.Reporter too if reports is set.
func (m *Module) Add(f *ir.Func, symbol string, reports bool) error {
	e := &entry{Module: m, f: f, origins: f.Origins(), registers: map[*ir.Value][]string{}, symbols: map[*ir.Symbol]string{}, code: map[*ir.Value]*code{}}
	blocks := layout(f)
	ends := make([]*code, len(blocks))
	for i, b := range blocks {
		for _, v := range b.Values {
			e.pos, e.code[v] = v.Pos, new(code)
			e.current = e.code[v]
			e.value(v)
		}
		ends[i] = new(code)
		e.current = ends[i]
		e.end(b, blocks[min(i+1, len(blocks)-1)])
	}
	for i, b := range blocks {
		e.keep(ends[i])
		for _, v := range b.Values {
			if v.Op.HasEffect() {
				e.keep(e.code[v])
			}
		}
	}
	e.header(symbol, reports)
	e.body(blocks, ends)
	return e.err
}

func (e *entry) keep(c *code) {
	if c != nil && !c.kept {
		c.kept = true
		for _, v := range c.uses {
			e.keep(e.code[v])
		}
	}
}

// layout returns the blocks in order, with those that lead only to a panic last.
func layout(f *ir.Func) []*ir.Block {
	cold := map[*ir.Block]bool{}
	for _, b := range slices.Backward(f.Blocks[1:]) {
		warm := slices.ContainsFunc(b.Succs, func(s *ir.Block) bool { return !cold[s] })
		cold[b] = len(b.Succs) > 0 && !warm || len(b.Values) > 0 && b.Values[0].Op == ir.Report
	}
	isCold := func(b *ir.Block) bool { return cold[b] }
	return append(slices.DeleteFunc(slices.Clone(f.Blocks), isCold), slices.DeleteFunc(slices.Clone(f.Blocks), func(b *ir.Block) bool { return !cold[b] })...)
}

func (e *entry) header(symbol string, reports bool) {
	var params []string
	for _, p := range e.f.Params {
		params = append(params, fmt.Sprintf("\n\t.param .align %d .b8 %s[%d]", p.Align, e.symbol(p), max(1, p.Size)))
	}
	if reports {
		params = append(params, "\n\t.param .align 8 .b8 "+reporter+"[16]")
	}
	fmt.Fprintf(&e.entries, "\n.visible .entry %s(%s)\n", symbol, strings.Join(params, ","))
	if d := e.f.BlockDim; d != [3]int{} {
		fmt.Fprintf(&e.entries, ".maxntid %d, %d, %d\n", d[0], d[1], d[2])
	}
	e.entries.WriteString("{\n")
	for i, c := range classes {
		if e.counts[i] > 0 {
			fmt.Fprintf(&e.entries, "\t.reg .%s %s<%d>;\n", c.declared, c.prefix, e.counts[i])
		}
	}
	e.write(e.variables...)
}

func (e *entry) body(blocks []*ir.Block, ends []*code) {
	last := ""
	locate := func(pos *ir.Pos) {
		if pos = pos.Own(); pos != nil {
			if line := fmt.Sprintf(".loc %d %d 0", e.file(pos.File), pos.Line); line != last {
				e.write(line)
				last = line
			}
		}
	}
	locate(e.f.Pos)
	for _, v := range e.prologue {
		if e.code[v].kept {
			e.write(e.code[v].lines...)
		}
	}
	for i, b := range blocks {
		if i > 0 {
			e.write(label(b) + ":")
		}
		if b.NoUnroll {
			e.write(`.pragma "nounroll";`)
		}
		for _, v := range b.Values {
			if c := e.code[v]; c.kept && len(c.lines) > 0 {
				locate(v.Pos)
				e.write(c.lines...)
			}
		}
		e.write(ends[i].lines...)
	}
	e.entries.WriteString("}\n")
}

func (e *entry) write(lines ...string) {
	for _, line := range lines {
		if !strings.HasSuffix(line, ":") {
			e.entries.WriteByte('\t')
		}
		e.entries.WriteString(line + "\n")
	}
}

func (e *entry) line(text string) { e.current.lines = append(e.current.lines, text) }

// op writes an instruction.
func (e *entry) op(name string, operands ...string) {
	e.line(strings.TrimSpace(name+" "+strings.Join(operands, ", ")) + ";")
}

func (e *entry) fail(format string, args ...any) {
	e.err = cmp.Or(e.err, ir.Errorf(e.pos, format, args...))
}

func label(b *ir.Block) string { return fmt.Sprint("$b", b.ID) }

func (e *entry) newLabel() string {
	e.labels++
	return fmt.Sprint("$l", e.labels)
}

// end writes the end of a block, which next follows in the text.
func (e *entry) end(b, next *ir.Block) {
	if len(b.Succs) == 0 {
		e.op("ret")
		return
	}
	last := b.Succs[0]
	if b.End == ir.Branch {
		// One edge is a conditional jump, which can have no moves of its own.
		side := 0
		if len(b.Succs[0].Phis) > 0 || len(b.Succs[1].Phis) == 0 && b.Succs[0] == next {
			side = 1
		}
		first, guard := b.Succs[side], [...]string{"@", "@!"}
		if last = b.Succs[1-side]; len(first.Phis) == 0 {
			e.op(guard[side]+e.register(b.Cond)+" bra", label(first))
		} else {
			other := e.newLabel()
			e.op(guard[1-side]+e.register(b.Cond)+" bra", other)
			e.edge(b, first)
			e.op("bra.uni", label(first))
			e.line(other + ":")
		}
	}
	if e.edge(b, last); last != next || next == b {
		e.op("bra.uni", label(last))
	}
}

// edge gives a block's phis their values, all at once.
func (e *entry) edge(from, to *ir.Block) {
	sources := make([]string, len(to.Phis))
	for i, phi := range to.Phis {
		sources[i] = e.operandLike(phi, phi.From(from))
		if slices.ContainsFunc(to.Phis[:i], func(earlier *ir.Value) bool { return e.dest(earlier) == sources[i] }) {
			saved := e.temp(e.class(phi))
			e.op("mov."+classes[e.class(phi)].declared, saved, sources[i])
			sources[i] = saved
		}
	}
	for i, phi := range to.Phis {
		if e.dest(phi) != sources[i] {
			e.op("mov."+classes[e.class(phi)].declared, e.dest(phi), sources[i])
		}
	}
}
