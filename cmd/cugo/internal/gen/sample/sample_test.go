package sample

import (
	"math"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestMain(m *testing.M) { gt.Main(m) }

var once, twice = cuda.LaunchConfig{}, cuda.Blocks(1, 2)

func open(t *testing.T) (*Kernels, *cuda.Stream) {
	dev, s := gt.Open(t)
	return gt.Own(LoadKernels(dev))(t), s
}

func upload[T any](t *testing.T, s *cuda.Stream, data ...T) *cuda.Buffer[T] {
	return gt.Own(cuda.Upload(s, data))(t)
}

func TestNumbers(t *testing.T) {
	k, s := open(t)
	out := upload(t, s, make([]float64, 15)...)
	gt.Do(t, k.Numbers(s, once, out, true, 'a', -128, 255, -32768, 65535, math.MinInt32, math.MaxUint32, -1<<50, 1<<63, 1.5, 1e300, PhaseLiquid, SignNegative))
	gt.Holds(t, s, out, 1, 'a', -128, 255, -32768, 65535, math.MinInt32, math.MaxUint32, -1<<50, 1<<63, 1.5, 1e300, 7, -1, 100)
}

func TestKernelsThatFailedToLoad(t *testing.T) {
	_, s := gt.Open(t)
	k, _ := LoadKernels(nil)
	gt.Refused(t, k.Numbers(s, once, nil, true, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), cuda.ErrInvalid)
	gt.Do(t, k.Close())
}

func TestHalvesAndVectors(t *testing.T) {
	k, s := open(t)
	out, h := upload(t, s, make([]float32, 9)...), half.From[half.Float16]
	gt.Do(t, k.Vectors(s, once, out, h(1.5), half.From[half.BFloat16](-2), [2]half.Float16{h(0), h(3)}, [3]float32{2: 4}, [4]byte{3: 5}, [3]uint32{1: 6}, 7i,
		upload(t, s, [2]int32{}, [2]int32{8}), upload(t, s, [3]float32{}, [3]float32{2: 9})))
	gt.Holds(t, s, out, 1.5, -2, 3, 4, 5, 6, 7, 8, 9)
}

func TestStructsByValueAndByPointer(t *testing.T) {
	k, s := open(t)
	particle := func(n int) Particle {
		x := float32(n)
		return Particle{Tag: byte(n), Mass: float64(2 * n), Velocity: [4]float32{3: 3 * x}, Cell: [2][3]int16{1: {2: int16(4 * n)}}, Radius: 5 * x}
	}
	awake := func(p Particle) Particle {
		p.Phase, p.Alive = PhaseLiquid, true
		return p
	}
	particles := upload(t, s, particle(1), particle(2))
	gt.Do(t, k.PhysicsNudge(s, twice, particles, awake(particle(10))))
	gt.Holds(t, s, particles, awake(particle(11)), awake(particle(12)))

	size := upload[int32](t, s, 0)
	gt.Do(t, k.PhysicsSizeOf(s, once, size, upload(t, s, Untouched{First: 1, Second: 2}), cuda.Null[byte]()))
	gt.Holds(t, s, size, int32(unsafe.Sizeof(Untouched{})))
}

func TestPointersInStructs(t *testing.T) {
	k, s := open(t)
	out, first, rest, last := upload[float32](t, s, 0), upload[float32](t, s, 1, 2), upload[float32](t, s, 10, 20, 30), upload[float32](t, s, 100)
	gt.Do(t, k.Sum(s, once, out, SpanFloat{Data: first, Size: 2}, upload(t, s, SpanFloatInMemory{Data: rest.Raw(), Size: 3}), upload[libcuda.CUdeviceptr](t, s, last.Raw())), first.Close())
	gt.Holds(t, s, out, 163)
	gt.Refused(t, k.Sum(s, once, out, SpanFloat{Data: first}, nil, nil), cuda.ErrClosed, "argument 2")
}

func TestTemplatesAndOverloads(t *testing.T) {
	k, s := open(t)
	floats, doubles, ints := upload[float32](t, s, 0, 0), upload[float64](t, s, 1, 2), upload[int32](t, s, 0, 0)
	gt.Do(t, k.FillFloat32(s, twice, floats, 1.5), k.FillInt32(s, twice, ints, 4), k.ScaleFloat2(s, twice, floats), k.Triple(s, twice, doubles))
	gt.Holds(t, s, floats, 3, 3)
	gt.Holds(t, s, doubles, 3, 6)
	gt.Holds(t, s, ints, 4, 4)
}

func TestVoidNullAndPinnedPointers(t *testing.T) {
	k, s := open(t)
	out := gt.Own(cuda.AllocPinned[int32](s.Device(), 1))(t)
	gt.Do(t, k.CloseKernel(s, once, out.Buffer(), 1, 2, 3, 4, gt.Get(cuda.Cast[byte](upload[int32](t, s, 50000)))(t)))
	gt.Holds(t, s, out.Buffer(), 51234)
	gt.Do(t, k.CloseKernel(s, once, out.Buffer(), 1, 2, 3, 4, cuda.Null[byte]()))
	gt.Holds(t, s, out, 1234-50000)
}

func TestTheBufferOfAFailedAllocationIsRefused(t *testing.T) {
	k, s := open(t)
	x := upload[float32](t, s, 1)
	y, _ := cuda.Alloc[float32](s, -1)
	gt.Refused(t, k.Saxpy(s, once, 2, x, y, 1), cuda.ErrInvalid, "argument 3", "cuda.Null")
	gt.Refused(t, k.Sum(s, once, x, SpanFloat{Data: y, Size: 1}, cuda.Null[SpanFloatInMemory](), cuda.Null[libcuda.CUdeviceptr]()), cuda.ErrInvalid, "argument 2", "cuda.Null")
	gt.Holds(t, s, x, 1)
}

func TestLaunchesAllocateNothing(t *testing.T) {
	k, s := open(t)
	x, particles, a := upload[float32](t, s, 0), upload(t, s, Particle{}), float32(1000)
	gt.NoAllocsInLaunches(t, func() {
		a++
		if k.Saxpy(s, once, a, x, x, int32(-a)) != nil || k.PhysicsNudge(s, once, particles, Particle{Radius: a}) != nil {
			t.Fatal("a launch failed")
		}
	})
}

func TestClosedAndZeroKernels(t *testing.T) {
	k, s := open(t)
	gt.Do(t, k.Close(), k.Close(), (*Kernels)(nil).Close())
	gt.Refused(t, k.Saxpy(s, once, 1, nil, nil, 0), cuda.ErrClosed)
	gt.Refused(t, new(Kernels).Saxpy(s, once, 1, nil, nil, 0), cuda.ErrInvalid)
	gt.Refused(t, gt.Err(LoadKernels(nil)), cuda.ErrInvalid)
}

func TestConstPointersOfExternCKernelsAreReads(t *testing.T) {
	k, s := open(t)
	gt.SharesInputAndOrdersOutput(t, s.Device(), func(s *cuda.Stream, x, y *cuda.Buffer[float32]) error {
		return k.Saxpy(s, once, 1, x, y, 1)
	})
}
