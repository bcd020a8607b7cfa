package compile

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A Kernel is a __global__ function.
type Kernel struct {
	Symbol string
	// Name is as in "ns::scale<float, 4>". That of a listed instance is as it was listed.
	Name    string
	Params  []Param
	Comment []string // the lines above it, without their markers

	file string
	line int
}

// A Param is a kernel's parameter. It may have no name, or another's.
type Param struct {
	Name string
	Type dwarf.Type
}

// Kernels returns the unit's kernels, by name. A struct that one points to has a
// size of 0 if it is only declared.
func (u *Unit) Kernels() ([]Kernel, error) {
	kernels, err := u.describe("")
	if err == nil {
		kernels, err = u.complete(kernels)
	}
	if err != nil {
		return nil, err
	}
	for i := range kernels {
		kernels[i].Comment = u.source.commentAbove(kernels[i].file, kernels[i].line)
	}
	for _, expr := range slices.Sorted(maps.Keys(u.symbols)) {
		i := slices.IndexFunc(kernels, func(k Kernel) bool { return k.Symbol == u.symbols[expr] })
		if i < 0 {
			return nil, fmt.Errorf("the instance %q is not a kernel", expr)
		}
		kernels[i].Name = expr
	}
	slices.SortFunc(kernels, func(a, b Kernel) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Symbol, b.Symbol)) })
	return kernels, nil
}

// Demangle returns the C++ name for a symbol, as the source could write it.
func Demangle(symbol string, opts ...demangle.Option) string {
	return strings.ReplaceAll(demangle.Filter(symbol, opts...), "(anonymous namespace)::", "")
}

// describe builds the source and more text for debugging, and reads the kernels.
func (u *Unit) describe(more string) ([]Kernel, error) {
	// With --dopt the compiler tells only lines.
	flags := slices.DeleteFunc(slices.Clone(u.source.opts.Flags), func(flag string) bool { return strings.Contains(flag, "-dopt") })
	p, err := u.source.compile(u.PTX.Arch, more, append(flags, "-G"))
	if err != nil {
		return nil, err
	}
	// CUB's headers define a kernel for their own use.
	symbols := slices.DeleteFunc(entries(u.PTX.Data), func(symbol string) bool { return strings.HasPrefix(symbol, "_ZN3cub") })
	if len(symbols) == 0 {
		return nil, nil
	}
	kernels, err := readKernels(string(p.PTX), symbols)
	if err != nil {
		return nil, fmt.Errorf("reading the debugging information of %s: %w", u.source.path, err)
	}
	return kernels, nil
}

// linkageName is DW_AT_MIPS_linkage_name, which holds a function's symbol.
const linkageName dwarf.Attr = 0x2007

func readKernels(ptx string, symbols []string) ([]Kernel, error) {
	data, err := dwarf.New(section(ptx, "abbrev"), nil, nil, section(ptx, "info"), nil, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	var kernels []Kernel
	files := sourceFiles(ptx)
	for r := data.Reader(); len(symbols) > 0; {
		e, err := r.Next()
		if err != nil {
			return nil, err
		} else if e == nil {
			return nil, fmt.Errorf("it lacks the kernel %s", Demangle(symbols[0]))
		}
		symbol, _ := e.Val(linkageName).(string)
		i := slices.Index(symbols, symbol)
		if e.Tag != dwarf.TagSubprogram || i < 0 {
			continue
		}
		symbols = slices.Delete(symbols, i, i+1)
		k := Kernel{Symbol: symbol, Name: Demangle(symbol, demangle.NoParams)}
		file, _ := e.Val(dwarf.AttrDeclFile).(int64)
		line, _ := e.Val(dwarf.AttrDeclLine).(int64)
		k.file, k.line = files[file], int(line)
		if e.Children {
			if k.Params, err = readParams(data, r); err != nil {
				return nil, fmt.Errorf("kernel %s: %w", k.Name, err)
			}
		}
		kernels = append(kernels, k)
	}
	return kernels, nil
}

// readParams reads the children of a function.
func readParams(data *dwarf.Data, r *dwarf.Reader) (params []Param, err error) {
	for {
		e, err := r.Next()
		if err != nil || e == nil || e.Tag == 0 {
			return params, err
		}
		if r.SkipChildren(); e.Tag != dwarf.TagFormalParameter {
			continue
		}
		var p Param
		p.Name, _ = e.Val(dwarf.AttrName).(string)
		offset, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
		if p.Type, err = data.Type(offset); err != nil {
			return nil, fmt.Errorf("parameter %d: %w", len(params)+1, err)
		}
		params = append(params, p)
	}
}
