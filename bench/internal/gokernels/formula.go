package gokernels

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// A Body is a mass at a point.
type Body struct{ X, Y, Z, Mass float32 }

// A Vector is an acceleration.
type Vector struct{ X, Y, Z float32 }

// Softening is added to each squared distance, so that no body pulls infinitely hard.
const Softening = 0.01

// nBody computes how all the bodies together accelerate each one.
//
//cugo:kernel
func nBody(accelerations []Vector, bodies []Body) {
	i := gpu.GlobalIdx().X
	if i >= len(bodies) {
		return
	}
	self := bodies[i]
	var a Vector
	for _, other := range bodies {
		dx, dy, dz := other.X-self.X, other.Y-self.Y, other.Z-self.Z
		inverse := gpu.Rsqrt(dx*dx + dy*dy + dz*dz + Softening)
		pull := other.Mass * inverse * inverse * inverse
		a.X += dx * pull
		a.Y += dy * pull
		a.Z += dz * pull
	}
	accelerations[i] = a
}

// blackScholes prices European options.
//
//cugo:kernel
func blackScholes(calls, puts, spots, strikes, years []float32, rate, volatility float32) {
	i := gpu.GlobalIdx().X
	if i >= len(calls) {
		return
	}
	spot, strike, t := spots[i], strikes[i], years[i]
	spread := volatility * gpu.Sqrt(t)
	d1 := (gpu.Log(spot/strike) + (rate+0.5*volatility*volatility)*t) / spread
	n1, n2 := normal(d1), normal(d1-spread)
	discounted := strike * gpu.Exp(-rate*t)
	calls[i] = spot*n1 - discounted*n2
	puts[i] = discounted*(1-n2) - spot*(1-n1)
}

// normal is the standard normal distribution function.
func normal(x float32) float32 { return 0.5 * gpu.Erfc(-x*(1/math.Sqrt2)) }

// dampedWave computes a formula in float64, with the standard library's functions.
//
//cugo:kernel
func dampedWave(y, x []float64, decay, frequency float64) {
	if i := gpu.GlobalIdx().X; i < len(y) {
		t := x[i]
		y[i] = math.Exp(-decay*t)*math.Sin(frequency*t) + math.Log(1+t)
	}
}

// softmax turns each row of in into probabilities, with a warp for each row.
//
//cugo:kernel
func softmax(out, in []float32, rows, cols int) {
	row, lane := gpu.GlobalIdx().X/gpu.WarpSize, gpu.ThreadIdx().X%gpu.WarpSize
	if row >= rows {
		return
	}
	src, dst := in[row*cols:(row+1)*cols], out[row*cols:(row+1)*cols]
	peak := gpu.Inf(-1)
	for i := lane; i < len(src); i += gpu.WarpSize {
		peak = max(peak, src[i])
	}
	for mask := gpu.WarpSize / 2; mask > 0; mask /= 2 {
		peak = max(peak, gpu.ShuffleXor(peak, mask))
	}
	var total float32
	for i := lane; i < len(src); i += gpu.WarpSize {
		total += gpu.Exp(src[i] - peak)
	}
	for mask := gpu.WarpSize / 2; mask > 0; mask /= 2 {
		total += gpu.ShuffleXor(total, mask)
	}
	for i := lane; i < len(src); i += gpu.WarpSize {
		dst[i] = gpu.Exp(src[i]-peak) / total
	}
}
