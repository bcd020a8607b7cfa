package single

import (
	"math"

	"github.com/cugo/cugo/half"
)

const third = 1.0 / 3

func blend[T float32 | float64](a, b T) T { return a*third + b*(1-third) }

//cugo:kernel
func single(x []float32, h []half.Float16, z []complex64, n int, u uint64) {
	v := x[0]*0.1 + 2
	v = v/3 - math.Pi*x[1]
	v = max(min(v, 1e10), -0.5) + float32(n) + float32(u)
	if v > 0.7 {
		v++
	}
	x[int(v)] = blend(v, h[0].Float32())
	z[0] += complex(v, 0.1)

	// These give the same bits as the float32 instructions, as Go's own compiler knows.
	x[2] = float32(math.Sqrt(float64(v)))
	x[3] = float32(math.Abs(float64(v)))
}
