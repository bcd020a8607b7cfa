package writes

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/gpu"
)

// Writes: y
//
//cugo:kernel
func plain(x, y, unused []float32) { y[0] += x[0] }

// Writes:
//
//cugo:kernel
func onlyCopies(x []int, p *[4]int) {
	local := *p
	local[x[0]] = 1
	x = local[:]
	x[1] = 2
}

// Writes: sum
//
//cugo:kernel
func pointers(term, sum *int) { *sum += *term }

// Writes: x y
//
//cugo:kernel
func either(x, y, z []int) {
	if z[0] > 0 {
		x = y
	}
	x[0] = 1
}

// Writes: x y
//
//cugo:kernel
func swapped(x, y, z []int) {
	for range z[0] {
		x[0] = y[0] + 1
		x, y = y, x
	}
}

// Writes: x y
//
//cugo:kernel
func throughMemory(x, y []int, i int) {
	both := [2][]int{x, y}
	both[i][0] = 1
}

// Writes: to cleared
//
//cugo:kernel
func builtins(to, from, cleared []int) {
	copy(to, from)
	clear(cleared)
}

// Writes: reversed encoded
//
//cugo:kernel
func calls(sorted, reversed []int, encoded []byte) {
	at, _ := slices.BinarySearch(sorted, 3)
	slices.Reverse(reversed)
	func() { binary.BigEndian.PutUint32(encoded, uint32(at)) }()
}

// Writes: counts
//
//cugo:kernel
func atomics(bins []uint8, counts []int32) { gpu.AtomicAdd(&counts[bins[0]], 1) }

// Writes: y
//
//cugo:kernel
func vectors(x, y []float32) { gpu.StoreVector(y, 0, gpu.LoadVector[[4]float32](x, 0)) }

// Writes: y
//
//cugo:kernel
func reinterpreted(x, y []uint64) {
	*(*uint32)(unsafe.Add(unsafe.Pointer(&y[0]), 4)) = uint32(x[0])
}

type buffers struct {
	In   []int
	Out  []int
	More [2]*int
}

// Writes: b+24 b+56
//
//cugo:kernel
func fields(b buffers) {
	b.Out[0] = b.In[0]
	*b.More[1] = *b.More[0]
}

// The loops in Trim have several ways back, which once kept the compiler from finishing.
//
// Writes: length
//
//cugo:kernel
func trims(length *int, text []byte, n int) { *length = len(bytes.Trim(text, "abcdéf"[:n])) }
