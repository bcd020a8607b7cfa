package random

import (
	"math"

	"github.com/cugo/cugo/gpu"
)

// These use the method of Box and Muller. They have their own logarithm, sine and cosine, which
// need no special cases and none of the hardware's approximations.

// Normal32 returns a standard normal number, whose magnitude is below 6.8.
//
//cugo:elementwise
//cugo:nofuse
func Normal32(seed, counter uint64, index int64) float32 {
	x, y := pair32(philox(seed, counter, uint64(index)>>2).half(index&2 != 0))
	return choose(index&1 != 0, x, y)
}

// Normal64 returns a standard normal number, whose magnitude is below 9.5.
//
//cugo:elementwise
//cugo:nofuse
func Normal64(seed, counter uint64, index int64) float64 {
	x, y := pair64(bits128(seed, counter, int64(uint64(index)>>1)))
	return choose(index&1 != 0, x, y)
}

// NormalComplex64 returns two normal parts, each with the variance ½.
//
//cugo:elementwise
//cugo:nofuse
func NormalComplex64(seed, counter uint64, index int64) complex64 {
	x, y := pair32(bits64(seed, counter, index))
	return complex(x*(math.Sqrt2/2), y*(math.Sqrt2/2))
}

// NormalComplex128 returns two normal parts, each with the variance ½.
//
//cugo:elementwise
//cugo:nofuse
func NormalComplex128(seed, counter uint64, index int64) complex128 {
	x, y := pair64(bits128(seed, counter, index))
	return complex(x*(math.Sqrt2/2), y*(math.Sqrt2/2))
}

// pair32 returns two independent normal numbers. The angle is in [-π/4, π/4], and its two lowest
// bits reflect the point into the other quarters of the circle.
func pair32(distance, direction uint32) (x, y float32) {
	const sqrtHalf, exponent = 0x3f3504f3, 0xff80_0000
	u := math.Float32bits(gpu.FMA(float32(distance), 0x1p-32, 0x1p-33)) // in (0, 1]
	e := (u - sqrtHalf) & exponent
	f := math.Float32frombits(u-e) - 1
	log := f * series32(f, 1, -0.49999988, 0.33333325, -0.2500161, 0.20002013, -0.1660843, 0.14180596, -0.132475, 0.12914729, -0.0762317)
	radius := gpu.Sqrt(gpu.FMA(float32(int32(e)), -2*math.Ln2*0x1p-23, -2*log))
	radius = math.Float32frombits(math.Float32bits(radius) ^ direction<<31)

	angle := float32(int32(direction)) * (math.Pi / 4 * 0x1p-31)
	sin := angle * series32(angle*angle, 1, -0.16666654, 0.008332104, -1.9507471e-4)
	cos := series32(angle*angle, 1, -0.5, 0.041666646, -0.0013887294, 2.4429422e-5)
	return radius * choose(direction&2 != 0, cos, sin), radius * choose(direction&2 != 0, sin, cos)
}

// pair64 is like [pair32], with Taylor's series.
func pair64(distance, direction uint64) (x, y float64) {
	const sqrtHalf, exponent = 0x3fe6a09e667f3bcd, 0xfff << 52
	u := math.Float64bits(math.FMA(float64(distance), 0x1p-64, 0x1p-65))
	e := (u - sqrtHalf) & exponent
	m := math.Float64frombits(u - e)
	s := (m - 1) / (m + 1)
	halfLog := s * series64(s*s, 1, 1./3, 1./5, 1./7, 1./9, 1./11, 1./13, 1./15, 1./17, 1./19)
	radius := math.Sqrt(math.FMA(float64(int64(e)), -2*math.Ln2*0x1p-52, -4*halfLog))
	radius = math.Float64frombits(math.Float64bits(radius) ^ direction<<63)

	angle := float64(int64(direction)) * (math.Pi / 4 * 0x1p-63)
	sin := angle * series64(angle*angle, 1, -1./6, 1./120, -1./5040, 1./362880, -1./39916800, 1./6227020800, -1./1307674368000)
	cos := series64(angle*angle, 1, -1./2, 1./24, -1./720, 1./40320, -1./3628800, 1./479001600, -1./87178291200, 1./20922789888000)
	return radius * choose(direction&2 != 0, cos, sin), radius * choose(direction&2 != 0, sin, cos)
}

func series32(x float32, coefficients ...float32) float32 { return series(gpu.FMA, x, coefficients) }
func series64(x float64, coefficients ...float64) float64 { return series(math.FMA, x, coefficients) }

// series evaluates a polynomial whose lowest coefficient comes first.
func series[T float32 | float64](fma func(x, y, z T) T, x T, coefficients []T) T {
	sum := coefficients[len(coefficients)-1]
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = fma(sum, x, coefficients[i])
	}
	return sum
}
