package source

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// parseLeftOut returns a package's tests, and the files that a build constraint leaves out.
func (p *Program) parseLeftOut(listed *packages.Package) (files []*ast.File) {
	names := listed.IgnoredFiles
	if len(listed.GoFiles) > 0 {
		entries, _ := os.ReadDir(filepath.Dir(listed.GoFiles[0])) // The go command has just read it.
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), "_test.go") {
				names = append(names, filepath.Join(filepath.Dir(listed.GoFiles[0]), e.Name()))
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		f, err := parser.ParseFile(p.Fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil && strings.TrimSuffix(f.Name.Name, "_test") == listed.Name && !slices.ContainsFunc(f.Comments, neverBuilt) {
			files = append(files, f)
			p.files[p.Fset.File(f.FileStart)] = &File{File: f, Package: p.Root, Path: name, Name: filepath.Base(name)}
		}
	}
	return files
}

// unseenKernels refuses the kernels in files that are left out, which would otherwise be missed without a word.
func (p *Program) unseenKernels(leftOut []*ast.File) error {
	var failures []error
	for _, f := range leftOut {
		for _, group := range f.Comments {
			for _, d := range directives(group) {
				if d.name == "kernel" || d.name == "elementwise" {
					failures = append(failures, p.Errorf(d.pos, "kernels are the same on every system, so they cannot be in a test or in a file with a build constraint: move this one to a plain file"))
				}
			}
		}
	}
	return errors.Join(failures...)
}

// findLeftOutChanges finds where files that are left out assign to the package's variables. They
// are checked apart from the program, and without imports, since they may declare a name twice.
func (p *Program) findLeftOutChanges(leftOut []*ast.File) {
	if len(leftOut) == 0 {
		return
	}
	var syntax []*ast.File
	for _, f := range p.Root.files {
		syntax = append(syntax, f.File)
	}
	apart, found := &Program{info: newInfo()}, &Package{uses: map[types.Object][]Use{}}
	config := types.Config{Error: func(error) {}, FakeImportC: true}
	_, _ = config.Check(p.Root.Types.Path(), p.Fset, append(syntax, leftOut...), apart.info) // Names are resolved despite errors.
	for _, f := range leftOut {
		apart.findChanges(&File{File: f, Package: found})
	}
	p.leftOut = map[types.Object][]Use{}
	for o, uses := range found.uses {
		if v := p.Root.Types.Scope().Lookup(o.Name()); v != nil && o.Parent() == o.Pkg().Scope() {
			p.leftOut[v] = slices.DeleteFunc(uses, func(u Use) bool { return !u.Certain })
		}
	}
}

// usedPackages returns the packages outside the standard library that some imports lead to.
func usedPackages(root *packages.Package, imports map[string]bool) map[*packages.Package]bool {
	used := map[*packages.Package]bool{}
	for path, imported := range root.Imports {
		if imports[path] {
			for l := range packages.Postorder([]*packages.Package{imported}) {
				used[l] = l.Module != nil
			}
		}
	}
	return used
}

// loadImporters reads the rest of the program's packages that can name a variable of one that the kernels use.
func (p *Program) loadImporters(root *packages.Package) {
	exporting := map[*packages.Package]bool{}
	for l, pkg := range p.packages {
		scope := pkg.Types.Scope()
		exporting[l] = !pkg.Library && slices.ContainsFunc(scope.Names(), func(name string) bool { return Settable(scope.Lookup(name)) })
	}
	for l := range packages.Postorder([]*packages.Package{root}) {
		for _, imported := range l.Imports {
			if l != root && exporting[imported] {
				p.load(l)
			}
		}
	}
}

// Settable reports whether other packages can set o. An error is exported to be compared, and not to be set.
func Settable(o types.Object) bool {
	_, isVariable := o.(*types.Var)
	return isVariable && o.Exported() && o.Type() != types.Universe.Lookup("error").Type()
}

func neverBuilt(group *ast.CommentGroup) bool {
	return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return c.Text == "//go:build ignore" })
}
