package gpu

// Shuffle returns the v of the given lane, counted modulo [WarpSize].
//
// Every thread of the warp that has not returned must make the call. What comes from a lane
// that has returned, or that lies beyond the block's end, is arbitrary. T may have up to 64 bytes,
// which take an instruction for every four, and may hold no pointers or slices.
func Shuffle[T any](v T, lane int) T { return shuffle("idx", "31", v, lane) }

// ShuffleUp returns the v of the lane that is delta below the caller's, or the caller's own v if
// that would be below 0. Delta counts modulo [WarpSize]. The rules of [Shuffle] hold.
func ShuffleUp[T any](v T, delta int) T { return shuffle("up", "0", v, delta) }

// ShuffleDown returns the v of the lane that is delta above the caller's, or the caller's own v if
// that would be above 31. Delta counts modulo [WarpSize]. The rules of [Shuffle] hold.
func ShuffleDown[T any](v T, delta int) T { return shuffle("down", "31", v, delta) }

// ShuffleXor returns the v of lane Lane()^mask, counted modulo [WarpSize]. The rules of [Shuffle] hold.
func ShuffleXor[T any](v T, mask int) T { return shuffle("bfly", "31", v, mask) }

// shuffle moves v a word at a time. The bound is the furthest lane that the mode may read.
func shuffle[T any](mode, bound string, v T, n int) T {
	var from, to struct {
		_     [0]T // for its alignment
		words [16]uint32
	}
	if sizeOf[T]() > 4*len(from.words) {
		refuse("a value that passes between threads may have at most 64 bytes")
	}
	*pointerTo[T](&from) = v
	for i := range (sizeOf[T]() + 3) / 4 {
		to.words[i] = Asm[uint32]("shfl.sync."+mode+".b32 $0, $1, $2, "+bound+", "+wholeWarp+";", from.words[i], uint32(n)%WarpSize)
	}
	return *pointerTo[T](&to)
}
