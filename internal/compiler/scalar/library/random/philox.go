// Package random has counter-based random numbers. Each is a function of a seed, a counter and an
// index, and has the same bits on every device and on the host.
//
// The functions do not branch, and neighbouring indices take their bits from one block of Philox.
// A kernel that computes aligned neighbours in one thread thus computes that block once.
package random

import (
	"math/bits"

	"github.com/cugo/cugo/gpu"
)

// A block is 128 random bits.
type block [4]uint32

// philox is Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon and others.
// Its key is the seed, and its counter has the block's number in the low words.
func philox(seed, counter, number uint64) block {
	s := state{block{uint32(number), uint32(number >> 32), uint32(counter), uint32(counter >> 32)}, uint32(seed), uint32(seed >> 32)}
	return s.round().round().round().round().round().round().round().round().round().round().block
}

type state struct {
	block      block
	key0, key1 uint32
}

func (s state) round() state {
	a, b := multiply(s.block[0], 0xD2511F53), multiply(s.block[2], 0xCD9E8D57)
	return state{block{b.high ^ s.block[1] ^ s.key0, b.low, a.high ^ s.block[3] ^ s.key1, a.low}, s.key0 + 0x9E3779B9, s.key1 + 0xBB67AE85}
}

type product struct{ low, high uint32 }

// multiply is one instruction, where a product of uint64s would be two.
func multiply(x, y uint32) product {
	if gpu.OnDevice() {
		return gpu.PureAsm[product]("{ .reg .b64 p; mul.wide.u32 p, $2, $3; mov.b64 {$0, $1}, p; }", x, y)
	}
	high, low := bits.Mul32(x, y)
	return product{low, high}
}

// choose is a selection, whose operands have both been computed.
func choose[T any](second bool, x, y T) T {
	if second {
		return y
	}
	return x
}

// half returns the first two words of a block, or the second two.
func (b block) half(second bool) (low, high uint32) {
	return choose(second, b[0], b[2]), choose(second, b[1], b[3])
}

func join(low, high uint32) uint64 { return uint64(high)<<32 | uint64(low) }

// bits32 returns the word of an index, of which four share a block.
func bits32(seed, counter uint64, index int64) uint32 {
	even, odd := philox(seed, counter, uint64(index)>>2).half(index&2 != 0)
	return choose(index&1 != 0, even, odd)
}

// bits64 returns the words of an index, of which two share a block.
func bits64(seed, counter uint64, index int64) (low, high uint32) {
	return philox(seed, counter, uint64(index)>>1).half(index&1 != 0)
}

// bits128 returns the whole block of an index.
func bits128(seed, counter uint64, index int64) (low, high uint64) {
	b := philox(seed, counter, uint64(index))
	return join(b[0], b[1]), join(b[2], b[3])
}
