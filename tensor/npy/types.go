package npy

import (
	"reflect"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/tensor/internal/rawio"
)

// A Type is the type of a file's elements, by NumPy's name for it.
type Type string

// Each type is for the Go type of the same name, and for the types that are defined from that.
// Float16 is for half.Float16, and Int64 and Uint64 are also for int and uint.
const (
	Bool       Type = "bool"
	Int8       Type = "int8"
	Int16      Type = "int16"
	Int32      Type = "int32"
	Int64      Type = "int64"
	Uint8      Type = "uint8"
	Uint16     Type = "uint16"
	Uint32     Type = "uint32"
	Uint64     Type = "uint64"
	Float16    Type = "float16"
	Float32    Type = "float32"
	Float64    Type = "float64"
	Complex64  Type = "complex64"
	Complex128 Type = "complex128"
)

// An element is a type under each of its names.
type element struct {
	name Type
	code string // in a header, after the mark of the byte order
	typ  *dtype.Type
}

var elements = []element{
	{Bool, "b1", dtype.Bool},
	{Int8, "i1", dtype.I8}, {Int16, "i2", dtype.I16}, {Int32, "i4", dtype.I32}, {Int64, "i8", dtype.I64},
	{Uint8, "u1", dtype.U8}, {Uint16, "u2", dtype.U16}, {Uint32, "u4", dtype.U32}, {Uint64, "u8", dtype.U64},
	{Float16, "f2", dtype.F16}, {Float32, "f4", dtype.F32}, {Float64, "f8", dtype.F64},
	{Complex64, "c8", dtype.C64}, {Complex128, "c16", dtype.C128},
}

func find(match func(element) bool) (element, bool) {
	if i := slices.IndexFunc(elements, match); i >= 0 {
		return elements[i], true
	}
	return element{}, false
}

func typeOf[T any]() (element, error) {
	typ := rawio.TypeOf[T]()
	e, ok := find(func(e element) bool { return e.typ == typ })
	switch {
	case ok:
		return e, nil
	case typ != nil:
		return e, fault.Invalidf("NumPy has no type for %s: convert it, or use package safetensors", typ)
	}
	return e, fault.Invalidf("the element type %s is not a number or a bool", reflect.TypeFor[T]())
}
