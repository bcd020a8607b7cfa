package gpu_test

import (
	"fmt"
	"math"

	"github.com/cugo/cugo/gpu"
)

// The old value of a counter gives each thread a place of its own in a list. A helper like keep runs
// in a kernel and on the CPU alike.
func ExampleAtomicAdd() {
	keep := func(list []float32, count *int32, v float32) {
		if v > 0 {
			list[gpu.AtomicAdd(count, 1)] = v
		}
	}

	var count int32
	list := make([]float32, 4)
	for _, v := range []float32{3, -1, 0, 5} {
		keep(list, &count, v)
	}
	fmt.Println(list[:count])
	// Output: [3 5]
}

func ExampleAtomicMax() {
	peak := math.Inf(-1)
	gpu.AtomicMax(&peak, 2.5)
	gpu.AtomicMax(&peak, 1)
	fmt.Println(peak)
	gpu.AtomicMax(&peak, math.NaN())
	fmt.Println(peak)
	// Output:
	// 2.5
	// NaN
}

// Any number of threads can insert into this hash set at once. A slot of 0 is empty.
func ExampleRelaxedCompareAndSwap() {
	insert := func(slots []uint32, key uint32) (added bool) {
		for i := range slots {
			found := gpu.RelaxedCompareAndSwap(&slots[(int(key)+i)%len(slots)], 0, key)
			if found == 0 || found == key {
				return found == 0
			}
		}
		panic("the set is full")
	}

	slots := make([]uint32, 4)
	fmt.Println(insert(slots, 5), insert(slots, 9), insert(slots, 5), slots)
	// Output: true true false [0 5 9 0]
}

// Each thread doubles four elements, with one load and one store. In a kernel, thread would be
// gpu.GlobalIdx().X.
func ExampleLoadVector() {
	double := func(x []float32, thread int) {
		v := gpu.LoadVector[[4]float32](x, 4*thread)
		for i := range v {
			v[i] *= 2
		}
		gpu.StoreVector(x, 4*thread, v)
	}

	x := []float32{1, 2, 3, 4, 5, 6, 7, 8}
	double(x, 1)
	fmt.Println(x)
	// Output: [1 2 3 4 10 12 14 16]
}
