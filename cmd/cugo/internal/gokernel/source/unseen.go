package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// unseenKernels refuses the kernels in files that are left out, which would otherwise be missed without a word.
func unseenKernels(listed *packages.Package) error {
	names := listed.IgnoredFiles
	if len(listed.GoFiles) > 0 {
		entries, _ := os.ReadDir(filepath.Dir(listed.GoFiles[0])) // The go command has just read it.
		for _, e := range entries {
			if strings.HasSuffix(e.Name(), "_test.go") {
				names = append(names, filepath.Join(filepath.Dir(listed.GoFiles[0]), e.Name()))
			}
		}
	}
	var failures []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		files := token.NewFileSet()
		f, err := parser.ParseFile(files, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil || strings.TrimSuffix(f.Name.Name, "_test") != listed.Name || slices.ContainsFunc(f.Comments, neverBuilt) {
			continue
		}
		for _, group := range f.Comments {
			for _, d := range directives(group) {
				if at := files.PositionFor(d.pos, false); d.name == "kernel" || d.name == "elementwise" {
					at.Filename = Relative(name)
					failures = append(failures, fmt.Errorf("%s: kernels are the same on every system, so they cannot be in a test or in a file with a build constraint: move this one to a plain file", at))
				}
			}
		}
	}
	return errors.Join(failures...)
}

func neverBuilt(group *ast.CommentGroup) bool {
	return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return c.Text == "//go:build ignore" })
}
