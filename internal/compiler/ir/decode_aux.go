package ir

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// auxReaders has the lines that describe an Aux, by their first words.
var auxReaders = map[string]func(d *decoder, rest string) fmt.Stringer{
	"table": (*decoder).table, "variable": (*decoder).variable, "ptx": (*decoder).assembly, "site": (*decoder).site,
}

// symbol reads a name and an alignment, and returns the one or more words that follow.
func (d *decoder) symbol(space Space, text string) (*Symbol, []string) {
	quoted, _ := strconv.QuotedPrefix(text) // If there is none, Unquote fails.
	name, err := strconv.Unquote(quoted)
	words := strings.Fields(text[len(quoted):])
	if err != nil || len(words) < 2 {
		d.fail("a symbol has a name, an alignment and contents")
		return new(Symbol), []string{""}
	}
	return &Symbol{Name: name, Space: space, Align: d.number(words[0], 1, 16)}, words[1:]
}

func (d *decoder) variable(text string) fmt.Stringer {
	s, words := d.symbol(Private, text)
	s.Size = d.number(words[0], 0, math.MaxInt32)
	return s
}

func (d *decoder) table(text string) fmt.Stringer {
	s, words := d.symbol(Global, text)
	data, err := hex.DecodeString(strings.TrimPrefix(words[0], "x"))
	if err != nil {
		d.fail("the table %s: %w", s, err)
	}
	s.Data, s.Size, s.Links = data, int64(len(data)), map[int64]Target{}
	d.afterwards(func() {
		for _, link := range words[1:] {
			at, rest, _ := strings.Cut(link, ":")
			number, offset, _ := strings.Cut(rest, ":")
			for _, aux := range pick(d, d.auxes, number) {
				if target := symbolIn(Global, aux); target != nil {
					s.Links[d.number(at, 0, s.Size-Ptr.Size())] = Target{target, d.number(offset, 0, target.Size)}
				} else {
					d.fail("the link %s does not lead to a table", link)
				}
			}
		}
	})
	return s
}

func symbolIn(space Space, aux fmt.Stringer) *Symbol {
	if s, ok := aux.(*Symbol); ok && s.Space == space {
		return s
	}
	return nil
}

// assemblies has one *Assembly for each line, so that uses in different bodies can be merged.
var assemblies sync.Map

func (d *decoder) assembly(line string) fmt.Stringer {
	results, rest, _ := strings.Cut(line, " ")
	operands, quoted, _ := strings.Cut(rest, " ")
	text, err := strconv.Unquote(quoted)
	var a *Assembly
	if err == nil {
		a, err = ParseAssembly(text, d.types(results), d.types(operands))
	}
	if err != nil {
		d.fail("inline PTX: %w", err)
	}
	if d.err != nil {
		return nil
	}
	first, _ := assemblies.LoadOrStore(line, a)
	return first.(*Assembly)
}

func (d *decoder) types(list string) (types []Type) {
	for word := range strings.SplitSeq(list, ",") {
		if word != "-" {
			types = append(types, d.typ(word))
		}
	}
	return types
}

func (d *decoder) site(text string) fmt.Stringer {
	s := new(Site)
	if err := json.Unmarshal([]byte(text), s); err != nil {
		d.fail("a site: %w", err)
	}
	return s
}

// hasItsAux reports whether a stored value's Aux is of the kind that its operation names.
func (v *Value) hasItsAux() (ok bool) {
	switch v.Op {
	case Addr:
		ok = symbolIn(Global, v.Aux) != nil
	case Local:
		ok = symbolIn(Private, v.Aux) != nil
	case PureAsm:
		_, ok = v.Aux.(*Assembly)
	case Check:
		_, ok = v.Aux.(*Site)
	default:
		ok = v.Aux == nil
	}
	return ok
}

// suitsItsAssembly checks the operands of a PureAsm, and the type of an Extract from one.
func (v *Value) suitsItsAssembly() bool {
	switch v.Op {
	case PureAsm:
		a := v.Aux.(*Assembly)
		return !slices.ContainsFunc(a.Pieces, func(p Piece) bool { return p.check(len(a.Results), typesOf(v.Args)) != nil })
	case Extract:
		a, ok := v.Args[0].Aux.(*Assembly)
		return ok && 0 <= v.Int && v.Int < int64(len(a.Results)) && a.Results[v.Int] == v.Type
	}
	return true
}
