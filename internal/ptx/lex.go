package ptx

import (
	"fmt"
	"strings"
)

type tokenKind int

const (
	end       tokenKind = iota
	word                // an opcode or a name
	directive           // a word after a dot, which its text includes
	number
	quoted // its text has the quotes
	punctuation
)

type token struct {
	kind tokenKind
	text string
	line int
}

func (t token) String() string {
	const most = 40
	switch {
	case t.kind == end:
		return "the end of the text"
	case len(t.text) > most:
		return fmt.Sprintf("%q...", t.text[:most])
	}
	return fmt.Sprintf("%q", t.text)
}

// A lexer has one token of lookahead, tok. Like the parser, it reports a fault
// by panicking with an [*Error].
type lexer struct {
	rest string
	line int
	tok  token
}

func failAt(line int, format string, args ...any) {
	panic(&Error{line, fmt.Sprintf(format, args...)})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func inWord(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' }

// next returns the current token and moves on.
func (l *lexer) next() token {
	current := l.tok
	l.skipSpace()
	kind, n := l.measure()
	l.tok, l.rest = token{kind, l.rest[:n], l.line}, l.rest[n:]
	if kind == end {
		l.tok.line = max(1, current.line)
	}
	return current
}

func (l *lexer) skipSpace() {
	for l.rest != "" {
		n := 1
		switch c := l.rest[0]; {
		case c == '\n':
			l.line++
		case c == ' ' || '\t' <= c && c <= '\r':
		case strings.HasPrefix(l.rest, "//"):
			if n = strings.IndexByte(l.rest, '\n'); n < 0 {
				n = len(l.rest)
			}
		case strings.HasPrefix(l.rest, "/*"):
			comment, _, closed := strings.Cut(l.rest[2:], "*/")
			if !closed {
				failAt(l.line, "the comment is never closed")
			}
			n, l.line = len(comment)+4, l.line+strings.Count(comment, "\n")
		default:
			return
		}
		l.rest = l.rest[n:]
	}
}

// at returns the i-th byte of the rest, or 0 past its end.
func (l *lexer) at(i int) byte {
	if i < len(l.rest) {
		return l.rest[i]
	}
	return 0
}

func (l *lexer) wordEnd(from int) int {
	for inWord(l.at(from)) {
		from++
	}
	return from
}

// measure returns the kind and the length of the token that starts the rest.
func (l *lexer) measure() (tokenKind, int) {
	switch c := l.at(0); {
	case l.rest == "":
		return end, 0
	case isDigit(c):
		return number, l.numberEnd()
	case inWord(c), c == '%' && inWord(l.at(1)):
		return word, l.wordEnd(1)
	case c == '.' && inWord(l.at(1)):
		n := l.wordEnd(1)
		for l.at(n) == ':' && l.at(n+1) == ':' {
			n = l.wordEnd(n + 2)
		}
		return directive, n
	case c == '"':
		n := 1 + strings.IndexAny(l.rest[1:], "\"\n")
		if n == 0 || l.rest[n] != '"' {
			failAt(l.line, "the string is never closed")
		}
		return quoted, n + 1
	case (c == '<' || c == '>') && l.at(1) == c:
		return punctuation, 2
	case strings.IndexByte(",;:()[]{}<>+-*/%&|^~!@=", c) < 0:
		failAt(l.line, "unexpected character %q", l.rest[:1])
	}
	return punctuation, 1
}

func (l *lexer) numberEnd() int {
	n := l.wordEnd(0)
	if strings.Trim(l.rest[:n], "0123456789eE") != "" {
		return n // It has a prefix such as 0x, or a suffix.
	}
	if l.at(n) == '.' {
		n = l.wordEnd(n + 1)
	}
	if l.at(n-1)|0x20 == 'e' && (l.at(n) == '+' || l.at(n) == '-') {
		n = l.wordEnd(n + 1)
	}
	return n
}
