package fusion

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/base/arith"
)

// A schedule says which thread does what. It depends on shapes and strides, but neither on
// addresses nor on the device, since it decides the order of a sum.
//
// A thread takes a chunk of neighbouring elements at a time, along the first of the outer axes
// or of the inner ones. A block's threads are divided between rows, and lanes that share a row.
type schedule struct {
	axes  []axis // the outer ones and then the inner ones, each with the fastest first
	outer int    // how many are outer

	// side is that of a tile, if the kernel has no reductions and turns tiles in shared memory.
	// The outer axes are then those along which the outputs are nearly contiguous, and the others
	// those of the transposed inputs.
	side int

	along  bool // Chunks, and neighbouring threads, go along the inner axes.
	width  int  // the elements in a chunk
	unroll int  // the chunks that a thread loads before it computes

	rows, length int // in chunks, where those apply
	lanes        int
	parts        int // the blocks that share a row
	partStride   int // between their results
}

// An axis is loops that follow each other in every access.
type axis struct {
	extent   int
	variable int // the fastest of them
	uses     set
}

const (
	blockThreads = 256
	warpThreads  = 32
	widestMove   = 16       // the bytes that one instruction moves
	enoughBlocks = 1024     // to fill a large GPU
	light, heavy = 60, 1000 // the costs at which copies of the code pay less, and stop paying
)

func (k *kernel) arrange() {
	var loops set
	for i, v := range k.variables {
		loops |= set(bit(v.index < 0)) << i
	}
	lead, inner := k.lead(), setOf(k.inner)
	k.axes = k.appendAxes(k.axes[:0], loops&^inner, lead)
	k.outer = len(k.axes)
	k.axes = k.appendAxes(k.axes, inner, lead)
	if k.inner == nil {
		k.tile(lead)
	}
	k.along = k.inner != nil && (k.outer == 0 || distance(lead, k.axes[k.outer].variable) < distance(lead, k.axes[0].variable))
	for i := range k.accesses {
		a := &k.accesses[i]
		a.strides = a.strides[:0]
		for _, x := range k.axes {
			a.strides = append(a.strides, a.step(x.variable))
		}
	}
	if k.width, k.unroll = 1, 1; k.side == 0 {
		k.chooseChunks(lead)
	}
	k.rows, k.length, k.lanes, k.parts = k.count(0, k.outer), k.count(k.outer, len(k.axes)), 1, 1
	if k.inner != nil {
		k.divide()
	}
}

// lead returns the access whose order of elements the threads follow: the first store, or where
// there are reductions, the load of most bytes.
func (k *kernel) lead() (lead linear) {
	if k.inner == nil {
		return k.accesses[k.code[k.outputs[0]].number].linear
	}
	most := -1.0
	for _, in := range k.code {
		if in.operation != load || k.accesses[in.number].buffer == nil {
			continue
		}
		bytes := float64(in.typ.Size)
		for i, v := range k.variables {
			if in.uses>>i&1 != 0 {
				bytes *= float64(v.extent)
			}
		}
		if bytes > most {
			lead, most = k.accesses[in.number].linear, bytes
		}
	}
	return lead
}

// distance orders variables by how far a step moves an access. One that does not move it comes last.
func distance(l linear, variable int) uint {
	step := l.step(variable)
	return uint(max(step, -step) - 1)
}

func (k *kernel) appendAxes(axes []axis, loops set, lead linear) []axis {
	start := len(axes)
	for i, v := range slices.Backward(k.variables) {
		if loops>>i&1 != 0 {
			axes = append(axes, axis{v.extent, i, 1 << i})
		}
	}
	slices.SortStableFunc(axes[start:], func(x, y axis) int { return cmp.Compare(distance(lead, x.variable), distance(lead, y.variable)) })
	for i := start + 1; i < len(axes); {
		fast, slow := &axes[i-1], axes[i]
		if slices.ContainsFunc(k.accesses, func(a access) bool { return a.step(slow.variable) != a.step(fast.variable)*fast.extent }) {
			i++
			continue
		}
		fast.extent, fast.uses = fast.extent*slow.extent, fast.uses|slow.uses
		axes = slices.Delete(axes, i, i+1)
	}
	return axes
}

// chunkAxis returns the axis that chunks lie along. It may be one past the last.
func (s *schedule) chunkAxis() int {
	if s.along {
		return s.outer
	}
	return 0
}

func (k *kernel) chooseChunks(lead linear) {
	widest, loaded := 1, 0
	for i := range k.accesses {
		if a, in := &k.accesses[i], &k.code[k.accesses[i].instruction]; a.buffer != nil && (k.motion(a).inChunk || a.indexed != 0) {
			widest, loaded = max(widest, in.typ.Size), loaded+in.typ.Size*bit(in.operation == load)
		}
	}
	k.width, k.unroll = 1, 4
	if i := k.chunkAxis(); i < len(k.axes) && lead.step(k.axes[i].variable) == 1 && k.cost < heavy {
		k.width = widestMove / widest
		if k.cost > light || k.inner != nil && !k.along {
			k.width = min(k.width, 4)
		}
		for k.axes[i].extent%k.width != 0 {
			k.width /= 2
		}
	}
	const enoughBytes = 32 // for each thread to have in flight
	switch {
	case k.cost >= heavy || len(k.axes) == 0:
		k.unroll = 1
	case k.inner != nil && k.width*loaded <= 2*enoughBytes && k.cost <= 2*light:
	case k.width > 1 && (k.cost > light || k.width*loaded >= enoughBytes):
		k.unroll = 1
	case k.width > 2 || loaded >= enoughBytes/2:
		k.unroll = 2
	}
}

// extent returns the steps along an axis, which are chunks along that of the chunks.
func (s *schedule) extent(i int) int {
	if i == s.chunkAxis() {
		return s.axes[i].extent / s.width
	}
	return s.axes[i].extent
}

func (s *schedule) count(from, to int) int {
	n := 1
	for i := from; i < to; i++ {
		n *= s.extent(i)
	}
	return n
}

func ceilPower(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// divide chooses how many threads share a row.
func (s *schedule) divide() {
	// A thread adds at most so many terms in a row, which bounds the rounding error. A row is
	// not worth a second kernel unless a thread would have more than a few.
	const mostTrips, fewTrips, sectorLanes = 256, 8, 8
	useful := ceilPower(arith.CeilDiv(s.length, s.unroll))
	if s.along {
		s.lanes = min(blockThreads, max(useful, min(ceilPower(s.length), sectorLanes)))
	} else {
		wanted := max(enoughBlocks*blockThreads/s.rows, s.length/(s.unroll*mostTrips))
		s.lanes = min(useful, ceilPower(wanted), blockThreads/min(ceilPower(s.rows), warpThreads))
		if s.rows < warpThreads {
			s.lanes = min(useful, blockThreads/ceilPower(s.rows))
		}
	}
	if trips := s.trips(); trips > fewTrips && (s.blocks() < enoughBlocks/2 || trips > mostTrips) {
		s.parts = min(max(min(arith.CeilDiv(2*enoughBlocks, s.blocks()), trips/2), arith.CeilDiv(trips, mostTrips)), math.MaxUint16)
	}
}

// trips returns how often a thread goes round the loop of a reduction.
func (s *schedule) trips() int { return arith.CeilDiv(s.length, s.lanes*s.unroll*s.parts) }

// blocks returns the number of blocks that cover the rows.
func (s *schedule) blocks() int {
	if s.side > 0 {
		return arith.CeilDiv(s.rows, s.side) * arith.CeilDiv(s.length, s.side)
	} else if s.outer == len(s.axes) {
		return arith.CeilDiv(s.rows, blockThreads*s.unroll)
	}
	return arith.CeilDiv(s.rows, blockThreads/s.lanes)
}

// laneBits returns the bits of a thread's index that tell the lanes of a row apart.
func (s *schedule) laneBits() int {
	if s.along {
		return s.lanes - 1
	}
	return blockThreads - blockThreads/s.lanes
}
