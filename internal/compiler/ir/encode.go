package ir

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The stored form of a [Body] is lines of words. Blocks, values and what Aux refers to are each
// numbered from 0, in the order of their lines.
//
//	ir 1 80                    the version, and the compute capability that it needs
//	table "name" 8 x0100 8:1:0 an Aux: the alignment, the data, and each link as offset:aux:offset
//	variable "name" 8 16       an Aux: the alignment and the size
//	ptx f32 f32,i32 "text"     an Aux: the results and the operands, or - for none
//	site {…}                   an Aux, in JSON
//	const f32 =1065353216      a value that belongs to no block
//	block 1 2                  with its predecessors; "loop" is a block with NoUnroll
//	load i32 7 w2 f1 a4.0 @3   a value: its operands, and unless zero =Int, Width, Flags, Align and Aux
//	branch 7 1 2               a block's end; the others are jump 1, exit and unreachable
//
// Programs hold such text, so the version must change with the meaning of any of it.
const formatVersion = 1

var endNames = [...]string{Unreachable: "unreachable", Exit: "exit", Jump: "jump", Branch: "branch"}

// InBody reports whether a value, apart from its operands, may be part of a [Body].
func (v *Value) InBody() bool {
	switch v.Op {
	case Addr:
		return v.Symbol().Space == Global
	case Special, SiteID, LoadVector, Report, Rounded, Asm, Call, Pending:
		return false
	}
	return true
}

// Encode returns the stored form of a function that keeps to the rules of a [Body]. Only the
// sites keep their places in the source.
func (f *Func) Encode() string {
	f.Sort()
	e := &encoder{values: map[*Value]int{}, blocks: map[*Block]int{}, numbers: map[fmt.Stringer]int{}}
	var floating []*Value
	for i, b := range f.Blocks {
		e.blocks[b] = i
		for v := range b.All() {
			floating = e.numberFloating(floating, v.Args...)
		}
		if b.Cond != nil {
			floating = e.numberFloating(floating, b.Cond)
		}
	}
	for v := range f.All() {
		e.values[v] = len(e.values)
	}
	for _, v := range floating {
		e.value(v)
	}
	for _, b := range f.Blocks {
		e.block(b)
	}
	return fmt.Sprintf("ir %d %d\n%s%s", formatVersion, f.Capability, strings.Join(e.auxes, ""), &e.code)
}

type encoder struct {
	values  map[*Value]int
	blocks  map[*Block]int
	numbers map[fmt.Stringer]int // of the auxes
	auxes   []string
	code    strings.Builder
}

func (e *encoder) numberFloating(list []*Value, values ...*Value) []*Value {
	for _, v := range values {
		if _, seen := e.values[v]; !seen && v.Op.Floats() {
			e.values[v], list = len(list), append(list, v)
		}
	}
	return list
}

func (e *encoder) block(b *Block) {
	e.code.WriteString(map[bool]string{false: "block", true: "loop"}[b.NoUnroll])
	e.edges(b.Preds)
	for v := range b.All() {
		e.value(v)
	}
	if e.code.WriteString(endNames[b.End]); b.Cond != nil {
		fmt.Fprint(&e.code, " ", e.values[b.Cond])
	}
	e.edges(b.Succs)
}

func (e *encoder) edges(blocks []*Block) {
	for _, b := range blocks {
		fmt.Fprint(&e.code, " ", e.blocks[b])
	}
	e.code.WriteByte('\n')
}

func (e *encoder) value(v *Value) {
	fmt.Fprintf(&e.code, "%s %s", v.Op, v.Type)
	for _, arg := range v.Args {
		fmt.Fprint(&e.code, " ", e.values[arg])
	}
	for i, n := range []int64{v.Int, int64(v.Width), int64(v.Flags)} {
		if n != 0 {
			fmt.Fprintf(&e.code, " %c%d", "=wf"[i], n)
		}
	}
	if v.Align.Unit != 0 {
		fmt.Fprintf(&e.code, " a%d.%d", v.Align.Unit, v.Align.Phase)
	}
	if v.Aux != nil && v.Op != Param && v.Op != Opaque {
		fmt.Fprint(&e.code, " @", e.aux(v.Aux, v.Args))
	}
	e.code.WriteByte('\n')
}

// aux returns the number of a value's Aux, and writes its line if it is new.
func (e *encoder) aux(aux fmt.Stringer, args []*Value) int {
	if n, ok := e.numbers[aux]; ok {
		return n
	}
	n, line := len(e.auxes), ""
	e.numbers[aux], e.auxes = n, append(e.auxes, "")
	switch aux := aux.(type) {
	case *Site:
		text, _ := json.Marshal(aux) // It holds only strings and numbers.
		line = "site " + string(text)
	case *Assembly:
		line = fmt.Sprintf("ptx %s %s %+q", typeList(aux.Results), typeList(typesOf(args)), aux.Text)
	case *Symbol:
		line = e.symbol(aux)
	}
	e.auxes[n] = line + "\n"
	return n
}

func (e *encoder) symbol(s *Symbol) string {
	if s.Space == Private {
		return fmt.Sprintf("variable %+q %d %d", s.Name, s.Align, s.Size)
	}
	line := fmt.Appendf(nil, "table %+q %d x%x", s.Name, s.Align, s.Data)
	for _, offset := range slices.Sorted(maps.Keys(s.Links)) {
		line = fmt.Appendf(line, " %d:%d:%d", offset, e.aux(s.Links[offset].Symbol, nil), s.Links[offset].Offset)
	}
	return string(line)
}

func typesOf(values []*Value) (types []Type) {
	for _, v := range values {
		types = append(types, v.Type)
	}
	return types
}

func typeList(types []Type) string {
	if len(types) == 0 {
		return "-"
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return strings.Join(names, ",")
}
