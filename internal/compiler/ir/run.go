package ir

import (
	"encoding/binary"
	"slices"
)

// Run executes a function that has no parameters and needs no device, which is how a table gets
// its contents. The function may write to the table result. Any of its variables that the table
// then points to becomes a table too.
func (f *Func) Run(result *Symbol, mostSteps int) error {
	m := &machine{result: result, values: make([]word, f.values), own: map[*Symbol]bool{result: true}}
	for b, from := f.Blocks[0], (*Block)(nil); ; {
		incoming := make([]word, len(b.Phis))
		for i, phi := range b.Phis {
			incoming[i] = m.get(phi.From(from))
		}
		for i, phi := range b.Phis {
			m.values[phi.ID] = incoming[i]
		}
		for _, v := range b.Values {
			if err := m.step(v); err != nil {
				return err
			}
		}
		if mostSteps -= len(b.Values) + 1; mostSteps < 0 {
			return Errorf(f.Pos, "it takes too long to compute")
		}
		switch from = b; {
		case len(b.Succs) == 0:
			return nil
		case b.End == Branch && m.get(b.Cond).bits == 0:
			b = b.Succs[1]
		default:
			b = b.Succs[0]
		}
	}
}

// A word is a number, or an offset into a symbol.
type word struct {
	bits   int64
	symbol *Symbol
}

type machine struct {
	result *Symbol
	values []word
	own    map[*Symbol]bool // what may be written
	bytes  int64
}

func (m *machine) get(v *Value) word {
	switch v.Op {
	case Const:
		return word{bits: v.Int}
	case Addr:
		return word{symbol: v.Symbol()}
	}
	return m.values[v.ID]
}

func (m *machine) step(v *Value) error {
	const mostBytes = 1 << 28
	var args [3]word
	for i, arg := range v.Args[:min(len(v.Args), len(args))] {
		if args[i] = m.get(arg); arg.Op == Special {
			return Errorf(v.Pos, "it can only be computed on a device")
		}
	}
	out := &m.values[v.ID]
	switch x, y := args[0], args[1]; {
	case v.Op == Rounded:
	case v.Op == Local:
		s := v.Symbol()
		if m.bytes += s.Size; m.bytes > mostBytes {
			return Errorf(v.Pos, "it takes too much memory to compute")
		}
		*out = word{symbol: &Symbol{Name: m.result.Name, Space: Global, Size: s.Size, Align: s.Align, Data: make([]byte, s.Size)}}
		m.own[out.symbol] = true
	case v.Op == Check:
		if x.bits == 0 {
			return Errorf(v.Pos, "computing it panics: %s", v.Aux.(*Site).Message(uint64(y.bits), uint64(args[2].bits)))
		}
	case v.Op == Load, v.Op == Store:
		return m.access(v, x, y)
	case v.Op == Select:
		*out = args[2-x.bits]
	case (v.Op == Eq || v.Op == Ne) && v.Args[0].Type == Ptr:
		*out = word{bits: bit(x == y == (v.Op == Eq))}
	default:
		n, ok := v.Eval([3]int64{x.bits, y.bits, args[2].bits})
		// A result that is not defined may have been computed ahead of the branch that avoids it.
		undefined := slices.Contains([]Op{Div, DivU, Rem, RemU, FloatToInt, FloatToUint}, v.Op)
		if !ok && !undefined || v.Op == Bitcast && x.symbol != nil {
			return Errorf(v.Pos, "it can only be computed while the program runs")
		}
		if *out = (word{bits: n}); v.Op == Offset {
			out.symbol = x.symbol
		}
	}
	return nil
}

func (m *machine) access(v *Value, p, x word) error {
	s, size := p.symbol, v.Scalar().Size()
	switch {
	case s == nil || p.bits < 0 || p.bits > int64(len(s.Data))-size:
		return Errorf(v.Pos, "computing it reaches outside a variable")
	case v.Op == Load:
		link, isLink := s.Links[p.bits]
		if m.values[v.ID] = (word{bits: s.Read(p.bits, v.Scalar())}); isLink {
			m.values[v.ID] = word{link.Offset, link.Symbol}
		}
	case !m.own[s]:
		return Errorf(v.Pos, "computing it changes the variable %s", s)
	case x.symbol != nil:
		if s.Links == nil {
			s.Links = map[int64]Target{}
		}
		s.Links[p.bits] = Target{x.symbol, x.bits}
	default:
		delete(s.Links, p.bits)
		copy(s.Data[p.bits:], binary.LittleEndian.AppendUint64(nil, uint64(x.bits))[:size])
	}
	return nil
}
