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
}

// readFolder reads the Go files beside output. It passes over what it cannot parse,
// which is for the compiler to report.
func readFolder(output string) (*folder, error) {
	if err := checkOurs(output, "choose another name with -o"); err != nil {
		return nil, err
	}
	dir, f := filepath.Dir(output), &folder{declared: map[string]string{}}
	entries, _ := os.ReadDir(dir) // It may be yet to be made.
	for _, e := range entries {
		name := e.Name()
		if built, _ := build.Default.MatchFile(dir, name); !built || !strings.HasSuffix(name, ".go") || name == filepath.Base(output) {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if file == nil || file.Name.Name == "" || strings.HasSuffix(file.Name.Name, "_test") {
			continue
		}
		f.pkg = file.Name.Name
		for _, ident := range topLevel(file) {
			f.declared[ident.Name] = name
		}
	}
	return f, nil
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

// checkNames refuses names that the package already has.
func (f *folder) checkNames(names scope) error {
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if file := f.declared[name]; file != "" {
			return fmt.Errorf("%s is already declared in %s: rename with --name or --prefix, or give sources that share types to one cugo gen", name, file)
		}
	}
	return nil
}
