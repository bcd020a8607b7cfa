package fusion

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
)

// A generator writes a kernel in the intermediate form. It may look only at what
// [kernel.appendKey] covers, since the code serves every kernel with that key.
type generator struct {
	*ir.Builder
	k *kernel
	variant
	words
	index  ir.Type // of coordinates and offsets
	varies []motion

	row         *chunk
	lane        *ir.Value // among those of the row
	resident    []*chunk  // the thread's part of the row, if it has it all at once
	exchangeVia *ir.Symbol
}

// A chunk is the elements that a thread works on together.
type chunk struct {
	coordinates []*ir.Value // by the axis; along that of the chunks, they count chunks
	valid       *ir.Value   // If not, the coordinates are those of another chunk.
	// values has the results of instructions: one for each element, or one for all.
	values map[int][]scalar.Value
	row    *chunk // nil for a chunk of the outer axes
	// offset, if set, stands in for the coordinates. It returns an instruction's offset in its access.
	offset func(i int) *ir.Value
}

func generate(k *kernel, v variant, name string) *ir.Func {
	f := ir.NewFunc(name)
	f.BlockDim, f.NoFuse = [3]int{blockThreads, 1, 1}, true
	g := &generator{Builder: f.At(f.Blocks[0]), k: k, variant: v, index: ir.I32}
	if v.wide {
		g.index = ir.I64
	}
	g.readWords()
	g.classify()
	switch {
	case k.inner != nil:
		g.rowWise()
	case k.side > 0:
		g.tileWise()
	default:
		g.elementWise()
	}
	g.Block.End = ir.Exit
	return f
}

func (g *generator) classify() {
	for _, in := range g.k.code {
		var e motion
		for _, arg := range in.args {
			e.inner, e.inChunk = e.inner || g.varies[arg].inner, e.inChunk || g.varies[arg].inChunk
		}
		switch in.operation {
		case reduce:
			e = motion{inChunk: !g.k.along}
		case load, store:
			m := g.k.motion(&g.k.accesses[in.number])
			e.inner, e.inChunk = e.inner || m.inner, e.inChunk || m.inChunk
		}
		g.varies = append(g.varies, e)
	}
}

func (g *generator) register(name string) *ir.Value {
	return g.Emit(ir.Value{Op: ir.Special, Type: ir.I32, Aux: ir.Register(name)})
}

// widen returns an I32 as the type t.
func (g *generator) widen(x *ir.Value, t ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return g.Convert(ir.SExt, t, x)
}

// when emits code that runs only if cond holds.
func (g *generator) when(cond *ir.Value, body func()) {
	inside, after := g.NewBlock(), g.NewBlock()
	g.Block.BranchTo(cond, inside, after)
	g.Block = inside
	body()
	g.Block.JumpTo(after)
	g.Block = after
}

func (g *generator) exitUnless(cond *ir.Value) {
	stay, leave := g.NewBlock(), g.NewBlock()
	g.Block.BranchTo(cond, stay, leave)
	g.Block, leave.End = stay, ir.Exit
}

// chunkAt returns the chunk with a number among those of the outer axes, or of a row.
func (g *generator) chunkAt(number, valid *ir.Value, row *chunk) *chunk {
	c := &chunk{valid: valid, values: map[int][]scalar.Value{}, row: row}
	if row == nil {
		c.coordinates = g.coordinates(number, 0, g.k.outer)
	} else {
		c.coordinates = slices.Concat(row.coordinates, g.coordinates(number, g.k.outer, len(g.k.axes)))
	}
	return c
}

// coordinates returns those of a number that counts along some of the axes.
func (g *generator) coordinates(number *ir.Value, from, to int) (list []*ir.Value) {
	for axis := from; axis < to; axis++ {
		coordinate := number
		if d := g.dividers[axis]; axis < to-1 {
			number = g.Do(ir.ShrU, g.Do(ir.Add, g.Do(ir.MulHighU, number, d.magic), number), d.shift)
			coordinate = g.Do(ir.Sub, coordinate, g.Do(ir.Mul, number, d.extent))
		}
		list = append(list, coordinate)
	}
	return list
}

// chunksFrom returns a thread's chunks for one round. One that is past the end repeats the
// chunk spare, so that loading needs no branch.
func (g *generator) chunksFrom(first, step, end, spare *ir.Value, row *chunk) []*chunk {
	chunks := make([]*chunk, g.k.unroll)
	for i := range chunks {
		number := g.Do(ir.Add, first, g.With(ir.Mul, step, int64(i)))
		valid := g.Do(ir.Lt, number, end)
		chunks[i] = g.chunkAt(g.Do(ir.Select, valid, number, spare), valid, row)
	}
	return chunks
}

func (g *generator) elementWise() {
	block, thread := g.widen(g.register("ctaid.x"), g.index), g.widen(g.register("tid.x"), g.index)
	first := g.Do(ir.Add, g.With(ir.Mul, block, int64(blockThreads*g.k.unroll)), thread)
	g.exitUnless(g.Do(ir.Lt, first, g.rows))
	g.finish(g.chunksFrom(first, g.Const(g.index, blockThreads), g.rows, first, nil))
}

// finish computes the outputs for some chunks, and then stores them. So an output may be an input too.
func (g *generator) finish(chunks []*chunk) {
	for _, i := range g.k.outputs {
		g.fetch(g.k.code[i].args[0], chunks, map[int]bool{})
	}
	for _, c := range chunks {
		for _, i := range g.k.outputs {
			g.value(g.k.code[i].args[0], c)
		}
	}
	for _, c := range chunks {
		g.when(c.valid, func() {
			for _, i := range g.k.outputs {
				g.store(i, c)
			}
		})
	}
}

// fetch emits the loads that an instruction needs for some chunks, so that they are in flight
// together before any function branches.
func (g *generator) fetch(i int, chunks []*chunk, seen map[int]bool) {
	in := &g.k.code[i]
	if seen[i] || in.operation == reduce {
		return
	}
	seen[i] = true
	for _, arg := range in.args {
		g.fetch(arg, chunks, seen)
	}
	if in.operation == load {
		for _, c := range chunks {
			g.value(i, c)
		}
	}
}

// element returns one of the results of [generator.value].
func element(values []scalar.Value, i int) scalar.Value { return values[i%len(values)] }

// value returns the results of an instruction for a chunk.
func (g *generator) value(i int, c *chunk) []scalar.Value {
	if c.row != nil && !g.varies[i].inner {
		c = c.row
	}
	if c.values[i] != nil {
		return c.values[i]
	}
	in, count := &g.k.code[i], 1
	if g.varies[i].inChunk {
		count = g.k.width
	}
	var results []scalar.Value
	switch in.operation {
	case argument:
		results = []scalar.Value{g.operands[i].value}
	case load:
		results = g.load(i, c, count)
	case reduce:
		results = g.reduce(in)
	default:
		args := g.values(in.args, c)
		for e := range count {
			elements := make([]scalar.Value, len(args))
			for j := range args {
				elements[j] = element(args[j], e)
			}
			results = append(results, g.apply(i, elements))
		}
	}
	c.values[i] = results
	return results
}

func (g *generator) values(instructions []int, c *chunk) (values [][]scalar.Value) {
	for _, i := range instructions {
		values = append(values, g.value(i, c))
	}
	return values
}

var badIndex = &ir.Site{Site: abi.Site{Text: "the index {x} is out of range for an axis of {y} elements", Numbers: true}}

func (g *generator) apply(i int, args []scalar.Value) scalar.Value {
	switch in := &g.k.code[i]; {
	case in.operation == check:
		given, extent := args[0][0], g.operands[i].value[0]
		index := g.Do(ir.Select, g.With(ir.Lt, given, 0), g.Do(ir.Add, given, extent), given)
		g.Check(g.Do(ir.LtU, index, extent), badIndex, given, extent)
		return scalar.Value{index}
	case in.fn == nil: // The other operands are only there to be computed.
		return args[0]
	default:
		return in.fn.Inline(g.Builder, args)
	}
}
