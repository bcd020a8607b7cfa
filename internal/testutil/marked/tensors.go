package marked

import "github.com/cugo/cugo/gpu"

//cugo:kernel
func add(dst, a, b gpu.Tensor2[float32]) {
	rows, cols := dst.Shape()
	if p := gpu.GlobalIdx(); p.Y < rows && p.X < cols {
		dst.Set(p.Y, p.X, a.At(p.Y, p.X)+b.At(p.Y, p.X))
	}
}

type tally struct {
	Counts gpu.Tensor1[int32]
	Weight int32
}

//cugo:kernel
func count(into tally, x gpu.Tensor3[int16]) {
	planes, rows, cols := x.Shape()
	if p := gpu.GlobalIdx(); p.Y < rows && p.X < cols {
		for i := range planes {
			gpu.AtomicAdd(into.Counts.Ptr(int(x.At(i, p.Y, p.X))), into.Weight)
		}
	}
}

//cugo:kernel
func diagonal(dst []int64, x []int64, n int) {
	if i := gpu.GlobalIdx().X; i < len(dst) {
		dst[i] = gpu.View2(x, n, n).At(i, i)
	}
}
