package gpu

import "github.com/cugo/cugo/half"

// A MatrixA is a thread's share of a 16×16 matrix that its warp holds: the left factor of [MulAdd].
type MatrixA[T Half] struct {
	_     [0]T
	tiles [4]tile
}

// A MatrixB is a thread's share of a matrix of 16 rows and 8 columns that its warp holds: the right
// factor of [MulAdd].
type MatrixB[T Half] struct {
	_     [0]T
	tiles [2]tile
}

// A tile is a thread's share of 8×8 halves: those at positions 0 and 1 of an [Accumulator].
// A MatrixA's tiles go down its rows first, and those of a MatrixB hold its transpose.
type tile = uint32

// An Accumulator is a thread's share of a matrix of 16 rows and 8 columns that its warp holds: the
// sums of [MulAdd]. The zero value is the zero matrix. To apply a function to the matrix, every thread
// applies it to its four elements.
type Accumulator [4]float32

// Position returns the row and the column of the calling thread's element i, from 0 to 3.
func (Accumulator) Position(i int) (row, col int) {
	lane := uint(Lane())
	return int(lane/4) + i/2*8, int(lane%4*2) + i%2
}

// MulAdd returns a·b + c, computed on the tensor cores. It needs compute capability 8.0.
//
// All 32 threads of the warp must make the same call, or the result is arbitrary. The products are
// exact, but the sums are rounded toward zero, in a way that differs between generations of GPU.
func MulAdd[T Half](a MatrixA[T], b MatrixB[T], c Accumulator) Accumulator {
	RequireCapability(8, 0)
	factor := halfType[T]()
	return Asm[Accumulator]("mma.sync.aligned.m16n8k16.row.col.f32."+factor+"."+factor+".f32 "+
		"{$0, $1, $2, $3}, {$4, $5, $6, $7}, {$8, $9}, {$10, $11, $12, $13};", a.tiles, b.tiles, c)
}

// JoinA rounds two accumulators to T and puts them side by side, so that the result of one product
// can be a factor of the next without passing through memory. It needs compute capability 8.0.
func JoinA[T Half](left, right Accumulator) MatrixA[T] {
	RequireCapability(8, 0)
	pair := func(first, second float32) tile {
		return PureAsm[tile]("cvt.rn."+halfType[T]()+"x2.f32 $0, $2, $1;", first, second)
	}
	return MatrixA[T]{tiles: [4]tile{pair(left[0], left[1]), pair(left[2], left[3]), pair(right[0], right[1]), pair(right[2], right[3])}}
}

// halfType returns T's name in PTX.
func halfType[T Half]() string {
	var v T
	if _, ok := any(v).(half.Float16); ok {
		return "f16"
	}
	return "bf16"
}
