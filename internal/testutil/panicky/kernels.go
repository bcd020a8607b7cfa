package panicky

import "github.com/cugo/cugo/gpu"

//go:generate go tool cugo gen .

//cugo:kernel
//cugo:instance mark[int32]
func mark[T int32 | int64](x []T, from int) {
	set(x, from+gpu.GlobalIdx().X)
}

//cugo:kernel
func markAt(x []int32, from *int32) {
	set(x, int(*from)+gpu.GlobalIdx().X)
}

func set[T int32 | int64](x []T, i int) {
	x[i] = 1
}
