package cuda_test

import (
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestPTXTellsFloatsFromIntegers(t *testing.T) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	x := gt.Own(cuda.Upload(s, []float32{1}))(t)
	for want, args := range map[string][]any{
		"argument 1: the kernel takes .f32, not int32: pass a float32": {int32(2), x, x, int32(1)},
		"argument 2: the kernel takes .u64, not float64":               {float32(2), 2.0, x, int32(1)},
		"argument 4: the kernel takes .u32, not float32":               {float32(2), x, x, float32(1)},
	} {
		gt.Refused(t, k.Saxpy.Launch(s, cuda.Linear(1), args...), cuda.ErrInvalid, want)
	}
	gt.Refused(t, gt.Err(cuda.Global[float32](k.Module, "total")), cuda.ErrInvalid, `"total"`, "not float32")
	gt.Refused(t, gt.Get(k.Kernel("plain"))(t).Launch(s, cuda.Linear(1), x), cuda.ErrInvalid, "has int there, not float32", "cuda.Cast")
	gt.Holds(t, s, x, 1)
}

const typedSource = `
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda/std/complex>
enum Mode { Fast };
struct Body { float mass; int id; };
struct Job { const double *in; unsigned n; bool on; };
struct __attribute__((packed)) Tight { char c; int i; };
typedef double real;
__device__ float table[4][2];
LINKAGE __global__ void scale(real *x, real by) { x[threadIdx.x] *= by; }
LINKAGE __global__ void floats(const float *__restrict__ x) {}
LINKAGE __global__ void counts(unsigned *x, size_t n) {}
LINKAGE __global__ void text(char *s, unsigned char *bytes, void *anything) {}
LINKAGE __global__ void halves(__half *x, __nv_bfloat16 b, half2 *pairs) {}
LINKAGE __global__ void vectors(float4 *x, float (*rows)[3], cuda::std::complex<float> z) {}
LINKAGE __global__ void lists(float **x, bool on) {}
LINKAGE __global__ void bodies(Body *x, Mode mode) { x->id = mode; }
LINKAGE __global__ void job(Job j) {}
LINKAGE __global__ void tight(Tight *t) { t->i = 1; }
template <class T, class... More> __global__ void generic(T *x, More...) {}
template __global__ void generic<short, float, int>(short *, float, int);`

func zeros[T any](t *testing.T, s *cuda.Stream) *cuda.Buffer[T] {
	return gt.Own(cuda.Upload(s, make([]T, 4)))(t)
}

func TestArgumentsAreCheckedAgainstTheirTypes(t *testing.T) {
	dev, s := gt.Open(t)
	gt.NeedNVRTC(t)
	type (
		body struct {
			Mass float32
			ID   int32
		}
		swapped struct {
			ID   int32
			Mass float32
		}
		job[T, N any] struct {
			in *cuda.Buffer[T]
			n  N
			on bool
		}
	)
	f32, f64, i32, u32 := zeros[float32](t, s), zeros[float64](t, s), zeros[int32](t, s), zeros[uint32](t, s)
	u8, i8, f16, bf16 := zeros[byte](t, s), zeros[int8](t, s), zeros[half.Float16](t, s), zeros[half.BFloat16](t, s)
	cases := []struct {
		kernel  string
		args    []any
		refusal string
		debug   bool // only the debugging information shows it
	}{
		{kernel: "scale", args: []any{f64, 2.0}},
		{kernel: "scale", args: []any{f64, 2}, refusal: "argument 2: the kernel takes double, not int: pass a float64"},
		{kernel: "scale", args: []any{f64, float32(2)}, refusal: "the parameter has 8: pass a float64"},
		{kernel: "scale", args: []any{f64, f64}, refusal: "takes double, not *cuda.Buffer[float64]"},
		{kernel: "scale", args: []any{f64, nil}, refusal: "takes double, not nil"},
		{kernel: "scale", args: []any{4, 2.0}, refusal: "takes double *, not int: pass a buffer"},
		{kernel: "floats", args: []any{f64}, refusal: "has float there, not float64"},
		{kernel: "floats", args: []any{i32}, refusal: "has float there, not int32"},
		{kernel: "floats", args: []any{u8}, refusal: "has float there, not uint8"},
		{kernel: "floats", args: []any{gt.Own(cuda.AllocPinned[int32](dev, 1))(t)}, refusal: "not int32"},
		{kernel: "floats", args: []any{gt.Own(cuda.AllocManaged[int32](dev, 1))(t)}, refusal: "not int32"},
		{kernel: "floats", args: []any{gt.Get(cuda.Cast[float32](i32))(t)}},
		{kernel: "floats", args: []any{zeros[complex64](t, s)}},
		{kernel: "floats", args: []any{f64.Raw()}},
		{kernel: "floats", args: []any{nil}},
		{kernel: "floats", args: []any{cuda.Null[float32]()}},
		{kernel: "counts", args: []any{u32, 4}},
		{kernel: "counts", args: []any{u32, -4}, refusal: "a value that does not fit"},
		{kernel: "counts", args: []any{u32, uint64(1 << 63)}},
		{kernel: "counts", args: []any{i32, 4}, refusal: "has unsigned int there, not int32"},
		{kernel: "counts", args: []any{u32, u32}, refusal: "argument 2"},
		{kernel: "text", args: []any{u8, u8, f64}},
		{kernel: "text", args: []any{i8, u8, u8}},
		{kernel: "text", args: []any{u8, f32, u8}, refusal: "has unsigned char there, not float32"},
		{kernel: "halves", args: []any{f16, half.BFloat16{}, f16}},
		{kernel: "halves", args: []any{bf16, half.BFloat16{}, f16}, refusal: "has __half there, not half.BFloat16"},
		{kernel: "halves", args: []any{f16, half.Float16{}, f16}, refusal: "pass a half.BFloat16"},
		{kernel: "halves", args: []any{f16, uint16(1), f16}, refusal: "not uint16"},
		{kernel: "vectors", args: []any{f32, zeros[[3]float32](t, s), complex64(1)}},
		{kernel: "vectors", args: []any{zeros[[4]float32](t, s), f32, [2]float32{}}},
		{kernel: "vectors", args: []any{zeros[[3]float32](t, s), f32, complex64(1)}, refusal: "16 bytes against 12"},
		{kernel: "vectors", args: []any{f32, f32, 1.0}, refusal: "argument 3"},
		{kernel: "lists", args: []any{zeros[libcuda.CUdeviceptr](t, s), true}},
		{kernel: "lists", args: []any{f32, true}, refusal: "argument 1"},
		{kernel: "lists", args: []any{nil, byte(2)}, refusal: "pass a bool"},
		{kernel: "bodies", args: []any{zeros[body](t, s), int32(0)}},
		{kernel: "bodies", args: []any{zeros[body](t, s), float32(0)}, refusal: "argument 2"},
		{kernel: "bodies", args: []any{zeros[swapped](t, s), int32(0)}, refusal: ".mass is float, not int32", debug: true},
		{kernel: "job", args: []any{job[float64, int32]{f64, 4, true}}},
		{kernel: "job", args: []any{[16]byte{}}},
		{kernel: "job", args: []any{job[float32, int32]{f32, 4, true}}, refusal: "at .in: the module has double there", debug: true},
		{kernel: "job", args: []any{job[float64, float32]{f64, 4, true}}, refusal: "at .n: the kernel takes unsigned int", debug: true},
		{kernel: "job", args: []any{job[float64, int32]{f64, -4, true}}, refusal: "does not fit", debug: true},
		{kernel: "tight", args: []any{zeros[[5]byte](t, s)}},
		{kernel: "generic<short, float, int>", args: []any{zeros[int16](t, s), float32(1), int32(1)}},
		{kernel: "generic<short, float, int>", args: []any{zeros[int16](t, s), int32(1), float32(1)}, refusal: "argument 2"},
	}
	check := func(name string, m *cuda.Module, debug bool) {
		t.Run(name, func(t *testing.T) {
			for _, c := range cases {
				for range 2 { // The second meets what the first has cached.
					err := gt.Get(m.Kernel(c.kernel))(t).Launch(s, cuda.LaunchConfig{}, c.args...)
					if c.refusal == "" && err != nil {
						t.Error(err)
					} else if c.refusal != "" && (debug || !c.debug) {
						gt.Refused(t, err, cuda.ErrInvalid, c.refusal)
					}
				}
			}
		})
	}
	mangled, plain := strings.ReplaceAll(typedSource, "LINKAGE", ""), strings.ReplaceAll(typedSource, "LINKAGE", `extern "C"`)
	check("mangled names", gt.Own(dev.LoadModule(gt.Get(nvrtc.Compile(mangled, "compute_75"))(t).PTX))(t), false)
	check("Load", gt.Own(nvrtc.Load(dev, mangled))(t), true)
	check("Load of extern C", gt.Own(nvrtc.Load(dev, plain))(t), true)
	cached := gt.Own(nvrtc.Load(dev, plain))(t)
	check("Load from the cache", cached, true)

	gt.Refused(t, gt.Err(cuda.Global[float64](cached, "table")), cuda.ErrInvalid, "not float64")
	gt.Do(t, gt.Err(cuda.Global[float32](cached, "table")), gt.Err(cuda.Global[[2]float32](cached, "table")), gt.Err(cuda.Global[byte](cached, "table")))
	x := gt.Own(cuda.Upload(s, []float64{1, 2, 3}))(t)
	gt.Do(t, gt.Get(cached.Kernel("scale"))(t).Launch(s, cuda.Blocks(1, 3), x, 2.0))
	gt.Holds(t, s, x, 2, 4, 6)
}
