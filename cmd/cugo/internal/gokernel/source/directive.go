package source

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A Kernel is a marked function, or one instance of a generic one.
type Kernel struct {
	Decl   *ast.FuncDecl
	Func   *ssa.Function
	Method string // the name that an instance asks for, or ""
	Block  [3]int
	NoFuse bool

	Elementwise bool // It is a function of numbers, for package expr, and not a kernel.

	block    directive     // It may name constants, so it is read once the package has been checked.
	instance *ast.FuncDecl // a function that only mentions the instance
	at       token.Pos     // of the instance's directive
}

// A directive is a comment such as "//cugo:block 32 8".
type directive struct {
	name, text string
	pos        token.Pos
}

// directiveLine also finds what was meant to be a directive, and would be ignored without a word.
var directiveLine = regexp.MustCompile(`^//(\s*)((?i:cugo)):(\w+)(?:\s+(.*?))?\s*$`)

func directives(doc *ast.CommentGroup) (list []directive) {
	for _, c := range cmp.Or(doc, new(ast.CommentGroup)).List {
		if m := directiveLine.FindStringSubmatch(c.Text); m != nil && m[1] == "" && m[2] == "cugo" {
			text, _, _ := strings.Cut(m[4], "//")
			list = append(list, directive{m[3], strings.TrimSpace(text), c.Pos()})
		}
	}
	return list
}

// Directive returns the text after a directive of the declaration that a function is in, and
// whether there is such a directive.
func Directive(fn *ssa.Function, name string) (text string, ok bool) {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if decl, isDecl := fn.Syntax().(*ast.FuncDecl); isDecl {
		for _, d := range directives(decl.Doc) {
			if d.name == name {
				return d.text, true
			}
		}
	}
	return "", false
}

// findKernels reads the directives, and returns the declarations that the kernels start from.
func (p *Program) findKernels() (roots []declaration, err error) {
	var failures []error
	for _, f := range p.Root.files {
		attached := map[*ast.CommentGroup]bool{}
		if f.err != nil && strings.Contains(f.Text, "//cugo:") {
			return nil, f.err
		}
		for _, decl := range f.Decls {
			fn, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			attached[fn.Doc] = true
			kernels, err := p.kernelsOf(fn)
			failures, p.Kernels = append(failures, err), append(p.Kernels, kernels...)
			for _, k := range kernels {
				if roots = append(roots, declaration{fn, f}); k.instance != nil {
					roots, f.Decls = append(roots, declaration{k.instance, f}), append(f.Decls, k.instance)
				}
			}
		}
		failures = append(failures, p.strayDirectives(f, attached)...)
	}
	return roots, errors.Join(failures...)
}

func (p *Program) strayDirectives(f *File, attached map[*ast.CommentGroup]bool) (failures []error) {
	for _, group := range f.Comments {
		for _, c := range group.List {
			switch m := directiveLine.FindStringSubmatch(c.Text); {
			case m == nil:
			case m[1] == "" && m[2] == "cugo" && !attached[group]:
				failures = append(failures, p.Errorf(c.Pos(), "//cugo:%s must be directly above a function, with no blank line between", m[3]))
			case (m[1] != "" || m[2] != "cugo") && attached[group] && m[4] == "":
				failures = append(failures, p.Errorf(c.Pos(), "a directive is in lower case and has no space: write //cugo:%s", strings.ToLower(m[3])))
			}
		}
	}
	return failures
}

func (p *Program) kernelsOf(fn *ast.FuncDecl) (kernels []Kernel, err error) {
	k, marked := Kernel{Decl: fn}, false
	var instances, onlyForKernels []directive
	for _, d := range directives(fn.Doc) {
		switch d.name {
		case "kernel":
			marked = true
		case "elementwise":
			k.Elementwise = true
		case "nofuse":
			k.NoFuse = true
		case "block":
			k.block = d
		case "instance":
			instances = append(instances, d)
		case "nocheck":
		default:
			err = fmt.Errorf("there is no directive //cugo:%s: there are kernel, elementwise, instance, block, nocheck and nofuse", d.name)
		}
		if err == nil && d.text != "" && d.name != "block" && d.name != "instance" {
			err = fmt.Errorf("//cugo:%s takes nothing after it", d.name)
		}
		if err != nil {
			return nil, p.Errorf(d.pos, "%v", err)
		}
		if d.name != "nocheck" {
			onlyForKernels = append(onlyForKernels, d)
		}
	}
	if k.Elementwise {
		if err := checkElementwise(k, marked); err != nil {
			return nil, p.Errorf(fn.Name.Pos(), "%v", err)
		}
		if marked = true; instances == nil {
			instances = p.impliedInstances(fn)
		}
	}
	switch name, generic := fn.Name.Name, fn.Type.TypeParams != nil; {
	case !marked && onlyForKernels != nil:
		return nil, p.Errorf(onlyForKernels[0].pos, "//cugo:%s is for kernels: mark %s with //cugo:kernel too", onlyForKernels[0].name, name)
	case !marked:
		return nil, nil
	case fn.Recv != nil:
		err = errors.New("a method cannot be a kernel: write a function that takes the value and calls the method")
	case fn.Type.Results.NumFields() > 0 && !k.Elementwise:
		err = errors.New("a kernel cannot return anything: store the result in a slice")
	case fn.Body == nil, name == "_", name == "init", name == "main":
		err = errors.New("a kernel needs a body, and a name other than _, init and main")
	case generic && instances == nil:
		err = fmt.Errorf("the generic kernel %s needs a line for each of its instances, as in //cugo:instance %[1]s[float32]", name)
	case !generic && instances != nil:
		err = fmt.Errorf("%s has no type parameters, so //cugo:instance does not apply", name)
	case !generic:
		return []Kernel{k}, nil
	}
	if err != nil {
		return nil, p.Errorf(fn.Name.Pos(), "%v", err)
	}
	for i, d := range instances {
		if k.at = d.pos; !p.parseInstance(&k, d.text, i) {
			return nil, p.Errorf(d.pos, "write an instance as %s[float32], or with the name of its method as Name=%[1]s[float32]", fn.Name)
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

// times matches what stands between the numbers in "32x8".
var times = regexp.MustCompile(`\b(\d+)x(\d+)(?:x(\d+))?\b`)

// parseBlock reads sizes that are numbers, or constants of the package.
func (p *Program) parseBlock(d directive) (block [3]int, err error) {
	sizes := strings.FieldsFunc(times.ReplaceAllString(d.text, "$1 $2 $3"), func(r rune) bool { return strings.ContainsRune(" \t,×", r) })
	block = [3]int{1, 1, 1}
	ok := 1 <= len(sizes) && len(sizes) <= 3
	for i := 0; ok && i < len(sizes); i++ {
		if c, isConstant := p.Root.Types.Scope().Lookup(sizes[i]).(*types.Const); isConstant {
			sizes[i], p.named = c.Val().ExactString(), append(p.named, c.Pos())
		}
		block[i], err = strconv.Atoi(sizes[i])
		ok = err == nil && block[i] >= 1 && block[i] <= 1024
	}
	if !ok || block[0]*block[1]*block[2] > 1024 || block[2] > 64 {
		return block, p.Errorf(d.pos, "%q is not the size of a block: write one to three numbers or names of constants, as in //cugo:block 32 8, for at most 1024 threads with 64 along Z", d.text)
	}
	return block, nil
}

// parseInstance makes a function that mentions the instance, so that it is checked and built.
func (p *Program) parseInstance(k *Kernel, text string, number int) bool {
	k.Method = ""
	if method, rest, named := strings.Cut(text, "="); named {
		if k.Method, text = strings.TrimSpace(method), rest; !token.IsIdentifier(k.Method) {
			return false
		}
	}
	e, err := parser.ParseExprFrom(p.Fset, "", text, parser.SkipObjectResolution)
	var generic ast.Expr
	switch e := e.(type) {
	case *ast.IndexExpr:
		generic = e.X
	case *ast.IndexListExpr:
		generic = e.X
	}
	if name, ok := generic.(*ast.Ident); err != nil || !ok || name.Name != k.Decl.Name.Name {
		return false
	}
	k.instance = &ast.FuncDecl{
		Name: &ast.Ident{NamePos: e.Pos(), Name: fmt.Sprint(k.Decl.Name, "·", number)}, Type: &ast.FuncType{Func: e.Pos(), Params: new(ast.FieldList)},
		Body: &ast.BlockStmt{Rbrace: e.End(), List: []ast.Stmt{&ast.AssignStmt{Lhs: []ast.Expr{&ast.Ident{NamePos: e.Pos(), Name: "_"}}, Tok: token.ASSIGN, Rhs: []ast.Expr{e}}}},
	}
	return true
}

// resolveKernels finds the kernels' functions, once the package has been checked.
func (p *Program) resolveKernels() error {
	var failures []error
	for i := range p.Kernels {
		k := &p.Kernels[i]
		fn, ok := p.info.Defs[k.Decl.Name].(*types.Func)
		if !ok {
			return p.Errorf(k.Decl.Name.Pos(), "%s is declared twice", k.Decl.Name)
		}
		k.Func = p.FuncValue(fn)
		err := p.Body(k.Func)
		if err == nil && k.block.name != "" {
			k.Block, err = p.parseBlock(k.block)
		}
		if err == nil && k.instance != nil {
			k.Func, err = p.instanceOf(k)
		}
		if err != nil && (i == 0 || k.Decl != p.Kernels[i-1].Decl || k.Func == nil) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (p *Program) instanceOf(k *Kernel) (*ssa.Function, error) {
	for _, e := range p.Root.errors {
		if k.instance.Pos() <= e.Pos && e.Pos < k.instance.End() {
			return nil, p.Errorf(k.at, "%s", e.Msg)
		}
	}
	for _, b := range p.FuncValue(p.info.Defs[k.instance.Name].(*types.Func)).Blocks {
		for _, instr := range b.Instrs {
			if ref, ok := instr.(*ssa.DebugRef); ok {
				if fn, ok := ref.X.(*ssa.Function); ok && fn.Origin() == k.Func {
					return fn, nil
				}
			}
		}
	}
	return nil, p.Errorf(k.at, "this instance does not compile")
}
