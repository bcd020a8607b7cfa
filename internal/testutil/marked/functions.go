// Package marked tests, from the source to the device, element-wise functions and kernels that take tensors.
package marked

import (
	"math"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
)

//go:generate go run github.com/cugo/cugo/cmd/cugo gen .

// price returns the value of a call option, by the formula of Black and Scholes.
//
//cugo:elementwise
func price(s, k, t float32) float32 {
	const rate, volatility = 0.02, 0.3
	spread := volatility * gpu.Sqrt(t)
	d := (gpu.Log(s/k) + (rate+volatility*volatility/2)*t) / spread
	return s*normal(d) - k*gpu.Exp(-rate*t)*normal(d-spread)
}

func normal(x float32) float32 { return gpu.Erfc(-x/math.Sqrt2) / 2 }

// escape has a loop, and operands of several types.
//
//cugo:elementwise
func escape(c complex64, most int, _ bool) uint8 {
	var z complex64
	for i := range min(most, 200) {
		if z = complex(real(z)*real(z)-imag(z)*imag(z), 2*real(z)*imag(z)) + c; gpu.Abs(real(z)) > 2 {
			return uint8(i)
		}
	}
	return 255
}

var rows = [][]int16{{2, 3, 5}, {-7}, {11, 13}}

// lookUp has tables that lead to each other, an array of its own, and panics.
//
//cugo:elementwise
func lookUp(row, column int8) int16 {
	if row < 0 {
		panic("a `negative` row")
	}
	var sums [4]int16
	for i, n := range rows[row] {
		sums[i+1] = sums[i] + n
	}
	return sums[column]
}

//cugo:elementwise
func twice[T float32 | int64](expr T) T { return 2 * expr }

//cugo:elementwise
//cugo:instance Widened=widen[half.BFloat16]
func widen[T half.Float](x T) float32 { return x.Float32() }
