package source

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// checkElementwise refuses a declaration that //cugo:elementwise does not suit.
func checkElementwise(k Kernel, isKernel bool) error {
	switch fn := k.Decl; {
	case isKernel:
		return errors.New("a function is either a kernel or element-wise, though a kernel may call one that is element-wise")
	case k.block.name != "":
		return errors.New("//cugo:block is for kernels, and an element-wise function knows nothing of blocks")
	case fn.Recv != nil:
		return errors.New("a method cannot be element-wise: write a function that calls it")
	case fn.Type.Results.NumFields() != 1 || fn.Type.Params.NumFields() == 0:
		return errors.New("an element-wise function takes one or more numbers, and returns one")
	case fn.Body == nil, fn.Name.Name == "_":
		return errors.New("an element-wise function needs a body, and a name other than _")
	}
	return nil
}

// impliedInstances returns a directive for each type that a function's one type parameter allows,
// or nil if its constraint does not list them.
func (p *Program) impliedInstances(fn *ast.FuncDecl) (instances []directive) {
	if fn.Type.TypeParams.NumFields() != 1 {
		return nil
	}
	terms, ok := p.listed(fn.Type.TypeParams.List[0].Type, 0)
	for i, term := range terms {
		if ok && slices.Index(terms, term) == i {
			instances = append(instances, directive{"instance", fmt.Sprintf("%s[%s]", fn.Name, term), fn.Name.Pos()})
		}
	}
	return instances
}

// listed returns the types in a union, which may name constraints of the package. Instances are
// needed before the package is checked, so it has only the syntax to go by.
func (p *Program) listed(constraint ast.Expr, depth int) (terms []string, ok bool) {
	const deepest = 100 // A constraint may include itself.
	switch e := constraint.(type) {
	case *ast.BinaryExpr:
		left, leftOK := p.listed(e.X, depth)
		right, rightOK := p.listed(e.Y, depth)
		return append(left, right...), leftOK && rightOK
	case *ast.UnaryExpr:
		return p.listed(e.X, depth)
	case *ast.InterfaceType:
		unions := slices.DeleteFunc(slices.Clone(e.Methods.List), func(f *ast.Field) bool { return f.Names != nil })
		if len(unions) == 1 {
			return p.listed(unions[0].Type, depth)
		}
	case *ast.SelectorExpr:
		name := types.ExprString(e)
		return []string{name}, slices.Contains([]string{"half.Float16", "half.BFloat16", "half.E4M3", "half.E5M2"}, name)
	case *ast.Ident:
		if definition := p.typeNamed(e.Name); definition != nil && depth < deepest {
			return p.listed(definition, depth+1)
		}
		if builtin, ok := types.Universe.Lookup(e.Name).(*types.TypeName); ok {
			return []string{e.Name}, !types.IsInterface(builtin.Type())
		}
	}
	return nil, false
}

// typeNamed returns the definition of one of the package's types, or nil.
func (p *Program) typeNamed(name string) ast.Expr {
	for _, f := range p.Root.files {
		for _, decl := range f.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				for _, spec := range group.Specs {
					if spec := spec.(*ast.TypeSpec); spec.Name.Name == name {
						return spec.Type
					}
				}
			}
		}
	}
	return nil
}
