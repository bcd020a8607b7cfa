package random

import (
	"math"
	"slices"
	"testing"

	"github.com/cugo/cugo/half"
)

// These are among the known answers of the authors' library, Random123.
func TestPhilox(t *testing.T) {
	for _, c := range []struct {
		seed, counter, number uint64
		want                  block
	}{
		{0, 0, 0, block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
		{math.MaxUint64, math.MaxUint64, math.MaxUint64, block{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
		{0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88, block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
	} {
		if got := philox(c.seed, c.counter, c.number); got != c.want {
			t.Errorf("philox(%#x, %#x, %#x) = %#x, want %#x", c.seed, c.counter, c.number, got, c.want)
		}
	}
}

// Each function maps its numbers to [0, 1], where they must pass the test of Kolmogorov and
// Smirnov, and neighbours must be uncorrelated.
func TestDistributions(t *testing.T) {
	const n, seed, counter = 20_000, 7, 3
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	for name, f := range map[string]func(i int64) float64{
		"Uniform32":         func(i int64) float64 { return float64(Uniform32(seed, counter, i)) },
		"Uniform64":         func(i int64) float64 { return Uniform64(seed, counter, i) },
		"UniformHalf":       func(i int64) float64 { return float64(UniformHalf[half.BFloat16](seed, counter, i).Float32()) },
		"UniformComplex64":  func(i int64) float64 { return float64(imag(UniformComplex64(seed, counter, i))) },
		"UniformComplex128": func(i int64) float64 { return imag(UniformComplex128(seed, counter, i)) },
		"Normal32":          func(i int64) float64 { return normal(float64(Normal32(seed, counter, i))) },
		"Normal64":          func(i int64) float64 { return normal(Normal64(seed, counter, i)) },
		"NormalComplex64":   func(i int64) float64 { return normal(math.Sqrt2 * float64(real(NormalComplex64(seed, counter, i)))) },
		"NormalComplex128":  func(i int64) float64 { return normal(math.Sqrt2 * imag(NormalComplex128(seed, counter, i))) },
		"Integer32":         func(i int64) float64 { return float64(Integer32[int32](seed, counter, i, -400, 600)+400) / 1000 },
		"Integer32, all":    func(i int64) float64 { return float64(Integer32[uint32](seed, counter, i, 5, 5)) / (1 << 32) },
		"Integer64":         func(i int64) float64 { return float64(Integer64[uint64](seed, counter, i, 0, 3<<62)) / (3 << 62) },
		"Integer64, all":    func(i int64) float64 { return float64(Integer64[uint64](seed, counter, i, 0, 0)) / (1 << 64) },
	} {
		samples, correlation, distance := make([]float64, n), 0.0, 0.0
		for i := range samples {
			samples[i] = f(int64(i))
			correlation += 12 * (samples[i] - 0.5) * (f(int64(i^1)) - 0.5) / n
		}
		slices.Sort(samples)
		for i, x := range samples {
			distance = max(distance, math.Abs(x-float64(i)/n))
		}
		if samples[0] < 0 || samples[n-1] >= 1 || !(distance < 2.2/math.Sqrt(n)) || math.Abs(correlation) > 5/math.Sqrt(n) {
			t.Errorf("%s: from %v to %v, at a distance of %v, with a correlation of %v", name, samples[0], samples[n-1], distance, correlation)
		}
	}
}

func TestPairsLieOnTheirCircles(t *testing.T) {
	for _, distance := range []uint64{0, 1 << 40, 1 << 62, 0xb504f333 << 32, 3 << 62, math.MaxUint64} {
		for _, direction := range []uint64{0, 1<<63 - 1, 1 << 63, 0x3000_0002_0000_0002} {
			x, y := pair64(distance, direction)
			if want := -2 * math.Log((float64(distance)+0.5)/(1<<64)); !(math.Abs(x*x+y*y-want) <= 2e-15*want) {
				t.Errorf("pair64(%#x, %#x) has the square %v, want %v", distance, direction, x*x+y*y, want)
			}
			a, b := pair32(uint32(distance>>32), uint32(direction>>32))
			if want := -2 * math.Log((float64(float32(distance>>32))+0.5)/(1<<32)); !(math.Abs(float64(a*a+b*b)-want) <= 1e-6*max(want, 1)) {
				t.Errorf("pair32(%#x, %#x) has the square %v, want %v", distance>>32, direction>>32, a*a+b*b, want)
			}
		}
	}
}
