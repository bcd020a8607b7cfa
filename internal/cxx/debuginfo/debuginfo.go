// Package debuginfo reads the types of kernels and variables from PTX that was compiled
// with -G. So they are the compiler's own, and no C++ has to be parsed.
package debuginfo

import (
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"
)

// Flags returns the compiler's flags for such a build, given those of the ordinary one.
func Flags(flags []string) []string {
	// With --dopt the compiler tells only lines.
	return append(slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return strings.Contains(flag, "-dopt") }), "-G")
}

// Info is what a module declares, by symbol. The compiler describes a struct only if some
// code needs its layout; any other has a size of 0.
type Info struct {
	Kernels   map[string]*Kernel
	Variables map[string]dwarf.Type
}

// A Kernel is a __global__ function.
type Kernel struct {
	Params []Param
	File   string
	Line   int
}

// A Param is a kernel's parameter. It may have no name, or another's.
type Param struct {
	Name string
	Type dwarf.Type
}

// linkageName is DW_AT_MIPS_linkage_name, which holds a symbol.
const linkageName dwarf.Attr = 0x2007

// Read reads a module's debugging information.
func Read(ptx string) (*Info, error) {
	data, err := dwarf.New(section(ptx, "abbrev"), nil, nil, section(ptx, "info"), nil, nil, nil, nil)
	if err != nil {
		return nil, err
	}
	info := &Info{Kernels: map[string]*Kernel{}, Variables: map[string]dwarf.Type{}}
	files, kernels := sourceFiles(ptx), Entries([]byte(ptx))
	for r := data.Reader(); ; {
		e, err := r.Next()
		if err != nil || e == nil {
			return info, err
		}
		symbol, _ := e.Val(linkageName).(string)
		_, isKernel := slices.BinarySearch(kernels, symbol)
		switch {
		case e.Tag == dwarf.TagVariable && symbol != "":
			if t, err := typeOf(data, e); err == nil { // Only a check is lost with it.
				info.Variables[symbol] = t
			}
		case e.Tag == dwarf.TagSubprogram && isKernel && info.Kernels[symbol] == nil:
			file, _ := e.Val(dwarf.AttrDeclFile).(int64)
			line, _ := e.Val(dwarf.AttrDeclLine).(int64)
			k := &Kernel{File: files[file], Line: int(line)}
			if info.Kernels[symbol] = k; !e.Children {
				continue
			}
			if k.Params, err = readParams(data, r); err != nil {
				return nil, fmt.Errorf("kernel %s: %w", symbol, err)
			}
		}
	}
}

func typeOf(data *dwarf.Data, e *dwarf.Entry) (dwarf.Type, error) {
	offset, _ := e.Val(dwarf.AttrType).(dwarf.Offset)
	return data.Type(offset)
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
		if p.Type, err = typeOf(data, e); err != nil {
			return nil, fmt.Errorf("parameter %d: %w", len(params)+1, err)
		}
		params = append(params, p)
	}
}

// Underlying returns a type without its typedefs and qualifiers.
func Underlying(t dwarf.Type) dwarf.Type {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return Underlying(t.Type)
	case *dwarf.QualType:
		return Underlying(t.Type)
	}
	return t
}

// PointsToConst reports whether t is a pointer through which nothing can be written.
func PointsToConst(t dwarf.Type) bool {
	pointer, ok := Underlying(t).(*dwarf.PtrType)
	return ok && isConst(pointer.Type)
}

func isConst(t dwarf.Type) bool {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return isConst(t.Type)
	case *dwarf.ArrayType:
		return isConst(t.Type)
	case *dwarf.QualType:
		return t.Qual == "const" || isConst(t.Type)
	}
	return false
}

// Inherited reports whether a field is a base class or an anonymous member, whose
// own fields count as the struct's.
func Inherited(f *dwarf.StructField) bool {
	_, isStruct := Underlying(f.Type).(*dwarf.StructType)
	return isStruct && (f.Name == "" || strings.HasPrefix(f.Name, "__b_"))
}
