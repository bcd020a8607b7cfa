package cuda_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestLaunchShapes(t *testing.T) {
	dev, s := gt.Open(t)
	shape := gt.Get(gt.Load(t, dev).Kernel("shape"))(t)
	out := gt.Own(cuda.Alloc[int32](s, 6))(t)
	for cfg, want := range map[cuda.LaunchConfig][]int32{
		{}:                      {1, 1, 1, 1, 1, 1},
		cuda.Blocks(3, 5):       {3, 1, 1, 5, 1, 1},
		{Grid: cuda.Dim3{X: 2}}: {2, 1, 1, 1, 1, 1},
		cuda.Cover2D(33, 16, cuda.Dim3{X: 16, Y: 8}): {3, 2, 1, 16, 8, 1},
		cuda.Cover3D(1, 9, 5, cuda.Dim3{X: 4, Z: 2}): {1, 9, 3, 4, 1, 2},
		cuda.Linear(512): {2, 1, 1, 256, 1, 1},
		cuda.Linear(513): {3, 1, 1, 256, 1, 1},
		{Grid: cuda.Dim3{X: 4, Z: 2}, Block: cuda.Dim3{X: 16, Y: 8, Z: 3}}:                         {4, 1, 2, 16, 8, 3},
		{Grid: cuda.Dim3{X: 1, Y: 5, Z: 2}, Block: cuda.Dim3{X: 2, Y: 3, Z: 4}, Cooperative: true}: {1, 5, 2, 2, 3, 4},
	} {
		gt.Do(t, shape.Launch(s, cfg, out))
		gt.Holds(t, s, out, want...)
	}
}

func TestNothingToCoverLaunchesNothing(t *testing.T) {
	dev, s := gt.Open(t)
	shape := gt.Get(gt.Load(t, dev).Kernel("shape"))(t)
	out, block := gt.Own(cuda.Upload(s, make([]int32, 6)))(t), cuda.Dim3{X: 8, Y: 8}
	clustered := cuda.Linear(0)
	clustered.Cluster, clustered.SharedBytes = cuda.Dim3{X: 2}, 64
	for _, cfg := range []cuda.LaunchConfig{
		cuda.Linear(0), cuda.Blocks(0, 32), cuda.Blocks(0, 0), cuda.Cover2D(0, 5, block), cuda.Cover2D(5, 0, block), cuda.Cover3D(5, 5, 0, block), clustered,
	} {
		gt.Do(t, shape.Launch(s, cfg, out))
		gt.Refused(t, shape.Launch(s, cfg), cuda.ErrInvalid, "takes 1 arguments")
	}
	gt.Holds(t, s, out, make([]int32, 6)...)

	grown := cuda.Linear(0)
	grown.Grid.X = 2
	gt.Do(t, shape.Launch(s, grown, out))
	gt.Holds(t, s, out, 2, 1, 1, 256, 1, 1)
}

func TestStructArguments(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	mixed := gt.Get(k.Kernel("mixed"))(t)
	type job struct {
		tag   int8
		scale float64
		in    [2]*cuda.Buffer[int32]
		bias  [3]int16
	}
	type target struct{ out *cuda.Buffer[float64] }
	in, out := gt.Get(cuda.Upload(s, []int32{77}))(t), gt.Own(cuda.Alloc[float64](s, 9))(t)
	launch := func() error {
		return mixed.Launch(s, cuda.LaunchConfig{}, true, job{-3, 2.5, [2]*cuda.Buffer[int32]{in, cuda.Null[int32]()}, [3]int16{2: -9}}, int16(-300), target{out}, -1<<40, nil)
	}
	gt.Do(t, launch(), in.Close())
	gt.Holds(t, s, out, 1, -3, 2.5, 77, 1, -9, -300, -1<<40, 1)
	gt.Refused(t, launch(), cuda.ErrClosed, "argument 2", "byte 16")
}

func TestBadLaunchesAreRefused(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x, closed := gt.Own(cuda.Upload(s, []float32{1}))(t), gt.Get(cuda.Alloc[float32](s, 1))(t)
	gt.Do(t, closed.Close())
	a, n, one := float32(2), int32(1), cuda.Linear(1)
	for want, args := range map[string][]any{
		"takes 4 arguments, of [4 8 8 4] bytes, and got 3": {a, x, x},
		"and got 5": {a, x, x, n, n},
		"argument 1: the float64 has 8 bytes, but the parameter has 4": {2.0, x, x, n},
		"argument 4: the int has 8 bytes, but the parameter has 4":     {a, x, x, 1},
		"argument 2: the int32 has 4 bytes, but the parameter has 8":   {a, n, x, n},
		"argument 1: nil is a pointer":                                 {nil, x, x, n},
		"argument 2: the []float32 is Go memory":                       {a, []float32{1}, x, n},
		"argument 2: the *float32 points to Go memory":                 {a, &a, x, n},
		"argument 3: the buffer is nil":                                {a, x, (*cuda.Buffer[float32])(nil), n},
		"argument 3: the GPU cannot reach a Go slice":                  {a, x, cuda.Host([]float32{1}), n},
	} {
		gt.Refused(t, k.Saxpy.Launch(s, one, args...), cuda.ErrInvalid, "kernel saxpy", want)
	}
	gt.Refused(t, k.Saxpy.Launch(s, one, a, x, closed, n), cuda.ErrClosed, "kernel saxpy", "argument 3")
	for want, cfg := range map[string]cuda.LaunchConfig{
		"the block 2048×1×1":                cuda.Blocks(1, 2048),
		"4096 threads, and this kernel":     cuda.Cover2D(1, 1, cuda.Dim3{X: 64, Y: 64}),
		"the grid -5×1×1":                   cuda.Linear(-5),
		"the grid 4294967297×1×1":           {Grid: cuda.Dim3{X: 1<<32 + 1}},
		"the grid 1×70000×1":                cuda.Cover2D(1, 70000, cuda.Dim3{}),
		"-1 bytes of dynamic shared memory": {Grid: one.Grid, SharedBytes: -1},
		"4294967296 bytes of dynamic":       {Grid: one.Grid, SharedBytes: 1 << 32},
		"the grid's X is 0":                 {Grid: cuda.Dim3{X: 0}, Block: cuda.Dim3{X: 256}},
		"the blocks have 0 threads":         cuda.Blocks(4, 0),
		"the grid 1×-2×1":                   cuda.Cover2D(1, -2, cuda.Dim3{}),
		"the grid 1×1×-3":                   cuda.Cover3D(0, 1, -3, cuda.Dim3{}),
		"the block -8×1×1":                  cuda.Cover2D(1, 1, cuda.Dim3{X: -8}),
		"cluster":                           {Grid: cuda.Dim3{X: 3}, Cluster: cuda.Dim3{X: 2}},
	} {
		gt.Refused(t, k.Saxpy.Launch(s, cfg, a, x, x, n), cuda.ErrInvalid, "kernel saxpy", want)
	}
	gt.Refused(t, gt.Get(k.Kernel("narrow"))(t).Launch(s, one), cuda.ErrInvalid, "256 threads", "allows 128")
	gt.Holds(t, s, x, 1)
}

func TestLaunchDoesNotAllocate(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x := gt.Own(cuda.Upload(s, []float32{1}))(t)
	a, n := float32(0.5), int32(1000)
	gt.NoAllocsInLaunches(t, func() {
		a, n = -a, n+1 // not constants, which would need no box
		if err := cmp.Or(k.Saxpy.Launch(s, cuda.Linear(1), a, x, x, -n), k.Saxpy.Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Cooperative: true}, a, x, x, -n),
			k.Saxpy.Launch(s, cuda.Linear(1), a, x.Raw(), cuda.Null[float32](), uint32(0)), k.Saxpy.Launch(s, cuda.Linear(0), a, x, x, n)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestDynamicSharedMemory(t *testing.T) {
	dev, s := gt.Open(t)
	reverse := gt.Get(gt.Load(t, dev).Kernel("reverse"))(t)
	most := gt.Get(dev.Attribute(libcuda.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))(t)
	for _, n := range []int{100, most / 4, 100} {
		want := count[int32](n)
		x := gt.Own(cuda.Upload(s, want))(t)
		gt.Do(t, reverse.Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Block: cuda.Dim3{X: 128}, SharedBytes: 4 * n}, x, int32(n)))
		slices.Reverse(want)
		gt.Holds(t, s, x, want...)
	}
	if few, many := gt.Get(reverse.Occupancy(128, most))(t), gt.Get(reverse.Occupancy(128, 0))(t); few != 1 || many < 4 {
		t.Errorf("occupancy %d with all the shared memory, %d with none", few, many)
	}
	if threads, blocks, err := reverse.SuggestBlock(0); threads < 32 || threads%32 != 0 || blocks < 1 || err != nil {
		t.Errorf("suggested %d blocks of %d, %v", blocks, threads, err)
	}
	if n := gt.Get(reverse.Attribute(libcuda.CU_FUNC_ATTRIBUTE_NUM_REGS))(t); n < 1 {
		t.Errorf("%d registers", n)
	}
	gt.Refused(t, gt.Err(reverse.Occupancy(-1, 0)), cuda.ErrInvalid)
}

func compile(t *testing.T, dev *cuda.Device, source string) func(name string) *cuda.Kernel {
	gt.NeedNVRTC(t)
	m := gt.Own(nvrtc.Load(dev, source))(t)
	return func(name string) *cuda.Kernel { return gt.Get(m.Kernel(name))(t) }
}

func needHopper(t *testing.T, dev *cuda.Device) {
	if major, _ := dev.ComputeCapability(); major < 9 {
		t.Skip("needs compute capability 9.0")
	}
}

func TestCooperativeLaunch(t *testing.T) {
	dev, s := gt.Open(t)
	k := compile(t, dev, `#include <cooperative_groups.h>
		__global__ void census(int *arrived, int *seen) {
			if (threadIdx.x == 0) atomicAdd(arrived, 1);
			cooperative_groups::this_grid().sync();
			seen[blockIdx.x] = *arrived;
		}`)("census")
	blocks := gt.Get(k.Occupancy(64, 0))(t) * gt.Get(dev.Attribute(libcuda.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))(t)
	arrived, seen := gt.Own(cuda.Upload(s, []int32{0}))(t), gt.Own(cuda.Alloc[int32](s, blocks))(t)
	cfg := cuda.LaunchConfig{Grid: cuda.Dim3{X: blocks}, Block: cuda.Dim3{X: 64}, Cooperative: true}
	gt.Do(t, k.Launch(s, cfg, arrived, seen))
	gt.Holds(t, s, seen, slices.Repeat([]int32{int32(blocks)}, blocks)...)
	cfg.Grid.X++
	gt.Refused(t, k.Launch(s, cfg, arrived, seen), libcuda.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "Occupancy")
}

func TestClusterLaunch(t *testing.T) {
	dev, s := gt.Open(t)
	needHopper(t, dev)
	k := compile(t, dev, `__global__ void size(int *out) { *out = __clusterSizeInBlocks(); }`)("size")
	out := gt.Own(cuda.Alloc[int32](s, 1))(t)
	for _, cluster := range []cuda.Dim3{{X: 2, Y: 2}, {X: 8, Y: 2}} {
		gt.Do(t, k.Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{X: 16, Y: 2}, Cluster: cluster}, out))
		gt.Holds(t, s, out, int32(cluster.X*cluster.Y))
	}
}

// The first kernel can see the second one's write only if they overlap.
func TestProgrammaticLaunch(t *testing.T) {
	cudatest.NeedGPU(t, "the simulator never overlaps the kernels of a stream")
	dev, s := gt.Open(t)
	needHopper(t, dev)
	kernel := compile(t, dev, `
		__global__ void first(volatile int *x) {
			asm volatile("griddepcontrol.launch_dependents;");
			for (int i = 0; i < 200000 && !x[0]; i++) __nanosleep(1000);
			x[1] = x[0];
		}
		__global__ void second(volatile int *x) {
			x[0] = 1;
			asm volatile("griddepcontrol.wait;" ::: "memory");
			x[2] = x[1] + 10;
		}`)
	first, second := kernel("first"), kernel("second")
	for programmatic, want := range map[bool][]int32{false: {1, 0, 10}, true: {1, 1, 11}} {
		x := gt.Own(cuda.Upload(s, make([]int32, 3)))(t)
		gt.Do(t, first.Launch(s, cuda.LaunchConfig{}, x), second.Launch(s, cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Programmatic: programmatic}, x))
		gt.Holds(t, s, x, want...)
	}
}
