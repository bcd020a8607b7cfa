package cublas_test

import (
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// fill takes the device's memory, but for a few MiB.
func fill(t *testing.T, s *cuda.Stream) (buffers []*cuda.Buffer[byte]) {
	for size := gt.Get(s.Device().MemoryInfo())(t).Free / 8 * 7; size >= 2<<20; {
		b, err := cuda.Alloc[byte](s, size)
		if errors.Is(err, cuda.ErrOutOfMemory) {
			size /= 2
			continue
		}
		buffers = append(buffers, gt.Get(b, err)(t))
		size = min(size, max(gt.Get(s.Device().MemoryInfo())(t).Free/8*7, 32<<20))
	}
	return buffers
}

func TestALibraryCallReclaimsForgottenBuffers(t *testing.T) {
	if testing.Short() {
		t.Skip("fills the device three times")
	}
	if !testenv.InChild(t) {
		testenv.RunChild(t) // There, the first call has to make a handle too.
		return
	}
	dev, s := gt.Open(t)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	k, other := gt.Load(t, dev), gt.Own(dev.NewStream())(t)
	in, out := gt.Own(cuda.Upload(s, []float32{1, 2, 3, 4}))(t), gt.Own(cuda.Alloc[float32](s, 4))(t)
	square := func(s *cuda.Stream) error {
		a := cublas.NewMatrix(in, 2, 2)
		return cublas.Gemm(s, 1, a, a, 0, cublas.NewMatrix(out, 2, 2))
	}
	gt.Forget(t, func() {
		held := fill(t, s)
		gt.Refused(t, square(s), cuda.ErrOutOfMemory)
		runtime.KeepAlive(held)
	})
	gt.Do(t, square(s))
	gt.Holds(t, s, out, 7, 10, 15, 22)

	gt.Forget(t, func() { fill(t, s) })
	gt.Own(graph.Capture(s, square))(t)

	// Here the forgotten buffers are still in use, on the very stream that needs the memory.
	gt.Do(t, cublas.Scal(other, 1, cublas.NewVector(out)), dev.Synchronize(t.Context()))
	var release func()
	gt.Forget(t, func() {
		held := fill(t, other)
		release = k.Block(t, other)
		for _, b := range held {
			// Work that touched b would make the simulator take its gigabytes from the host.
			gt.Do(t, other.Do(func(libcuda.CUstream) error { return nil }, b))
		}
	})
	gt.Do(t, square(other))
	release()
	gt.Holds(t, other, out, 7, 10, 15, 22)
}

func TestCuBLASsOwnFailureToAllocateIsOutOfMemory(t *testing.T) {
	if !errors.Is(libcublas.CUBLAS_STATUS_ALLOC_FAILED, cuda.ErrOutOfMemory) || errors.Is(libcublas.CUBLAS_STATUS_INVALID_VALUE, cuda.ErrOutOfMemory) {
		t.Error("the wrong status matches")
	}
}

// Go's runtime ends the process if a pointer on a stack that grows holds a small number.
func TestAnEmptyBufferGivesNoSmallPointer(t *testing.T) {
	_, s := gt.Open(t)
	empty, out := gt.Own(cuda.Alloc[float32](s, 0))(t), gt.Own(cuda.Upload(s, []float32{1, 2, 3, 4}))(t)
	a := cublas.NewMatrix(empty, 4, 0).Slice(2, 4, 0, 0)
	product := func() error { return cublas.Gemm(s, 1, a, a.T(), 2, cublas.NewMatrix(out, 2, 2)) }
	gt.Do(t, product())
	gt.Holds(t, s, out, 2, 4, 6, 8)

	given := []uintptr{1}
	gt.Replace(t, &ffi.CUBLAS, "cublasGemmEx_64", func(_ libcublas.Handle, _, _ libcublas.Operation, _, _, _ int64, _, a unsafe.Pointer, _ libcuda.DataType, _ int64,
		b unsafe.Pointer, _ libcuda.DataType, _ int64, _, _ unsafe.Pointer, _ libcuda.DataType, _ int64, _ libcublas.ComputeType, _ libcublas.GemmAlgo) error {
		given = []uintptr{uintptr(a), uintptr(b)}
		return nil
	})
	if gt.Do(t, product()); slices.Max(given) != 0 {
		t.Errorf("cuBLAS was given %#x", given)
	}
}
