package topk

import (
	"math/bits"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

// Few is the greatest k that the kernel few takes.
const Few = gpu.WarpSize

// few stores the sorted results of one short row in each warp. Lane i holds the i-th lowest key so
// far, and each key that is lower than the k-th is inserted among them.
//
//cugo:kernel
//cugo:block 256
//cugo:instance few[uint8]
//cugo:instance few[uint16]
//cugo:instance few[uint32]
//cugo:instance few[uint64]
func few[W kit.Word](a Args) {
	kit.Hide(&a)
	row, lane, length := kit.GlobalWarp(), int32(kit.Lane()), int32(a.Split.Length)
	if row >= a.Split.Rows {
		return
	}
	in := kit.Array[W](a.In).From(row * a.Split.Length)
	// Until a key takes its place, a lane holds the highest. It is kept apart from a real one by
	// the place -1.
	best, place := ^W(0), int32(-1)
	for start := int32(0); start < length; start += held * gpu.WarpSize {
		var keys [held]W
		for j := range int32(held) {
			keys[j] = kit.Key(a.Order, in.Get(int(min(start+j*gpu.WarpSize+lane, length-1))))
		}
		for j := range int32(held) {
			first, kth := start+j*gpu.WarpSize, gpu.Shuffle(best, a.K-1)
			for lower := gpu.Ballot(first+lane < length && (keys[j] < kth || first == 0)); lower != 0; lower &= lower - 1 {
				from := bits.TrailingZeros32(lower)
				key, previous, previousPlace := gpu.Shuffle(keys[j], from), gpu.ShuffleUp(best, 1), gpu.ShuffleUp(place, 1)
				switch {
				case lane > 0 && (key < previous || previousPlace < 0):
					best, place = previous, previousPlace
				case key < best || place < 0:
					best, place = key, first+int32(from)
				}
			}
		}
	}
	if int(lane) < a.K {
		kit.Array[W](a.Out).Set(row*a.K+int(lane), in.Get(int(place)))
		kit.Array[int](a.OutIndices).Set(row*a.K+int(lane), int(place))
	}
}

// held is how many loads a thread of few has in flight.
const held = 4
