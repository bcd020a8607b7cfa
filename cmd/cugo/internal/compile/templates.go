package compile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/cugo/cugo/internal/cxx/csource"
)

// A template that has no instance leaves no trace in the compiler's output, so these look
// for it in the text. They only serve a warning.
var (
	commentOrString = regexp.MustCompile(`//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"`)
	kernelTemplate  = regexp.MustCompile(`\btemplate\s*<[^;{}]*?\b__global__\b([^;{}]*)`)
	attribute       = regexp.MustCompile(`\b__\w+__\s*\((?:[^()]|\([^()]*\))*\)`)
	functionName    = regexp.MustCompile(`(\w+)\s*\(`)
)

// UnusedTemplates returns the names of the kernel templates, in the source and in the
// headers beside it, of which none of the kernels is an instance.
func (u *Unit) UnusedTemplates(kernels []Kernel) (names []string) {
	used := map[string]bool{}
	for _, k := range kernels {
		name, _, _ := strings.Cut(Demangle(k.Symbol, demangle.NoParams), "<")
		used[name[strings.LastIndex(name, ":")+1:]] = true
	}
	folder, _ := filepath.EvalSymlinks(csource.Dir(u.source.path))
	for _, path := range u.source.paths() {
		if path != u.source.path && filepath.Dir(path) != folder {
			continue
		}
		for _, m := range kernelTemplate.FindAllStringSubmatch(commentOrString.ReplaceAllString(u.source.texts[path], " "), -1) {
			if name := functionName.FindStringSubmatch(attribute.ReplaceAllString(m[1], " ")); name != nil && !used[name[1]] && !slices.Contains(names, name[1]) {
				names = append(names, name[1])
			}
		}
	}
	return names
}
