package nvrtc

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A key is the digest of everything that affects a job's output.
type key [sha256.Size]byte

// Flags with these words make the compiler read or write files of its own.
var fileFlags = []string{"pch", "time-trace"}

// key returns false if the job's output cannot be cached.
func (j *job) key() (key, bool) {
	if j.cache == "" {
		return key{}, false
	}
	cwd, err := os.Getwd()
	w := &walk{
		digest: sha256.New(), seen: map[string]bool{}, toolkit: j.toolkit.includes, unsure: err != nil,
		dirs: append(flagValues(j.flags, "-I", "--include-path"), filepath.Dir(j.name), "."),
	}
	w.add(cacheFormat, j.toolkit.identity, j.name)
	w.add(j.flags...)
	w.add(j.instances...)
	for _, flag := range j.flags {
		w.unsure = w.unsure || usesClock(flag) ||
			slices.ContainsFunc(fileFlags, func(word string) bool { return strings.Contains(flag, word) && !strings.HasPrefix(flag, "-I") })
	}
	if flagValues(j.flags, "-G", "--device-debug", "-lineinfo", "--generate-line-info") != nil {
		w.add(cwd) // Debug information holds absolute paths.
	}
	for _, name := range flagValues(j.flags, "-include", "--pre-include") {
		w.include(name, ".")
	}
	w.scan(j.source, filepath.Dir(j.name), false)
	for _, name := range slices.Sorted(maps.Keys(j.headers)) {
		w.add(name)
		w.scan(j.headers[name], filepath.Dir(name), false)
	}
	return key(w.digest.Sum(nil)), !w.unsure
}

// A walk digests every header that the source might include. NVRTC does not
// report which it read, so the walk ignores conditionals and takes each match
// on the search path: it may see too much, but not too little.
type walk struct {
	digest  hash.Hash
	dirs    []string
	toolkit []string
	seen    map[string]bool
	unsure  bool
}

func (w *walk) add(parts ...string) {
	fmt.Fprintf(w.digest, "%d;", len(parts))
	for _, part := range parts {
		fmt.Fprintf(w.digest, "%d:%s", len(part), part)
	}
}

func usesClock(text string) bool {
	return strings.Contains(text, "__DATE__") || strings.Contains(text, "__TIME")
}

// scan digests a file's text and what it includes. A toolkit header that names
// another through a macro is trusted to stay within the toolkit.
func (w *walk) scan(text, dir string, trusted bool) {
	w.add(text)
	w.unsure = w.unsure || !trusted && usesClock(text)
	text = strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)
	for line := range strings.Lines(text) {
		for rest := line; ; {
			before, after, found := strings.Cut(rest, "include")
			if rest = after; !found {
				break
			}
			if !strings.HasSuffix(strings.TrimSpace(before), "#") && !strings.HasSuffix(before, "__has_") {
				continue
			}
			operand := strings.TrimLeft(strings.TrimPrefix(after, "_next"), " \t(")
			if name, ok := headerName(operand); ok {
				w.include(name, dir)
			} else if !trusted {
				w.unsure = true
			}
		}
	}
}

func headerName(operand string) (string, bool) {
	for _, quotes := range [][2]string{{`"`, `"`}, {"<", ">"}} {
		if rest, ok := strings.CutPrefix(operand, quotes[0]); ok {
			name, _, closed := strings.Cut(rest, quotes[1])
			return name, closed
		}
	}
	return "", false
}

func (w *walk) include(name, from string) {
	for _, dir := range append([]string{from}, w.dirs...) {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		if w.seen[path] {
			continue
		}
		w.seen[path] = true
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, err := os.ReadFile(path)
		w.unsure = w.unsure || err != nil
		w.add(path)
		w.scan(string(text), filepath.Dir(path), slices.ContainsFunc(w.toolkit, func(dir string) bool {
			return strings.HasPrefix(path, dir+string(filepath.Separator))
		}))
	}
}
