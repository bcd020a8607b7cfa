package gokernel_test

import (
	"fmt"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/testutil/gputest"
)

// A probe is a kernel that calls one function of the standard library.
type probe struct{ pkg, name string }

// A prober writes a file of probes.
type prober struct {
	probes  []probe
	imports []string // Each is named by its index.
	kernels strings.Builder
	hidden  bool // The current probe names a type that it cannot import.
}

var internalPath = regexp.MustCompile(`(^|/)(internal|vendor)(/|$)`)

// probeStandardLibrary returns a probe for each exported function and method, and their source.
func probeStandardLibrary(t *testing.T) ([]probe, string) {
	const mode = packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax
	std := gputest.Get(packages.Load(&packages.Config{Mode: mode, BuildFlags: source.BuildFlags, Env: append(os.Environ(), source.Environment...)}, "std"))(t)
	slices.SortFunc(std, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	p := new(prober)
	for _, pkg := range std {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() && !internalPath.MatchString(pkg.PkgPath) {
				p.addObject(object)
			}
		}
	}
	var text strings.Builder
	text.WriteString("package probes\n\nimport \"unsafe\"\n")
	for i, path := range p.imports {
		fmt.Fprintf(&text, "import p%d %q\n", i, path)
	}
	return p.probes, text.String() + "func at[T any](memory []uint64, i int) *T { return (*T)(unsafe.Pointer(&memory[1000*i])) }\n" + p.kernels.String()
}

func (p *prober) addObject(object types.Object) {
	name := object.Pkg().Path() + "." + object.Name()
	switch t := object.Type().(type) {
	case *types.Signature:
		if instance, args := instantiate(t, t.TypeParams()); instance != nil {
			callee := p.qualify(object.Pkg()) + "." + object.Name()
			if args != nil {
				callee += "[" + p.join(args, p.spell) + "]"
			}
			p.add(probe{object.Pkg().Path(), name}, callee, instance.(*types.Signature))
		}
	case *types.Named:
		instance, _ := instantiate(t, t.TypeParams())
		if _, isType := object.(*types.TypeName); !isType || instance == nil {
			return
		}
		for m := range instance.(*types.Named).Methods() {
			if m.Exported() {
				p.add(probe{object.Pkg().Path(), name + "." + m.Name()}, fmt.Sprintf("at[%s](memory, 0).%s", p.spell(instance), m.Name()), m.Signature())
			}
		}
	}
}

// instantiate gives a generic function or type the first of a few type arguments that it takes.
func instantiate(generic types.Type, params *types.TypeParamList) (types.Type, []types.Type) {
	if params.Len() == 0 {
		return generic, nil
	}
	number := types.Typ[types.Int]
	candidates := []types.Type{number, types.NewSlice(number), types.NewMap(number, number), types.Universe.Lookup("error").Type()}
	for choice := range 1 << (2 * params.Len()) {
		var args []types.Type
		for i := range params.Len() {
			args = append(args, candidates[choice>>(2*i)&3])
		}
		if instance, err := types.Instantiate(nil, generic, args, true); err == nil {
			return instance, args
		}
	}
	return nil, nil
}

// add writes a probe, unless no other package could write its call.
func (p *prober) add(about probe, callee string, s *types.Signature) {
	slot := 0
	var unknown func(t types.Type) string
	unknown = func(t types.Type) string {
		if f, ok := t.Underlying().(*types.Signature); ok && !f.Variadic() {
			results := typesOf(f.Results())
			return fmt.Sprintf("func(%s) (%s) { return %s }", p.join(typesOf(f.Params()), p.spell), p.join(results, p.spell), p.join(results, unknown))
		}
		slot++
		return fmt.Sprintf("*at[%s](memory, %d)", p.spell(t), slot)
	}
	p.hidden = false
	call := callee + "(" + p.join(typesOf(s.Params()), unknown)
	if s.Variadic() {
		call += "..."
	}
	if s.Results().Len() > 0 {
		call = p.join(typesOf(s.Results()), func(t types.Type) string {
			slot++
			return fmt.Sprintf("*at[%s](memory, %d)", p.spell(t), slot)
		}) + " = " + call
	}
	if !p.hidden {
		fmt.Fprintf(&p.kernels, "\n//cugo:kernel\nfunc probe%d(memory []uint64) { %s) }\n", len(p.probes), call)
		p.probes = append(p.probes, about)
	}
}

var unexported = regexp.MustCompile(`\bp\d+\.[a-z_]`)

func (p *prober) spell(t types.Type) string {
	text := types.TypeString(t, p.qualify)
	p.hidden = p.hidden || unexported.MatchString(text)
	return text
}

func (p *prober) qualify(pkg *types.Package) string {
	p.hidden = p.hidden || internalPath.MatchString(pkg.Path())
	if !slices.Contains(p.imports, pkg.Path()) && !internalPath.MatchString(pkg.Path()) {
		p.imports = append(p.imports, pkg.Path())
	}
	return fmt.Sprint("p", slices.Index(p.imports, pkg.Path()))
}

func (*prober) join(list []types.Type, write func(types.Type) string) string {
	var parts []string
	for _, t := range list {
		parts = append(parts, write(t))
	}
	return strings.Join(parts, ", ")
}

func typesOf(tuple *types.Tuple) (list []types.Type) {
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}
