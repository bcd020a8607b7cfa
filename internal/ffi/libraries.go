package ffi

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

var toolkit = Toolkit{Driver: &Driver}

// Driver is libcuda, which comes with the kernel driver and not the toolkit.
var Driver = Library{
	Name:    "the NVIDIA driver",
	Remedy:  "Install the driver for your GPU (in a container, pass the GPU through, as with docker run --gpus all)",
	Stem:    "cuda",
	DLL:     "nvcuda.dll",
	Majors:  []int{1},
	Inspect: inspectDriver,
}

// NVRTC is the run-time compiler.
var NVRTC = Library{
	Name:    "NVRTC",
	Remedy:  "Install the CUDA toolkit, conda's cuda-nvrtc or pip's nvidia-cuda-nvrtc (nvidia-cuda-nvrtc-cu12 for CUDA 12)",
	Stem:    "nvrtc",
	DLL:     "nvrtc64_%d0_0.dll",
	Majors:  []int{13, 12},
	Wheels:  []string{"nvidia/cu13", "nvidia/cuda_nvrtc"},
	Toolkit: &toolkit,
	Plugin:  nvrtcBuiltins,
	Inspect: inspectNVRTC,
}

const cublasRemedy = "Install the CUDA toolkit, conda's libcublas or pip's nvidia-cublas (nvidia-cublas-cu12 for CUDA 12)"

// CUBLASLt is the matrix-product library under cuBLAS and cuTENSOR.
var CUBLASLt = Library{
	Name:    "cuBLASLt",
	Remedy:  cublasRemedy,
	Stem:    "cublasLt",
	DLL:     "cublasLt64_%d.dll",
	Majors:  []int{13, 12},
	Wheels:  []string{"nvidia/cu13", "nvidia/cublas"},
	Toolkit: &toolkit,
	Inspect: func(f *File) (Version, error) { return inspectProperties(f, "cublasLtGetProperty") },
}

// CUBLAS is the BLAS library.
var CUBLAS = Library{
	Name:      "cuBLAS",
	Remedy:    cublasRemedy,
	Stem:      "cublas",
	DLL:       "cublas64_%d.dll",
	Majors:    []int{13, 12},
	Wheels:    []string{"nvidia/cu13", "nvidia/cublas"},
	Toolkit:   &toolkit,
	Companion: &CUBLASLt,
	Inspect:   func(f *File) (Version, error) { return inspectProperties(f, "cublasGetProperty") },
}

// CUTENSOR is the tensor library, a download of its own.
var CUTENSOR = Library{
	Name:    "cuTENSOR",
	Remedy:  "It is not part of the CUDA toolkit: install conda's cutensor or pip's cutensor-cu13 (cutensor-cu12 for CUDA 12)",
	Stem:    "cutensor",
	DLL:     "cutensor.dll",
	Majors:  []int{2},
	Wheels:  []string{"cutensor"},
	After:   &CUBLASLt,
	Inspect: inspectCUTENSOR,
}

// NCCL is the library of collectives, a download of its own for Linux.
var NCCL = Library{
	Name:    "NCCL",
	Remedy:  "It is not part of the CUDA toolkit, and only for Linux: install conda's nccl or pip's nvidia-nccl-cu13 (nvidia-nccl-cu12 for CUDA 12)",
	Stem:    "nccl",
	DLL:     "nccl.dll",
	Majors:  []int{2},
	Wheels:  []string{"nvidia/nccl"},
	Inspect: inspectNCCL,
}

func inspectNCCL(f *File) (Version, error) {
	var code int32
	_, err := f.probe("ncclGetVersion", uintptr(unsafe.Pointer(&code)), 0)
	return LibraryVersion(int(code)), err
}

func nvrtcBuiltins(v Version) string {
	if runtime.GOOS == "windows" {
		return fmt.Sprintf("nvrtc-builtins64_%d%d.dll", v.Major, v.Minor)
	}
	return "libnvrtc-builtins.so." + v.String()
}

// probe calls a function of a file that is not adopted yet.
//
//go:uintptrescapes
func (f *File) probe(symbol string, a, b uintptr) (uintptr, error) {
	fn := f.symbol(symbol)
	if fn == 0 {
		return 0, fmt.Errorf("it does not export %s", symbol)
	}
	r, _, _ := purego.SyscallN(fn, a, b)
	return r, nil
}

func inspectDriver(f *File) (Version, error) {
	const stubLibrary = 34 // CUDA_ERROR_STUB_LIBRARY
	var code int32
	status, err := f.probe("cuDriverGetVersion", uintptr(unsafe.Pointer(&code)), 0)
	if int32(status) == stubLibrary {
		return Version{}, ErrStub
	}
	return CUDAVersion(code), err
}

func inspectNVRTC(f *File) (Version, error) {
	var major, minor int32
	_, err := f.probe("nvrtcVersion", uintptr(unsafe.Pointer(&major)), uintptr(unsafe.Pointer(&minor)))
	if err == nil {
		err = leaveSignalsAlone(f)
	}
	return realVersion(major, minor, err)
}

func inspectProperties(f *File, getter string) (Version, error) {
	var major, minor int32
	_, _ = f.probe(getter, 0, uintptr(unsafe.Pointer(&major)))
	_, err := f.probe(getter, 1, uintptr(unsafe.Pointer(&minor)))
	return realVersion(major, minor, err)
}

// realVersion rejects a stub, which exports everything and fills in nothing.
func realVersion(major, minor int32, err error) (Version, error) {
	if err == nil && major == 0 {
		err = ErrStub
	}
	return Version{int(major), int(minor)}, err
}

// inspectCUTENSOR also rejects a build for the other major version of CUDA,
// since both have the same file name.
func inspectCUTENSOR(f *File) (Version, error) {
	code, err := f.probe("cutensorGetCudartVersion", 0, 0)
	if err != nil {
		return Version{}, err
	}
	if lt, built := CUBLASLt.file.Load(), CUDAVersion(int32(code)); lt != nil && lt.major != built.Major {
		return Version{}, MajorError(fmt.Sprintf("built for CUDA %d, unlike %s", built.Major, lt.Path))
	}
	code, err = f.probe("cutensorGetVersion", 0, 0)
	return LibraryVersion(int(code)), err
}
