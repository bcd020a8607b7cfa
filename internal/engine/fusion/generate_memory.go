package fusion

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
)

// stride returns an access's stride along an axis, as a constant where the key says what it is.
func (g *generator) stride(i, axis int) *ir.Value {
	m, stride := g.k.motion(&g.k.accesses[g.k.code[i].number]), g.operands[i].strides[axis]
	switch chunks := axis == g.k.chunkAxis(); {
	case chunks && m.adjacent:
		return g.Const(stride.Type, 1)
	case chunks && !m.inChunk, axis < g.k.outer && !m.outer, axis >= g.k.outer && !m.inner:
		return g.Const(stride.Type, 0)
	}
	return stride
}

// offset returns how far coordinates, which start at some axis, move an instruction's access.
func (g *generator) offset(i, first int, coordinates []*ir.Value) *ir.Value {
	offset := g.Const(g.index, 0)
	for j, coordinate := range coordinates {
		stride := g.stride(i, first+j)
		if coordinate = g.widen(coordinate, stride.Type); first+j == g.k.chunkAxis() {
			coordinate = g.With(ir.Mul, coordinate, int64(g.k.width))
		}
		offset = g.Do(ir.Add, g.widen(offset, stride.Type), g.Do(ir.Mul, coordinate, stride))
	}
	return offset
}

// locate returns the address of an element of a chunk, or for an access without a buffer its offset.
func (g *generator) locate(i int, c *chunk, e int) *ir.Value {
	in, o := &g.k.code[i], &g.operands[i]
	a, at := &g.k.accesses[in.number], o.value[0]
	offset, within := g.offset(i, 0, c.coordinates), g.Const(g.index, 0)
	if c.offset != nil {
		offset = c.offset(i)
	}
	if e > 0 {
		within = g.With(ir.Mul, g.stride(i, g.k.chunkAxis()), int64(e))
	}
	add := func(n *ir.Value) {
		if a.buffer == nil {
			at = g.Do(ir.Add, at, g.widen(n, ir.I64))
		} else {
			at = g.Offset(at, g.widen(n, ir.I64), int64(in.typ.Size))
		}
	}
	add(offset)
	if in.operation == load {
		for j, index := range g.values(in.args, c) {
			add(g.Do(ir.Mul, element(index, e)[0], o.strides[len(a.strides)+j]))
		}
	} else if g.k.parts > 1 {
		add(g.Do(ir.Mul, g.widen(g.register("ctaid.y"), ir.I64), g.partStride))
	}
	if a.buffer == nil && g.isWhole(i) {
		// This changes nothing, but lets a chunk's elements share work on the upper bits, as random numbers do.
		at = g.With(ir.And, at, int64(-g.k.width))
	}
	add(within)
	return at
}

// isWhole reports whether a chunk's elements of an access are aligned neighbours.
func (g *generator) isWhole(i int) bool {
	in := &g.k.code[i]
	indexVaries := in.operation == load && slices.ContainsFunc(in.args, func(arg int) bool { return g.varies[arg].inChunk })
	return g.whole>>in.number&1 != 0 && (!indexVaries || g.k.width == 1)
}

// A piece is a scalar of an element, and its offset in a chunk whose elements are neighbours.
type piece struct {
	ir.Scalar
	element, part int
	offset        int64
}

func (g *generator) pieces(i, count int) (pieces []piece, bytes int64) {
	for e := range count {
		for j, part := range scalar.Parts(g.k.code[i].typ) {
			pieces, bytes = append(pieces, piece{part, e, j, bytes}), bytes+part.Size()
		}
	}
	return pieces, bytes
}

// aligned tells the compiler where a load or a store lies in a chunk, so that it joins them.
func aligned(access *ir.Value, offset, bytes int64) *ir.Value {
	unit := min(bytes, widestMove)
	access.Align = ir.Alignment{Unit: uint8(unit), Phase: uint8(offset % unit)}
	return access
}

const wordBytes = 4

func (g *generator) load(i int, c *chunk, count int) []scalar.Value {
	values := make([]scalar.Value, count)
	if g.k.accesses[g.k.code[i].number].buffer == nil {
		for e := range values {
			values[e] = scalar.Value{g.locate(i, c, e)}
		}
		return values
	}
	pieces, bytes := g.pieces(i, count)
	var word *ir.Value
	for _, p := range pieces {
		var x *ir.Value
		switch {
		case !g.isWhole(i) || bytes < wordBytes:
			x = g.Load(g.Field(g.locate(i, c, p.element), int64(p.part)*p.Size()), p.Scalar)
		case p.Size() >= wordBytes:
			x = aligned(g.Load(g.Field(g.locate(i, c, 0), p.offset), p.Scalar), p.offset, bytes)
		default:
			if p.offset%wordBytes == 0 {
				word = aligned(g.Load(g.Field(g.locate(i, c, 0), p.offset), ir.Scalar{Type: ir.I32}), p.offset, bytes)
			}
			if x = g.Extend(g.With(ir.ShrU, word, 8*(p.offset%wordBytes)), p.Width); p.Type == ir.Bool {
				x = g.With(ir.Ne, g.Extend(x, ir.Uint8), 0)
			}
		}
		values[p.element] = append(values[p.element], x)
	}
	return values
}

func (g *generator) store(i int, c *chunk) {
	values, count := g.value(g.k.code[i].args[0], c), 1
	if g.k.motion(&g.k.accesses[g.k.code[i].number]).inChunk {
		count = g.k.width
	}
	pieces, bytes := g.pieces(i, count)
	word := g.Const(ir.I32, 0)
	for _, p := range pieces {
		switch x := element(values, p.element)[p.part]; {
		case !g.isWhole(i) || bytes < wordBytes:
			g.Store(g.Field(g.locate(i, c, p.element), int64(p.part)*p.Size()), x, p.Width)
		case p.Size() >= wordBytes:
			aligned(g.Store(g.Field(g.locate(i, c, 0), p.offset), x, ir.Whole), p.offset, bytes)
		default:
			x = g.With(ir.And, g.asBits(x), 1<<(8*p.Size())-1)
			if word = g.Do(ir.Or, word, g.With(ir.Shl, x, 8*(p.offset%wordBytes))); (p.offset+p.Size())%wordBytes == 0 {
				start := p.offset + p.Size() - wordBytes
				aligned(g.Store(g.Field(g.locate(i, c, 0), start), word, ir.Whole), start, bytes)
				word = g.Const(ir.I32, 0)
			}
		}
	}
}

// asBits returns a Bool as 0 or 1, and a float as an integer of its size.
func (g *generator) asBits(x *ir.Value) *ir.Value {
	if x.Type == ir.Bool {
		return g.Do(ir.Select, x, g.Const(ir.I32, 1), g.Const(ir.I32, 0))
	}
	return g.Convert(ir.Bitcast, x.Type.Bits(), x)
}
