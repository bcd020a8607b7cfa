package lower

import (
	"go/types"
	"slices"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A value is a Go value. It is taken apart into its scalars, in the order of their addresses,
// unless it has too many. A function or an interface is one pointer, to an [ir.Opaque].
type value struct {
	leaves []*ir.Value
	// home is the address of a copy that never changes. A large value has nothing else.
	home  *ir.Value
	tuple []value
}

func scalars(leaves ...*ir.Value) value { return value{leaves: leaves} }

const mostLeaves = 64

// A shape is the layout of a type.
type shape struct {
	size   int64
	large  bool
	leaves []leaf // unless it is large
}

type leaf struct {
	ir.Scalar
	offset int64
}

var basics = map[types.BasicKind][]ir.Scalar{
	types.Bool: {{Type: ir.Bool}}, types.UnsafePointer: {{Type: ir.Ptr}}, types.UntypedNil: {{Type: ir.Ptr}},
	types.Int8: {{Type: ir.I32, Width: ir.Int8}}, types.Uint8: {{Type: ir.I32, Width: ir.Uint8}},
	types.Int16: {{Type: ir.I32, Width: ir.Int16}}, types.Uint16: {{Type: ir.I32, Width: ir.Uint16}},
	types.Int32: {{Type: ir.I32}}, types.Uint32: {{Type: ir.I32}},
	types.Int: {{Type: ir.I64}}, types.Uint: {{Type: ir.I64}}, types.Int64: {{Type: ir.I64}}, types.Uint64: {{Type: ir.I64}}, types.Uintptr: {{Type: ir.I64}},
	types.Float32: {{Type: ir.F32}}, types.Float64: {{Type: ir.F64}},
	types.Complex64: {{Type: ir.F32}, {Type: ir.F32}}, types.Complex128: {{Type: ir.F64}, {Type: ir.F64}},
	types.String: {{Type: ir.Ptr}, {Type: ir.I64}},
}

func (c *Compiler) shapeOf(t types.Type) *shape {
	if s := c.shapes[t]; s != nil {
		return s
	}
	s := new(shape)
	row := func(parts ...ir.Scalar) {
		for i, part := range parts {
			s.leaves = append(s.leaves, leaf{part, int64(i) * part.Size()})
		}
	}
	include := func(inner *shape, offset int64) {
		for _, l := range inner.leaves {
			s.leaves = append(s.leaves, leaf{l.Scalar, offset + l.offset})
		}
		s.large = s.large || inner.large || len(s.leaves) > mostLeaves
	}
	switch u := types.Default(t).Underlying().(type) {
	case *types.Basic:
		row(basics[u.Kind()]...)
	case *types.Slice:
		row(ir.Scalar{Type: ir.Ptr}, ir.Scalar{Type: ir.I64}, ir.Scalar{Type: ir.I64})
	case *types.Array:
		elem := c.shapeOf(u.Elem())
		for i := int64(0); i < u.Len() && elem.size > 0 && !s.large; i++ {
			include(elem, i*elem.size)
		}
	case *types.Struct:
		for i, offset := range offsets(u) {
			include(c.shapeOf(u.Field(i).Type()), offset)
		}
	default:
		row(ir.Scalar{Type: ir.Ptr})
	}
	if s.large {
		s.leaves = nil
	}
	if t != types.Typ[types.UntypedNil] {
		s.size = source.Sizes.Sizeof(types.Default(t))
	}
	c.shapes[t] = s
	return s
}

func offsets(t *types.Struct) []int64 { return source.Sizes.Offsetsof(slices.Collect(t.Fields())) }

// has reports whether a type is, or has a field or an element that is, of a kind that passes a test.
func has(t types.Type, test func(types.Type) bool) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return has(u.Elem(), test)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return has(f.Type(), test) })
	default:
		return test(u)
	}
}

// is reports whether a type is a basic one with some of the properties.
func is(t types.Type, info types.BasicInfo) bool {
	b, ok := t.Underlying().(*types.Basic)
	return ok && b.Info()&info != 0
}

func notPlain(t types.Type) bool { return !is(t, types.IsBoolean|types.IsNumeric) }

// elemOf returns the element type of a pointer, a slice or an array, and byte for a string.
func elemOf(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return types.Typ[types.Byte]
}

// flatten returns the operands that keep some values alive in one operation.
func flatten(values ...value) (args []*ir.Value) {
	for _, v := range values {
		if args = append(args, v.leaves...); v.leaves == nil && v.home != nil {
			args = append(args, v.home)
		}
	}
	return args
}

// unflatten returns values of the same shapes as some others, made of new operands.
func unflatten(args []*ir.Value, like []value) []value {
	values := make([]value, len(like))
	for i, v := range like {
		if v.leaves == nil && v.home != nil {
			values[i].home, args = args[0], args[1:]
		} else {
			values[i].leaves, args = slices.Clone(args[:len(v.leaves)]), args[len(v.leaves):]
		}
	}
	return values
}
