package kernels

import (
	"math"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

// Group is how many neighbours in a quantised row share a scale and an offset.
const Group = 32

// A Vector is contiguous, in float32 or bfloat16.
type Vector struct {
	Data   kit.Address
	IsWide int // 1 for float32
}

// load asks for an octet. It is apart from [Vector.widen], which waits for it.
func (v Vector) load(i uint32) (raw [2]chunk) {
	at := v.Data + kit.Address(i*ChunkSize<<uint32(v.IsWide&1))
	if raw[0] = loadChunk(at); v.IsWide != 0 {
		raw[1] = loadChunk(at + ChunkSize)
	}
	return raw
}

func (v Vector) widen(raw [2]chunk) (o octet) {
	if v.IsWide == 0 {
		return raw[0].widen()
	}
	for j := range o {
		o[j] = math.Float32frombits(raw[j/4][j%4])
	}
	return o
}

func (v Vector) store(i uint32, value float32, accumulate bool) {
	wide, short := kit.Array[float32](v.Data).From(int(i)), kit.Array[uint16](v.Data).From(int(i))
	switch {
	case v.IsWide != 0 && accumulate && gpu.Abs(value) >= 0x1p-100:
		// The kernel can end without waiting for the old value. This instruction takes subnormal numbers
		// for 0, but one would not change the sum with so large a term, and the sum cannot be one.
		gpu.Asm[struct{}]("red.global.add.f32 [$0], $1;", wide, value)
	case v.IsWide != 0 && accumulate:
		wide.Set(0, wide.Get(0)+value)
	case v.IsWide != 0:
		wide.Set(0, value)
	case accumulate:
		short.Set(0, narrow(value+half.BFloat16{Bits: short.Get(0)}.Float32()).Bits)
	default:
		short.Set(0, narrow(value).Bits)
	}
}

// A Product multiplies a matrix by a vector. The columns are a multiple of 8, and of [Group] if they are quantised.
type Product struct {
	Y, X Vector
	// Weights has the rows, each from its first column in the lowest bits. A quantised weight is a level, and stands for
	// level·scale + offset. Groups has those two for each group, in bfloat16.
	Weights, Groups kit.Address
	Norm            kit.Address // in bfloat16, or 0 if X is not normalised
	Rows, Columns   uint32
	Epsilon         float32
	Gated           bool // The result is SiLU(upper half of the rows)·lower half.
	Accumulate      bool
}

// Pairs returns the pieces of work for a warp. Each is a row of the upper half and one of the lower.
func (p *Product) Pairs() uint32 { return (p.Rows + 1) / 2 }

// SharedBytes returns the room that a block needs for X, and for a [summary] of each chunk.
func (p *Product) SharedBytes() int { return 4 * int(p.Columns+p.Columns/8) }

//cugo:kernel
//cugo:block 256
func multiply16(p Product) { multiply(&p, 16) }

//cugo:kernel
//cugo:block 256
func multiply8(p Product) { multiply(&p, 8) }

//cugo:kernel
//cugo:block 256
func multiply4(p Product) { multiply(&p, 4) }

// settle does nothing. In a graph, a product loads its first weights while the kernel before it still
// runs. So this one comes between it and those that write the weights.
//
//cugo:kernel
func settle() {}

// A piece is a thread's chunk of each row of a pair, with the scales and offsets.
type piece struct {
	chunks [2]chunk
	groups [2]uint32
}

// A format has the numbers that follow from the bits of a weight. They are constants in each kernel.
type format struct{ bits uint32 }

func (f format) perChunk() uint32  { return 8 * ChunkSize / f.bits }
func (f format) isQuantised() bool { return f.bits < 16 }

// mostDepth is the greatest of [format.depth].
const mostDepth = 8

// depth returns how many chunks of each row a thread asks for before it uses any. The memory's speed needs about 4 MB in
// flight, and a small matrix has only a thousand warps. A quantised chunk takes more work, which more warps hide better.
func (f format) depth() uint32 {
	if f.isQuantised() {
		return 2
	}
	return mostDepth
}

// shift returns where a chunk's weight lies within its half of a word.
func (f format) shift(i uint32) uint32 { return i * f.bits % 16 }

// To convert a level would take longer than to load it. So a level is only masked, and taken for a float32,
// which is then subnormal: it stands for level·2^(shift-149). Each element of X has been multiplied by
// 2^(lift-shift), which makes the products normal again and leaves them all with one factor. The lift is
// the most that the elements of a chunk have room for.

// A summary is what the products need to know of a chunk of X.
type summary struct {
	sum     float32
	unscale float32 // With the constant rest, it is 2^(149-lift), which is too much for one float32.
}

const restBits, rest = 24, 1 << restBits

func powerOfTwo(exponent int32) float32 { return math.Float32frombits(uint32(127+exponent) << 23) }

// lift returns an octet as the products take it, and the summary of its chunk. Every lane makes the call.
func (f format) lift(x octet) (octet, summary) {
	type extent struct {
		sum      float32
		exponent uint32 // the greatest, as it stands in a float32
	}
	var e extent
	for _, v := range x {
		e = extent{e.sum + v, max(e.exponent, math.Float32bits(v)&0x7f800000)}
	}
	e = across(e, 1, f.perChunk()/8, func(a, b extent) extent { return extent{a.sum + b.sum, max(a.exponent, b.exponent)} })
	lift := min(127, 253-int32(e.exponent>>23))
	for j := range uint32(len(x)) {
		x[j] *= powerOfTwo(lift - int32(f.shift(j)))
	}
	return x, summary{e.sum, powerOfTwo(149 - restBits - lift)}
}

func multiply(p *Product, bits uint32) {
	kit.Hide(p)
	f := format{bits}
	chunks, pair, first := p.Columns/f.perChunk(), uint32(kit.GlobalWarp()), uint32(0)
	held := f.load(p, pair, first, chunks) // These arrive while the kernel before ends, and while X is staged.
	p.prefetchNorm()
	factor := f.stage(p, chunks)

	var sums [2]float32
	for pair < p.Pairs() {
		for i := range f.depth() {
			if c := first + i*gpu.WarpSize + kit.Lane(); c < chunks {
				sums = f.addProducts(sums, held[i], c, chunks)
			}
		}
		done := pair
		if first += f.depth() * gpu.WarpSize; first >= chunks {
			pair, first = pair+uint32(kit.Blocks())*kit.Warps, 0
		}
		if held = f.load(p, pair, first, chunks); first == 0 {
			p.finish(done, factor*across(sums[0], 1, gpu.WarpSize, add), factor*across(sums[1], 1, gpu.WarpSize, add))
			sums = [2]float32{}
		}
	}
}

// load asks for the thread's pieces from a chunk on. Weights are read once, so it tells the cache to drop
// them first. The small operands and the code then stay there from token to token.
func (f format) load(p *Product, pair, first, chunks uint32) (held [mostDepth]piece) {
	for side, row := range [2]uint32{pair, min(pair+p.Pairs(), p.Rows-1)} {
		start, chunksPerGroup := int(row)*int(chunks)+int(first+kit.Lane()), Group/f.perChunk()
		weights, groups := kit.Array[chunk](p.Weights).From(start), kit.Array[uint32](p.Groups).From(int(uint(start)/uint(chunksPerGroup)))
		for i := range f.depth() {
			if pair < p.Pairs() && first+i*gpu.WarpSize+kit.Lane() < chunks {
				held[i].chunks[side] = gpu.Asm[chunk](abi.Settled+"ld.global.cs.v4.b32 {$0, $1, $2, $3}, [$4];", weights.From(int(i*gpu.WarpSize)))
				if f.isQuantised() {
					held[i].groups[side] = gpu.Asm[uint32](abi.Settled+"ld.global.cs.b32 $0, [$1];", groups.From(int(i*gpu.WarpSize/chunksPerGroup)))
				}
			}
		}
	}
	return held
}

// prefetchNorm only fills the cache, so it too need not wait for the kernel before.
func (p *Product) prefetchNorm() {
	const perThread = 32
	if column := kit.Thread() * perThread; p.Norm != 0 && column < p.Columns {
		gpu.Asm[struct{}](abi.Settled+"prefetch.global.L2 [$0];", kit.Array[uint16](p.Norm).From(int(column)))
	}
}

// quad returns four elements of X in shared memory. The same quad of neighbouring chunks lies side by side,
// so that a warp's loads do not conflict.
//
//cugo:nocheck
func quad(i, c, chunks uint32) *[4]float32 { return &gpu.DynamicShared[[4]float32]()[i*chunks+c] }

//cugo:nocheck
func (f format) summary(c, chunks uint32) *summary {
	return &gpu.DynamicShared[summary]()[f.perChunk()/2*chunks+c]
}

// stage puts X in shared memory, with the norm's scale. It returns the rest of the normalisation, which
// is one factor for the results.
func (f format) stage(p *Product, chunks uint32) (factor float32) {
	const batch = 4 // the octets that a thread asks for at once
	octets, octetsPerChunk, squares := p.Columns/8, f.perChunk()/8, float32(0)
	for first := uint32(0); first < octets; first += batch * kit.Threads {
		var values [batch][2]chunk
		var scales [batch]chunk
		for i := range uint32(batch) {
			if o := first + i*kit.Threads + kit.Thread(); o < octets {
				if values[i] = p.X.load(o); p.Norm != 0 {
					scales[i] = loadChunk(p.Norm + kit.Address(o*ChunkSize))
				}
			}
		}
		for i := range uint32(batch) {
			if first+i*kit.Threads >= octets {
				continue
			}
			o, x := first+i*kit.Threads+kit.Thread(), p.X.widen(values[i])
			if p.Norm != 0 {
				for j, scale := range scales[i].widen() {
					squares, x[j] = squares+x[j]*x[j], x[j]*scale
				}
			}
			if f.isQuantised() {
				var s summary
				if x, s = f.lift(x); o < octets && o%octetsPerChunk == 0 {
					*f.summary(o/octetsPerChunk, chunks) = s
				}
			}
			for j := uint32(0); j < 2 && o < octets; j++ {
				gpu.StoreVector(quad(o%octetsPerChunk*2+j, o/octetsPerChunk, chunks)[:], 0, [4]float32{x[4*j], x[4*j+1], x[4*j+2], x[4*j+3]})
			}
		}
	}

	ofWarps := gpu.Shared[[kit.Warps]float32]()
	if squares = across(squares, 1, gpu.WarpSize, add); kit.Lane() == 0 {
		ofWarps[kit.Thread()/gpu.WarpSize] = squares
	}
	gpu.SyncThreads()
	if p.Norm == 0 {
		return 1
	}
	squares = 0
	for _, s := range ofWarps {
		squares += s
	}
	return gpu.Rsqrt(gpu.FastDiv(squares, float32(p.Columns)) + p.Epsilon)
}

// addProducts adds chunk c of each row, times its part of X.
func (f format) addProducts(sums [2]float32, held piece, c, chunks uint32) [2]float32 {
	var partial [2]float32
	for q := range f.perChunk() / 4 {
		for j, x := range gpu.LoadVector[[4]float32](quad(q, c, chunks)[:], 0) {
			for side := range partial {
				partial[side] += x * f.weight(held.chunks[side], 4*q+uint32(j))
			}
		}
	}
	for side, sum := range partial {
		if f.isQuantised() {
			scale, offset := halves(held.groups[side])
			s := f.summary(c, chunks)
			sum = sum*rest*s.unscale*scale + offset*s.sum
		}
		sums[side] += sum
	}
	return sums
}

func (f format) weight(c chunk, i uint32) float32 {
	if !f.isQuantised() {
		return c.widen()[i]
	}
	return math.Float32frombits(c[i*f.bits/32] >> (i * f.bits & 16) & ((1<<f.bits - 1) << f.shift(i)))
}

func (p *Product) finish(pair uint32, upper, lower float32) {
	row, value := pair, upper
	switch {
	case kit.Lane() == 0 && p.Gated:
		value = gpu.FastDiv(upper, 1+gpu.FastExp(-upper)) * lower
	case kit.Lane() == 0:
	case kit.Lane() == 1 && !p.Gated && pair+p.Pairs() < p.Rows:
		row, value = pair+p.Pairs(), lower
	default:
		return
	}
	p.Y.store(row, value, p.Accumulate)
}
