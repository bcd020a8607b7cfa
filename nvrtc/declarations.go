package nvrtc

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cugo/cugo/internal/cxx/ctype"
	"github.com/cugo/cugo/internal/cxx/debuginfo"
)

var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(\.\w+ )?\.(global|const) .* [A-Za-z_]\w*[ \[;]`)
})

// declarations returns the types of a program's kernels and variables, for the checks of
// launches. Unless mangled names tell them all, that takes a second build, for debugging.
func (j *job) declarations(p *Program) *ctype.Declarations {
	incomplete := func(symbol string) bool {
		params := ctype.FromSymbol(symbol)
		return params == nil || slices.ContainsFunc(params, func(t *ctype.Type) bool { return !t.Complete() })
	}
	if variable().Match(p.PTX) || slices.ContainsFunc(debuginfo.Entries(p.PTX), incomplete) {
		debug := *j
		debug.flags = debuginfo.Flags(j.flags)
		for i, flag := range debug.flags { // It needs no machine code.
			if strings.HasPrefix(flag, "sm_") || flagValues([]string{flag}, archFlags...) != nil {
				debug.flags[i] = strings.Replace(flag, "sm_", "compute_", 1)
			}
		}
		if p, err := debug.compile(); err == nil {
			if info, err := debuginfo.Read(string(p.PTX)); err == nil {
				return info.Declarations()
			}
		}
	}
	// A source that builds only without -G must still load, with the checks that PTX allows.
	return new(ctype.FromPTX(string(p.PTX)))
}
