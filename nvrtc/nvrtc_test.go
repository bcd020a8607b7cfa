package nvrtc_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libnvrtc"
)

const setSource = `extern "C" __global__ void set(int *x) { *x = VALUE; }`

func TestCompileGivesCubinOrPTX(t *testing.T) {
	gt.NeedNVRTC(t)
	native := gt.Get(nvrtc.Compile("\ufeff"+setSource+"\r\n__device__ void f() { int unused; } // größe", "sm_80", nvrtc.WithFlags("-DVALUE=1234")))(t)
	if !bytes.HasPrefix(native.CUBIN, []byte("\x7fELF")) || !bytes.Contains(native.PTX, []byte("1234")) || !strings.Contains(native.Log, "unused") {
		t.Errorf("%d bytes of cubin, log %q, PTX:\n%s", len(native.CUBIN), native.Log, native.PTX)
	}
	virtual := gt.Get(nvrtc.Compile(setSource, "sm_80", nvrtc.WithFlags("-DVALUE=1", "-arch=compute_75")))(t)
	if virtual.CUBIN != nil || !bytes.Contains(virtual.PTX, []byte(".target sm_75")) {
		t.Errorf("%d bytes of cubin, PTX:\n%s", len(virtual.CUBIN), virtual.PTX)
	}
}

func TestErrorsCarryTheLog(t *testing.T) {
	gt.NeedNVRTC(t)
	_, err := nvrtc.Compile("\n"+setSource, "sm_80", nvrtc.WithFileName("mine.cu"))
	gt.Refused(t, err, libnvrtc.NVRTC_ERROR_COMPILATION, "mine.cu(2)", `"VALUE" is undefined`)
	if failure, ok := errors.AsType[*nvrtc.CompileError](err); !ok || !strings.Contains(failure.Log, "VALUE") {
		t.Errorf("no log in %v", err)
	}
	gt.Refused(t, gt.Err(nvrtc.Compile("", "sm_80", nvrtc.WithFlags("--frobnicate"))), libnvrtc.NVRTC_ERROR_INVALID_OPTION, "frobnicate")
	gt.Refused(t, gt.Err(nvrtc.Compile("", "sm_80", nvrtc.WithInstances("nothing<int>"))), libnvrtc.NVRTC_ERROR_COMPILATION, "nothing")
}

func TestBadArguments(t *testing.T) {
	gt.Refused(t, gt.Err(nvrtc.Compile("", "90")), cuda.ErrInvalid, "sm_90")
	gt.Refused(t, gt.Err(nvrtc.Compile("a\x00b", "sm_80")), cuda.ErrInvalid, "NUL")
	gt.Refused(t, gt.Err(nvrtc.Load(nil, "")), cuda.ErrInvalid, "device")
}

const fancySource = `#include <cuda_fp16.h>
	#include <cuda/std/type_traits>
	#include "lib/factor.h"
	namespace ns {
	__device__ int calls;
	template <typename T, int N> __global__ void scale(float *x) {
		static_assert(!cuda::std::is_integral<T>::value, "");
		*x = float(T(*x)) * N * FACTOR;
		calls++;
	}
	}`

var fancyOptions = []nvrtc.Option{
	nvrtc.WithHeader("lib/factor.h", "#define FACTOR 3"),
	nvrtc.WithInstances("ns::scale<half, 1 + 1>", "ns::scale<float, 1>", "&ns::calls"),
}

func TestHeadersAndTemplates(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the toolkit's large headers")
	}
	gt.NeedNVRTC(t)
	for range 2 { // The second comes from the cache.
		p := gt.Get(nvrtc.Compile(fancySource, "compute_75", fancyOptions...))(t)
		if symbol := p.Symbols["ns::scale<half, 1 + 1>"]; len(p.Symbols) != 3 || !bytes.Contains(p.PTX, []byte(".entry "+symbol+"(")) {
			t.Errorf("symbols: %v", p.Symbols)
		}
	}
	if entries := gt.Get(os.ReadDir(os.Getenv("CUGO_CACHE")))(t); len(entries) != 1 {
		t.Errorf("%d entries in the cache, want 1", len(entries))
	}
}

func TestLoad(t *testing.T) {
	dev, s := gt.Open(t)
	gt.NeedNVRTC(t)
	m := gt.Own(nvrtc.Load(dev, fancySource, fancyOptions...))(t)
	x := gt.Own(cuda.Upload(s, []float32{2049}))(t) // rounds to 2048 in half precision
	gt.Do(t, gt.Get(m.Kernel("ns::scale<half, 1 + 1>"))(t).Launch(s, cuda.LaunchConfig{}, x))
	gt.Holds(t, s, x, 2048*6)
	gt.Holds(t, s, gt.Get(cuda.Global[int32](m, "&ns::calls"))(t), 1)
}

// Load must work whichever is newer, NVRTC or the driver. To see the first
// case, name a newer NVRTC's folder in CUGO_LIBRARY_PATH.
func TestLoadWhateverTheVersions(t *testing.T) {
	dev, s := gt.Open(t)
	gt.NeedNVRTC(t)
	x := gt.Own(cuda.Alloc[int32](s, 1))(t)
	m := gt.Own(nvrtc.Load(dev, setSource, nvrtc.WithFlags("-DVALUE=8")))(t)
	gt.Do(t, gt.Get(m.Kernel("set"))(t).Launch(s, cuda.LaunchConfig{}, x))
	gt.Holds(t, s, x, 8)

	major, minor, _ := nvrtc.Version()
	driverMajor, driverMinor, _ := cuda.DriverVersion()
	compiler, driver := fmt.Sprintf("NVRTC %d.%d", major, minor), fmt.Sprintf("CUDA %d.%d", driverMajor, driverMinor)
	t.Log(compiler, "on a driver for", driver)
	m, err := nvrtc.Load(dev, setSource, nvrtc.WithFlags("-DVALUE=8", "-arch=compute_75"))
	if 100*major+minor > 100*driverMajor+driverMinor && !sim.Enabled() {
		gt.Refused(t, err, libcuda.CUDA_ERROR_UNSUPPORTED_PTX_VERSION, compiler, driver, "upgrade the driver")
	} else {
		gt.Do(t, err, m.Close())
	}
}

func TestMarksAndLineEndsMakeNoDifference(t *testing.T) {
	gt.NeedNVRTC(t)
	compile := func(e encoding.Encoding, lineEnd string) []byte {
		saved := func(text string) string { return gt.Get(e.NewEncoder().String(text + lineEnd))(t) }
		header := nvrtc.WithHeader("value.h", saved("#define VALUE 1234"))
		return gt.Get(nvrtc.Compile(saved(`#include "value.h"`+lineEnd+setSource), "compute_75", header))(t).PTX
	}
	want := compile(unicode.UTF8, "\n")
	for _, e := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		if got := compile(e, "\r\n"); !bytes.Equal(got, want) {
			t.Errorf("%v gives\n%s\nwant\n%s", e, got, want)
		}
	}
}

const constSource = `
	typedef const float Input;
	typedef const float *Inputs;
	typedef float *Outputs;
	struct Operands { const float *x; float *y; };
	extern "C" {
	__global__ void plain(const float *x, float *y) { *y += *x; }
	__global__ void restricted(const float *__restrict__ x, float *__restrict__ y) { *y += *x; }
	__global__ void const_pointers(const float *const x, float *const y) { *y += *x; }
	__global__ void element_typedef(Input *x, float *y) { *y += *x; }
	__global__ void pointer_typedefs(Inputs x, const Outputs y) { *y += *x; }
	__global__ void members(const Operands o) { *o.y += *o.x; }
	}
	__global__ void mangled(Input *__restrict__ x, float *const y) { *y += *x; }`

func TestOnlyPointersToConstAreReads(t *testing.T) {
	dev, _ := gt.Open(t)
	gt.NeedNVRTC(t)
	type operands struct{ X, Y *cuda.Buffer[float32] }
	for _, origin := range []string{"compiled", "cached"} {
		m := gt.Own(nvrtc.Load(dev, constSource))(t)
		for _, name := range []string{"plain", "restricted", "const_pointers", "element_typedef", "pointer_typedefs", "members", "mangled"} {
			t.Run(origin+"/"+name, func(t *testing.T) {
				k := gt.Get(m.Kernel(name))(t)
				gt.SharesInputAndOrdersOutput(t, dev, func(s *cuda.Stream, x, y *cuda.Buffer[float32]) error {
					if name == "members" {
						return k.Launch(s, cuda.LaunchConfig{}, operands{x, y})
					}
					return k.Launch(s, cuda.LaunchConfig{}, x, y)
				})
			})
		}
	}
}
