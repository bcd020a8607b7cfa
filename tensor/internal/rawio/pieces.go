package rawio

import (
	"iter"
	"slices"
	"sync"

	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A buffer is the host memory of one call. A checkpoint is hundreds of calls, so they share a pool.
type buffer [4 << 20]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// pieceBytes is the most that a piece has. Only tests change it.
var pieceBytes = len(buffer{})

// A piece is a block of a tensor whose elements follow one another in row-major order. It has one
// position along each of the first axes, a range along the next, and the whole of the others.
type piece struct {
	at       []int
	from, to int
}

// cut returns the view of t that p stands for.
func cut[T any](t *tensor.Tensor[T], p piece) *tensor.Tensor[T] {
	if t.Rank() == 0 {
		return t
	}
	for _, i := range p.at {
		t = t.Index(0, i)
	}
	return t.Slice(0, p.from, p.to)
}

func count(shape []int) int { return (&strided.Layout{Shape: shape}).Len() }

// pieces yields the pieces of a checked shape in order, each with host memory for its
// elements. That memory is the same each time.
func pieces[T any](shape []int) iter.Seq2[piece, []T] {
	return func(yield func(piece, []T) bool) {
		total := count(shape)
		if total == 0 {
			return
		}
		b := buffers.Get().(*buffer)
		defer buffers.Put(b)
		host := elementsOf[T](b, min(total, pieceBytes/dtype.SizeOf[T]()))
		if len(shape) == 0 {
			yield(piece{}, host)
			return
		}
		axis, inner := 0, total/shape[0]
		for inner > len(host) {
			axis++
			inner /= shape[axis]
		}
		extent, step := shape[axis], len(host)/inner
		for outer := range count(shape[:axis]) {
			at := position(outer, shape[:axis])
			for from := 0; from < extent; from += step {
				to := min(from+step, extent)
				if !yield(piece{at, from, to}, host[:(to-from)*inner]) {
					return
				}
			}
		}
	}
}

// position returns the indices of a shape's element number i.
func position(i int, shape []int) []int {
	at := make([]int, len(shape))
	for axis, extent := range slices.Backward(shape) {
		at[axis], i = i%extent, i/extent
	}
	return at
}
