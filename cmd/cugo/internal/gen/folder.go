package gen

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A folder is the Go package that is written to, apart from the file being generated.
type folder struct {
	pkg      string
	declared map[string]string // from a name to its file
	anywhere scope             // the names in all the files, even those that this system does not build
}

// readFolder reads the Go files beside output. It passes over what it cannot parse,
// which is for the compiler to report.
func readFolder(output string) *folder {
	dir, f := filepath.Dir(output), &folder{declared: map[string]string{}, anywhere: scope{}}
	entries, _ := os.ReadDir(dir) // It may be yet to be made.
	for _, e := range entries {
		name := e.Name()
		if !strings.HasSuffix(name, ".go") || name == filepath.Base(output) {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if file == nil || file.Name.Name == "" || strings.HasSuffix(file.Name.Name, "_test") {
			continue
		}
		built, _ := build.Default.MatchFile(dir, name)
		if built {
			f.pkg = file.Name.Name
		}
		for _, ident := range topLevel(file) {
			if f.anywhere[ident.Name] = true; built {
				f.declared[ident.Name] = name
			}
		}
	}
	return f
}

func topLevel(file *ast.File) (names []*ast.Ident) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil {
				names = append(names, n.Name)
			}
		case *ast.TypeSpec:
			names = append(names, n.Name)
		case *ast.ValueSpec:
			names = append(names, n.Names...)
		default:
			return true
		}
		return false
	})
	return names
}

// checkNames refuses names that the package already has, whether the file declares them or uses them.
func (f *folder) checkNames(names scope, imports map[string]string) error {
	for _, name := range append(slices.Sorted(maps.Values(imports)), "byte", "error", "new", "nil") {
		if file := f.declared[name]; file != "" {
			return fmt.Errorf("%s is declared in %s, and the generated file needs that name for an import or for Go's own: rename yours", name, file)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if file := f.declared[name]; file != "" {
			return fmt.Errorf("%s is already declared in %s: rename with --name or --prefix, or give C++ sources that share types to one cugo gen", name, file)
		}
	}
	return nil
}
