package compile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A source is a file, and the headers that the compiler gets from memory.
type source struct {
	path, text string
	headers    map[string]string
	opts       Options
}

// readText returns a file in UTF-8 with Unix line ends. marked says that it has a
// byte-order mark, at which the compiler would stop.
func readText(path string) (text string, marked bool, err error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", false, err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return "", false, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Contains(data, []byte{0}) {
		return "", false, fmt.Errorf("%s has NUL bytes, so it is not source text; if it is UTF-16, save it as UTF-8", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), !bytes.Equal(raw, data), nil
}

func readSource(path string, opts Options) (*source, error) {
	text, _, err := readText(path)
	if err != nil {
		return nil, err
	}
	s := &source{path: path, text: text, opts: opts}
	// One header that has to be decoded takes all the others into memory with it,
	// because the compiler cannot tell which folder such a header is from.
	own := &includes{searchPath: s.searchPath(), texts: map[string]string{}}
	if text = own.resolve(text, filepath.Dir(path)); own.marked {
		s.text, s.headers = text, own.texts
	}
	return s, nil
}

func (s *source) searchPath() []string {
	return append([]string{filepath.Dir(s.path)}, s.opts.Includes...)
}

// includes is the user's own headers that a source can reach.
type includes struct {
	searchPath []string
	texts      map[string]string // by path
	marked     bool
}

var includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]`)

// resolve reads the headers that text includes, and returns text with their paths
// in place of their names.
func (in *includes) resolve(text, dir string) string {
	return includeLine.ReplaceAllStringFunc(text, func(line string) string {
		m, dirs := includeLine.FindStringSubmatch(line), in.searchPath
		if m[1] == `"` {
			dirs = append([]string{dir}, dirs...)
		}
		for _, dir := range dirs {
			if path := filepath.ToSlash(filepath.Join(dir, m[2])); in.read(path) {
				return `#include "` + memoryPrefix + path + `"`
			}
		}
		return line
	})
}

// memoryPrefix keeps the compiler from finding a header on disk first.
const memoryPrefix = "decoded:"

func (in *includes) read(path string) bool {
	name := memoryPrefix + path
	if _, seen := in.texts[name]; seen {
		return true
	}
	text, marked, err := readText(path)
	if err != nil {
		return false // If the header is needed, the compiler says so.
	}
	in.marked, in.texts[name] = in.marked || marked, ""
	in.texts[name] = in.resolve(text, filepath.Dir(path))
	return true
}
