package ir

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ErrVersion is the error for a body that another version of the compiler has stored.
var ErrVersion = errors.New("it was compiled by another version of cugo")

// Decode reads and checks what [Func.Encode] wrote.
func Decode(text string) (*Body, error) {
	d := &decoder{f: NewFunc("body")}
	for line := range strings.Lines(text) {
		d.line++
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if d.read(word, rest); d.err != nil {
			return nil, d.err
		}
	}
	for _, link := range d.later {
		if d.line = link.line; d.err == nil {
			link.do()
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.finish()
}

type decoder struct {
	f      *Func
	values []*Value
	blocks []*Block
	auxes  []fmt.Stringer
	open   *Block // whose end is yet to come
	params []Type
	later  []deferred
	line   int
	err    error // the first
}

// A deferred is the part of reading a line that may refer to later lines.
type deferred struct {
	line int
	do   func()
}

func (d *decoder) afterwards(do func()) { d.later = append(d.later, deferred{d.line, do}) }

func (d *decoder) fail(format string, args ...any) {
	d.err = cmp.Or(d.err, fmt.Errorf("line %d: %w", d.line, fmt.Errorf(format, args...)))
}

func (d *decoder) number(word string, least, most int64) int64 {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil || n < least || n > most {
		d.fail("%q is not a number from %d to %d", word, least, most)
		return least
	}
	return n
}

// pick returns the items of a list that some words give the numbers of, or nil if one does not.
func pick[T any](d *decoder, list []T, words ...string) (picked []T) {
	for _, word := range words {
		i := d.number(word, 0, int64(len(list))-1)
		if d.err != nil {
			return nil
		}
		picked = append(picked, list[i])
	}
	return picked
}

func (d *decoder) typ(word string) Type {
	for t := range Tuple + 1 {
		if t.String() == word {
			return t
		}
	}
	d.fail("there is no type %q", word)
	return Void
}

func (d *decoder) read(word, rest string) {
	words := strings.Fields(rest)
	switch end, op := slices.Index(endNames[:], word), slices.Index(opNames[:], word); {
	case d.line == 1 && (word != "ir" || len(words) != 2):
		d.fail("this is not a stored function")
	case d.line == 1 && words[0] != strconv.Itoa(formatVersion):
		d.err = ErrVersion
	case d.line == 1:
		d.f.Capability = int(d.number(words[1], 0, math.MaxInt16))
	case auxReaders[word] != nil:
		d.auxes = append(d.auxes, auxReaders[word](d, rest))
	case (word == "block" || word == "loop") && d.open == nil:
		d.block(word == "loop", words)
	case end >= 0 && d.open != nil && (End(end) != Branch || len(words) > 0):
		d.end(End(end), words)
	case op >= 0 && Op(op).Floats() == (d.open == nil) && len(words) > 0:
		d.value(Op(op), d.typ(words[0]), words[1:])
	default:
		d.fail("%q does not belong here", strings.TrimSpace(word+" "+rest))
	}
}

func (d *decoder) block(noUnroll bool, preds []string) {
	b := d.f.Blocks[0]
	if d.blocks != nil {
		b = d.f.NewBlock()
	} else if len(preds) > 0 {
		d.fail("the entry has predecessors")
	}
	b.NoUnroll, d.open, d.blocks = noUnroll, b, append(d.blocks, b)
	d.afterwards(func() { b.Preds = pick(d, d.blocks, preds...) })
}

func (d *decoder) end(end End, words []string) {
	b := d.open
	b.End, d.open = end, nil
	d.afterwards(func() {
		if end == Branch {
			b.Cond, words = cmp.Or(pick(d, d.values, words[0])...), words[1:]
		}
		b.Succs = pick(d, d.blocks, words...)
	})
}

func (d *decoder) value(op Op, t Type, words []string) {
	var args []string
	v := &Value{Op: op, Type: t}
	for _, word := range words {
		switch rest := word[1:]; word[0] {
		case '=':
			v.Int = d.number(rest, math.MinInt64, math.MaxInt64)
		case 'w':
			v.Width = Width(d.number(rest, 0, int64(Uint16)))
		case 'f':
			v.Flags = Flags(d.number(rest, 0, int64(NoWrap|Gather)))
		case 'a':
			unit, phase, _ := strings.Cut(rest, ".")
			v.Align = Alignment{uint8(d.number(unit, 1, 16)), uint8(d.number(phase, 0, 15))}
		case '@':
			v.Aux = cmp.Or(pick(d, d.auxes, rest)...)
		default:
			args = append(args, word)
		}
	}
	switch {
	case !v.hasItsAux() || !v.InBody() || op.Floats() && (args != nil || t == Void || t == Tuple) || op == Const && !isConstant(t, v.Int):
		d.fail("a stored function cannot have this %s", op)
		return
	case op.Floats():
		if v = d.f.Floating(*v); op == Param {
			d.param(v)
		}
	case op == Phi:
		v = d.f.NewPhi(d.open, t)
	default:
		v = d.f.NewValue(*v)
		d.open.Append(v)
	}
	d.values = append(d.values, v)
	d.afterwards(func() { v.Args = pick(d, d.values, args...) })
}

func isConstant(t Type, bits int64) bool { return bits == wrap(t, bits) && (t != Bool || bits>>1 == 0) }

func (d *decoder) param(v *Value) {
	const most = 1 << 12
	if v.Int < 0 || v.Int >= most {
		d.fail("there is no parameter %d", v.Int)
		return
	}
	d.params = append(d.params, make([]Type, max(0, int(v.Int)+1-len(d.params)))...)
	if d.params[v.Int] != Void {
		d.fail("the parameter %d comes twice", v.Int)
	}
	d.params[v.Int] = v.Type
}

func (d *decoder) finish() (*Body, error) {
	if d.open != nil || d.blocks == nil {
		return nil, errors.New("the text ends early")
	}
	if err := d.f.Verify(); err != nil {
		return nil, err
	}
	body := &Body{Params: d.params, f: d.f, flow: d.f.Flow()}
	for _, b := range d.f.Blocks {
		returns := slices.IndexFunc(b.Values, func(v *Value) bool { return v.Op == Return })
		switch {
		case returns < 0 && b.End != Exit:
		case returns < 0 || returns != len(b.Values)-1 || b.End != Exit || body.exit != nil:
			return nil, errors.New("a stored function returns once, where it exits")
		default:
			body.exit, body.Results = b, typesOf(b.Values[returns].Args)
		}
		if i := slices.IndexFunc(b.Values, func(v *Value) bool { return !v.suitsItsAssembly() }); i >= 0 {
			return nil, fmt.Errorf("%s does not suit its PTX", b.Values[i].Definition())
		}
	}
	if body.exit == nil {
		return nil, errors.New("the function never returns")
	}
	return body, nil
}
