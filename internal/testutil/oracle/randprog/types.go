package randprog

import (
	"fmt"
	"strconv"
)

type kind int

const (
	signed kind = iota
	unsigned
	floating
	complexKind
	boolean
	array
	structure
	pointer // never nil
	slice   // never empty
)

// A goType is a type of a generated program. Two are the same if their names are.
type goType struct {
	kind   kind
	name   string
	bits   int       // of a number
	length int       // of an array
	elem   *goType   // of an array, a pointer or a slice; the parts of a complex number
	fields []*goType // named f0, f1 and so on
}

var (
	intType     = &goType{kind: signed, name: "int", bits: 64}
	uint64Type  = &goType{kind: unsigned, name: "uint64", bits: 64}
	float32Type = &goType{kind: floating, name: "float32", bits: 32}
	float64Type = &goType{kind: floating, name: "float64", bits: 64}
	boolType    = &goType{kind: boolean, name: "bool"}

	integerTypes = []*goType{
		intType, uint64Type,
		{kind: signed, name: "int8", bits: 8}, {kind: unsigned, name: "uint8", bits: 8},
		{kind: signed, name: "int16", bits: 16}, {kind: unsigned, name: "uint16", bits: 16},
		{kind: signed, name: "int32", bits: 32}, {kind: unsigned, name: "uint32", bits: 32},
		{kind: signed, name: "int64", bits: 64}, {kind: unsigned, name: "uint", bits: 64},
	}
	complexTypes = []*goType{
		{kind: complexKind, name: "complex64", elem: float32Type},
		{kind: complexKind, name: "complex128", elem: float64Type},
	}
)

func arrayOf(length int, elem *goType) *goType {
	return &goType{kind: array, name: fmt.Sprintf("[%d]%s", length, elem.name), length: length, elem: elem}
}

func pointerTo(elem *goType) *goType {
	return &goType{kind: pointer, name: "*" + elem.name, elem: elem}
}

func sliceOf(elem *goType) *goType { return &goType{kind: slice, name: "[]" + elem.name, elem: elem} }

func (t *goType) isInteger() bool { return t.kind <= unsigned }
func (t *goType) isNumber() bool  { return t.kind <= complexKind }
func (t *goType) isValue() bool   { return t.kind <= structure }

// size counts the numbers and bools in a value.
func (t *goType) size() (n int) {
	switch t.kind {
	case array:
		return t.length * t.elem.size()
	case structure:
		for _, f := range t.fields {
			n += f.size()
		}
		return n
	}
	return 1
}

// literal returns a constant of a number type, which is never zero.
func (d dice) literal(t *goType) string {
	var text string
	switch t.kind {
	case floating:
		text = oneOf(d, "1", "-1", "2", "0.5", "0.1", "3", "-7.25", "1e10", "1e-40", "0x1p24", "3e38")
	case complexKind:
		text = oneOf(d, "1", "1i", "2-3i", "0.1+1e10i")
	default:
		v := d.edgy() << (64 - t.bits)
		if v == 0 {
			v = 1 << 63
		}
		if text = strconv.FormatUint(v>>(64-t.bits), 10); t.kind == signed {
			text = strconv.FormatInt(int64(v)>>(64-t.bits), 10)
		}
	}
	return t.name + "(" + text + ")"
}

// edgy returns bits that are often a small number, or near a power of two or its negative.
func (d dice) edgy() uint64 {
	near := uint64(d.between(-2, 2))
	switch d.IntN(6) {
	case 0:
		return d.Uint64()
	case 1:
		return 1<<d.IntN(64) + near
	case 2:
		return near - 1<<oneOf(d, 7, 8, 15, 16, 31, 32, 63)
	case 3:
		return near
	}
	return uint64(d.IntN(12))
}
