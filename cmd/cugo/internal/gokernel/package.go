// Package gokernel compiles the functions of a Go package that are marked //cugo:kernel to PTX.
package gokernel

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/lower"
	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/opt"
)

// A Package is a compiled Go package.
type Package struct {
	Types   *types.Package
	Kernels []Kernel // in the order of the source
	PTX     []byte   // with an abi.Manifest
	// Sources has the text of each file outside the standard library and package gpu that
	// the kernels were compiled from, by its absolute path.
	Sources map[string]string

	Elementwise []Elementwise // in the order of the source
}

// A Kernel is a marked function, or one instance of a generic one.
type Kernel struct {
	abi.Kernel
	Func      *types.Func
	TypeArgs  []types.Type     // of an instance
	Signature *types.Signature // with the type arguments filled in
	Method    string           // the name that a //cugo:instance directive asks for, or ""
	Doc       []string         // the lines of its comment, without directives
	File      string           // its absolute path
}

// Options say what to compile.
type Options struct {
	Dir    string    // the package's folder
	Ignore string    // a file of the package that is not to be read, since it is being generated
	Skip   []string  // kernels that are to be left out
	Trace  opt.Trace // if set, sees each kernel after each pass
}

// Compile compiles a package's kernels. The error lists all that is refused, each as
// file:line:column.
func Compile(o Options) (_ *Package, err error) {
	current := o.Dir
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("a fault in cugo's compiler, in or just after %s: %v\n%s", current, r, debug.Stack())
		}
	}()
	trace := func(pass string, f *ir.Func) {
		if current = f.Name; o.Trace != nil {
			o.Trace(pass, f)
		}
	}
	program, err := source.Load(o.Dir, o.Ignore)
	if err != nil {
		return nil, err
	}
	c := lower.New(program)
	p := &Package{Types: program.Root.Types}
	var kernels []compiler.Kernel
	var failures []error
	for _, name := range o.Skip {
		if !slices.ContainsFunc(program.Kernels, func(k source.Kernel) bool { return k.Decl.Name.Name == name }) {
			return nil, fmt.Errorf("there is no kernel %q to skip", name)
		}
	}
	for _, k := range program.Kernels {
		if slices.Contains(o.Skip, k.Decl.Name.Name) {
			continue
		}
		current = k.Decl.Name.Name
		if k.Elementwise {
			if err := p.addElementwise(program, c, k, trace); err != nil {
				failures = append(failures, err)
			}
			continue
		}
		f, err := c.Kernel(k)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		if slices.ContainsFunc(kernels, func(other compiler.Kernel) bool { return other.Name == f.Name }) {
			failures = append(failures, ir.Errorf(f.Pos, "the instance %s is listed twice", f.Name))
		}
		kernels = append(kernels, compiler.Kernel{Func: f, Symbol: symbol(f.Name, kernels)})
		p.Kernels = append(p.Kernels, describe(program, k))
	}
	if failures == nil {
		failures = append(failures, c.CheckTables())
	}
	var described []abi.Kernel
	p.PTX, described, err = compiler.Compile(kernels, trace)
	if err := errors.Join(append(failures, err)...); err != nil {
		return nil, c.WithPaths(err)
	}
	for i := range p.Kernels {
		p.Kernels[i].Kernel = described[i]
	}
	p.Sources = program.Sources(c.Used)
	return p, nil
}

func describe(program *source.Program, k source.Kernel) Kernel {
	d := Kernel{Func: cmp.Or(k.Func.Origin(), k.Func).Object().(*types.Func), TypeArgs: k.Func.TypeArgs(), Signature: k.Func.Signature,
		Method: k.Method, File: program.File(k.Decl.Pos()).Path}
	for line := range strings.Lines(k.Decl.Doc.Text()) {
		d.Doc = append(d.Doc, strings.TrimSuffix(line, "\n"))
	}
	return d
}

var notInSymbol = regexp.MustCompile(`\W+`)

// symbol returns a name for PTX that no earlier kernel has, such as scale_float32 for scale[float32].
func symbol(name string, earlier []compiler.Kernel) string {
	name = notInSymbol.ReplaceAllString(strings.TrimSuffix(name, "]"), "_")
	reserved := []string{"_", "WARP_SZ", "vprintf", "cudaGraphSetConditional", "generic", "inlined_at", "function_name"}
	for slices.Contains(reserved, name) || slices.ContainsFunc(earlier, func(k compiler.Kernel) bool { return k.Symbol == name }) {
		name += "_"
	}
	return name
}
