package gen

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	word          = regexp.MustCompile(`[\pL\p{Nd}]+`)
	notInFileName = regexp.MustCompile(`[^\pL\p{Nd}_-]+`)
)

// stem returns a file's name in a form that the go command builds and embeds.
func stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return cmp.Or(strings.TrimLeft(notInFileName.ReplaceAllString(name, "_"), "_-"), "kernels")
}

// exported turns text such as "ns::scale_by<float, -4>" into "NsScaleByFloatMinus4".
func exported(text string) string {
	words := word.FindAllString(strings.NewReplacer("<-", " minus", ",-", " minus", " -", " minus").Replace(text), -1)
	for i, w := range words {
		if strings.ToUpper(w) == w && strings.Contains(text, "_") {
			w = strings.ToLower(w) // as in MODE_FAST
		}
		words[i] = withInitial(w, unicode.ToUpper)
	}
	name := strings.Join(words, "")
	if !token.IsExported(name) {
		return "X" + name
	}
	return name
}

func withInitial(name string, change func(rune) rune) string {
	initial, size := utf8.DecodeRuneInString(name)
	return string(change(initial)) + name[size:]
}

// A scope is the names that are taken.
type scope map[string]bool

// claim takes the first of the names that is free, or else the first with a number.
func (s scope) claim(names ...string) string {
	for i := 0; ; i++ {
		name := fmt.Sprint(names[0], i-len(names)+2)
		if i < len(names) {
			name = names[i]
		}
		if !s[name] {
			s[name] = true
			return name
		}
	}
}

// paramName keeps a kernel's name for a parameter wherever Go allows it.
func paramName(name string, index int) string {
	switch name = strings.ReplaceAll(name, "$", "_"); {
	case token.IsKeyword(name):
		return name + "_"
	case name == "_" || !token.IsIdentifier(name):
		return fmt.Sprint("arg", index+1)
	}
	return name
}
