// Package lower translates kernels from go/ssa's form to the compiler's.
//
// Every call is inlined, and every value is taken apart into scalars. Some steps need to know
// more than the SSA says, such as which function a variable holds. Such a step becomes an
// [ir.Pending], and is tried again after the simpler passes have run. What cannot be compiled is
// a step that is never ready, so it is refused only if those passes leave it reachable.
package lower

import (
	"cmp"
	"errors"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A Compiler translates the kernels of one program.
type Compiler struct {
	program *source.Program
	// Used has the positions of the functions and the variables that have been translated.
	Used map[token.Pos]bool

	paths        map[string]string // of files, by their names in an [ir.Pos]
	shapes       map[types.Type]*shape
	strings      map[string]*ir.Symbol
	tables       map[*ssa.Global]*table
	tabulated    []*contents // of the function values and interfaces in tables
	shared       map[ssa.Instruction]*ir.Symbol
	functions    map[*ssa.Function]*function
	replacements map[string]*ssa.Function
	assemblies   map[string]*ir.Assembly
	support      *ssa.Package
}

// New returns a compiler for a program.
func New(p *source.Program) *Compiler {
	c := &Compiler{program: p, Used: map[token.Pos]bool{}, paths: map[string]string{}, shapes: map[types.Type]*shape{}, strings: map[string]*ir.Symbol{},
		tables: map[*ssa.Global]*table{}, shared: map[ssa.Instruction]*ir.Symbol{}, functions: map[*ssa.Function]*function{},
		replacements: map[string]*ssa.Function{}, assemblies: map[string]*ir.Assembly{}, support: p.ImportedPackage(source.Device)}
	for _, member := range c.support.Members {
		if fn, ok := member.(*ssa.Function); ok {
			if name, ok := source.Directive(fn, "replaces"); ok {
				c.replacements[name] = fn
			}
		}
	}
	return c
}

// A kernel is one function of the intermediate form, in the making. Its builder's Block is nil
// where no thread can get.
type kernel struct {
	*Compiler
	*ir.Builder
	frame *frame
	// initializing has stand-ins for the variables whose first values are being computed.
	initializing map[*ssa.Global]*ir.Value
	mostValues   int
	onHost       bool  // It computes a table, and the compiler runs it.
	err          error // that ends the translation at once
}

// The most operations that a kernel, and the computation of a table, may have with all calls inlined.
const mostInKernel, mostInTable = 300_000, 5_000_000

func (c *Compiler) start(name string, pos *ir.Pos, mostValues int) *kernel {
	f := ir.NewFunc(name)
	f.Pos = pos
	return &kernel{Compiler: c, Builder: f.At(f.Blocks[0]), mostValues: mostValues}
}

// Kernel translates a kernel.
func (c *Compiler) Kernel(marked source.Kernel) (*ir.Func, error) {
	fn := marked.Func
	k := c.start(c.function(fn).name, c.position(fn, fn.Pos(), nil), mostInKernel)
	k.BlockDim, k.NoFuse = marked.Block, marked.NoFuse
	var args []value
	for _, p := range fn.Params {
		layout, err := layoutOf(p.Type(), true)
		if err != nil {
			return nil, ir.Errorf(c.position(fn, p.Pos(), nil), "the parameter %s cannot be passed to a kernel: %v", p.Name(), err)
		}
		s := &ir.Symbol{Name: p.Name(), Space: ir.Params, Size: int64(layout.Size), Align: source.Sizes.Alignof(p.Type()), Layout: layout}
		k.Params, args = append(k.Params, s), append(args, k.load(k.Addr(s), p.Type()))
	}
	k.inline(fn, args, nil, false)
	return k.Func, k.finish()
}

// A function is what is known of one, whoever calls it.
type function struct {
	name      string // for people
	key       string // by which the compiler may know it
	unchecked bool
	order     []*ssa.BasicBlock
}

// These match the parts of an import path that are not in the package's name.
var (
	folders      = regexp.MustCompile(`([\w.~-]+/)+`)
	majorVersion = regexp.MustCompile(`/v\d+\.`)
)

func (c *Compiler) function(fn *ssa.Function) *function {
	if c.functions[fn] == nil {
		root := c.program.Root.Types
		name, _, _ := strings.Cut(fn.RelString(root), "#")
		name = majorVersion.ReplaceAllString(strings.ReplaceAll(name, root.Path()+".", ""), ".")
		name = folders.ReplaceAllString(name, "")
		f := &function{name: strings.ReplaceAll(name, "$", ".func"), key: cmp.Or(fn.Origin(), fn).String()}
		_, f.unchecked = source.Directive(fn, "nocheck")
		c.functions[fn] = f
	}
	return c.functions[fn]
}

// position returns a place in a function. Code that has no source takes its caller's.
func (c *Compiler) position(fn *ssa.Function, pos token.Pos, caller *ir.Pos) *ir.Pos {
	file := c.program.File(pos)
	if file == nil || fn.Syntax() == nil && caller != nil {
		return caller
	}
	at := c.program.Position(pos)
	c.paths[file.Name] = file.Path
	return &ir.Pos{Func: c.function(fn).name, File: file.Name, Line: at.Line, Column: at.Column, Library: file.Package.Library, Caller: caller}
}

// typeName returns a type as it is written in the kernels' package.
func (c *Compiler) typeName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == c.program.Root.Types {
			return ""
		}
		return p.Name()
	})
}

// WithPaths returns an error whose positions name files by their paths, which an editor can open.
func (c *Compiler) WithPaths(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var list []error
		for _, err := range joined.Unwrap() {
			list = append(list, c.WithPaths(err))
		}
		return errors.Join(list...)
	}
	e, ok := errors.AsType[*ir.Error](err)
	if !ok {
		return err
	}
	renamed := *e
	for at := &renamed.Pos; *at != nil; at = &(*at).Caller {
		p := **at
		p.File, *at = source.Relative(c.paths[p.File]), &p
	}
	return errors.New(renamed.Error())
}

// distinct joins errors, without those that repeat the place and the text of an earlier one.
func distinct(failures []error) error {
	const most = 10
	seen := map[string]bool{}
	failures = slices.DeleteFunc(failures, func(err error) bool {
		line, _, _ := strings.Cut(err.Error(), "\n")
		defer func() { seen[line] = true }()
		return seen[line]
	})
	return errors.Join(failures[:min(most, len(failures))]...)
}
