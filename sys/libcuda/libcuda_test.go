package libcuda_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

// onOldDriver reports whether this process has testdata/old_driver.c for its
// driver. If not, it has run the test in one that has.
func onOldDriver(t *testing.T) bool {
	if testenv.InChild(t) {
		return true
	}
	dir := t.TempDir()
	testenv.BuildLibrary(t, filepath.Join(dir, "libcuda.so.1"), "testdata/old_driver.c")
	testenv.RunChild(t, ffi.PathVariable+"="+dir)
	return false
}

func TestOldDriverLacksOnlyWhatIsNew(t *testing.T) {
	if !onOldDriver(t) {
		return
	}
	err := libcuda.CtxCreate(new(libcuda.CUcontext), nil, 0, 0)
	testenv.WantError(t, err, "cuCtxCreate", "cuCtxCreate_v4", "12.4", "12.5")
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v does not match errors.ErrUnsupported", err)
	}
	var ms float32
	if err := libcuda.EventElapsedTime(&ms, 0, 0); err != nil || ms != 1.5 {
		t.Errorf("EventElapsedTime through the older symbol: %v, %v", ms, err)
	}
}

func TestBindsTheSymbolWithTheGeneratedSignature(t *testing.T) {
	if !onOldDriver(t) {
		return
	}
	var edges, deps uintptr
	err := errors.Join(
		libcuda.MemAdvise(1<<40, 8, libcuda.CU_MEM_ADVISE_SET_PREFERRED_LOCATION, libcuda.CUmemLocation{Type: libcuda.CU_MEM_LOCATION_TYPE_DEVICE, Id: -2}),
		libcuda.GraphGetEdges(0, nil, nil, nil, &edges),
		libcuda.StreamGetCaptureInfo(0, nil, nil, nil, nil, nil, &deps),
	)
	if err != nil || edges != 5 || deps != 7 {
		t.Errorf("got %d, %d, %v", edges, deps, err)
	}
}

func TestCallsDoNotAllocate(t *testing.T) {
	if !onOldDriver(t) {
		return
	}
	version := new(int32)
	testenv.WantNoAllocs(t, func() {
		if libcuda.DriverGetVersion(version) != nil || !errors.Is(libcuda.StreamQuery(0), libcuda.CUDA_ERROR_NOT_READY) {
			t.Fatal("wrong status")
		}
	})
}

func TestTableStandsIn(t *testing.T) {
	ffi.Driver.Install(&ffi.Table{Name: "the fake", Funcs: map[string]any{
		"cuMemAlloc": func(p *libcuda.CUdeviceptr, n uintptr) error {
			*p = libcuda.CUdeviceptr(n)
			return libcuda.CUDA_ERROR_OUT_OF_MEMORY
		},
		"cuInit": func() {},
	}})
	defer ffi.Driver.Install(nil)
	var p libcuda.CUdeviceptr
	if err := libcuda.MemAlloc(&p, 9); p != 9 || !errors.Is(err, libcuda.CUDA_ERROR_OUT_OF_MEMORY) {
		t.Errorf("got %d, %v", p, err)
	}
	testenv.WantError(t, libcuda.MemFree(p), "cuMemFree", "not supported by the fake")
	testenv.WantError(t, libcuda.MemAdvise(p, 0, 0, libcuda.CUmemLocation{}), "cuMemAdvise", "not supported")
	testenv.WantError(t, libcuda.Init(0), "cuInit", "wrong type")
}

func Example_enums() {
	fmt.Println(libcuda.CU_GRAPH_NODE_TYPE_KERNEL, libcuda.CUDA_ERROR_OUT_OF_MEMORY)
	newer := libcuda.CUgraphNodeType(99)
	fmt.Println(newer, newer.Known())
	// Output:
	// CU_GRAPH_NODE_TYPE_KERNEL CUDA_ERROR_OUT_OF_MEMORY
	// CUgraphNodeType(99) false
}

func ExampleCUlaunchAttributeValue() {
	attr := libcuda.CUlaunchAttribute{Id: libcuda.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}
	attr.Value.ClusterDim().X = 2
	fmt.Println(*attr.Value.Priority()) // A union's members share their bytes.
	// Output: 2
}
