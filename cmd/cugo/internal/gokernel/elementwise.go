package gokernel

import (
	"go/types"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/lower"
	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler"
	"github.com/cugo/cugo/internal/compiler/opt"
	"github.com/cugo/cugo/internal/dtype"
)

// An Elementwise is a function that is marked //cugo:elementwise, or one instance of a generic one.
type Elementwise struct {
	Kernel // with only the Name of an abi.Kernel

	Operands []*dtype.Type
	Result   *dtype.Type
	Stored   string // for ir.Decode
}

var elementTypes = map[string]*dtype.Type{
	"bool": dtype.Bool, "int8": dtype.I8, "int16": dtype.I16, "int32": dtype.I32, "int64": dtype.I64, "int": dtype.I64,
	"uint8": dtype.U8, "uint16": dtype.U16, "uint32": dtype.U32, "uint64": dtype.U64, "uint": dtype.U64,
	"float32": dtype.F32, "float64": dtype.F64, "complex64": dtype.C64, "complex128": dtype.C128,
	source.Half + ".Float16": dtype.F16, source.Half + ".BFloat16": dtype.BF16, source.Half + ".E4M3": dtype.E4M3, source.Half + ".E5M2": dtype.E5M2,
}

// elementType returns the type of the tensors that can hold a t, or nil.
func elementType(t types.Type) *dtype.Type {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		t = types.Typ[basic.Kind()] // Not byte or rune.
	}
	return elementTypes[types.Unalias(t).String()]
}

func (p *Package) addElementwise(program *source.Program, c *lower.Compiler, k source.Kernel, trace opt.Trace) error {
	const allowed = "an element-wise function takes and returns bools, numbers and the types of package half"
	e := Elementwise{Kernel: describe(program, k)}
	for v := range e.Signature.Params().Variables() {
		if e.Operands = append(e.Operands, elementType(v.Type())); elementType(v.Type()) == nil {
			return program.Errorf(v.Pos(), "a tensor cannot hold a %s: %s", types.TypeString(v.Type(), types.RelativeTo(p.Types)), allowed)
		}
	}
	result := e.Signature.Results().At(0).Type()
	if e.Result = elementType(result); e.Result == nil {
		return program.Errorf(k.Decl.Type.Results.Pos(), "a tensor cannot hold a %s: %s", types.TypeString(result, types.RelativeTo(p.Types)), allowed)
	}
	f, err := c.Elementwise(k)
	if err != nil {
		return err
	}
	for _, other := range p.Elementwise {
		if other.Name == f.Name {
			return program.Errorf(k.Decl.Name.Pos(), "the instance %s is listed twice", f.Name)
		}
	}
	if e.Stored, err = compiler.Store(f, trace); err == nil {
		e.Name = f.Name
		p.Elementwise = append(p.Elementwise, e)
	}
	return err
}
