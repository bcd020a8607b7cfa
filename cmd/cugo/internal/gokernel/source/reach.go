package source

import (
	"go/ast"
	"go/token"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A declaration is a function, a type, a variable or a group of constants.
type declaration struct {
	node ast.Node
	file *File
}

// declarations returns the declarations of some files by each of their names. A method goes by
// the name of its type.
func declarations(files []*File) map[string][]declaration {
	all := map[string][]declaration{}
	for _, f := range files {
		add := func(node ast.Node, names ...*ast.Ident) {
			for _, name := range names {
				if name != nil && name.Name != "_" {
					all[name.Name] = append(all[name.Name], declaration{node, f})
				}
			}
		}
		for _, decl := range f.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				if d.Recv == nil {
					add(d, d.Name)
				} else {
					add(d, firstName(d.Recv))
				}
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					switch s := spec.(type) {
					case *ast.TypeSpec:
						add(s, s.Name)
					case *ast.ValueSpec:
						if d.Tok == token.CONST { // One may repeat the expression before it.
							add(d, s.Names...)
						} else {
							add(s, s.Names...)
						}
					}
				}
			}
		}
	}
	return all
}

// firstName returns the name of a receiver's type, or nil.
func firstName(receiver *ast.FieldList) *ast.Ident {
	for _, field := range receiver.List {
		for n := range ast.Preorder(field.Type) {
			if name, ok := n.(*ast.Ident); ok {
				return name
			}
		}
	}
	return nil
}

// reach returns the declarations and the imports that some functions may need. It goes by names
// alone, so it can only err on the side of more.
func reach(files []*File, roots []declaration, listed *packages.Package) (reached map[ast.Node]bool, imports map[string]bool) {
	reached, imports = map[ast.Node]bool{}, map[string]bool{}
	all := declarations(files)
	for work := roots; len(work) > 0; work = work[1:] {
		d := work[0]
		if reached[d.node] {
			continue
		}
		reached[d.node] = true
		names := map[string]bool{".": true}
		var visit func(n ast.Node) bool
		visit = func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.SelectorExpr:
				ast.Inspect(n.X, visit)
				return false
			case *ast.Ident:
				if !names[n.Name] {
					names[n.Name], work = true, append(work, all[n.Name]...)
				}
			}
			return true
		}
		ast.Inspect(d.node, visit)
		for _, spec := range d.file.Imports {
			path := strings.Trim(spec.Path.Value, "\"`")
			if spec.Name != nil && names[spec.Name.Name] && spec.Name.Name != "_" || spec.Name == nil && names[importName(path, listed)] {
				imports[path] = true
			}
		}
	}
	return reached, imports
}
