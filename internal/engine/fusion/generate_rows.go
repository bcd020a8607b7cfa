package fusion

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
)

// rowWise writes a kernel with reductions. Each is a pass over the row, and so is storing the
// outputs if they have the row's axes.
func (g *generator) rowWise() {
	thread := g.register("tid.x")
	rowShift := g.Do(ir.Sub, g.Const(ir.I32, int64(bits.TrailingZeros(blockThreads))), g.laneShift)
	row, lane := g.Do(ir.ShrU, thread, g.laneShift), g.Do(ir.And, thread, g.laneBits)
	if !g.k.along {
		row, lane = g.Do(ir.Xor, thread, lane), g.Do(ir.ShrU, thread, rowShift)
	}
	row = g.Do(ir.Add, g.Do(ir.Shl, g.widen(g.register("ctaid.x"), g.index), rowShift), g.widen(row, g.index))
	g.exitUnless(g.Do(ir.Lt, row, g.rows)) // All the lanes of a row leave together, and no other waits for them.
	g.row, g.lane = g.chunkAt(row, g.With(ir.Eq, lane, 0), nil), g.widen(lane, g.index)

	if !g.varies[g.k.outputs[0]].inner {
		g.finish([]*chunk{g.row})
		return
	}
	for _, i := range g.k.outputs {
		g.prepare(g.k.code[i].args[0], map[int]bool{})
	}
	g.pass(g.finish)
}

// prepare computes what an instruction needs that is the same all along the row.
func (g *generator) prepare(i int, seen map[int]bool) {
	switch {
	case seen[i]:
	case !g.varies[i].inner:
		g.value(i, g.row)
	default:
		seen[i] = true
		for _, arg := range g.k.code[i].args {
			g.prepare(arg, seen)
		}
	}
}

// pass goes over the thread's part of the row.
func (g *generator) pass(body func(chunks []*chunk)) {
	lanes := g.Do(ir.Shl, g.Const(g.index, 1), g.laneShift)
	first, step := g.lane, g.With(ir.Mul, lanes, int64(g.k.unroll))
	if g.k.parts > 1 {
		first = g.Do(ir.Add, first, g.Do(ir.Mul, step, g.widen(g.register("ctaid.y"), g.index)))
		step = g.Do(ir.Mul, step, g.widen(g.register("nctaid.y"), g.index))
	}
	if g.once {
		if g.resident == nil {
			g.resident = g.chunksFrom(first, lanes, g.length, g.Do(ir.Min, first, g.With(ir.Sub, g.length, 1)), g.row)
		}
		body(g.resident)
		return
	}
	header, inside, after := g.NewBlock(), g.NewBlock(), g.NewBlock()
	g.Block.JumpTo(header)
	next := g.NewPhi(header, g.index, first)
	g.Block, header.NoUnroll, next.Flags = header, true, ir.Open
	header.BranchTo(g.Do(ir.Lt, next, g.length), inside, after)
	g.Block = inside
	body(g.chunksFrom(next, lanes, g.length, next, g.row))
	next.Args, next.Flags = append(next.Args, g.Do(ir.Add, next, step)), 0
	g.Block.JumpTo(header)
	g.Block = after
}

// reduce returns a reduction's results, in every lane of the row.
func (g *generator) reduce(in *instruction) []scalar.Value {
	r := reduction{generator: g, fn: in.fn, parts: scalar.Parts(in.typ)}
	data := &ir.Symbol{Data: binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, in.bits[0]), in.bits[1])}
	for i, part := range r.parts {
		r.identity = append(r.identity, g.Const(part.Type, data.Read(int64(i)*part.Size(), part)))
	}
	results := make([]scalar.Value, g.k.width)
	if g.k.along {
		results = results[:1]
	}
	size := int64(in.typ.Size)
	totals := g.Addr(&ir.Symbol{Name: "totals", Space: ir.Private, Size: size * int64(len(results)), Align: widestMove})
	for e := range results {
		r.write(g.Field(totals, size*int64(e)), r.identity)
	}
	g.prepare(in.args[0], map[int]bool{})
	g.pass(func(chunks []*chunk) {
		g.fetch(in.args[0], chunks, map[int]bool{})
		for e := range results {
			var terms []scalar.Value
			for _, c := range chunks {
				values := g.value(in.args[0], c)
				term := element(values, e)
				if g.k.along {
					term = r.tree(slices.Repeat(values, g.k.width/len(values)))
				}
				terms = append(terms, r.choose(c.valid, term, r.identity))
			}
			total := g.Field(totals, size*int64(e))
			r.write(total, r.combine(r.read(total), r.tree(terms)))
		}
	})
	for e := range results {
		results[e] = r.withinWarp(r.read(g.Field(totals, size*int64(e))))
	}
	if g.acrossWarps {
		r.betweenWarps(results, size)
	}
	return results
}

type reduction struct {
	*generator
	fn       *scalar.Func
	parts    parts
	identity scalar.Value
}

func (r reduction) combine(x, y scalar.Value) scalar.Value {
	return r.fn.Inline(r.Builder, []scalar.Value{x, y})
}

func (r reduction) tree(values []scalar.Value) scalar.Value {
	if len(values) == 1 {
		return values[0]
	}
	return r.combine(r.tree(values[:len(values)/2]), r.tree(values[len(values)/2:]))
}

func (r reduction) choose(cond *ir.Value, x, y scalar.Value) (chosen scalar.Value) {
	for i := range x {
		chosen = append(chosen, r.Do(ir.Select, cond, x[i], y[i]))
	}
	return chosen
}

func (r reduction) read(p *ir.Value) scalar.Value     { return r.parts.read(r.Builder, p) }
func (r reduction) write(p *ir.Value, x scalar.Value) { r.parts.write(r.Builder, p, x) }

func (r reduction) withinWarp(x scalar.Value) scalar.Value {
	for step := int64(1); r.inWarp && step < warpThreads; step *= 2 {
		mask, other := r.With(ir.And, r.laneBits, step), scalar.Value{}
		for _, part := range x {
			other = append(other, r.shuffle(butterfly, part, mask))
		}
		x = r.choose(r.With(ir.Ne, mask, 0), r.combine(x, other), x)
	}
	return x
}

// betweenWarps combines the results of a row's warps, through shared memory.
func (r reduction) betweenWarps(results []scalar.Value, size int64) {
	if r.exchangeVia == nil {
		r.exchangeVia = &ir.Symbol{Name: "exchange", Space: ir.Shared, Align: widestMove}
	} else {
		r.synchronize() // The last reduction's results may still be being read.
	}
	r.exchangeVia.Size = max(r.exchangeVia.Size, size*blockThreads*int64(len(results)))
	slot := func(thread *ir.Value, e int) *ir.Value {
		return r.Field(r.Offset(r.Addr(r.exchangeVia), r.widen(thread, ir.I64), size), size*blockThreads*int64(e))
	}
	thread, warpBits := r.register("tid.x"), r.With(ir.And, r.laneBits, -warpThreads)
	for e, x := range results {
		r.write(slot(thread, e), x)
	}
	r.synchronize()
	first := r.Do(ir.And, thread, r.With(ir.Xor, warpBits, -1))
	for e := range results {
		var terms []scalar.Value
		for warp := int64(0); warp < blockThreads; warp += warpThreads {
			own := r.With(ir.And, warpBits, warp)
			terms = append(terms, r.choose(r.With(ir.Eq, own, warp), r.read(slot(r.Do(ir.Or, first, own), e)), r.identity))
		}
		results[e] = r.tree(terms)
	}
}
