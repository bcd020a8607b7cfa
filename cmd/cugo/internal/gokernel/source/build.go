package source

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"
)

// create gives go/ssa those of a package's declarations that are wanted, and that compile.
// It must directly follow the package's check.
func (p *Program) create(pkg *Package, wanted func(ast.Node) bool) {
	pkg.broken, pkg.initializers = map[types.Object]error{}, map[*types.Var]*types.Func{}
	first := map[*File][]ast.Decl{}
	for _, init := range p.info.InitOrder {
		if f := p.File(init.Rhs.Pos()); !pkg.Host && f != nil {
			first[f] = append(first[f], p.initializer(pkg, init)...)
		}
	}
	p.info.InitOrder = nil
	var syntax []*ast.File
	for _, f := range pkg.files {
		kept := &ast.File{Name: f.File.Name}
		p.info.FileVersions[kept] = p.info.FileVersions[f.File]
		for _, decl := range f.Decls {
			kept.Decls = append(kept.Decls, p.usable(f, decl, wanted)...)
		}
		for _, decl := range first[f] {
			assignment := decl.(*ast.FuncDecl).Body.List[0].(*ast.AssignStmt)
			if !slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool { return !p.declared(pkg, p.info.Uses[e.(*ast.Ident)]) }) {
				kept.Decls = append(kept.Decls, decl)
			}
		}
		syntax = append(syntax, kept)
	}
	pkg.ssa = p.CreatePackage(pkg.Types, syntax, p.info, true)
	pkg.built = sync.OnceValue(func() (err error) {
		defer func() { // go/ssa takes only code that compiles, and a fault may have slipped past usable.
			if r := recover(); r != nil && len(pkg.errors) > 0 {
				err = p.Errorf(pkg.errors[0].Pos, "%s", pkg.errors[0].Msg)
			} else if r != nil {
				err = fmt.Errorf("package %s cannot be analysed: %v", pkg.Types.Path(), r)
			}
		}()
		pkg.ssa.Build()
		return nil
	})
}

func (p *Program) declared(pkg *Package, v types.Object) bool {
	err, seen := pkg.broken[v]
	return seen && err == nil || v.Name() == "_"
}

// usable returns what go/ssa is to see of a declaration.
func (p *Program) usable(f *File, decl ast.Decl, wanted func(ast.Node) bool) []ast.Decl {
	pkg := f.Package
	switch d := decl.(type) {
	case *ast.FuncDecl:
		fn := p.info.Defs[d.Name]
		if fn == nil || !wanted(d) || d.Recv == nil && d.Name.Name == "init" {
			return nil
		}
		c := *d
		if pkg.broken[fn] = p.fault(f, d); pkg.Host || pkg.broken[fn] != nil {
			c.Body = nil
		}
		return []ast.Decl{&c}
	case *ast.GenDecl:
		c := &ast.GenDecl{Tok: d.Tok}
		for _, spec := range d.Specs {
			s, isValue := spec.(*ast.ValueSpec)
			if d.Tok != token.VAR || !isValue || !wanted(s) || slices.ContainsFunc(s.Names, func(n *ast.Ident) bool { return p.info.Defs[n] == nil }) {
				continue
			}
			c.Specs = append(c.Specs, s)
			for _, name := range s.Names {
				pkg.broken[p.info.Defs[name]] = cmp.Or(p.fault(f, s), p.setElsewhere(f, d, s, name))
			}
		}
		return []ast.Decl{c}
	}
	return nil
}

// fault returns why a declaration does not compile, or nil.
func (p *Program) fault(f *File, node ast.Node) error {
	pkg := f.Package
	if len(pkg.errors) == 0 || pkg.Host {
		return f.err
	}
	within := func(from, to token.Pos) error {
		for _, e := range pkg.errors {
			if from <= e.Pos && e.Pos < to {
				return cmp.Or(f.err, p.Errorf(e.Pos, "%s", e.Msg))
			}
		}
		return nil
	}
	if err := within(node.Pos(), node.End()); err != nil {
		return err
	}
	// The checker is silent about what follows from an error elsewhere.
	for n := range ast.Preorder(node) {
		name, ok := n.(*ast.Ident)
		if !ok || p.info.Uses[name] == nil {
			continue
		}
		switch used := p.info.Uses[name].(type) {
		case *types.Var, *types.Const, *types.TypeName, *types.Func:
			if home := p.File(used.Pos()); home != nil && invalid(used.Type()) {
				line := p.Fset.File(used.Pos()).LineStart(p.Position(used.Pos()).Line)
				return cmp.Or(home.err, within(line, home.FileEnd), p.Errorf(name.Pos(), "the type of %s does not compile", name))
			}
		}
	}
	return nil
}

// invalid reports whether a value of a type cannot be laid out or used because of an error.
func invalid(t types.Type) bool {
	switch t := t.(type) {
	case *types.Alias:
		return invalid(types.Unalias(t))
	case *types.Pointer:
		return t.Elem().Underlying() == types.Typ[types.Invalid]
	case *types.Slice:
		return t.Elem().Underlying() == types.Typ[types.Invalid]
	case *types.Array:
		return t.Len() < 0 || invalid(t.Elem())
	case *types.Named:
		return t.Underlying() == types.Typ[types.Invalid]
	case *types.Signature:
		return slices.ContainsFunc(slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()), func(v *types.Var) bool { return invalid(v.Type()) })
	}
	return t == nil || t == types.Typ[types.Invalid]
}

// initializer returns a function that does one of the assignments with which a package starts.
func (p *Program) initializer(pkg *Package, init *types.Initializer) []ast.Decl {
	at := init.Lhs[0].Pos()
	name := &ast.Ident{NamePos: at, Name: fmt.Sprintf("the value of %s#%d", init.Lhs[0].Name(), len(pkg.initializers))}
	fn := types.NewFunc(at, pkg.Types, name.Name, types.NewSignatureType(nil, nil, nil, nil, nil, false))
	assignment := &ast.AssignStmt{Tok: token.ASSIGN, TokPos: at, Rhs: []ast.Expr{init.Rhs}}
	for _, v := range init.Lhs {
		target := &ast.Ident{NamePos: v.Pos(), Name: v.Name()}
		p.info.Uses[target], pkg.initializers[v] = v, fn
		assignment.Lhs = append(assignment.Lhs, target)
	}
	if !slices.ContainsFunc(init.Lhs, func(v *types.Var) bool { return v.Name() != "_" }) {
		return nil
	}
	p.info.Defs[name] = fn
	return []ast.Decl{&ast.FuncDecl{Name: name, Type: &ast.FuncType{Func: at, Params: new(ast.FieldList)}, Body: &ast.BlockStmt{List: []ast.Stmt{assignment}}}}
}

// Package returns what has been read of a package, or nil.
func (p *Program) Package(pkg *types.Package) *Package {
	if i := slices.IndexFunc(p.loaded, func(l *Package) bool { return l.Types == pkg }); i >= 0 {
		return p.loaded[i]
	}
	return nil
}

// Body builds a function's blocks. Afterwards it has none only if it is not written in Go, or
// belongs to a package for the host.
func (p *Program) Body(fn *ssa.Function) error {
	origin := cmp.Or(fn.Origin(), fn)
	if origin.Pkg == nil || origin.Object() == nil {
		return nil
	}
	pkg := p.Package(origin.Pkg.Pkg)
	if err := pkg.broken[origin.Object()]; err != nil || pkg.Host {
		return err
	}
	return pkg.built()
}

// Initializer returns the function that gives a variable its first value, or nil if that is zero.
func (p *Program) Initializer(v *types.Var) (*ssa.Function, error) {
	pkg := p.Package(v.Pkg())
	if err := cmp.Or(pkg.broken[v], pkg.built()); err != nil || pkg.initializers[v] == nil {
		return nil, err
	}
	return p.FuncValue(pkg.initializers[v]), nil
}

// Initialized returns the variables that an initializer sets. It may be nil.
func (p *Program) Initialized(init *ssa.Function) (list []*ssa.Global) {
	if init != nil {
		for _, target := range init.Syntax().(*ast.FuncDecl).Body.List[0].(*ast.AssignStmt).Lhs {
			if g := init.Pkg.Var(target.(*ast.Ident).Name); g != nil {
				list = append(list, g)
			}
		}
	}
	return list
}

// IsConversion reports whether an expression converts to a type.
func (p *Program) IsConversion(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && p.info.Types[call.Fun].IsType()
}

// Sources returns the files of the user's that hold some declarations, or the package-level
// declarations that those refer to.
func (p *Program) Sources(used map[token.Pos]bool) map[string]string {
	texts, seen, nodes := map[string]string{}, map[ast.Node]bool{}, map[*File][]ast.Node{}
	for _, pkg := range p.loaded {
		for _, list := range declarations(pkg.files) {
			for _, d := range list {
				nodes[d.file] = append(nodes[d.file], d.node)
			}
		}
	}
	var add func(pos token.Pos)
	add = func(pos token.Pos) {
		f := p.File(pos)
		if f == nil || f.Package.Library && f.Package != p.Root {
			return
		}
		texts[f.Path] = f.Text
		for _, node := range nodes[f] {
			if node.Pos() <= pos && pos < node.End() && !seen[node] {
				seen[node] = true
				for n := range ast.Preorder(node) {
					if name, ok := n.(*ast.Ident); ok && p.info.Uses[name] != nil {
						add(p.info.Uses[name].Pos())
					}
				}
			}
		}
	}
	for _, pos := range slices.AppendSeq(slices.Clone(p.named), maps.Keys(used)) {
		add(pos)
	}
	return texts
}
