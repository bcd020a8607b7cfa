package npy

import (
	"strconv"
	"strings"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
)

// A parser reads the part of Python's syntax that a header has. After its first error it accepts nothing.
type parser struct {
	rest string
	err  error
}

// parseHeader reads a dictionary such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
func parseHeader(text string) (Header, error) {
	var h Header
	p, seen := &parser{rest: text}, map[string]bool{}
	p.list("{", "}", func() {
		key := p.quoted()
		p.expect(":")
		if seen[key] {
			p.failf("its header has the key %q twice", key)
		}
		switch seen[key] = true; key {
		case "descr":
			h.Type, h.BigEndian = p.descr()
		case "fortran_order":
			h.Fortran = p.boolean()
		case "shape":
			p.list("(", ")", func() { h.Shape = append(h.Shape, p.extent()) })
		default:
			p.failf("its header has the unknown key %.40q", key)
		}
	})
	if p.skipSpace(); p.rest != "" {
		p.unexpected("the end")
	}
	for _, key := range []string{"descr", "fortran_order", "shape"} {
		if !seen[key] {
			p.failf("its header lacks the key %q", key)
		}
	}
	if p.err == nil {
		p.err = strided.CheckShape(h.Shape)
	}
	if p.err != nil {
		return Header{}, p.err
	}
	return h, nil
}

func (p *parser) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fault.Invalidf(format, args...)
	}
	p.rest = ""
}

func (p *parser) unexpected(want string) {
	p.failf("its header has %.20q in place of %s", strings.TrimSpace(p.rest), want)
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

// accept takes a token, if it is the next.
func (p *parser) accept(token string) (ok bool) {
	p.skipSpace()
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected(strconv.Quote(token))
	}
}

// list calls item for each of the items between two brackets. A comma may follow the last.
func (p *parser) list(opening, closing string, item func()) {
	for p.expect(opening); p.err == nil && !p.accept(closing); {
		if item(); !p.accept(",") {
			p.expect(closing)
			return
		}
	}
}

func (p *parser) quoted() string {
	for _, quote := range []string{"'", `"`} {
		if p.accept(quote) {
			if text, rest, ok := strings.Cut(p.rest, quote); ok {
				p.rest = rest
				return text
			}
		}
	}
	p.unexpected("a string")
	return ""
}

func (p *parser) boolean() bool {
	if p.accept("True") {
		return true
	}
	if !p.accept("False") {
		p.unexpected("True or False")
	}
	return false
}

func (p *parser) extent() int {
	p.skipSpace()
	rest := strings.TrimLeft(p.rest, "0123456789")
	n, err := strconv.Atoi(p.rest[:len(p.rest)-len(rest)])
	if err != nil {
		p.unexpected("an extent")
		return 0
	}
	p.rest = strings.TrimPrefix(rest, "L") // Python 2 marked long integers.
	return n
}

// unsupported names the kinds of array that no tensor can hold, by their codes.
var unsupported = map[string]string{
	"O": "pickled Python objects", "S": "strings", "U": "strings", "M": "dates", "m": "spans of time",
	"V": "opaque bytes, which is how NumPy saves bfloat16", "f": "extended floats", "c": "extended floats",
}

func (p *parser) descr() (t Type, bigEndian bool) {
	if p.accept("[") {
		p.failf("it holds records, which a tensor cannot: save each field as an array")
	}
	descr := p.quoted()
	code := descr
	if strings.IndexAny(descr, "<>|=") == 0 { // the mark of the byte order
		code = code[1:]
	}
	if e, ok := find(func(e element) bool { return e.code == code }); ok {
		return e.name, descr[0] == '>'
	}
	if what, ok := unsupported[code[:min(1, len(code))]]; ok {
		p.failf("its type %.20q is not supported: it holds %s", descr, what)
	}
	p.failf("its type %.20q is not known", descr)
	return "", false
}
