package sm75

import (
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/half"
)

type float16 = half.Float16

// reverseVectors turns each thread's vector around on its way through shared memory.
//
//cugo:kernel
//cugo:instance ReverseBytes=reverseVectors[[16]uint8, uint8]
//cugo:instance ReverseHalves=reverseVectors[[2]float16, float16]
//cugo:instance ReversePairs=reverseVectors[[2]int32, int32]
//cugo:instance ReverseFloats=reverseVectors[[4]float32, float32]
//cugo:instance ReverseDoubles=reverseVectors[[2]float64, float64]
func reverseVectors[V gpu.Vector[T], T any](dst, src []T, from, to int) {
	var reversed V
	staged, i := gpu.Shared[[64 * 16]T]()[:], gpu.ThreadIdx().X*len(reversed)
	gpu.StoreVector(staged, i, gpu.LoadVector[V](src, from+i))
	v := gpu.LoadVector[V](staged, i)
	for j := range len(v) {
		reversed[j] = v[len(v)-1-j]
	}
	gpu.StoreVector(dst, to+i, reversed)
}

type assembled struct {
	sum   [2]uint32
	equal bool
	bits  float32
}

// assemble passes each kind of operand and result through PTX.
//
//cugo:kernel
func assemble(out *assembled, a, b [2]uint32, x float32) {
	out.sum = gpu.PureAsm[[2]uint32]("add.cc.u32 $0, $2, $4; addc.u32 $1, $3, $5;", a, b)
	out.equal = gpu.PureAsm[bool]("setp.eq.and.u32 $0, $1, $2:const, $3;", a[1], 5, x > 0)
	gpu.Asm[struct{}]("{ .reg .f32 $$twice; add.f32 $$twice, $1, $1; st$0:global.f32 [$0:at], $$twice; }", &out.bits, x)
}

// The kernel report passes these to Printf.
const reportFormat = "%d %5d|%-4x|%X %o %c %t %s %v %8.3f %e %g %v%%\n"

//cugo:kernel
func report(n int, small int8, x float32) {
	gpu.Printf(reportFormat, n, small, uint16(n), uint64(n), uint8(small), 'g', n > 0, "text", small, x, float64(x), x, uint32(n))
}

// collatz takes one step from n, and goes on until it has reached 1.
//
//cugo:kernel
func collatz(more graph.ConditionalHandle, n, steps *int) {
	if *n%2 == 0 {
		*n /= 2
	} else {
		*n = 3**n + 1
	}
	if *steps++; *n == 1 || *steps == 1000 {
		gpu.SetCondition(more, 0)
	}
}
