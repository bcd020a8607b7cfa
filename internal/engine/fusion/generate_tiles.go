package fusion

import (
	"math/bits"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
)

// An edge is one side of a block's tile.
type edge struct {
	*generator
	start, count *ir.Value // among the steps of its axes
	from, to     int       // those axes
}

// number returns the step that is at a position of the edge, or the last if that is past the end.
func (e edge) number(position *ir.Value) *ir.Value {
	return e.Do(ir.Min, e.Do(ir.Add, e.start, e.widen(position, e.index)), e.With(ir.Sub, e.count, 1))
}

func (e edge) has(position *ir.Value) *ir.Value {
	return e.Do(ir.Lt, e.Do(ir.Add, e.start, e.widen(position, e.index)), e.count)
}

// moves returns how far a position moves an instruction's access.
func (e edge) moves(i int, position *ir.Value) *ir.Value {
	return e.offset(i, e.from, e.coordinates(e.number(position), e.from, e.to))
}

// tileWise writes a kernel whose blocks load the transposed inputs along one edge of a tile, and
// then compute along the other. In both, a thread keeps its position on that edge, and takes
// several on the one across it.
func (g *generator) tileWise() {
	side := int64(g.k.side)
	shift, gap := int64(bits.TrailingZeros(uint(side))), blockThreads/side
	thread, block := g.register("tid.x"), g.register("ctaid.x")
	own, line := g.With(ir.And, thread, side-1), g.With(ir.ShrU, thread, shift)
	tiles := g.With(ir.ShrU, g.With(ir.Add, g.length, side-1), shift)
	if tiles.Type == ir.I64 {
		tiles = g.Do(ir.Trunc, tiles)
	}
	start := func(op ir.Op) *ir.Value { return g.With(ir.Mul, g.widen(g.Do(op, block, tiles), g.index), side) }
	down, across := edge{g, start(ir.DivU), g.rows, 0, g.k.outer}, edge{g, start(ir.RemU), g.length, g.k.outer, len(g.k.axes)}

	// chunks returns the thread's elements. Where finding an offset takes divisions, each lane of
	// the warp finds one of those that they all need.
	chunks := func(along, other edge, row *chunk) []*chunk {
		list := make([]*chunk, side/gap)
		for n := range list {
			position := g.With(ir.Add, line, gap*int64(n))
			list[n] = &chunk{valid: g.Do(ir.And, along.has(own), other.has(position)), values: map[int][]scalar.Value{}, row: row}
			offsets := map[int]*ir.Value{}
			for _, a := range g.k.accesses {
				i := a.instruction
				if a.staged != (row == nil) || !g.varies[i].inner {
					continue
				}
				offset := other.moves(i, position)
				if other.to-other.from > 1 {
					share := g.Do(ir.Add, line, g.With(ir.Mul, g.With(ir.And, thread, int64(len(list)-1)), gap))
					offset = g.shuffle(fromLane, other.moves(i, share), g.Const(ir.I32, int64(n)))
				}
				offsets[i] = g.Do(ir.Add, along.moves(i, own), offset)
			}
			list[n].offset = func(i int) *ir.Value { return offsets[i] }
		}
		return list
	}
	g.row = g.chunkAt(down.number(own), nil, nil)
	loading, computing := chunks(across, down, nil), chunks(down, across, g.row)

	var staged []int
	for _, a := range g.k.accesses {
		if a.staged {
			staged = append(staged, a.instruction)
			g.fetch(a.instruction, loading, map[int]bool{})
		}
	}
	// A tile's lines have one element to spare, so that a column lies in different banks.
	memory := map[int]*ir.Value{}
	slot := func(i int, line, column *ir.Value) *ir.Value {
		size := int64(g.k.code[i].typ.Size)
		return g.Offset(g.Offset(memory[i], g.widen(line, ir.I64), size*(side+1)), g.widen(column, ir.I64), size)
	}
	for _, i := range staged {
		size := int64(g.k.code[i].typ.Size)
		memory[i] = g.Addr(&ir.Symbol{Name: "tile", Space: ir.Shared, Size: size * side * (side + 1), Align: widestMove})
		for n, c := range loading {
			parts(scalar.Parts(g.k.code[i].typ)).write(g.Builder, g.Field(slot(i, line, own), size*(side+1)*gap*int64(n)), c.values[i][0])
		}
	}
	// The other inputs are loaded before the barrier too, so that none is read after a store.
	early := map[int]bool{}
	for _, a := range g.k.accesses {
		if i := a.instruction; !a.staged && a.indexed == 0 && g.k.code[i].operation == load {
			g.fetch(i, computing, early)
		}
	}
	g.synchronize()
	for _, i := range staged {
		for n, c := range computing {
			c.values[i] = []scalar.Value{parts(scalar.Parts(g.k.code[i].typ)).read(g.Builder, g.Field(slot(i, own, line), int64(g.k.code[i].typ.Size)*gap*int64(n)))}
		}
	}
	g.finish(computing)
}
