package mathtest

import "github.com/cugo/cugo/gpu"

//go:generate go tool cugo gen .

// apply computes the function that has the given place in the order of [Each].
//
//cugo:kernel
func apply(which int32, out, xs, ys []float32) {
	i := gpu.GlobalIdx().X
	if i >= len(out) {
		return
	}
	x, y := xs[i], ys[i]
	var result float32
	var place int32
	Each(func(_ string, f Func) {
		if place == which {
			result = f(x, y)
		}
		place++
	})
	out[i] = result
}
