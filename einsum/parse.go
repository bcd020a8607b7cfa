package einsum

import (
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/base/fault"
)

// subscripts are one operand's, or the result's: letters, and at most one dots.
type subscripts []rune

// dots stands for an ellipsis.
const dots = '…'

func (s subscripts) String() string { return strings.Replace(string(s), string(dots), "...", 1) }

type expression struct {
	inputs []subscripts
	output subscripts
}

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func parse(text string) (*expression, error) {
	bad := func(format string, args ...any) (*expression, error) {
		return nil, fault.Invalidf("%q: "+format, append([]any{text}, args...)...)
	}
	e, explicit := &expression{inputs: []subscripts{nil}}, false
	current, chars := &e.inputs[0], []rune(text)
	for i := 0; i < len(chars); i++ {
		switch c, next := chars[i], string(chars[i:min(i+3, len(chars))]); {
		case isLetter(c):
			*current = append(*current, c)
		case strings.ContainsRune(" \t\r\n", c):
		case next == "..." && slices.Contains(*current, dots):
			return bad("%s has two ellipses", e.name(explicit))
		case next == "...":
			*current, i = append(*current, dots), i+2
		case c == ',' && !explicit:
			e.inputs = append(e.inputs, nil)
			current = &e.inputs[len(e.inputs)-1]
		case strings.HasPrefix(next, "->") && !explicit:
			current, explicit, i = &e.output, true, i+1
		case c == ',' || strings.HasPrefix(next, "->"):
			return bad("there is one result, so the %q at character %d cannot follow \"->\"", c, i+1)
		case c == '.':
			return bad("the '.' at character %d, in %s, is not part of \"...\"", i+1, e.name(explicit))
		default:
			return bad("the %q at character %d, in %s, is no index: those are a to z and A to Z", c, i+1, e.name(explicit))
		}
	}
	all := slices.Concat(e.inputs...)
	if !explicit {
		e.output = implied(all)
	}
	for i, c := range e.output {
		if slices.Index(e.output, c) != i {
			return bad("the result has the index %q twice", c)
		}
		if c != dots && !slices.Contains(all, c) {
			return bad("the result has the index %q, and no operand has", c)
		}
	}
	return e, nil
}

// name says which subscripts are being read.
func (e *expression) name(inResult bool) string {
	if inResult {
		return "the result"
	}
	return operandName(len(e.inputs) - 1)
}

// implied returns the result of an expression that names none.
func implied(all subscripts) subscripts {
	times := map[rune]int{}
	for _, c := range all {
		times[c]++
	}
	once := slices.DeleteFunc(slices.Clone(all), func(c rune) bool { return c == dots || times[c] > 1 })
	slices.Sort(once)
	if times[dots] > 0 {
		return slices.Insert(once, 0, dots)
	}
	return once
}

func (e *expression) String() string {
	inputs := make([]string, len(e.inputs))
	for i, s := range e.inputs {
		inputs[i] = s.String()
	}
	return strings.Join(inputs, ",") + "->" + e.output.String()
}
