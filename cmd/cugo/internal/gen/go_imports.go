package gen

import (
	"go/types"
	"maps"
	"slices"
	"strings"
)

// spell returns a type as the file writes it. It must be one that [speller.canSpell] accepts.
func (s *speller) spell(t types.Type) string { return types.TypeString(t, s.qualifier) }

func (s *speller) spellAll(list []types.Type) (texts []string) {
	for _, t := range list {
		texts = append(texts, s.spell(t))
	}
	return texts
}

// qualifier returns the file's name for a package, and imports it under one that is free.
func (s *speller) qualifier(p *types.Package) string {
	if p.Path() == s.home {
		return ""
	}
	if s.imports[p.Path()] == "" {
		taken := scope{"errors": true}
		maps.Copy(taken, s.folder.anywhere)
		maps.Copy(taken, s.names)
		for _, name := range slices.Concat(slices.Collect(maps.Values(s.imports)), types.Universe.Names()) {
			taken[name] = true
		}
		s.imports[p.Path()] = taken.claim(p.Name())
	}
	return s.imports[p.Path()]
}

// canSpell reports whether the file has a way to write each of the types.
func (s *speller) canSpell(list ...types.Type) bool { return !slices.ContainsFunc(list, s.hidden) }

// hidden reports whether writing t would take a name that the file may not use.
func (s *speller) hidden(t types.Type) bool {
	switch t := t.(type) {
	case *types.Basic:
		return false
	case declared:
		return !s.visible(t.Obj()) || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), s.hidden)
	case *types.Array:
		return s.hidden(t.Elem())
	case *types.Slice:
		return s.hidden(t.Elem())
	case *types.Pointer:
		return s.hidden(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool {
			return !f.Exported() && f.Pkg().Path() != s.home || s.hidden(f.Type())
		})
	}
	return true
}

// visible reports whether the file may refer to something that a package declares.
func (s *speller) visible(obj types.Object) bool {
	p := obj.Pkg()
	if p == nil || p.Path() == s.home {
		return true
	}
	// A package under a folder named internal is only for those under that folder's parent.
	path := "/" + p.Path() + "/"
	if i := strings.LastIndex(path, "/internal/"); i == 0 || i > 0 && !strings.HasPrefix("/"+s.home+"/", path[:i+1]) {
		return false
	}
	return obj.Exported() && p.Name() != "main"
}
