package gen

import (
	_ "embed"
	"fmt"
	"go/token"
	"go/types"
	"strings"
	"text/template"
	"unicode"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel"
	"github.com/cugo/cugo/internal/dtype"
)

//go:embed go_elementwise.go.tmpl
var elementwiseTemplate string

// elementwise is the part of the file for the functions that are marked //cugo:elementwise.
type elementwise struct {
	Expr      string // the file's name for that package
	Functions []exprFunction
	Check     string // the function that checks the sources
	Watched   []watched
	Embeds    bool // No module has declared the sources' variables.
}

// An exprFunction is a function over expressions.
type exprFunction struct {
	Name, Of       string // and that of the function which it applies
	Params, Result string
	Args, Comment  []string
	Variable, Code string
}

// inRawString escapes what a raw string cannot hold. Stored code has that only between quotes.
var inRawString = strings.NewReplacer("`", `\u0060`, "\ufeff", `\ufeff`)

// addElementwise adds a function over expressions for each of the list. name is that of the
// package's module, whether or not it has one.
func (s *speller) addElementwise(name string, list []gokernel.Elementwise, sources []watched) error {
	e := &elementwise{Expr: s.qualifier(types.NewPackage(modulePath+"/expr", "expr")), Embeds: s.Modules == nil}
	if e.Embeds {
		m := &module{Type: name}
		s.embed(m, nil, sources)
		if e.Watched = m.Watched; sources == nil {
			delete(s.imports, modulePath+"/cuda")
		}
	} else {
		e.Watched = s.Modules[0].Watched
	}
	for _, f := range list { // The names that directives ask for come first.
		if f.Method != "" && (f.Method == "_" || f.Method == "init" || !token.IsIdentifier(f.Method) || s.names.claim(f.Method) != f.Method) {
			return fmt.Errorf("%s: the function for %s cannot be called %s: choose another name in //cugo:instance", f.File, f.Name, f.Method)
		}
	}
	for _, f := range list {
		e.Functions = append(e.Functions, s.exprFunction(e.Expr, f))
		s.refer(f.Kernel)
	}
	if e.Watched != nil {
		e.Check = s.names.claim("check" + withInitial(name, unicode.ToUpper) + "Source")
	}
	var text strings.Builder
	err := template.Must(template.New("").Funcs(template.FuncMap{"comment": commentText}).Parse(elementwiseTemplate)).Execute(&text, e)
	s.Elementwise = text.String()
	return err
}

func (s *speller) exprFunction(expr string, f gokernel.Elementwise) exprFunction {
	g := exprFunction{Name: f.Method, Of: f.Name, Result: s.element(f.Result), Comment: f.Doc, Code: inRawString.Replace(f.Stored)}
	if g.Name == "" {
		g.Name = s.names.claim(exported(f.Func.Name()) + wordsOf(f.TypeArgs) + "Expr")
	}
	g.Variable = s.names.claim(withInitial(g.Name, unicode.ToLower) + "Code")
	result, _, _ := strings.Cut(g.Result, ".")
	taken := scope{expr: true, result: true, g.Variable: true} // The body uses these.
	var params []string
	for i, t := range f.Operands {
		g.Args = append(g.Args, taken.claim(paramName(f.Signature.Params().At(i).Name(), i)))
		if params = append(params, g.Args[i]); i+1 == len(f.Operands) || f.Operands[i+1] != t {
			params[i] += fmt.Sprintf(" %s.Expr[%s]", expr, s.element(t))
		}
	}
	g.Params = strings.Join(params, ", ")
	return g
}

// element returns a tensor's element type as the file writes it.
func (s *speller) element(t *dtype.Type) string {
	if name, ok := strings.CutPrefix(t.String(), "half."); ok {
		return s.qualifier(types.NewPackage(modulePath+"/half", "half")) + "." + name
	}
	return t.String()
}
