package tensor_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/dtype"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

// A mirror is a view with a copy of its whole buffer.
type mirror[T comparable] struct {
	*tensor.Tensor[T]
	buf    *cuda.Buffer[T]
	memory []T
	places []int
}

func newMirror[T comparable](t *testing.T, s *cuda.Stream, rng *rand.Rand, l *tensortest.Host) *mirror[T] {
	n := l.Offset + 3
	for axis, extent := range l.Shape {
		n += extent * l.Strides[axis]
	}
	m := &mirror[T]{memory: make([]T, n)}
	for i := range m.memory {
		bytes := dtype.BytesOf(&m.memory[i])
		for k := range bytes {
			bytes[k] = byte(rng.Uint32())
		}
	}
	m.buf = gt.Get(cuda.Upload(s, m.memory))(t)
	m.Tensor = tensor.Strided(gt.Get(m.buf.Slice(l.Offset, n))(t), l.Shape, l.Strides)
	for _, offset := range offsets(m.Tensor) {
		m.places = append(m.places, l.Offset+offset)
	}
	return m
}

func (m *mirror[T]) elements() (list []T) {
	for _, place := range m.places {
		list = append(list, m.memory[place])
	}
	return list
}

func (m *mirror[T]) holds(t *testing.T, s *cuda.Stream, what string, elements []T) {
	t.Helper()
	for i, place := range m.places {
		m.memory[place] = elements[i]
	}
	if got := gt.Get(cuda.Download(s, m.buf))(t); !slices.Equal(got, m.memory) {
		t.Errorf("%s to %v left the wrong buffer", what, m)
	}
}

func copiesBetweenLayouts[T comparable](t *testing.T) {
	_, s := gt.Open(t)
	rng := rand.New(rand.NewPCG(2, uint64(dtype.SizeOf[T]())))
	for range testenv.Size(60, 6) {
		var shape []int
		for room := 30_000; len(shape) < 6 && rng.IntN(8) > 0; {
			shape = append(shape, min([]int{1, 2, 3, 4, 8, 20, 24, 33, 64, 70, 300}[rng.IntN(11)], room))
			room /= shape[len(shape)-1]
		}
		src, dst := newMirror[T](t, s, rng, tensortest.Scattered(rng, shape...).Repeating(rng)), newMirror[T](t, s, rng, tensortest.Scattered(rng, shape...))
		want := src.elements()
		if got := gt.Get(tensor.Download(s, src.Tensor))(t); !slices.Equal(got, want) {
			t.Errorf("downloaded the wrong elements of %v", src)
		}
		gt.Do(t, tensor.Copy(s, dst.Tensor, src.Tensor))
		dst.holds(t, s, "copying "+src.String(), want)
		slices.Reverse(want)
		gt.Do(t, tensor.UploadTo(s, dst.Tensor, want))
		dst.holds(t, s, "uploading", want)
		gt.Do(t, tensor.Fill(s, dst.Tensor, want[0]))
		dst.holds(t, s, "filling", slices.Repeat(want[:1], len(want)))
		gt.Do(t, src.buf.Close(), dst.buf.Close())
	}
}

func TestCopiesBetweenLayouts(t *testing.T) {
	t.Run("1 byte", copiesBetweenLayouts[uint8])
	t.Run("2 bytes", copiesBetweenLayouts[uint16])
	t.Run("3 bytes", copiesBetweenLayouts[[3]byte])
	t.Run("4 bytes", copiesBetweenLayouts[uint32])
	t.Run("8 bytes", copiesBetweenLayouts[uint64])
	t.Run("12 bytes", copiesBetweenLayouts[[3]uint32])
	t.Run("16 bytes", copiesBetweenLayouts[[2]uint64])
}

func TestCopyRefusesExactlyTheOverlaps(t *testing.T) {
	_, s := gt.Open(t)
	buf := gt.Own(cuda.Upload(s, counting(4000)))(t)
	rng, refused := rand.New(rand.NewPCG(3, 3)), 0
	const tries = 3000
	for range tries {
		shape := []int{1 + rng.IntN(3), 1 + rng.IntN(3), 1 + rng.IntN(3)}
		var views [2]*tensor.Tensor[int32]
		used, overlap := map[int]int{}, false
		for i := range views {
			l, start := tensortest.Scattered(rng, shape...), rng.IntN(30)
			views[i] = tensor.Strided(gt.Get(buf.Slice(start, buf.Len()))(t), shape, l.Strides)
			for _, offset := range offsets(views[i]) {
				used[start+offset]++
				overlap = overlap || used[start+offset] > 1
			}
		}
		if err := tensor.Copy(s, views[0], views[1]); overlap {
			gt.Refused(t, err, cuda.ErrInvalid, "overlaps")
			refused++
		} else if err != nil {
			t.Fatalf("%v from %v: %v", views[0], views[1], err)
		}
	}
	if refused < tries/10 || refused > tries*9/10 {
		t.Errorf("%d of %d overlapped", refused, tries)
	}

	x := gt.Own(tensor.Alloc[int32](s, 300, 2, 400))(t)
	gt.Do(t, tensor.Copy(s, x.Index(1, 0), x.Index(1, 1)), tensor.Copy(s, x.Step(2, 2), x.Slice(2, 1, 400).Step(2, 2)))
	gt.Refused(t, tensor.Fill(s, x.Broadcast(2, 300, 2, 400), 1), cuda.ErrInvalid, "cannot be written")
	gt.Refused(t, tensor.UploadTo(s, tensor.Strided(buf, []int{2, 2}, []int{1, 1}), counting(4)), cuda.ErrInvalid, "tensor.UploadTo", "axes overlap")
	gt.Refused(t, tensor.UploadTo(s, x, counting(4)), cuda.ErrInvalid, "and the slice 4")
	gt.Refused(t, tensor.Copy(s, x.Index(1, 0), x.Index(0, 0)), cuda.ErrInvalid, "(2, 400) does not broadcast to (300, 400)")
}

func TestCopyAndFillInAGraph(t *testing.T) {
	_, s := gt.Open(t)
	row, x := gt.Get(tensor.Upload(s, counting(3), 3))(t), gt.Own(tensor.Alloc[int32](s, 3, 3))(t)
	g := gt.Own(graph.Capture(s, func(s *cuda.Stream) error {
		gt.Do(t, tensor.Copy(s, x, row))
		return tensor.Fill(s, x.Diagonal(0, 1), -7)
	}))(t)
	gt.Do(t, row.Close(), gt.Own(g.Instantiate())(t).Launch(s))
	gt.Holds(t, s, gt.Get(x.Buffer())(t), -7, 1, 2, 0, -7, 2, 0, 1, -7)
}

func TestCopyDoesNotAllocate(t *testing.T) {
	_, s := gt.Open(t)
	x, y := gt.Own(tensor.Alloc[int32](s, 64, 64))(t), gt.Own(tensor.Alloc[int32](s, 64, 64))(t).T()
	gt.NoAllocs(t, func() { gt.Do(t, tensor.Copy(s, x, y)) })
}

func TestTransposeMoreThan32BitsCount(t *testing.T) {
	cudatest.NeedGPU(t, "it moves 5 GiB")
	_, s := gt.Open(t)
	const n = 1<<16 + 9
	line := make([]uint8, n)
	for i := range line {
		line[i] = uint8(i % 251)
	}
	x, y := gt.Own(tensor.Alloc[uint8](s, n, n))(t), gt.Own(tensor.Alloc[uint8](s, n, n))(t)
	gt.Do(t, tensor.Copy(s, x, gt.Own(tensor.Upload(s, line, n))(t)), tensor.Copy(s, y, x.T()))
	for _, view := range []*tensor.Tensor[uint8]{x.Index(0, n-1), y.Index(1, n-1), y.Diagonal(0, 1)} {
		if !slices.Equal(gt.Get(tensor.Download(s, view))(t), line) {
			t.Errorf("%v is wrong", view)
		}
	}
}
