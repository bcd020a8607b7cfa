package vm

import (
	"strconv"
	"strings"

	"github.com/cugo/cugo/internal/ptx"
	"github.com/cugo/cugo/internal/sim/mem"
)

// A symbol is what a name stands for.
type symbol struct {
	space   space
	typ     *typ // of a register or a global variable
	regs    []reg
	address uint64 // for spaceLocal, an offset in the area
	area    int    // of the frame
	size    int    // in the frame
	region  *mem.Region
	fn      *function
	label   *label
}

// taken returns the symbol's address, for code that may keep it.
func (s *symbol) taken() uint64 {
	if s.fn != nil {
		s.fn.addressTaken = true
	}
	return s.address
}

// A label is a place in a function's code, or a table of them.
type label struct {
	pc      int
	targets []string
}

type scope struct {
	outer *scope
	names map[string]*symbol
	// Compilers declare registers by the thousand, as in "%r<900>". Each one
	// enters names at its first use.
	numbered map[string]*ptx.Var
	newRegs  func(*ptx.Var) *symbol
}

func newScope(outer *scope) *scope {
	return &scope{outer: outer, names: map[string]*symbol{}, numbered: map[string]*ptx.Var{}}
}

func (s *scope) declare(line int, name string, sym *symbol) {
	if s.names[name] != nil && name != "_" {
		failAt(line, "%s is declared twice", name)
	}
	s.names[name] = sym
}

// find returns a name's symbol, or nil.
func (s *scope) find(name string) *symbol {
	prefix := strings.TrimRight(name, "0123456789")
	for ; s != nil; s = s.outer {
		if sym := s.names[name]; sym != nil {
			return sym
		}
		if v := s.numbered[prefix]; v != nil {
			if n, err := strconv.Atoi(name[len(prefix):]); err == nil && n < v.Numbered {
				s.names[name] = s.newRegs(v)
				return s.names[name]
			}
		}
	}
	return nil
}
