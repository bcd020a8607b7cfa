package launch_test

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/launch"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestBuffersBecomeSlicesAndPointers(t *testing.T) {
	dev, s := gt.Open(t)
	k, got := load(t, dev, ptxOf(kernelOf[func([]int32, *int32)]())), intercept(t)
	x, empty := gt.Own(cuda.Alloc[int32](s, 5))(t), gt.Own(cuda.Alloc[int32](s, 0))(t)
	pinned, managed := gt.Own(cuda.AllocPinned[int32](dev, 3))(t), gt.Own(cuda.AllocManaged[int32](dev, 2))(t)
	null, unset := cuda.Null[int32](), (*cuda.Buffer[int32])(nil)

	gt.Do(t, k.Launch(s, one, gt.Get(x.Slice(1, 3))(t), x))
	got.wantArgs(t, words(x.Raw()+4, 2, 2), words(x.Raw()))
	gt.Do(t, k.Launch(s, one, pinned, managed))
	got.wantArgs(t, words(pinned.Raw(), 3, 3), words(managed.Raw()))
	for _, args := range [][]any{{null, null}, {nil, nil}, {empty, null}} {
		gt.Do(t, k.Launch(s, one, x, x), k.Launch(s, one, args...))
		got.wantArgs(t, words(0, 0, 0), words(0))
	}
	gt.Refused(t, k.Launch(s, one, x, empty), cuda.ErrInvalid, "argument 2 (b)", "the buffer is empty")
	gt.Refused(t, k.Launch(s, one, x, unset), cuda.ErrInvalid, "argument 2 (b)", "the buffer is nil")
	gt.Refused(t, k.Launch(s, one, unset, x), cuda.ErrInvalid, "argument 1 (a)", "the buffer is nil")
	gt.Do(t, x.Close())
	gt.Refused(t, k.Launch(s, one, x, null), cuda.ErrClosed, "argument 1 (a)")
}

type (
	point struct{ X, Y int32 }
	job   struct {
		Tag  int8
		Rows [2][]float32
		At   point
		Sum  *float64
	}
	jobMirror struct {
		Tag  int8
		Rows [2]*cuda.Buffer[float32]
		At   point
		Sum  *cuda.Buffer[float64]
	}
	only       struct{ X []float32 }
	onlyMirror struct{ X *cuda.Buffer[float32] } // An interface holds it as it would the pointer.
)

func TestStructsAndTheirMirrors(t *testing.T) {
	dev, s := gt.Open(t)
	k, got := load(t, dev, ptxOf(kernelOf[func(job, only, point, struct{}, [3]uint8, bool)]())), intercept(t)
	x, sum := gt.Own(cuda.Alloc[float32](s, 7))(t), gt.Own(cuda.Alloc[float64](s, 1))(t)
	run := func() error {
		return k.Launch(s, one, jobMirror{9, [2]*cuda.Buffer[float32]{cuda.Null[float32](), x}, point{1, 2}, sum}, onlyMirror{x}, point{3, 4}, struct{}{}, [3]uint8{5, 6, 7}, true)
	}
	for range 2 { // The second time, the types are known.
		gt.Do(t, run())
		got.wantArgs(t, words(9, 0, 0, 0, x.Raw(), 7, 7, 2<<32|1, sum.Raw()), words(x.Raw(), 7, 7), words(4<<32|3), []byte{0}, []byte{5, 6, 7}, []byte{1})
	}
	gt.Do(t, x.Close())
	gt.Refused(t, run(), cuda.ErrClosed, "argument 1 (a): for .Rows[1]")
}

func refuses[F any](t *testing.T, s *cuda.Stream, arg any, text string) {
	t.Helper()
	k := load(t, s.Device(), ptxOf(kernelOf[F]()))
	gt.Refused(t, k.Launch(s, one, arg), cuda.ErrInvalid, "kernel scale[float32]: argument 1 (a): ", text)
}

func TestWrongTypesAreRefused(t *testing.T) {
	dev, s := gt.Open(t)
	floats := cuda.Null[float32]()
	refuses[func(float32)](t, s, 2, "takes float32, not int")
	refuses[func(int)](t, s, int64(2), "takes int, not int64")
	refuses[func(int32)](t, s, uint32(2), "takes int32, not uint32")
	refuses[func(int)](t, s, nil, "takes int, not nil")
	refuses[func(uintptr)](t, s, floats, "takes uintptr, not *cuda.Buffer[float32]")
	refuses[func(half.BFloat16)](t, s, half.Float16{}, "takes half.BFloat16, not half.Float16")
	refuses[func([]half.BFloat16)](t, s, cuda.Null[half.Float16](), "takes []half.BFloat16, as a *cuda.Buffer[half.BFloat16], not *cuda.Buffer[half.Float16]")
	refuses[func([]int32)](t, s, floats, "takes []int32, as a *cuda.Buffer[int32], not *cuda.Buffer[float32]")
	refuses[func([]int32)](t, s, []int32{1}, "is Go memory")
	refuses[func(*int32)](t, s, new(int32), "not *int32")
	refuses[func(point)](t, s, struct{ X, Y float32 }{}, "takes launch_test.point, not struct")
	refuses[func([2]int32)](t, s, [4]int16{}, "takes [2]int32, not [4]int16")
	refuses[func(job)](t, s, onlyMirror{}, "a *cuda.Buffer for each slice or pointer, not launch_test.onlyMirror")
	refuses[func(job)](t, s, job{}, "for .Rows[0], the kernel takes []float32, as a *cuda.Buffer[float32], not []float32")
	type original = point
	{
		type point struct{ X, Y int64 }
		refuses[func(original)](t, s, point{}, "the type has changed: run go generate")
	}

	k := load(t, dev, ptxOf(kernelOf[func(float32, []point)]()))
	gt.Refused(t, k.Launch(s, one), cuda.ErrInvalid, "takes 2 arguments, (a float32, b []launch_test.point), and got 0")
	type celsius float32
	gt.Do(t, k.Launch(s, one, celsius(1), cuda.Null[struct{ A, B int32 }]()))
}

func TestOnlyWrittenBuffersOrderStreams(t *testing.T) {
	dev, s := gt.Open(t)
	described := kernelOf[func(job)]()
	described.Params[0].Writes = []int{32} // Rows[1]
	k, helpers, side := load(t, dev, ptxOf(described)), gt.Load(t, dev), gt.Own(dev.NewStream())(t)
	read, written := gt.Own(cuda.Upload(s, []float32{1}))(t), gt.Own(cuda.Upload(s, []float32{2}))(t)
	gt.Holds(t, side, read, 1)
	release := helpers.Block(t, s)
	gt.Do(t, k.Launch(s, one, jobMirror{Rows: [2]*cuda.Buffer[float32]{read, written}, Sum: cuda.Null[float64]()}))
	gt.Holds(t, side, read, 1)

	copied := gt.Own(dev.NewEvent())(t)
	gt.Do(t, cuda.Copy(side, gt.Own(cuda.Alloc[float32](side, 1))(t), written), copied.Record(side))
	if gt.Get(copied.Done())(t) {
		t.Error("a copy did not wait for the kernel that writes its source")
	}
	release()
}

func TestAProgramPassesRawBytes(t *testing.T) {
	_, s := gt.Open(t)
	described := kernelOf[func(only)]()
	described.Guard = lengthCoversGrid(8)
	program, got := &launch.Program{PTX: string(ptxOf(described))}, intercept(t)
	run := func(threads int, arg []byte) error {
		return (*core.Stream)(s).Submit("test", func(op *core.Op) error {
			return program.Launch(op, described.Symbol, launch.Dim3{X: 1}, threads, launch.Bytes(arg))
		})
	}
	for threads, fast := range map[int]bool{3: true, 4: false} {
		gt.Do(t, run(threads, words(0x100, 3, 3)))
		if got.wantArgs(t, words(0x100, 3, 3)); got.fast != fast {
			t.Errorf("with %d threads, fast is %t", threads, got.fast)
		}
	}
	gt.Refused(t, run(1, words(0x100)), cuda.ErrInvalid, "it has 8 bytes, but the parameter has 24")
}

// launcher returns a launch that takes every step there is for a Go kernel.
func launcher(t testing.TB) func() {
	dev, s := gt.Open(t)
	described := kernelOf[func([]float32, job, float32, int)]()
	described.Guard, described.Panics, described.Block = lengthCoversGrid(8), true, [3]int{256, 1, 1}
	k := load(t, dev, ptxOf(described))
	x, sum := gt.Own(cuda.Alloc[float32](s, 256))(t), gt.Own(cuda.Alloc[float64](s, 1))(t)
	return func() {
		if err := k.Launch(s, cuda.Linear(256), x, jobMirror{9, [2]*cuda.Buffer[float32]{x, x}, point{1, 2}, sum}, float32(x.Len()), 1000*x.Len()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestALaunchAllocatesNothing(t *testing.T) { gt.NoAllocsInLaunches(t, launcher(t)) }

// BenchmarkChecks times all of a launch but the driver's part.
func BenchmarkChecks(b *testing.B) {
	run := launcher(b)
	gt.SkipLaunches(b)
	for b.Loop() {
		run()
	}
}
