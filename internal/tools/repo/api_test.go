package repo

import (
	"bytes"
	"flag"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "bring the listings in api/ up to date")

// A listing is the entries of a package's API, one a line. Parameters' names are no part of it.
type listing struct {
	pkg     *types.Package
	entries []string
}

func (l *listing) add(format string, args ...any) {
	for i, arg := range args {
		if t, ok := arg.(types.Type); ok {
			args[i] = l.text(t)
		}
	}
	l.entries = append(l.entries, fmt.Sprintf(format, args...))
}

func (l *listing) text(t types.Type) string {
	sig, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, func(p *types.Package) string {
			if p == l.pkg {
				return ""
			}
			return p.Name()
		})
	}
	list := func(vars *types.Tuple, variadic bool) string {
		var parts []string
		for v := range vars.Variables() {
			parts = append(parts, l.text(v.Type()))
		}
		if variadic {
			parts[len(parts)-1] = "..." + strings.TrimPrefix(parts[len(parts)-1], "[]")
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	return "func" + l.typeParams(sig.TypeParams()) + list(sig.Params(), sig.Variadic()) + strings.TrimSuffix(" "+list(sig.Results(), false), " ()")
}

func (l *listing) typeParams(list *types.TypeParamList) string {
	var parts []string
	for p := range list.TypeParams() {
		parts = append(parts, p.Obj().Name()+" "+l.text(p.Constraint()))
	}
	return strings.TrimSuffix("["+strings.Join(parts, ", ")+"]", "[]")
}

func (l *listing) object(obj types.Object) {
	switch obj := obj.(type) {
	case *types.Const:
		if strings.HasPrefix(l.pkg.Path(), module+"/sys/") { // Its value is the headers', as with their version.
			l.add("const %s %s", obj.Name(), obj.Type())
		} else {
			l.add("const %s %s = %s", obj.Name(), obj.Type(), obj.Val().ExactString())
		}
	case *types.Var:
		l.add("var %s %s", obj.Name(), obj.Type())
	case *types.Func:
		l.add("%s %s", obj.Name(), obj.Type())
	case *types.TypeName:
		named, _ := types.Unalias(obj.Type()).(*types.Named)
		if obj.IsAlias() && (named == nil || !strings.Contains(named.String(), "/internal/")) {
			l.add("type %s = %s", obj.Name(), types.Unalias(obj.Type()))
		} else {
			l.namedType(obj.Name(), named)
		}
	}
}

func (l *listing) namedType(name string, t *types.Named) {
	kind := l.text(t.Underlying())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		kind = "struct"
		for f := range under.Fields() {
			if f.Exported() {
				l.add("%s.%s %s", name, f.Name(), f.Type())
			}
		}
	case *types.Signature:
		if strings.HasSuffix(name, "Option") {
			kind = "func" // of what users cannot name
		}
	case *types.Interface:
		kind = "interface"
		for embedded := range under.EmbeddedTypes() {
			for term := range strings.SplitSeq(l.text(embedded), " | ") {
				l.add("type %s includes %s", name, term)
			}
		}
		for m := range under.Methods() {
			if m.Exported() {
				l.add("%s.%s %s", name, m.Name(), m.Type())
			}
		}
	}
	l.add("type %s%s %s", name, l.typeParams(t.TypeParams()), kind)
	for m := range t.Methods() {
		if _, pointer := m.Signature().Recv().Type().(*types.Pointer); m.Exported() && pointer {
			l.add("(*%s).%s %s", name, m.Name(), m.Type())
		} else if m.Exported() {
			l.add("%s.%s %s", name, m.Name(), m.Type())
		}
	}
}

func publicPackages(t *testing.T) []string {
	return slices.DeleteFunc(goList(t, "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./..."), func(path string) bool {
		return path == "" || strings.Contains(path, "/internal/")
	})
}

// entryName finds the name in an entry, as "Plan.TF32" in "Plan.TF32 bool" or "Close" in "(*Comm).Close func() error".
var entryName = regexp.MustCompile(`^(?:type |const |var )?\(?\*?(\w+)\)?(\.\w+)?`)

// The listings make each change of the API visible. One that can break a program needs its upgrade step.
func TestTheAPIIsListed(t *testing.T) {
	changelog, err := os.ReadFile("../../../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	unvisited, _ := filepath.Glob("../../../api/*.txt")
	for _, path := range publicPackages(t) {
		pkg, err := packages(t).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		l := &listing{pkg: pkg}
		for _, name := range pkg.Scope().Names() {
			if obj := pkg.Scope().Lookup(name); obj.Exported() {
				l.object(obj)
			}
		}
		slices.Sort(l.entries)
		file := filepath.Join("../../../api", pkg.Name()+".txt")
		unvisited = slices.DeleteFunc(unvisited, func(other string) bool { return other == file })
		text, _ := os.ReadFile(file) // A new package has none.
		listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		gone, added, explained := absent(listed, l.entries), absent(l.entries, listed), true
		for _, entry := range gone {
			m := entryName.FindStringSubmatch(entry)
			if name := pkg.Name() + "." + m[1] + m[2]; !bytes.Contains(changelog, []byte(name)) {
				t.Errorf("CHANGELOG.md has no upgrade step that names %s, though this has changed or gone: %s", name, entry)
				explained = false
			}
		}
		switch {
		case gone == nil && added == nil, !explained:
		case !*record:
			t.Errorf("%s: if these changes are meant, run go test ./internal/tools/repo -record:\n- %s\n+ %s", pkg.Name(), strings.Join(gone, "\n- "), strings.Join(added, "\n+ "))
		default:
			if err := os.WriteFile(file, []byte(strings.Join(l.entries, "\n")+"\n"), 0o644); err != nil {
				t.Error(err)
			}
		}
	}
	for _, file := range unvisited {
		t.Errorf("the package of %s has gone", file)
	}
}

// absent returns the entries that a sorted list lacks.
func absent(entries, sorted []string) (missing []string) {
	for _, entry := range entries {
		if _, found := slices.BinarySearch(sorted, entry); !found {
			missing = append(missing, entry)
		}
	}
	return missing
}
