package marked

import (
	"errors"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

func load(t *testing.T) (*Kernels, *cuda.Stream) {
	dev, s := cudatest.Open(t)
	k := gputest.Get(LoadKernels(dev))(t)
	t.Cleanup(func() { _ = k.Close() })
	return k, s
}

func holds[T comparable](t *testing.T, s *cuda.Stream, x *tensor.Tensor[T], want ...T) {
	t.Helper()
	if got, err := tensor.Download(s, x); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

var grid = cuda.Cover2D(3, 2, cuda.Dim3{X: 8, Y: 4})

func TestKernelTakesAnyView(t *testing.T) {
	k, s := load(t)
	whole := upload(t, s, make([]float32, 12), 2, 6)
	a, b := upload(t, s, []float32{1, 2, 3, 4, 5, 6}, 3, 2).T(), upload(t, s, []float32{10, 20, 30}, 3).Broadcast(2, 3)
	dst := whole.Slice(1, 1, 6).Step(1, 2)
	if err := errors.Join(k.Add(s, grid, dst, a, b), k.Add(s, grid, dst.Slice(0, 0, 0), a, b)); err != nil {
		t.Fatal(err)
	}
	holds(t, s, whole, 0, 11, 0, 23, 0, 35, 0, 12, 0, 24, 0, 36)

	counts, x := upload(t, s, make([]int32, 6), 3, 2), upload(t, s, []int16{0, 2, 2, 1, 2, 0}, 1, 2, 3).Broadcast(2, 2, 3)
	if err := k.Count(s, grid, tallyArg{counts.Index(1, 1), 5}, x); err != nil {
		t.Fatal(err)
	}
	holds(t, s, counts, 0, 20, 0, 10, 0, 30)
}

func TestEachAxisIsChecked(t *testing.T) {
	k, s := load(t)
	dst, x := upload(t, s, make([]float32, 6), 2, 3), upload(t, s, make([]float32, 6), 2, 3)
	if err := k.Add(s, grid, dst, x, x.Slice(1, 0, 2)); err != nil { // The element that it reaches for is in the buffer.
		t.Fatal(err)
	}
	testenv.WantError(t, s.Synchronize(t.Context()), "index out of range [2] with length 2", "tensors.go:9")
}

func TestLaunchRefuses(t *testing.T) {
	k, s := load(t)
	x, closed := upload(t, s, make([]float32, 6), 2, 3), upload(t, s, make([]float32, 6), 2, 3)
	_ = closed.Close()
	for want, dst := range map[string]any{
		"a tensor of rank 2, and this one has the shape (3)": x.Index(0, 0),
		"it cannot be written":                               x.Index(0, 0).Broadcast(2, 3),
		"closed":                                             closed,
		"axis":                                               x.Index(5, 0),
		"the tensor is nil":                                  (*tensor.Tensor[float32])(nil),
		"not nil":                                            nil,
		"as a *tensor.Tensor[float32], not":                  upload(t, s, []int32{1}, 1, 1),
	} {
		testenv.WantError(t, k.Untyped.Add.Launch(s, grid, dst, x, x), "argument 1", want)
	}
}

func TestViewOfASlice(t *testing.T) {
	k, s := load(t)
	out, in := upload(t, s, make([]int64, 2), 2), upload(t, s, []int64{1, 2, 3, 4}, 4)
	dst, x := gputest.Get(out.Buffer())(t), gputest.Get(in.Buffer())(t)
	for n, want := range map[int]string{3: "too short", 1 << 32: "too short", -1: "negative", 1: "index out of range [1] with length 1"} {
		testenv.WantError(t, errors.Join(k.Diagonal(s, cuda.Linear(2), dst, x, n), s.Synchronize(t.Context())), want)
	}
	if err := k.Diagonal(s, cuda.Linear(2), dst, x, 2); err != nil {
		t.Fatal(err)
	}
	holds(t, s, out, 1, 4)
}

func TestGuardTakesOverTheChecks(t *testing.T) {
	guard := gputest.Get(abi.Read(kernelsPTX))(t).Kernels[0].Guard
	for _, c := range []struct {
		words [7]int64 // of the operands; the destination is a plain 1000×50 matrix
		want  bool
	}{
		{[7]int64{0, 50_000, 50_000, 1000, 50, 50, 1}, true},
		{[7]int64{0, 50_000, 50_000, 1000, 50, 1, 1000}, true},
		{[7]int64{0, 50, 50, 1000, 50, 0, 1}, true},
		{[7]int64{0, 49_000, 49_000, 1000, 49, 49, 1}, false},
		{[7]int64{0, 1 << 32, 1 << 32, 1000, 50, 1 << 22, 1}, false},
	} {
		params, values := [3][7]int64{{0, 50_000, 50_000, 1000, 50, 50, 1}, c.words, c.words}, make([]int64, guard.Size())
		for i, in := range guard.Inputs {
			switch in.Source {
			case abi.Argument:
				values[i] = params[in.Index][in.Offset/8]
			case abi.BlockDim:
				values[i] = [3]int64{32, 8, 1}[in.Index]
			default:
				values[i] = [3]int64{2, 125, 1}[in.Index]
			}
		}
		if got := guard.Holds(values); got != c.want {
			t.Errorf("for %v the guard says %v", c.words, got)
		}
	}
}
