package lower

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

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
		t = &table{used: f.Builder.Pos}
		f.tables[g], t.err = t, f.checkConstant(g)
		if t.err == nil && !has(elemOf(g.Type()), isDynamic) {
			t.symbol, t.err = f.evaluate(g)
		}
	}
	var p *ir.Value
	switch {
	case t.err != nil:
		f.refuse("%v", t.err)
	case t.symbol != nil:
		return f.Addr(t.symbol)
	default: // Functions and interfaces cannot be in memory, so the kernel computes the value itself.
		p = f.initialize(g)
	}
	if f.Block == nil { // This lets the caller end its instruction.
		f.Block = f.NewBlock()
		return f.variable(elemOf(g.Type()))
	}
	return p
}

func isDynamic(t types.Type) bool {
	switch t := t.(type) {
	case *types.Signature, *types.Interface:
		return true
	case *types.Slice:
		_, ok := t.Elem().Underlying().(*types.Signature)
		return ok || types.IsInterface(t.Elem())
	}
	return false
}

// checkConstant refuses a variable that is certainly changed, or whose value is not in its declaration.
func (c *Compiler) checkConstant(g *ssa.Global) error {
	v := g.Object().(*types.Var)
	if c.program.Package(v.Pkg()).Host {
		return fmt.Errorf("%s belongs to Go's runtime or the operating system: pass its value as a parameter", g)
	}
	for _, use := range c.program.Changes(v) {
		if use.Certain {
			return fmt.Errorf("%s is changed at %s, and %s", g.Name(), c.program.Where(use.Pos), variableAdvice)
		}
	}
	_, err := c.program.Initializer(v)
	return err
}

// CheckTables refuses the variables that code outside the kernels gets a pointer into. What the
// kernels' own functions do with such a pointer is seen when they are compiled.
func (c *Compiler) CheckTables() error {
	var failures []error
	for _, g := range slices.SortedFunc(maps.Keys(c.tables), func(a, b *ssa.Global) int { return cmp.Compare(a.String(), b.String()) }) {
		if c.tables[g].err != nil || has(elemOf(g.Type()), isDynamic) {
			continue
		}
		for _, use := range c.program.Changes(g.Object().(*types.Var)) {
			if !c.Used[use.In] {
				failures = append(failures, ir.Errorf(c.tables[g].used, "%s could be changed through its use at %s: give that a copy, since %s", g.Name(), c.program.Where(use.Pos), variableAdvice))
				break
			}
		}
	}
	return distinct(failures)
}

// initialize returns a new variable with the first value of a package-level one.
func (k *kernel) initialize(g *ssa.Global) *ir.Value {
	outer := k.initializing
	defer func() { k.initializing = outer }()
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
	t := elemOf(g.Type())
	s := c.symbol(g.Name(), ir.Global, t)
	if s.Size < 0 || s.Size > mostBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: upload it, and pass it as a slice", g.Name(), mostBytes>>20)
	}
	k := c.start(g.Name(), nil, mostInTable)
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
		err = k.Run(s, mostSteps)
	}
	if err != nil {
		return nil, fmt.Errorf("the value of %s cannot be computed ahead, so upload it and pass it as a parameter: %w", g.Name(), err)
	}
	return s, nil
}
