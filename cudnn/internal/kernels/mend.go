package kernels

import (
	"math"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

// Heads has a contiguous vector of 16-bit floats for each item or page, head and position.
type Heads struct {
	Data    kit.Address
	Strides [3]int
}

func (h Heads) at(item, head, position int) kit.Array[uint16] {
	return kit.Array[uint16](h.Data).From(item*h.Strides[0] + head*h.Strides[1] + position*h.Strides[2])
}

// An Attention is a call that cuDNN has just made.
type Attention struct {
	Lengths
	Out, Q, K, V    Heads
	Heads, Group    int // A key head serves a group of heads.
	Size, ValueSize int
	Table           kit.Address // as listPages has left it, or 0
	Width, PageSize int
	Scale           float32
	IsBFloat        bool
}

// Threads returns how many the kernel mend can use.
func (a *Attention) Threads() int { return a.Batch * a.Heads * a.Queries.Most * gpu.WarpSize }

func (a *Attention) load(vector kit.Array[uint16], i int) float32 {
	if a.IsBFloat {
		return half.BFloat16{Bits: vector.Get(i)}.Float32()
	}
	return half.Float16{Bits: vector.Get(i)}.Float32()
}

func (a *Attention) store(vector kit.Array[uint16], i int, value float32) {
	if a.IsBFloat {
		vector.Set(i, half.From[half.BFloat16](float64(value)).Bits)
	} else {
		vector.Set(i, half.From[half.Float16](float64(value)).Bits)
	}
}

// cached returns a key or a value.
func (a *Attention) cached(h Heads, item, head, position int) kit.Array[uint16] {
	if a.Table != 0 {
		column, inPage := kit.Divide(position, a.PageSize)
		item, position = int(kit.Array[int32](a.Table).Get(item*a.Width+column)), inPage
	}
	keyHead, _ := kit.Divide(head, a.Group)
	return h.at(item, keyHead, position)
}

// mend computes again each result that is not finite, with a warp for each query. cuDNN gives the values in the
// padding a weight of 0, which makes a NaN of any that is not finite.
//
//cugo:kernel
//cugo:block 256
func mend(a Attention) {
	kit.Hide(&a)
	for thread := range kit.Share(a.Threads()) {
		rest, position := kit.Divide(thread/gpu.WarpSize, a.Queries.Most)
		item, head := kit.Divide(rest, a.Heads)
		queries, keys := a.at(item)
		if a.Causal != 0 {
			keys -= queries - 1 - position
		}
		out := a.Out.at(item, head, position)
		for first := 0; first < a.ValueSize && position < queries; first += gpu.WarpSize {
			column := first + int(kit.Lane())
			isSpoilt := column < a.ValueSize && a.load(out, column)*0 != 0
			if !gpu.WarpAny(isSpoilt) {
				continue
			}
			if value := a.attend(item, head, position, keys, min(column, a.ValueSize-1)); isSpoilt {
				a.store(out, column, value)
			}
		}
	}
}

// attend returns one element of a query's result. The lanes of a warp have the same query, and share its scores.
func (a *Attention) attend(item, head, position, keys, column int) float32 {
	query, greatest, total, sum := a.Q.at(item, head, position), float32(-math.MaxFloat32), float32(0), float32(0)
	for first := 0; first < keys; first += gpu.WarpSize {
		key, score := a.cached(a.K, item, head, min(first+int(kit.Lane()), keys-1)), float32(0)
		for i := range a.Size {
			score += a.load(query, i) * a.load(key, i)
		}
		score *= a.Scale
		raised := max(greatest, gpu.WarpMax(score))
		shrink, weight := gpu.Exp(greatest-raised), gpu.Exp(score-raised)
		greatest, total, sum = raised, total*shrink, sum*shrink
		for lane := range min(gpu.WarpSize, keys-first) {
			w := gpu.Shuffle(weight, lane)
			total, sum = total+w, sum+w*a.load(a.cached(a.V, item, head, first+lane), column)
		}
	}
	return sum / total
}
