// Package kernels has what a language model runs for each token. Package llm has checked every operand,
// so the kernels take addresses.
package kernels

import (
	_ "embed"
	"math"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

//go:generate go tool cugo gen --images-only .

// PTX is the kernels, compiled.
//
//go:embed kernels.ptx
var PTX string

// A chunk is what a thread loads at once.
type chunk [4]uint32

// ChunkSize is the bytes in a chunk, and what its address must be a multiple of.
const ChunkSize = 16

func loadChunk(at kit.Address) chunk {
	gpu.RequireCapability(8, 0) // It has instructions for bfloat16.
	return gpu.Asm[chunk]("ld.global.v4.b32 {$0, $1, $2, $3}, [$4];", at)
}

// An octet is eight neighbouring elements, which make a chunk in bfloat16.
type octet [8]float32

func (c chunk) widen() (o octet) {
	for i, word := range c {
		o[2*i], o[2*i+1] = halves(word)
	}
	return o
}

// halves returns the two bfloat16 in a word.
func halves(word uint32) (low, high float32) {
	return math.Float32frombits(word << 16), math.Float32frombits(word &^ 0xffff)
}

func narrow(v float32) half.BFloat16 { return half.From[half.BFloat16](float64(v)) }

// across combines the values of the lanes whose numbers differ only in the bits from first up to end.
// Both are powers of two, and every lane makes the call.
func across[T any](v T, first, end uint32, combine func(a, b T) T) T {
	for bit := first; bit < end; bit *= 2 {
		v = combine(v, gpu.ShuffleXor(v, int(bit)))
	}
	return v
}

func add(a, b float32) float32 { return a + b }

var _, _, _, _, _, _ = multiply16, multiply8, multiply4, settle, attend, combine // Package llm launches them by their names.
