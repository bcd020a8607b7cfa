package safetensors

import (
	"reflect"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// A Type is the type of a tensor's elements, by the format's name for it. A file may have
// others than those below, such as "F4". Their tensors are listed, but cannot be read.
type Type string

// Each type is for the Go type of the same name, in package half if it is a short float. Those that
// are built into Go are also for the types defined from them, and Int64 and Uint64 for int and uint.
const (
	Bool      Type = "BOOL"
	Int8      Type = "I8"
	Int16     Type = "I16"
	Int32     Type = "I32"
	Int64     Type = "I64"
	Uint8     Type = "U8"
	Uint16    Type = "U16"
	Uint32    Type = "U32"
	Uint64    Type = "U64"
	E4M3      Type = "F8_E4M3"
	E5M2      Type = "F8_E5M2"
	Float16   Type = "F16"
	BFloat16  Type = "BF16"
	Float32   Type = "F32"
	Float64   Type = "F64"
	Complex64 Type = "C64"
)

var types = map[Type]*dtype.Type{
	Bool: dtype.Bool,
	Int8: dtype.I8, Int16: dtype.I16, Int32: dtype.I32, Int64: dtype.I64,
	Uint8: dtype.U8, Uint16: dtype.U16, Uint32: dtype.U32, Uint64: dtype.U64,
	E4M3: dtype.E4M3, E5M2: dtype.E5M2, Float16: dtype.F16, BFloat16: dtype.BF16,
	Float32: dtype.F32, Float64: dtype.F64, Complex64: dtype.C64,
}

func typeOf[T any]() (Type, error) {
	want := rawio.TypeOf[T]()
	for name, t := range types {
		if t == want {
			return name, nil
		}
	}
	return "", fault.Invalidf("the format has no type for %s", reflect.TypeFor[T]())
}

// An Info describes one tensor of a file.
type Info struct {
	Type  Type
	Shape []int // empty for a scalar
}

// size returns the bytes of the elements, for a known type and a checked shape.
func (i Info) size() int64 {
	n := int64(types[i.Type].Size)
	for _, extent := range i.Shape {
		n *= int64(extent)
	}
	return n
}
