package debuginfo

import (
	"debug/dwarf"

	"github.com/ianlancetaylor/demangle"

	"github.com/cugo/cugo/internal/cxx/ctype"
)

// Declarations returns the types in the form that launches are checked against.
func (info *Info) Declarations() *ctype.Declarations {
	d := &ctype.Declarations{Kernels: map[string][]*ctype.Type{}, Variables: map[string]*ctype.Type{}}
	for symbol, k := range info.Kernels {
		params := make([]*ctype.Type, len(k.Params))
		for i, p := range k.Params {
			params[i] = convert(p.Type, true)
		}
		d.Kernels[symbol] = params
	}
	for symbol, t := range info.Variables {
		d.Variables[symbol] = convert(t, false)
	}
	return d
}

// convert follows pointers only in an argument, where they are buffers. In memory they
// are addresses, and may lead back to the type itself.
func convert(t dwarf.Type, inArgument bool) *ctype.Type {
	number := func(kind ctype.Kind) *ctype.Type {
		if t.Size() > 8 {
			return new(ctype.Type) // Go has no such number.
		}
		return &ctype.Type{Name: t.String(), Kind: kind, Size: int(t.Size())}
	}
	switch t = Underlying(t); t := t.(type) {
	case *dwarf.BoolType:
		return number(ctype.Bool)
	case *dwarf.CharType, *dwarf.UcharType:
		return ctype.Named(t.String())
	case *dwarf.IntType:
		return number(ctype.Signed)
	case *dwarf.UintType:
		return number(ctype.Unsigned)
	case *dwarf.FloatType:
		return number(ctype.Float)
	case *dwarf.EnumType:
		return &ctype.Type{Name: "enum " + demangle.Filter(t.EnumName), Kind: ctype.Integer, Size: int(t.ByteSize)}
	case *dwarf.PtrType:
		if !inArgument {
			return ctype.PointerTo(ctype.Named("void"))
		}
		pointer := ctype.PointerTo(convert(t.Type, false))
		pointer.Const = PointsToConst(t)
		return pointer
	case *dwarf.ArrayType:
		return ctype.ArrayOf(convert(t.Type, inArgument), int(max(t.Count, 0)))
	case *dwarf.StructType:
		return convertStruct(t, inArgument)
	}
	return ctype.Named("void")
}

func convertStruct(t *dwarf.StructType, inArgument bool) *ctype.Type {
	s := ctype.Named(demangle.Filter(t.StructName))
	if s.Kind != ctype.Unknown && (t.ByteSize <= 0 || s.Size == int(t.ByteSize)) {
		return s
	}
	if s = (&ctype.Type{Name: s.Name}); t.ByteSize <= 0 || t.Kind == "union" {
		return s
	}
	s.Kind, s.Size = ctype.Struct, int(t.ByteSize)
	for _, f := range t.Field {
		if f.BitSize == 0 && f.Type.Size() > 0 {
			field := ctype.Field{Name: f.Name, Offset: int(f.ByteOffset), Type: convert(f.Type, inArgument)}
			if Inherited(f) {
				field.Name = field.Type.Name
			}
			s.Fields = append(s.Fields, field)
		}
	}
	return s
}
