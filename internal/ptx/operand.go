package ptx

import (
	"math"
	"strconv"
	"strings"
)

// operand parses an argument. In a call, parentheses hold a list.
func (p *parser) operand(inCall bool) Operand {
	defer p.nest()()
	items := func(kind Kind, closer string) Operand {
		o := Operand{Kind: kind}
		p.listUntil(closer, func() { o.Items = append(o.Items, p.operand(false)) })
		return o
	}
	var o Operand
	switch {
	case p.accept("["):
		o = items(Address, "]")
	case p.accept("{"):
		o = items(Vector, "}")
	case inCall && p.accept("("):
		o = items(List, ")")
	case p.accept("!"):
		o = Operand{Not: true, Name: p.take(word, "a predicate")}
	default:
		o = p.scalar()
	}
	if p.accept("|") {
		return Operand{Kind: Pair, Items: []Operand{o, p.scalar()}}
	}
	return o
}

// scalar parses a name with an offset, or a constant.
func (p *parser) scalar() Operand {
	if p.tok.kind != word || p.tok.text == "WARP_SZ" {
		return p.constant(1)
	}
	o := Operand{Name: p.next().text}
	if p.tok.kind == directive {
		o.Field = p.next().text[1:]
	}
	o.Value = p.offset()
	return o
}

func (p *parser) offset() uint64 {
	if p.tok.text != "+" && p.tok.text != "-" {
		return 0
	}
	line := p.tok.line
	n := p.constant(1)
	if n.Kind != Int {
		failAt(line, "an offset must be a whole number")
	}
	return n.Value
}

var precedence = map[string]int{"|": 1, "^": 2, "&": 3, "<<": 4, ">>": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}

// constant parses an expression whose operators bind at least as tightly as level.
func (p *parser) constant(level int) Operand {
	left := p.unary()
	for p.tok.kind == punctuation && precedence[p.tok.text] >= level {
		op := p.next()
		right := p.constant(precedence[op.text] + 1)
		if left.Kind != Int || right.Kind != Int {
			failAt(op.line, "%s needs whole numbers", op)
		}
		left.Value = evaluate(op, left.Value, right.Value)
	}
	return left
}

func evaluate(op token, a, b uint64) uint64 {
	switch op.text {
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "&":
		return a & b
	case "<<":
		return a << b
	case ">>":
		return uint64(int64(a) >> b)
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	}
	if b == 0 {
		failAt(op.line, "division by zero")
	}
	if op.text == "/" {
		return uint64(int64(a) / int64(b))
	}
	return a % b
}

func (p *parser) unary() Operand {
	defer p.nest()()
	line := p.tok.line
	switch {
	case p.accept("WARP_SZ"):
		return Operand{Kind: Int, Value: 32}
	case p.accept("("):
		o := p.constant(1)
		p.expect(")")
		return o
	case p.accept("+"):
		return p.unary()
	case p.accept("~"):
		o := p.unary()
		if o.Value = ^o.Value; o.Kind != Int {
			failAt(line, `"~" needs a whole number`)
		}
		return o
	case p.accept("-"):
		o := p.unary()
		switch o.Kind {
		case Float32:
			o.Value ^= 1 << 31
		case Float64:
			o.Value ^= 1 << 63
		default:
			o.Value = -o.Value
		}
		return o
	}
	return p.literal()
}

func (p *parser) literal() Operand {
	t := p.tok
	text := strings.ToLower(p.take(number, "a number or a name"))
	o := Operand{Kind: Int}
	var err error
	switch {
	case strings.HasPrefix(text, "0f") && len(text) == 2+8:
		o.Kind = Float32
		o.Value, err = strconv.ParseUint(text[2:], 16, 32)
	case strings.HasPrefix(text, "0d") && len(text) == 2+16:
		o.Kind = Float64
		o.Value, err = strconv.ParseUint(text[2:], 16, 64)
	case !strings.HasPrefix(text, "0x") && strings.ContainsAny(text, ".e"):
		var f float64
		f, err = strconv.ParseFloat(text, 64)
		o.Kind, o.Value = Float64, math.Float64bits(f)
	default:
		o.Value, err = strconv.ParseUint(strings.TrimSuffix(text, "u"), 0, 64)
	}
	if err != nil {
		failAt(t.line, "%s is not a valid number", t)
	}
	return o
}
