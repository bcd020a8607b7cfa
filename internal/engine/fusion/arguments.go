package fusion

import (
	"math"
	"math/bits"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/library"
)

// A variant is what decides a kernel's code, besides its instructions and its accesses.
type variant struct {
	wide        bool // Some index needs 64 bits.
	once        bool // A thread has all its elements of a row in registers at once.
	inWarp      bool // A row has several lanes in one warp,
	acrossWarps bool // or in several.
	whole       set  // the accesses whose chunks can be moved as aligned words
}

// settle decides what depends on the addresses.
func (k *kernel) settle(at addresses) variant {
	const most = math.MaxInt32 / 4 * 3 // A thread's index may pass the last by a little.
	v := variant{wide: k.rows > most || k.length > most, once: k.inner != nil && k.trips() == 1}
	v.inWarp, v.acrossWarps = k.laneBits()%warpThreads != 0, k.laneBits() >= warpThreads
	chunks := k.chunkAxis()
	for i := range k.accesses {
		a := &k.accesses[i]
		// An access without a buffer counts as one to bytes, from the address 0.
		size, address, reach, steps := 1, a.start, 0, k.partStride*bit(a.buffer != nil && k.parts > 1 && k.code[a.instruction].operation == store)
		if a.buffer != nil {
			size = a.elem.Size
			address = int(at.of(a.buffer, a.start))
		}
		for j, stride := range a.strides {
			reach += max(stride, -stride) * k.axes[j].extent
			steps |= stride * bit(j != chunks)
		}
		for j, step := range a.steps {
			steps |= step * int(a.indexed>>j&1)
		}
		v.wide = v.wide || a.buffer != nil && reach > most
		v.whole |= set(bit((k.width == 1 || a.strides[chunks] == 1) && (address|steps*size)%min(k.width*size, widestMove) == 0)) << i
	}
	return v
}

// A motion says along what an access, or the result of an instruction, changes.
type motion struct {
	outer, inner bool
	inChunk      bool
	adjacent     bool // A chunk's elements are neighbours.
}

// motion returns all that the code may know of an access's strides.
func (k *kernel) motion(a *access) (m motion) {
	for axis, stride := range a.strides {
		m.outer, m.inner = m.outer || stride != 0 && axis < k.outer, m.inner || stride != 0 && axis >= k.outer
		if axis == k.chunkAxis() {
			m.inChunk, m.adjacent = stride != 0, stride == 1
		}
	}
	return m
}

// appendKey appends all that the kernel's code depends on.
func (k *kernel) appendKey(key []byte, v variant) []byte {
	key = append(key, byte(bit(v.wide)|bit(v.once)<<1|bit(v.inWarp)<<2|bit(v.acrossWarps)<<3|bit(k.along)<<4|bit(k.parts > 1)<<5),
		byte(k.width), byte(k.unroll), byte(k.outer), byte(len(k.axes)), byte(k.side))
	key = library.AppendKey(key, int64(v.whole))
	for i := range k.code {
		in := &k.code[i]
		key = append(key, byte(in.operation), byte(in.typ.Data), byte(bit(in.typ == dtype.Bool)), byte(len(in.args)))
		key = library.AppendKey(key, in.args...)
		if in.fn != nil {
			key = library.AppendKey(key, in.fn.ID())
		}
		if in.operation == reduce {
			key = library.AppendKey(key, int64(in.bits[0]), int64(in.bits[1]))
		}
		if in.operation != load && in.operation != store {
			key = append(key, byte(bit(in.fn != nil)))
			continue
		}
		a := &k.accesses[in.number]
		m := k.motion(a)
		key = append(key, byte(bit(a.buffer == nil)|bit(a.staged)<<1|bit(m.outer)<<2|bit(m.inner)<<3|bit(m.inChunk)<<4|bit(m.adjacent)<<5))
	}
	return key
}

// A kernel has one parameter, which is a list of 64-bit words. appendWords writes it, and
// readWords reads it in the same order.
func (k *kernel) appendWords(words []uint64, v variant, at addresses) []uint64 {
	add := func(numbers ...int) {
		for _, n := range numbers {
			words = append(words, uint64(n))
		}
	}
	add(k.rows, k.length, k.laneBits(), bits.TrailingZeros(uint(k.lanes)), k.partStride)
	for i := range k.axes {
		magic, shift := reciprocal(k.extent(i), v.wide)
		add(k.extent(i), magic, shift)
	}
	for i := range k.code {
		in := &k.code[i]
		switch in.operation {
		case argument:
			words = append(words, in.bits[:arith.CeilDiv(in.typ.Size, 8)]...)
		case check:
			add(k.variables[in.number].extent)
		case load, store:
			a := &k.accesses[in.number]
			if a.buffer == nil {
				add(a.start)
			} else {
				add(int(at.of(a.buffer, a.start)))
			}
			add(a.strides...)
			for j, step := range a.steps {
				if a.indexed>>j&1 != 0 {
					add(step)
				}
			}
		}
	}
	return words
}

// reciprocal returns numbers with which n/d is (mulhi(n, magic) + n) >> shift, for any index n.
func reciprocal(d int, wide bool) (magic, shift int) {
	if d <= 1 {
		return 0, 0
	}
	shift = bits.Len(uint(d - 1))
	fraction, _ := bits.Div64(1<<shift-uint64(d), 0, uint64(d))
	if !wide {
		fraction >>= 32
	}
	return int(fraction + 1), shift
}

// words are a kernel's arguments, as it sees them.
type words struct {
	rows, length, laneBits, laneShift, partStride *ir.Value
	dividers                                      []divider
	operands                                      []operand // by the instruction
}

type divider struct {
	extent, magic, shift *ir.Value
}

// An operand is what one instruction is given.
type operand struct {
	value   scalar.Value // a constant, the extent that an index is checked against, or where an access starts
	strides []*ir.Value  // by the axis, and then for each computed index
}

func (g *generator) readWords() {
	layout := &abi.Type{Kind: abi.Struct, Name: "words"}
	param := &ir.Symbol{Name: "words", Space: ir.Params, Align: 8, Layout: layout}
	read := func(parts ...ir.Scalar) (value scalar.Value) {
		for i, part := range parts {
			value = append(value, g.Floating(ir.Value{Op: ir.Param, Type: part.Type, Width: part.Width, Int: param.Size + int64(i)*part.Size(), Aux: param}))
		}
		word := &abi.Type{Kind: "uint64", Name: "uint64", Size: 8}
		if len(parts) > 0 && parts[0].Type == ir.Ptr {
			word = &abi.Type{Kind: abi.Pointer, Name: "*uint64", Size: 8, Elem: word}
		}
		layout.Fields = append(layout.Fields, abi.Field{Name: "_", Offset: layout.Size, Type: word})
		layout.Size, param.Size = layout.Size+8, param.Size+8
		return value
	}
	next := func(t ir.Type) *ir.Value { return read(ir.Scalar{Type: t})[0] }
	g.Params, g.words = []*ir.Symbol{param}, words{rows: next(g.index), length: next(g.index), laneBits: next(ir.I32), laneShift: next(ir.I32), partStride: next(ir.I64)}
	for range g.k.axes {
		g.dividers = append(g.dividers, divider{next(g.index), next(g.index), next(ir.I32)})
	}
	for _, in := range g.k.code {
		var o operand
		switch in.operation {
		case argument:
			o.value = read(scalar.Parts(in.typ)...)
			if in.typ.Size > 8 {
				read()
			}
		case check:
			o.value = scalar.Value{next(ir.I64)}
		case load, store:
			a := &g.k.accesses[in.number]
			start, stride := ir.Ptr, g.index
			if a.buffer == nil {
				start, stride = ir.I64, ir.I64
			}
			o.value = scalar.Value{next(start)}
			for range a.strides {
				o.strides = append(o.strides, next(stride))
			}
			for range bits.OnesCount64(uint64(a.indexed)) {
				o.strides = append(o.strides, next(ir.I64))
			}
		}
		g.operands = append(g.operands, o)
	}
}
