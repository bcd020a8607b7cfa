package corpus

import (
	"math"
	"slices"

	"github.com/cugo/cugo/internal/testutil/testenv"
)

// pairs returns every pair of the values, or a sample of them under -short.
func pairs[T any](values ...T) (all []pair[T]) {
	for i, a := range values {
		for j, b := range values {
			if (i+j)%testenv.Size(1, 4) == 0 {
				all = append(all, pair[T]{a, b})
			}
		}
	}
	return all
}

func integerPairs[T integer]() []pair[T] {
	values := []T{0, 1, 2, 3, 4, 5, 6, 7, 10, 13, 15, 16, 31, 32, 33, 63, 64, 65, ^T(0), ^T(1), ^T(6)}
	for _, bit := range []int{7, 8, 15, 16, 31, 32, 63} {
		values = append(values, T(1)<<bit, T(1)<<bit-1, T(1)<<bit+1)
	}
	// The first two are rounded wrongly to a float32 by way of a float64.
	for _, bits := range []uint64{1<<60 + 1<<36 + 1, 1<<63 + 1<<39 + 1, 1<<53 + 1, 1<<24 + 1, 0x9e3779b97f4a7c15} {
		values = append(values, T(bits))
	}
	slices.Sort(values)
	return pairs(slices.Compact(values)...)
}

// signed returns the values with their negatives, both zeros, both infinities and NaN.
func signed[T float](values ...float64) []T {
	all := []T{T(math.NaN())}
	for _, v := range append(values, 0, math.Inf(1)) {
		all = append(all, T(v), T(-v))
	}
	return all
}

func floatPairs[T float]() []pair[T] {
	return pairs(signed[T](
		1, 0.1, 0.5, 0.49999999999999994, 1.5, 2.5, 3, 127.9, 128.5, 255.5, 32768, 65504, 65520, 1+0x1p-23, 1+0x1p-24, 1+0x1p-52,
		0x1p31-128, 0x1p31, 0x1p32-256, 0x1p52+1, 0x1p63, 0x1p64-0x1p40, 0x1p-24, 0x1p-126, 0x1p-1022,
		math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64, math.MaxFloat32, math.MaxFloat64,
	)...)
}

func complexPairs[T complex64 | complex128]() []pair[T] {
	values := []T{0, 1, 1i, 0.1 - 0.7i, -3 + 1e-3i, 1e30 + 1e30i, 1e-30 - 1e-40i, 1.0000001 + 0.9999999i}
	for _, special := range signed[float64](math.MaxFloat64) {
		values = append(values, T(complex(special, 2)), T(complex(0, special)))
	}
	return pairs(values...)
}
