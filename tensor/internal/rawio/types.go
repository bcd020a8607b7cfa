// Package rawio moves the elements of a tensor to and from a stream of bytes, a piece at a
// time. The packages for file formats add the headers.
package rawio

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/internal/dtype"
)

// cugo runs only where an int has 64 bits.
var byKind = map[reflect.Kind]*dtype.Type{
	reflect.Bool: dtype.Bool,
	reflect.Int8: dtype.I8, reflect.Int16: dtype.I16, reflect.Int32: dtype.I32, reflect.Int64: dtype.I64, reflect.Int: dtype.I64,
	reflect.Uint8: dtype.U8, reflect.Uint16: dtype.U16, reflect.Uint32: dtype.U32, reflect.Uint64: dtype.U64, reflect.Uint: dtype.U64,
	reflect.Float32: dtype.F32, reflect.Float64: dtype.F64, reflect.Complex64: dtype.C64, reflect.Complex128: dtype.C128,
}

// TypeOf returns the type that T is stored as, or nil if T is not a number or a bool.
func TypeOf[T any]() *dtype.Type {
	if t := dtype.Lookup[T](); t != nil {
		return t
	}
	return byKind[reflect.TypeFor[T]().Kind()]
}

// bytesOf returns the memory of data, which is little-endian on the host as on the device.
func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*dtype.SizeOf[T]())
}

// elementsOf returns the start of b as n elements, for a T that [TypeOf] knows.
func elementsOf[T any](b *buffer, n int) []T { return unsafe.Slice((*T)(unsafe.Pointer(b)), n) }

// normalize turns elements as a file has them into Go's.
func normalize(raw []byte, t *dtype.Type, bigEndian bool) {
	switch size := t.Real().Size; {
	case t == dtype.Bool: // Any byte but 0 is true, and kernels rely on that being 1.
		for i, b := range raw {
			raw[i] = min(b, 1)
		}
	case bigEndian && size > 1:
		for number := range slices.Chunk(raw, size) {
			slices.Reverse(number)
		}
	}
}
