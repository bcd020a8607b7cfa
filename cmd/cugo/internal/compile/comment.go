package compile

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// commentAbove returns the comment that ends just above the declaration at a line.
func (s *source) commentAbove(file string, line int) []string {
	if _, path, decoded := strings.Cut(file, memoryPrefix); decoded {
		file = path
	} else if filepath.Base(file) == s.name() {
		file = s.path
	}
	text, _, _ := readText(file) // The launcher can do without.
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) {
		return nil
	}
	var comment []string
	inBlock := false
	for _, text := range slices.Backward(lines[:line-1]) {
		text = strings.TrimSpace(text)
		start := strings.Index(text, "/*")
		if !inBlock && !strings.HasPrefix(text, "//") {
			if inBlock = strings.HasSuffix(text, "*/"); !inBlock {
				if comment != nil || text == "" || strings.ContainsAny(text, "#;{}") {
					break
				}
				continue // The declaration starts above its name, as with a template.
			}
		}
		if inBlock && start > 0 {
			return nil // It is a remark on some code.
		}
		comment, inBlock = append(comment, text), inBlock && start < 0
	}
	slices.Reverse(comment)
	return tidy(comment)
}

// Printable returns text as one line that Go's compiler accepts in a comment.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// tidy removes the markers.
func tidy(comment []string) []string {
	for i, text := range comment {
		text = strings.TrimLeft(strings.TrimSuffix(text, "*/"), "/*!")
		comment[i] = strings.TrimSpace(Printable(text))
	}
	if text := strings.TrimSpace(strings.Join(comment, "\n")); text != "" {
		return strings.Split(text, "\n")
	}
	return nil
}
