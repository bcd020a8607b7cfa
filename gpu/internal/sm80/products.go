package sm80

import (
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
)

// A matrix is a factor in either layout.
type matrix[T gpu.Half] struct {
	data   []T
	stride int
	layout gpu.Layout
}

// from returns the elements from (row, col) on.
func (m matrix[T]) from(row, col int) []T {
	if m.layout == gpu.ColMajor {
		row, col = col, row
	}
	return m.data[row*m.stride+col:]
}

// staged returns a copy of m in shared memory.
func (m matrix[T]) staged(memory []T) matrix[T] {
	for i := gpu.Lane(); i < len(m.data); i += gpu.WarpSize {
		memory[i] = m.data[i]
	}
	gpu.SyncWarp()
	m.data = memory[:len(m.data)]
	return m
}

// direct does c += a·b for a depth of k, with a warp for each 16×8 elements of c.
//
//cugo:kernel
//cugo:block 32
//cugo:instance DirectHalves=direct[half.Float16]
//cugo:instance DirectBrains=direct[half.BFloat16]
func direct[T gpu.Half](c []float32, stride int, a, b matrix[T], k int) {
	row, col := 16*gpu.BlockIdx().Y, 8*gpu.BlockIdx().X
	sums := gpu.LoadAccumulator(c[row*stride+col:], stride)
	for i := 0; i < k; i += 16 {
		sums = gpu.MulAdd(gpu.LoadA(a.from(row, i), a.stride, a.layout), gpu.LoadB(b.from(i, col), b.stride, b.layout), sums)
	}
	sums.Store(c[row*stride+col:], stride)
}

// staged is direct for small factors, through shared memory and with c's elements taken one by one.
//
//cugo:kernel
//cugo:block 32
//cugo:instance StagedHalves=staged[half.Float16]
//cugo:instance StagedBrains=staged[half.BFloat16]
func staged[T gpu.Half](c []float32, stride int, a, b matrix[T], k int) {
	row, col := 16*gpu.BlockIdx().Y, 8*gpu.BlockIdx().X
	a, b = a.staged(gpu.Shared[[4096]T]()[:]), b.staged(gpu.Shared[[4096]T]()[:])
	var sums gpu.Accumulator
	for i := 0; i < k; i += 16 {
		sums = gpu.MulAdd(gpu.LoadSharedA(a.from(row, i), a.stride, a.layout), gpu.LoadSharedB(b.from(i, col), b.stride, b.layout), sums)
	}
	for i, sum := range sums {
		down, across := sums.Position(i)
		c[(row+down)*stride+col+across] += sum
	}
}

// cube sets c to the third power of a matrix of 16×16.
//
//cugo:kernel
//cugo:block 32
//cugo:instance CubeHalves=cube[half.Float16]
//cugo:instance CubeBrains=cube[half.BFloat16]
func cube[T gpu.Half](c []float32, x []T) {
	a, left, right := gpu.LoadA(x, 16, gpu.RowMajor), gpu.LoadB(x, 16, gpu.RowMajor), gpu.LoadB(x[8:], 16, gpu.RowMajor)
	var zero gpu.Accumulator
	square := gpu.JoinA[T](gpu.MulAdd(a, left, zero), gpu.MulAdd(a, right, zero))
	gpu.MulAdd(square, left, zero).Store(c, 16)
	gpu.MulAdd(square, right, zero).Store(c[8:], 16)
}

// pipelined sets c to a·b, for row-major matrices of n×n. A block of four warps computes 32×32
// elements, and copies the next tiles of a and b while it multiplies the last.
//
//cugo:kernel
//cugo:block 128
func pipelined(c []float32, a, b []half.Float16, n int) {
	const side, stride = 32, 40
	stages := gpu.Shared[[2]struct{ a, b [side * stride]half.Float16 }]()
	t, top, left := gpu.ThreadIdx().X, side*gpu.BlockIdx().Y, side*gpu.BlockIdx().X
	fetch := func(k int) {
		if stage, row, col := &stages[k/side%2], t/4, t%4*8; k < n {
			gpu.CopyAsync((*[8]half.Float16)(stage.a[row*stride+col:]), (*[8]half.Float16)(a[(top+row)*n+k+col:]))
			gpu.CopyAsync((*[8]half.Float16)(stage.b[row*stride+col:]), (*[8]half.Float16)(b[(k+row)*n+left+col:]))
		}
		gpu.CommitCopies()
	}

	var sums [2]gpu.Accumulator
	row, col := t/64*16, t/32%2*16
	fetch(0)
	for k := 0; k < n; k += side {
		fetch(k + side)
		gpu.WaitCopies(1)
		gpu.SyncThreads()
		stage := &stages[k/side%2]
		for i := 0; i < side; i += 16 {
			factor := gpu.LoadSharedA(stage.a[row*stride+i:], stride, gpu.RowMajor)
			for j := range sums {
				sums[j] = gpu.MulAdd(factor, gpu.LoadSharedB(stage.b[i*stride+col+8*j:], stride, gpu.RowMajor), sums[j])
			}
		}
		gpu.SyncThreads()
	}
	for j := range sums {
		sums[j].Store(c[(top+row)*n+left+col+8*j:], n)
	}
}
