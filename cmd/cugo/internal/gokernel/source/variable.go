package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A Use is a place where a package-level variable is or could be changed, or where a function is
// named that could pass on a pointer into one.
type Use struct {
	Pos token.Pos
	// Certain says that the variable is changed there.
	Certain bool
	In      types.Object // the function or the variable whose declaration has the place
}

// Changes returns the uses of a variable or a function, in all the packages that have been read.
func (p *Program) Changes(o types.Object) (uses []Use) {
	uses = slices.Clone(p.leftOut[o])
	for _, pkg := range p.loaded {
		if pkg.Types != o.Pkg() && (pkg.Library || !o.Exported()) {
			continue
		}
		if pkg.uses == nil {
			pkg.uses = map[types.Object][]Use{}
			for _, f := range pkg.files {
				p.findChanges(f)
			}
		}
		uses = append(uses, pkg.uses[o]...)
	}
	return uses
}

// Escape returns a place where a pointer into a variable reaches code other than the declarations
// at the positions in compiled, or token.NoPos.
func (p *Program) Escape(v *types.Var, compiled map[token.Pos]bool) token.Pos {
	work := []types.Object{v}
	// The results of one call may share their memory.
	init, _ := p.Initializer(v) // With an error, the variable is refused anyway.
	for _, sibling := range p.Initialized(init) {
		if leadsToMemory(v.Type()) && leadsToMemory(sibling.Object().Type()) {
			work = append(work, sibling.Object())
		}
	}
	for next := 0; next < len(work); next++ {
		for _, use := range p.Changes(work[next]) {
			switch {
			case p.File(use.Pos).Package.Types.Path() == "unicode": // It passes its tables around, and changes none.
			case use.In == nil || !compiled[use.In.Pos()]:
				return use.Pos
			case !slices.Contains(work, use.In):
				work = append(work, use.In)
			}
		}
	}
	return token.NoPos
}

func (p *Program) findChanges(f *File) {
	ast.PreorderStack(f.File, nil, func(n ast.Node, stack []ast.Node) bool {
		name, _ := n.(*ast.Ident)
		var used types.Object
		changed, certain := false, false
		switch o := p.info.Uses[name].(type) {
		case *types.Var:
			if used = o; o.Kind() == types.PackageVar {
				changed, certain = p.change(name, stack)
			}
		case *types.Func:
			used, changed = o.Origin(), handsOut(o.Signature())
		}
		if changed {
			f.Package.uses[used] = append(f.Package.uses[used], Use{name.Pos(), certain, p.declaredBy(stack)})
		}
		return true
	})
}

// declaredBy returns the function or the first variable of the declaration that some nodes start with.
func (p *Program) declaredBy(stack []ast.Node) types.Object {
	if fn, ok := stack[1].(*ast.FuncDecl); ok {
		return p.info.Defs[fn.Name]
	}
	if spec, ok := stack[2].(*ast.ValueSpec); ok {
		return p.info.Defs[spec.Names[0]]
	}
	return nil
}

// handsOut reports whether a function can give its caller a pointer: as a result, through an
// argument that has room for one, or by calling an argument.
func handsOut(s *types.Signature) bool {
	receives := func(v *types.Var) bool {
		switch t := v.Type().Underlying().(type) {
		case *types.Signature:
			return passesMemory(t.Params())
		case interface{ Elem() types.Type }:
			return leadsToMemory(t.Elem())
		}
		return leadsToMemory(v.Type())
	}
	return passesMemory(s.Results()) || slices.ContainsFunc(slices.Collect(s.Params().Variables()), receives) || s.Recv() != nil && receives(s.Recv())
}

func passesMemory(values *types.Tuple) bool {
	return slices.ContainsFunc(slices.Collect(values.Variables()), func(v *types.Var) bool { return leadsToMemory(v.Type()) })
}

// change follows a use of a variable outwards, through its elements and fields.
func (p *Program) change(e ast.Expr, stack []ast.Node) (changed, certain bool) {
	for _, outer := range slices.Backward(stack) {
		switch n := outer.(type) {
		case *ast.ParenExpr, *ast.StarExpr:
			e = n.(ast.Expr)
			continue
		case *ast.IndexExpr:
			if n.X == e {
				e = n
				continue
			}
		case *ast.SliceExpr:
			if n.X == e {
				e = n
				continue
			}
		case *ast.SelectorExpr:
			s := p.info.Selections[n]
			if s == nil || s.Kind() == types.FieldVal {
				e = n
				continue
			}
			if _, byPointer := s.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer); byPointer {
				return true, false
			}
		case *ast.UnaryExpr:
			return n.Op == token.AND, false
		case *ast.BinaryExpr:
			return false, false
		case *ast.IncDecStmt:
			return true, true
		case *ast.AssignStmt:
			if slices.Contains(n.Lhs, e) {
				return true, true
			}
		case *ast.RangeStmt:
			if n.X != e {
				return true, true
			}
			return n.Value != nil && leadsToMemory(p.info.TypeOf(n.Value)), false
		case *ast.CallExpr:
			switch callee := p.calleeName(n); {
			case (callee == "copy" || callee == "clear") && n.Args[0] == e:
				return true, true
			case reader.MatchString(callee):
				return false, false
			}
		}
		break
	}
	return leadsToMemory(p.info.TypeOf(e)), false
}

// reader matches common functions that neither change nor keep what they are given.
var reader = regexp.MustCompile(`^(len|cap|copy|(fmt|log)\.\w*[pP]rint\w*|slices\.(BinarySearch|Contains|Index|Equal|Compare|Max|Min|Clone|Values|All)|\S+/cugo/cuda\.Upload)$`)

// calleeName returns the name of a built-in function, or of an imported one with its path.
func (p *Program) calleeName(call *ast.CallExpr) string {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		if _, ok := p.info.Uses[fun].(*types.Builtin); ok {
			return fun.Name
		}
	case *ast.SelectorExpr:
		name, _ := fun.X.(*ast.Ident)
		if pkg, ok := p.info.Uses[name].(*types.PkgName); ok {
			return pkg.Imported().Path() + "." + fun.Sel.Name
		}
	}
	return ""
}

// leadsToMemory reports whether a copy of a value can change what the original holds.
// A type that is not known may. Errors count as immutable, and so do the variables of a closure.
func leadsToMemory(t types.Type) bool {
	if t == nil || t == types.Universe.Lookup("error").Type() {
		return t == nil
	}
	switch t := t.Underlying().(type) {
	case *types.Signature:
		return passesMemory(t.Params()) || passesMemory(t.Results())
	case *types.Basic:
		return t.Kind() == types.UnsafePointer || t.Kind() == types.Invalid
	case *types.Array:
		return leadsToMemory(t.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return leadsToMemory(f.Type()) })
	}
	return true
}

// setElsewhere returns an error if the go command or the linker gives a variable its value.
func (p *Program) setElsewhere(f *File, decl *ast.GenDecl, spec *ast.ValueSpec, name *ast.Ident) error {
	embeds := func(doc *ast.CommentGroup) bool {
		return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:embed") })
	}
	if spec.Values == nil && (embeds(decl.Doc) || embeds(spec.Doc) || strings.Contains(f.Text, "//go:linkname "+name.Name+" ")) {
		return p.Errorf(name.Pos(), "%s gets its value when the program is built: upload it, and pass it as a slice", name)
	}
	return nil
}
