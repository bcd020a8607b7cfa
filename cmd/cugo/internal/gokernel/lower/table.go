package lower

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A table is a package-level variable that kernels read.
type table struct {
	symbol *ir.Symbol
	err    error
	used   *ir.Pos // the first place
}

const variableAdvice = "a kernel sees only the value that a package-level variable is declared with: pass it as a parameter"

// global returns the address of a package-level variable.
func (f *frame) global(g *ssa.Global) *ir.Value {
	if p := f.initializing[g]; p != nil {
		return p
	}
	t := f.tables[g]
	if t == nil {
		// Only an interface's method can lead back here, since Go refuses other cycles.
		t = &table{used: f.Pos, err: fmt.Errorf("the value of %s depends on itself", g.Name())}
		f.tables[g] = t
		t.symbol, t.err = f.evaluate(g)
	}
	switch {
	case t.err == nil:
		return f.Addr(t.symbol)
	case slices.ContainsFunc(f.program.Changes(g.Object()), func(u source.Use) bool { return u.Certain && u.In == f.fn.Object() }):
		f.refuse("a kernel can only read the package-level variable %s, and %s changes it: pass a pointer or a slice as a parameter", g.Name(), f.name)
	default:
		f.refuse("%v", t.err)
	}
	f.Block = f.NewBlock() // This lets the caller end its instruction.
	return f.variable(elemOf(g.Type()))
}

// checkConstant refuses a variable that is certainly changed, or whose value is not in its declaration.
func (c *Compiler) checkConstant(g *ssa.Global) error {
	v := g.Object().(*types.Var)
	if _, isMap := v.Type().Underlying().(*types.Map); isMap {
		return errors.New(noMaps)
	}
	if c.program.Package(v.Pkg()).Host {
		return fmt.Errorf("%s belongs to Go's runtime or the operating system: pass its value as a parameter", g)
	}
	for _, use := range c.program.Changes(v) {
		if use.Certain {
			return fmt.Errorf("%s is changed at %s, and %s", g.Name(), c.program.Where(use.Pos), variableAdvice)
		}
	}
	// The packages that import this one have not been read.
	if c.program.Root.Types.Name() != "main" && !c.program.Package(v.Pkg()).Library && source.Settable(v) {
		return fmt.Errorf("other packages can change %s, and %s, or unexport it", g.Name(), variableAdvice)
	}
	_, err := c.program.Initializer(v)
	return err
}

// CheckTables refuses the variables that code outside the kernels gets a pointer into. What the
// kernels' own functions do with such a pointer is seen when they are compiled.
func (c *Compiler) CheckTables() error {
	var failures []error
	for _, g := range slices.SortedFunc(maps.Keys(c.tables), func(a, b *ssa.Global) int { return cmp.Compare(a.String(), b.String()) }) {
		if t := c.tables[g]; t.err == nil {
			if at := c.program.Escape(g.Object().(*types.Var), c.Used); at.IsValid() {
				failures = append(failures, ir.Errorf(t.used, "%s could be changed through a pointer or a slice at %s: use a copy there, since %s", g.Name(), c.program.Where(at), variableAdvice))
			}
		}
	}
	return errors.Join(failures...)
}

// initialize returns a new variable with the first value of a package-level one.
func (k *kernel) initialize(g *ssa.Global) *ir.Value {
	k.initializing, k.Used[g.Pos()] = map[*ssa.Global]*ir.Value{}, true
	init, _ := k.program.Initializer(g.Object().(*types.Var)) // checkConstant has seen any error.
	for _, target := range append(k.program.Initialized(init), g) {
		k.initializing[target] = k.variable(elemOf(target.Type()))
		k.clear(k.initializing[target], elemOf(target.Type()))
	}
	if init != nil {
		k.inline(init, nil, nil, false)
	}
	return k.initializing[g]
}

// evaluate computes a table's contents, by running the code that gives it its first value.
func (c *Compiler) evaluate(g *ssa.Global) (*ir.Symbol, error) {
	const mostBytes, mostSteps = 64 << 20, 200_000_000
	if err := c.checkConstant(g); err != nil {
		return nil, err
	}
	t := elemOf(g.Type())
	s := c.symbol(g.Name(), ir.Global, t)
	if s.Size < 0 || s.Size > mostBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: upload it, and pass it as a slice", g.Name(), mostBytes>>20)
	}
	k := c.start(g.Name(), nil, mostInTable)
	k.onHost = true
	if p := k.initialize(g); k.Block != nil {
		v := value{home: p}
		if !k.shapeOf(t).large {
			v = k.load(p, t)
		}
		k.store(k.Addr(s), v, t)
	}
	s.Data = make([]byte, s.Size)
	err := k.finish()
	if err == nil {
		k.tabulate()
		err = k.Run(s, mostSteps)
	}
	if err != nil {
		return nil, fmt.Errorf("the value of %s cannot be computed ahead, so upload it and pass it as a parameter: %w", g.Name(), c.WithPaths(err))
	}
	return s, nil
}
