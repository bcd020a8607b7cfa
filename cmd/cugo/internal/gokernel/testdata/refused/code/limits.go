package code

import "github.com/cugo/cugo/gpu"

// want 6: muchShared has 52000 bytes from gpu.Shared … take the rest from gpu.DynamicShared
//
//cugo:kernel
func muchShared(out []float32) { out[0] = gpu.Shared[[13000]float32]()[int(out[1])] }

// want 6: each thread of muchLocal has 560000 bytes of variables … pass a slice to work in
//
//cugo:kernel
func muchLocal(out []int) {
	var all [70000]int
	all[out[0]]++
	out[1] = all[out[2]]
}

// want 6: largeParameter has 40024 bytes of parameters … pass a slice or a pointer
//
//cugo:kernel
func largeParameter(out []int, table [5000]int) { out[0] = table[out[1]] }

// want 51: shared memory holds only numbers … keep indices in place of pointers
//
//cugo:kernel
func sharesPointers(out []int) { *gpu.Shared[*int]() = &out[0] }

// want 39: gpu.Printf … %s cannot print a value of
//
//cugo:kernel
func badFormat(out []int) { gpu.Printf("%s", out[0]) }

// want 47: inline PTX … $1: there are only 0 results
//
//cugo:kernel
func badOperand(out []int) { gpu.Asm[struct{}]("add.s64 $0, $0, $1;", out[0]) }

//cugo:kernel
func localAtomic(out []int32) {
	var sum int32
	// want 15: this needs a pointer into a buffer or into shared memory, and it may get one to a variable of the thread … in gpu.atomic[int32], at … in gpu.AtomicAdd[int32], at … in localAtomic, at
	gpu.AtomicAdd(&sum, 1)
	out[0] = sum
}
