// Package sm90 has kernels that test the parts of package gpu that need compute capability 9.0.
package sm90

import (
	"time"

	"github.com/cugo/cugo/gpu"
)

//go:generate go tool cugo gen .

// increment sets dst to one more than src, reversed. It lets the next kernel start long before that,
// so only the wait keeps a chain of them in order.
//
//cugo:kernel
func increment(dst, src []int32) {
	gpu.LaunchDependents()
	gpu.WaitForDependencies()
	i := gpu.GlobalIdx().X
	v := src[len(src)-1-i]
	gpu.Sleep(20 * time.Microsecond)
	dst[i] = v + 1
}
