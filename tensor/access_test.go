package tensor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/tensor"
)

// rawCopy is a binding as a package outside the module would write it.
func rawCopy(s *cuda.Stream, dst, src *tensor.Tensor[int32]) error {
	return s.Do(func(raw libcuda.CUstream) error {
		to, _ := dst.Buffer() // Do has refused a tensor that has none.
		from, _ := src.Buffer()
		return libcuda.MemcpyAsync(to.Raw(), from.Raw(), uintptr(4*from.Len()), raw)
	}, tensor.Writes(dst), tensor.Reads(src))
}

func TestABindingDeclaresItsTensors(t *testing.T) {
	dev, s := gt.Open(t)
	k, other := gt.Load(t, dev), gt.Own(dev.NewStream())(t)
	x := gt.Own(tensor.Upload(s, make([]int32, 6), 3, 2))(t)
	rowIs := func(s *cuda.Stream, i int, want int32) {
		t.Helper()
		if got := gt.Get(tensor.Download(s, x.Index(0, i)))(t); !slices.Equal(got, []int32{want, want}) {
			t.Errorf("row %d is %v, want %d", i, got, want)
		}
	}
	gt.Do(t, k.Delay(s, 30*time.Millisecond), tensor.Fill(s, x.Index(0, 0), 5), rawCopy(other, x.Index(0, 1), x.Index(0, 0)))
	rowIs(s, 1, 5)

	release := k.Block(t, s) // The rows differ, and both only read the first.
	gt.Do(t, rawCopy(s, x.Index(0, 1), x.Index(0, 0)), rawCopy(other, x.Index(0, 2), x.Index(0, 0)))
	rowIs(other, 2, 5)
	release()

	gt.Refused(t, rawCopy(s, x.Index(0, 0).Broadcast(2, 2), x), cuda.ErrInvalid, "cannot be written")
	gt.Refused(t, rawCopy(s, x, x.Index(0, 9)), cuda.ErrInvalid, "out of range")
	gt.Refused(t, rawCopy(s, nil, x), cuda.ErrInvalid, "tensor")
	if tensor.Overlap(x.Index(1, 0), x.Index(1, 1)) || !tensor.Overlap(x.Index(1, 0), x.Index(0, 1)) || tensor.Overlap(x, x.Index(0, 9)) {
		t.Error("only the column and the row overlap")
	}
}

func TestAFunctionReturnsAViewThatOwnsItsMemory(t *testing.T) {
	dev, s := gt.Open(t)
	before := gt.Used(t, dev)
	transposed := func(shape ...int) *tensor.Tensor[int32] {
		scope := s.NewScope()
		defer scope.Close()
		x := gt.Get(tensor.Upload(scope.Stream(), []int32{1, 2, 3, 4, 5, 6}, 6))(t)
		y := gt.Get(tensor.Clone(scope.Stream(), x))(t)
		defer y.Close()
		return y.Reshape(shape...).T().Own()
	}
	y := transposed(2, 3)
	if got := gt.Get(tensor.Download(s, y))(t); !slices.Equal(got, []int32{1, 4, 2, 5, 3, 6}) {
		t.Errorf("got %v", got)
	}
	gt.Do(t, y.Close())
	testenv.WantError(t, transposed(4, 4).Err(), "do not make the shape")
	if used := gt.Used(t, dev); used != before {
		t.Errorf("%d bytes remain", used-before)
	}
}

func TestAScopeStopsAtABadShape(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(tensor.Upload(s, []int32{1}))(t)
	for _, fail := range []func(*cuda.Stream) error{
		func(s *cuda.Stream) error { return gt.Err(tensor.Alloc[int32](s, -1)) },
		func(s *cuda.Stream) error { return gt.Err(tensor.Upload(s, []int32{1}, 2)) },
		func(s *cuda.Stream) error { return tensor.UploadTo(s, x, nil) },
		func(s *cuda.Stream) error { return gt.Err(tensor.Download(s, x.Index(0, 0))) },
	} {
		scope := gt.Own(s.NewScope(), nil)(t)
		err := fail(scope.Stream())
		gt.Refused(t, tensor.Fill(scope.Stream(), x, 2), err)
	}
}
