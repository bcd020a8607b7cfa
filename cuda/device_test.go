package cuda_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestDeviceFacts(t *testing.T) {
	dev, s := gt.Open(t)
	major, _ := dev.ComputeCapability()
	if dev.Name() == "" || major < 5 || dev.Ordinal() != 0 || !strings.Contains(dev.String(), dev.Name()) || s.Device().Name() != dev.Name() {
		t.Errorf("device: %v", dev)
	}
	if warp := gt.Get(dev.Attribute(libcuda.CU_DEVICE_ATTRIBUTE_WARP_SIZE))(t); warp != 32 {
		t.Errorf("warp size %d", warp)
	}
	if major, _, err := cuda.DriverVersion(); major < 12 || err != nil {
		t.Errorf("driver version %d, %v", major, err)
	}
	gt.Refused(t, gt.Err(dev.Attribute(9999)), libcuda.CUDA_ERROR_INVALID_VALUE, "cuDeviceGetAttribute", "(9999)")
	gt.Refused(t, gt.Err(cuda.Open(gt.Get(cuda.DeviceCount())(t))), cuda.ErrInvalid, "there is no device")
	gt.Refused(t, gt.Err(cuda.Open(-1)), cuda.ErrInvalid)

	gt.Do(t, dev.EnablePeerAccess(dev), dev.Close(), dev.Close())
	gt.Refused(t, gt.Err(dev.NewStream()), cuda.ErrClosed, "device")
	gt.Holds(t, s, gt.Own(cuda.Upload(s, []int32{1}))(t), 1)
}

func TestOpenSaysWhatToDo(t *testing.T) {
	if !testenv.InChild(t) { // Other tests' objects may yet be freed, by the driver that made them.
		testenv.RunChild(t)
		return
	}
	version := func(code int32) any { return func(v *int32) error { *v = code; return nil } }
	initFails := func(status libcuda.CUresult) any { return func(uint32) error { return status } }
	for want, funcs := range map[string]map[string]any{
		"CUDA 12.2, and 12.4 is needed": {"cuDriverGetVersion": version(12020)},
		"CUDA_VISIBLE_DEVICES":          {"cuDriverGetVersion": version(13000), "cuInit": initFails(libcuda.CUDA_ERROR_NO_DEVICE)},
		"reboot":                        {"cuDriverGetVersion": version(13000), "cuInit": initFails(libcuda.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)},
	} {
		ffi.Driver.Install(&ffi.Table{Funcs: funcs})
		gt.Refused(t, gt.Err(cuda.Open(0)), cuda.ErrNoDevice, "cuda.Open", want)
	}
}

func TestOpenWithoutDriver(t *testing.T) {
	if !testenv.InChild(t) {
		// A broken file that is named explicitly hides a real driver too.
		dir := t.TempDir()
		gt.Do(t, os.WriteFile(filepath.Join(dir, "libcuda.so.1"), nil, 0o644))
		testenv.RunChild(t, ffi.PathVariable+"="+dir)
		return
	}
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip("needs Linux")
	}
	if regexp.MustCompile(`lib(cuda|nvrtc|cublas)\.so`).Match(maps) {
		t.Error("importing loaded a library")
	}
	_, err = cuda.Open(0)
	gt.Refused(t, err, cuda.ErrNoDevice, "Install the driver", "CUGO_LIBRARY_PATH", "libcuda.so.1")
	gt.Refused(t, err, cuda.ErrNoLibrary)
}

// Every method must survive a nil and a zero receiver, with zero arguments.
func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	for _, object := range []any{
		new(cuda.Device), new(cuda.Stream), new(cuda.Event), new(cuda.Module), new(cuda.Kernel),
		new(cuda.Buffer[int32]), new(cuda.Pinned[int32]), new(cuda.Managed[int32]),
	} {
		gt.CallEveryMethod(t, object)
	}
	for _, err := range []error{
		gt.Err(cuda.Alloc[int32](nil, 1)), gt.Err(cuda.Upload(nil, []int32{1})), gt.Err(cuda.Download[int32](nil, nil)),
		gt.Err(cuda.AllocPinned[int32](nil, 1)), gt.Err(cuda.AllocManaged[int32](nil, 1)), gt.Err(cuda.Borrow[int32](nil, 0, 1, nil)),
		gt.Err(cuda.Global[int32](nil, "x")), gt.Err(cuda.Elapsed(t.Context(), nil, nil)),
		cuda.Copy[int32](nil, nil, nil), cuda.Copy2D[int32](nil, nil, 0, nil, 0, 1, 1), cuda.Fill[int32](nil, nil, 0),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, "nil")
	}
}

func TestKernelFaultIsFatal(t *testing.T) {
	dev, s := gt.Open(t)
	if !testenv.InChild(t) {
		testenv.RunChild(t)
		return
	}
	k := gt.Load(t, dev)
	x, other := gt.Own(cuda.Alloc[int32](s, 1))(t), gt.Own(dev.NewStream())(t)
	gt.Do(t, k.Add.Launch(s, cuda.Linear(1), libcuda.CUdeviceptr(16), int32(1), int32(1)))
	for _, err := range []error{
		s.Synchronize(t.Context()),
		gt.Err(cuda.Alloc[int32](other, 1)),
		k.Add.Launch(other, cuda.Linear(1), x, int32(1), int32(1)),
		gt.Err(cuda.Download(other, x)),
		gt.Err(cuda.Open(0)),
	} {
		gt.Refused(t, err, cuda.ErrFatal, "CUDA_ERROR_ILLEGAL_ADDRESS", "cannot be used again")
		gt.Refused(t, err, libcuda.CUDA_ERROR_ILLEGAL_ADDRESS)
	}
}

func TestOutOfMemoryIsNotFatal(t *testing.T) {
	dev, s := gt.Open(t)
	info := gt.Get(dev.MemoryInfo())(t)
	for _, size := range []int{2 * info.Total, info.Total} {
		_, err := cuda.Alloc[byte](s, size)
		gt.Refused(t, err, cuda.ErrOutOfMemory, fmt.Sprint(size, " bytes"))
		if errors.Is(err, cuda.ErrFatal) {
			t.Errorf("marked fatal: %v", err)
		}
	}
	gt.Refused(t, gt.Err(cuda.AllocPinned[byte](dev, 1<<50)), cuda.ErrOutOfMemory)
	gt.Refused(t, gt.Err(cuda.AllocManaged[byte](dev, 1<<50)), cuda.ErrOutOfMemory)
	gt.Holds(t, s, gt.Own(cuda.Upload(s, []int32{7}))(t), 7)
	if after := gt.Get(dev.MemoryInfo())(t); after.Reserved > info.Reserved+1<<30 {
		t.Errorf("the pool kept %d bytes", after.Reserved)
	}
}

func TestLeavesAForeignContextCurrent(t *testing.T) {
	dev, s := gt.Open(t)
	cudatest.NeedGPU(t, "the simulator has only the primary context")
	k := gt.Load(t, dev)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var foreign, current libcuda.CUcontext
	if err := libcuda.CtxCreate(&foreign, nil, 0, dev.Raw()); errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	defer func() { gt.Do(t, libcuda.CtxDestroy(foreign)) }()

	x := gt.Own(cuda.Upload(s, []int32{1}))(t)
	for range 3 {
		gt.Do(t, k.Add.Launch(s, cuda.Linear(1), x, int32(1), int32(1)))
	}
	gt.Holds(t, s, x, 4)
	gt.Do(t, dev.Do(func() error { return libcuda.CtxGetCurrent(&current) }))
	if current != dev.RawContext() {
		t.Error("Do did not make the device's context current")
	}
	if gt.Do(t, libcuda.CtxGetCurrent(&current)); current != foreign {
		t.Error("the thread's context was replaced")
	}
}
