package cuda_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sim"
)

func count[T int32 | float32](n int) []T {
	data := make([]T, n)
	for i := range data {
		data[i] = T(i)
	}
	return data
}

func TestRoundTrip(t *testing.T) {
	_, s := gt.Open(t)
	for _, n := range []int{0, 1, 16 << 10, 16<<10 + 1, words, words + 1, 3*words - 1, 20*words + 5} {
		data := count[int32](n)
		x := gt.Own(cuda.Upload(s, data))(t)
		clear(data)
		gt.Holds(t, s, x, count[int32](n)...)
	}
	type particle struct {
		Position [3]float32
		Alive    bool
	}
	gt.Holds(t, s, gt.Own(cuda.Upload(s, []particle{{Alive: true}, {Position: [3]float32{1, 2, 3}}}))(t),
		particle{Alive: true}, particle{Position: [3]float32{1, 2, 3}})
}

func TestUploadIsFinishedWithTheSlice(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	pinned := gt.Own(cuda.AllocPinned[int32](dev, words))(t)
	release := k.Block(t, s)
	var bufs []*cuda.Buffer[int32]
	for _, data := range [][]int32{make([]int32, words), pinned.Data()} {
		copy(data, count[int32](words))
		bufs = append(bufs, gt.Own(cuda.Upload(s, data))(t))
		clear(data)
	}
	release()
	for _, x := range bufs {
		gt.Holds(t, s, x, count[int32](words)...)
	}
}

func TestCopiesGoOnWhenABlockedStreamHasAllTheStaging(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	other := gt.Own(dev.NewStream())(t)
	big, small := count[int32](24*words), count[int32](words)
	x := gt.Own(cuda.Alloc[int32](s, len(big)))(t)
	release := k.Block(t, s)
	copied := make(chan error)
	go func() { copied <- cuda.Copy(s, x, cuda.Host(big)) }()
	time.Sleep(500 * time.Millisecond)
	gt.Holds(t, other, gt.Own(cuda.Upload(other, small))(t), small...)
	release()
	gt.Do(t, <-copied)
	gt.Holds(t, s, x, big...)
}

func TestKernelsNeverSeeStaleData(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x, wrong := gt.Own(cuda.Alloc[int32](s, words))(t), gt.Own(cuda.Upload(s, []int32{0}))(t)
	data := [][]int32{slices.Repeat([]int32{-1}, words), slices.Repeat([]int32{-2}, words)}
	check := func(x *cuda.Buffer[int32], want int32) error {
		return k.CountOther.Launch(s, cuda.Linear(words), x, want, int32(words), wrong)
	}
	rounds := int32(1000)
	if sim.Enabled() {
		rounds = 4 // Each takes a thousand times as long.
	}
	for i := range rounds {
		fresh := gt.Get(cuda.Upload(s, data[i%2]))(t)
		gt.Do(t, check(fresh, -1-i%2), fresh.Close(), cuda.Fill(s, x, i), check(x, i))
	}
	gt.Holds(t, s, wrong, 0)
}

func TestSizesPast31Bits(t *testing.T) {
	cudatest.NeedGPU(t, "it takes 4 GiB and four billion threads")
	dev, s := gt.Open(t)
	increment := gt.Get(gt.Load(t, dev).Kernel("increment_bytes"))(t)
	const n = 1<<32 + 10
	x := gt.Own(cuda.Alloc[byte](s, n))(t)
	part := func(i, j int) *cuda.Buffer[byte] { return gt.Get(x.Slice(i, j))(t) }
	gt.Do(t, cuda.Fill(s, x, 1), cuda.Fill(s, part(n/2-1, n/2), 5), cuda.Copy(s, part(n/2, n), part(0, n/2)),
		increment.Launch(s, cuda.Linear(n), x, n))
	gt.Holds(t, s, part(0, 2), 2, 2)
	gt.Holds(t, s, part(n-2, n), 2, 6)
}

func TestBadSizesAndTypes(t *testing.T) {
	dev, s := gt.Open(t)
	x := gt.Own(cuda.Alloc[int32](s, 4))(t)
	type node struct{ Next *int }
	for want, err := range map[string]error{
		"-1 is negative":           gt.Err(cuda.Alloc[int32](s, -1)),
		"-2 is negative":           gt.Err(cuda.AllocPinned[int32](dev, -2)),
		"8 bytes overflows":        gt.Err(cuda.Alloc[int64](s, 1<<61+1)),
		"1 bytes overflows":        gt.Err(cuda.AllocManaged[byte](dev, math.MaxInt)),
		"field Next":               gt.Err(cuda.Alloc[node](s, 1)),
		"string":                   gt.Err(cuda.Upload(s, []string{"a"})),
		"no size":                  gt.Err(cuda.Alloc[struct{}](s, 1)),
		"[-1:2] is out of range":   gt.Err(x.Slice(-1, 2)),
		"[3:2] is out of range":    gt.Err(x.Slice(3, 2)),
		"[0:5] is out of range":    gt.Err(x.Slice(0, 5)),
		"4 elements and the sourc": cuda.Copy(s, x, cuda.Host([]int32{1})),
		"overlap":                  cuda.Copy(s, gt.Get(x.Slice(0, 3))(t), gt.Get(x.Slice(1, 4))(t)),
		"both ends":                cuda.Copy(s, cuda.Host([]int32{1}), cuda.Host([]int32{1})),
		"cannot reach a Go slice":  cuda.Fill(s, cuda.Host([]int32{1}), 0),
		"too few":                  cuda.Copy2D(s, x, 3, cuda.Host(count[int32](4)), 0, 2, 2),
		"source has 16 bytes":      cuda.Copy3D(s, cuda.Host(count[int32](9)), cuda.Pitch{}, x, cuda.Pitch{Row: 1 << 30, Plane: 1 << 62}, 1, 1, 5),
		"row pitch 1":              cuda.Copy2D(s, x, 1, x, 0, 2, 2),
		"plane pitch 5":            cuda.Copy3D(s, x, cuda.Pitch{Row: 2, Plane: 5}, x, cuda.Pitch{}, 1, 1, 1),
		"1×-1×1 is negative":       cuda.Copy2D(s, x, 0, x, 0, 1, -1),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
}

func checkFill[T comparable](t *testing.T, s *cuda.Stream, value T) {
	t.Helper()
	var zero T
	for _, n := range []int{0, 1, 2, 1001} {
		x := gt.Own(cuda.Upload(s, make([]T, n+2)))(t)
		gt.Do(t, cuda.Fill(s, gt.Get(x.Slice(1, n+1))(t), value))
		gt.Holds(t, s, x, slices.Concat([]T{zero}, slices.Repeat([]T{value}, n), []T{zero})...)
	}
}

func TestFill(t *testing.T) {
	_, s := gt.Open(t)
	checkFill(t, s, int8(-3))
	checkFill(t, s, uint16(0x1234))
	checkFill(t, s, float32(1.5))
	checkFill(t, s, int64(-1))
	checkFill(t, s, math.Pi)
	checkFill(t, s, complex(1, -2))
	checkFill(t, s, [3]byte{1, 2, 3})
	checkFill(t, s, [4]byte{1, 2, 3, 4})
	checkFill(t, s, [3]uint16{1, 2, 3})
}

// eachMemory runs test with a maker of each kind of memory.
func eachMemory(t *testing.T, s *cuda.Stream, test func(kind string, with func([]int32) cuda.Memory[int32])) {
	filled := func(m cuda.Memory[int32], data []int32) cuda.Memory[int32] {
		gt.Do(t, cuda.Copy(s, m, cuda.Host(data)))
		return m
	}
	test("device", func(data []int32) cuda.Memory[int32] { return gt.Own(cuda.Upload(s, data))(t) })
	test("pinned", func(data []int32) cuda.Memory[int32] {
		return filled(gt.Own(cuda.AllocPinned[int32](s.Device(), len(data)))(t), data)
	})
	test("managed", func(data []int32) cuda.Memory[int32] {
		return filled(gt.Own(cuda.AllocManaged[int32](s.Device(), len(data)))(t), data)
	})
	test("slice", cuda.Host[int32])
}

func TestCopiesBetweenEveryKindOfMemory(t *testing.T) {
	_, s := gt.Open(t)
	// A 3×2×2 box goes from a 5×4×3 array to a 4×3×2 one.
	want3D := make([]int32, 24)
	for i := range 12 {
		x, y, z := i%3, i/3%2, i/6
		want3D[z*12+y*4+x] = int32(z*20 + y*5 + x)
	}
	eachMemory(t, s, func(dstKind string, newDst func([]int32) cuda.Memory[int32]) {
		eachMemory(t, s, func(srcKind string, newSrc func([]int32) cuda.Memory[int32]) {
			if dstKind == "slice" && srcKind == "slice" {
				return
			}
			src := newSrc(count[int32](60))
			check := func(want []int32, copyTo func(cuda.Memory[int32]) error) {
				got := make([]int32, len(want))
				dst := newDst(got)
				if gt.Do(t, copyTo(dst)); dstKind != "slice" {
					got = gt.Get(cuda.Download(s, dst))(t)
				}
				if !slices.Equal(got, want) {
					t.Errorf("%s to %s: got %v, want %v", srcKind, dstKind, got, want)
				}
			}
			check(count[int32](60), func(dst cuda.Memory[int32]) error { return cuda.Copy(s, dst, src) })
			check([]int32{0, 1, 0, 5, 6, 0, 10, 11}, func(dst cuda.Memory[int32]) error { return cuda.Copy2D(s, dst, 3, src, 5, 2, 3) })
			check([]int32{0}, func(dst cuda.Memory[int32]) error { return cuda.Copy2D(s, dst, 3, src, 5, 2, 0) })
			check(want3D, func(dst cuda.Memory[int32]) error {
				return cuda.Copy3D(s, dst, cuda.Pitch{Row: 4, Plane: 12}, src, cuda.Pitch{Row: 5, Plane: 20}, 3, 2, 2)
			})
		})
	})
}

func TestPinnedMemory(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	p := gt.Own(cuda.AllocPinned[int32](dev, 4))(t)
	tail := gt.Get(p.Slice(2, 4))(t)
	tail.Data()[1] = 10
	gt.Do(t, cuda.Fill(s, gt.Get(p.Slice(0, 1))(t), 9), k.Add.Launch(s, cuda.Linear(2), tail, int32(1), int32(2)), s.Synchronize(t.Context()))
	if want := []int32{9, 0, 1, 11}; !slices.Equal(p.Data(), want) || tail.Raw() != p.Raw()+8 {
		t.Errorf("got %v, want %v", p.Data(), want)
	}
	if gt.Do(t, p.Close()); p.Data() != nil || gt.Own(cuda.AllocPinned[int32](dev, 0))(t).Len() != 0 {
		t.Error("closed or empty memory has data")
	}
}

func TestManagedMemory(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	m := gt.Own(cuda.AllocManaged[int32](dev, 3))(t)
	gt.Do(t, m.Access(func(data []int32) error { copy(data, []int32{1, 2, 3}); return nil }), m.Prefetch(s),
		k.Add.Launch(s, cuda.Linear(3), m.Buffer(), int32(10), int32(3)), m.PrefetchToHost(s), s.Synchronize(t.Context()))
	gt.Do(t, gt.Get(m.Slice(1, 3))(t).Access(func(data []int32) error {
		gt.Do(t, m.Close()) // The slice stays valid until this returns.
		core.Reap()
		if !slices.Equal(data, []int32{12, 13}) {
			t.Errorf("got %v", data)
		}
		return nil
	}))
	gt.Refused(t, m.Access(func([]int32) error { return nil }), cuda.ErrClosed)
}

func TestCast(t *testing.T) {
	_, s := gt.Open(t)
	x := gt.Own(cuda.Upload(s, []uint16{1, 2, 3, 4}))(t)
	pairs := gt.Get(cuda.Cast[uint32](x))(t)
	gt.Holds(t, s, pairs, 2<<16|1, 4<<16|3)
	gt.Refused(t, gt.Err(cuda.Cast[[3]byte](x)), cuda.ErrInvalid, "cuda.Cast", "8 bytes")
	gt.Refused(t, gt.Err(cuda.Cast[uint32](gt.Get(x.Slice(1, 3))(t))), cuda.ErrInvalid, "aligned uint32")
	gt.Refused(t, gt.Err(cuda.Cast[string](x)), cuda.ErrInvalid, "string")
	gt.Refused(t, gt.Err(cuda.Cast[byte, int](nil)), cuda.ErrInvalid)
	gt.Do(t, x.Close())
	gt.Refused(t, gt.Err(cuda.Download(s, pairs)), cuda.ErrClosed)
}

func TestSmallUploadsDoNotWait(t *testing.T) {
	dev, s := gt.Open(t)
	k, other := gt.Load(t, dev), gt.Own(dev.NewStream())(t)
	want := count[int32](300_000)
	x, y := gt.Own(cuda.Alloc[int32](s, len(want)))(t), gt.Own(cuda.Alloc[int32](other, len(want)))(t)
	release := k.Block(t, s)
	for i, n := 0, 1; i < len(want); i, n = i+n, n*7%3001 {
		end := min(i+n, len(want))
		part := slices.Clone(want[i:end])
		gt.Do(t, cuda.Copy(s, gt.Get(x.Slice(i, end))(t), cuda.Host(part)), cuda.Copy(other, gt.Get(y.Slice(i, end))(t), cuda.Host(part)))
		clear(part)
		gt.Holds(t, other, gt.Get(y.Slice(i, end))(t), want[i:end]...)
	}
	release()
	gt.Holds(t, s, x, want...)
}

func TestLargeCopiesAtOnce(t *testing.T) {
	dev, _ := gt.Open(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	var running sync.WaitGroup
	for i := range 4 {
		s := gt.Own(dev.NewStream())(t)
		running.Go(func() {
			want := count[int32](5*(i+1)*words + i)[i:]
			x, err := cuda.Upload(s, want)
			got, downloadErr := cuda.Download(s, x)
			if err := errors.Join(err, downloadErr, x.Close()); err != nil || !slices.Equal(got, want) {
				t.Errorf("copy %d is wrong: %v", i, err)
			}
		})
	}
	running.Wait()
}

func TestTrimEmptiesThePool(t *testing.T) {
	const size = 256 << 20
	dev, s := gt.Open(t)
	reserved := func() int {
		gt.Do(t, dev.Synchronize(t.Context()), dev.Trim())
		return gt.Get(dev.MemoryInfo())(t).Reserved
	}
	before := reserved()
	for name, free := range map[string]func(x *cuda.Buffer[byte], made *cuda.Stream) error{
		"on an open stream":       func(x *cuda.Buffer[byte], _ *cuda.Stream) error { return x.Close() },
		"before its stream's end": func(x *cuda.Buffer[byte], made *cuda.Stream) error { return errors.Join(x.Close(), made.Close()) },
		"after its stream's end":  func(x *cuda.Buffer[byte], made *cuda.Stream) error { return errors.Join(made.Close(), x.Close()) },
		"on two streams":          func(x *cuda.Buffer[byte], _ *cuda.Stream) error { return errors.Join(cuda.Fill(s, x, 1), x.Close()) },
	} {
		made := gt.Own(dev.NewStream())(t)
		gt.Do(t, free(gt.Get(cuda.Alloc[byte](made, size))(t), made))
		if after := reserved(); after >= before+size/2 {
			t.Errorf("with a buffer closed %s, the pool has grown from %d to %d bytes", name, before, after)
			before = after
		}
	}
}

func TestASliceOfPinnedMemoryIsReadBeforeTheCopyReturns(t *testing.T) {
	dev, s := gt.Open(t)
	p, x := gt.Own(cuda.AllocPinned[int32](dev, 2))(t), gt.Own(cuda.Alloc[int32](s, 2))(t)
	time.AfterFunc(50*time.Millisecond, gt.Load(t, dev).Block(t, s))
	copy(p.Data(), []int32{1, 2})
	gt.Do(t, cuda.Copy(s, x, cuda.Host(p.Data())))
	clear(p.Data())
	gt.Holds(t, s, x, 1, 2)
}

func TestACopyThatOverlapsIsRefused(t *testing.T) {
	dev, s := gt.Open(t)
	x := gt.Own(cuda.Upload(s, count[int32](16)))(t)
	from := func(i int) *cuda.Buffer[int32] { return gt.Get(x.Slice(i, 16))(t) }
	pinned := gt.Own(cuda.AllocPinned[int32](dev, 4))(t)
	for _, err := range []error{
		cuda.Copy2D(s, from(1), 4, x, 4, 2, 4), cuda.Copy2D(s, from(4), 4, x, 4, 4, 3), cuda.Copy2D(s, from(2), 3, x, 4, 2, 3),
		cuda.Copy3D(s, from(7), cuda.Pitch{Row: 2, Plane: 4}, x, cuda.Pitch{Row: 2, Plane: 8}, 2, 1, 2),
		cuda.Copy(s, cuda.Host(pinned.Data()[1:]), gt.Get(pinned.Slice(0, 3))(t)),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, "overlap")
	}
	gt.Do(t, cuda.Copy2D(s, from(2), 4, x, 4, 2, 2)) // The columns interleave.
	gt.Holds(t, s, x, 0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15)
}
