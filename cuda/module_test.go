package cuda_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestKernelsByCxxName(t *testing.T) {
	dev, s := gt.Open(t)
	m := gt.Own(dev.LoadModule(gt.PTX, cuda.WithSymbols(map[string]string{"alias": "_Z5plainPi"})))(t)
	out := gt.Own(cuda.Alloc[int32](s, 1))(t)
	for name, want := range map[string]int32{"plain": 1, "_Z5plainPi": 1, "alias": 1, "overloaded(int *)": 2, "space::generic<int,4>": 4} {
		gt.Do(t, cuda.Fill(s, out, 0), gt.Get(m.Kernel(name))(t).Launch(s, cuda.LaunchConfig{}, out))
		gt.Holds(t, s, out, want)
	}
	gt.Refused(t, gt.Err(m.Kernel("overloaded")), cuda.ErrInvalid, "overloaded(int*, float)")
	gt.Refused(t, gt.Err(m.Kernel("saxpi")), libcuda.CUDA_ERROR_NOT_FOUND, `"saxpi"`, `"saxpy"`)
	gt.Refused(t, gt.Err(m.Kernel("add\x00")), cuda.ErrInvalid)
}

func TestGlobals(t *testing.T) {
	dev, s := gt.Open(t)
	m := gt.Load(t, dev).Module
	gt.Do(t, cuda.Copy(s, gt.Get(cuda.Global[int32](m, "weights"))(t), cuda.Host([]int32{1, 2, 3})),
		gt.Get(m.Kernel("weigh"))(t).Launch(s, cuda.LaunchConfig{}))
	gt.Holds(t, s, gt.Get(cuda.Global[int32](m, "total"))(t), 326)
	gt.Refused(t, gt.Err(cuda.Global[int64](m, "weights")), cuda.ErrInvalid, "12 bytes")
	gt.Refused(t, gt.Err(cuda.Global[int32](m, "missing")), libcuda.CUDA_ERROR_NOT_FOUND, `"missing"`)
}

// fatbin wraps a cubin as the toolkit's fatbinary does, without compression.
func fatbin(cubin []byte, arch int) []byte {
	const fileHeader, entryHeader = 16, 64
	size := (len(cubin) + 7) &^ 7
	image, le := make([]byte, fileHeader+entryHeader+size), binary.LittleEndian
	le.PutUint32(image, 0xba55ed50)
	le.PutUint16(image[4:], 1)
	le.PutUint16(image[6:], fileHeader)
	le.PutUint64(image[8:], uint64(entryHeader+size))
	entry := image[fileHeader:]
	le.PutUint16(entry, 2) // a cubin
	le.PutUint16(entry[2:], 0x101)
	le.PutUint32(entry[4:], entryHeader)
	le.PutUint64(entry[8:], uint64(size))
	le.PutUint32(entry[28:], uint32(arch))
	le.PutUint64(entry[40:], 0x11) // 64-bit, Linux
	copy(entry[entryHeader:], cubin)
	return image
}

func TestImageKinds(t *testing.T) {
	cudatest.NeedGPU(t, "it runs cubins")
	dev, s := gt.Open(t)
	gt.NeedNVRTC(t)
	const source = `extern "C" __global__ void set(int *x, int v) { *x = v; }`
	major, minor := dev.ComputeCapability()
	arch := 10*major + minor
	cubin := gt.Get(nvrtc.Compile(source, fmt.Sprint("sm_", arch)))(t).CUBIN
	out := gt.Own(cuda.Alloc[int32](s, 1))(t)
	for i, image := range [][]byte{cubin, fatbin(cubin, arch)} {
		set := gt.Get(gt.Own(dev.LoadModule(image))(t).Kernel("set"))(t)
		gt.Do(t, set.Launch(s, cuda.LaunchConfig{}, out, int32(i+1)))
		gt.Holds(t, s, out, int32(i+1))
		for _, n := range []int{5, len(image) / 2, len(image) - 8} {
			gt.Refused(t, gt.Err(dev.LoadModule(image[:n])), cuda.ErrInvalid, "cut short")
		}
	}

	other := map[bool]string{true: "sm_75", false: "sm_90"}[major > 7]
	_, err := dev.LoadModule(gt.Get(nvrtc.Compile(source, other))(t).CUBIN)
	gt.Refused(t, err, libcuda.CUDA_ERROR_NO_BINARY_FOR_GPU, fmt.Sprint("sm_", arch))
}

func TestTextImages(t *testing.T) {
	dev, _ := gt.Open(t)
	gt.Own(dev.LoadModule(append([]byte("\ufeff"), bytes.ReplaceAll(gt.PTX, []byte("\n"), []byte("\r\n"))...)))(t)
	for want, image := range map[string]string{"empty": "", "nvrtc.Load": "__global__ void f() {}", "not PTX": "hello"} {
		gt.Refused(t, gt.Err(dev.LoadModule([]byte(image))), cuda.ErrInvalid, want)
	}
}

func TestBadPTXCarriesTheLog(t *testing.T) {
	dev, _ := gt.Open(t)
	_, err := dev.LoadModule(bytes.Replace(gt.PTX, []byte("ld.param.f32"), []byte("frobnicate.f32"), 1))
	gt.Refused(t, err, libcuda.CUDA_ERROR_INVALID_PTX, "frobnicate", "line")
	if refusal, ok := errors.AsType[*cuda.ModuleError](err); !ok || !strings.Contains(refusal.Log, "frobnicate") {
		t.Errorf("no log in %v", err)
	}
}

func TestPTXNewerThanTheDriver(t *testing.T) {
	dev, _ := gt.Open(t)
	major, minor, err := cuda.DriverVersion()
	gt.Do(t, err)
	_, err = dev.LoadModule(bytes.Replace(gt.PTX, []byte(".version 8.4"), []byte(".version 19.9"), 1))
	gt.Refused(t, err, libcuda.CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX version 19.9", fmt.Sprintf("CUDA %d.%d", major, minor), "upgrade the driver")
}

// BenchmarkKernelsByCxxName looks every kernel of a module up. The time for each should not grow.
func BenchmarkKernelsByCxxName(b *testing.B) {
	dev, _ := gt.Open(b)
	for _, n := range []int{200, 2000} {
		ptx := []byte(".version 7.0\n.target sm_60\n.address_size 64\n")
		for i := range n {
			ptx = fmt.Appendf(ptx, ".visible .entry _Z5k%04dv() { ret; }\n", i)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				m := gt.Own(dev.LoadModule(ptx))(b)
				b.StartTimer()
				for i := range n {
					gt.Get(m.Kernel(fmt.Sprintf("k%04d", i)))(b)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/kernel")
		})
	}
}
