package sm75

import "github.com/cugo/cugo/gpu"

// An affine is the function x·mul + add. Composing them is associative, and not commutative.
type affine struct{ mul, add uint32 }

func compose(f, g affine) affine { return affine{f.mul * g.mul, f.add*g.mul + g.add} }

// A prefixes holds what a group of threads makes of its values.
type prefixes[T any] struct{ inclusive, exclusive, total T }

type compositions struct {
	warp, block       prefixes[affine]
	total, afterStart affine // as the block's scans give them
}

// compositionRounds combines one row of x after another, with no barrier of its own.
//
//cugo:kernel
func compositionRounds(out []compositions, x []affine, present []bool, start affine) {
	if !present[rank()] {
		return
	}
	for i := rank(); i < len(x); i += len(present) {
		v, r := x[i], &out[i]
		r.warp = prefixes[affine]{gpu.WarpInclusiveScan(v, compose), gpu.WarpExclusiveScan(v, start, compose), gpu.WarpReduce(v, compose)}
		r.block.total = gpu.BlockReduce(v, compose)
		r.block.inclusive, r.total = gpu.BlockInclusiveScan(v, compose)
		r.block.exclusive, r.afterStart = gpu.BlockExclusiveScan(v, start, compose)
	}
}

//cugo:kernel
//cugo:instance SumBytes=sums[int8]
//cugo:instance SumComplex=sums[complex64]
func sums[T gpu.Number](out [][2]prefixes[T], x []T) {
	v, warp, block := x[rank()], &out[rank()][0], &out[rank()][1]
	*warp = prefixes[T]{gpu.WarpInclusiveSum(v), gpu.WarpExclusiveSum(v), gpu.WarpSum(v)}
	block.inclusive, _ = gpu.BlockInclusiveSum(v)
	block.exclusive, _ = gpu.BlockExclusiveSum(v)
	block.total = gpu.BlockSum(v)
}

//cugo:kernel
//cugo:instance ExtremeFloats=extremes[float32]
//cugo:instance ExtremeInts=extremes[int]
func extremes[T gpu.Real](out [][4]T, x []T) {
	v := x[rank()]
	out[rank()] = [4]T{gpu.WarpMin(v), gpu.WarpMax(v), gpu.BlockMin(v), gpu.BlockMax(v)}
}

// sumOfSquares tempts the compiler to fuse a product into the first step of a sum.
//
//cugo:kernel
func sumOfSquares(x []float32) { x[rank()] = gpu.WarpSum(x[rank()] * x[rank()]) }

// dot adds the product of x and y to total.
//
//cugo:kernel
func dot(total *float32, x, y []float32) {
	var sum float32
	for i := gpu.GlobalIdx().X; i < len(x); i += gpu.GlobalDim().X {
		sum += x[i] * y[i]
	}
	if sum = gpu.BlockSum(sum); gpu.ThreadIdx().X == 0 {
		gpu.AtomicAdd(total, sum)
	}
}
