package launch_test

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func guarded() abi.Kernel {
	k := kernelOf[func([]float32, job)]()
	k.Guard, k.Panics, k.Params[0].Writes = lengthCoversGrid(8), true, []int{0}
	return k
}

func TestKernelsAreFoundByEitherName(t *testing.T) {
	dev, _ := gt.Open(t)
	windows := slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(ptxOf(guarded()), []byte("\n"), []byte("\r\n")))
	m := gt.Own(dev.LoadModule(windows))(t)
	if k := gt.Get(m.Kernel("scale_float32"))(t); k != gt.Get(m.Kernel("scale[float32]"))(t) || k.Name() != "scale[float32]" {
		t.Errorf("the symbol gives another kernel, %s", k.Name())
	}
	gt.Refused(t, gt.Err(m.Kernel("scale_float32$fast")), libcuda.CUDA_ERROR_NOT_FOUND, `among ["scale[float32]"]`)
}

func TestDamagedManifestsAreRefused(t *testing.T) {
	dev, _ := gt.Open(t)
	_, code, _ := bytes.Cut(ptxOf(guarded()), []byte("\n"))
	open := func(manifest []byte) error {
		m, err := dev.LoadModule(slices.Concat(manifest, code))
		if err != nil {
			return err
		}
		defer m.Close()
		return gt.Err(m.Kernel("scale[float32]"))
	}
	for want, damage := range map[string]func(*abi.Kernel){
		"no symbol":             func(k *abi.Kernel) { k.Symbol = "" },
		"NOT_FOUND":             func(k *abi.Kernel) { k.Symbol = "other" },
		"its block is [-1":      func(k *abi.Kernel) { k.Block[0] = -1 },
		"a: a type is missing":  func(k *abi.Kernel) { k.Params[0].Type = nil },
		"b: a type is missing":  func(k *abi.Kernel) { k.Params[1].Type.Fields[1].Type.Elem = nil },
		"cannot have 8 bytes":   func(k *abi.Kernel) { k.Params[0].Type.Size = 8 },
		"cannot have 72 bytes":  func(k *abi.Kernel) { k.Params[1].Type.Fields[3].Offset = math.MaxInt },
		"cannot have 48 bytes":  func(k *abi.Kernel) { k.Params[1].Type.Fields[1].Type.Len = 2 + 1<<61 },
		"has 1048576 bytes":     func(k *abi.Kernel) { k.Params[1].Type.Size = 1 << 20 },
		"pointer at byte 8":     func(k *abi.Kernel) { k.Params[0].Writes[0] = 8 },
		"[24 72] bytes":         func(k *abi.Kernel) { k.Panics = false },
		"[24 16] bytes":         func(k *abi.Kernel) { k.Params = k.Params[:1] },
		"Offset:20":             func(k *abi.Kernel) { k.Guard.Inputs[0].Offset = 20 },
		"Source:argument Index": func(k *abi.Kernel) { k.Guard.Inputs[0].Index = 2 },
		"Source:block Index:3":  func(k *abi.Kernel) { k.Guard.Inputs[1].Index = 3 },
		"Source:moon":           func(k *abi.Kernel) { k.Guard.Inputs[1].Source = "moon" },
		"step 0":                func(k *abi.Kernel) { k.Guard.Steps[0][1] = 3 },
		"step 1":                func(k *abi.Kernel) { k.Guard.Steps[1][0] = 99 },
	} {
		k := guarded()
		damage(&k)
		gt.Refused(t, open((&abi.Manifest{Kernels: []abi.Kernel{k}}).Comment()), cuda.ErrInvalid, "is damaged: run go generate", want)
	}
	gt.Refused(t, open([]byte("// cugo:manifest 1 {\"Kernels\":[\n")), cuda.ErrInvalid, "is damaged")
	gt.Refused(t, open([]byte("// cugo:manifest 99 {}\n")), cuda.ErrInvalid, "another release")
}

func TestNoNumberInAManifestCrashesALaunch(t *testing.T) {
	dev, s := gt.Open(t)
	ptx, x := ptxOf(guarded()), gt.Own(cuda.Alloc[float32](s, 1))(t)
	intercept(t)
	for _, at := range regexp.MustCompile(`\b\d+\b`).FindAllIndex(ptx[:bytes.IndexByte(ptx, '\n')], -1) {
		for _, number := range []string{"-1", "0", "9", "9223372036854775807"} {
			if err := launchGuarded(dev, s, slices.Concat(ptx[:at[0]], []byte(number), ptx[at[1]:]), x); err != nil && !errors.Is(err, cuda.ErrInvalid) {
				t.Errorf("with %s at byte %d: %v", number, at[0], err)
			}
		}
	}
}

// launchGuarded loads PTX, and launches its kernel with arguments that suit the one from guarded.
func launchGuarded(dev *cuda.Device, s *cuda.Stream, ptx []byte, x *cuda.Buffer[float32]) error {
	m, err := dev.LoadModule(ptx)
	if err != nil {
		return err
	}
	defer m.Close()
	k, err := m.Kernel("scale_float32")
	if err != nil {
		return err
	}
	return k.Launch(s, one, x, jobMirror{Rows: [2]*cuda.Buffer[float32]{x, x}, Sum: cuda.Null[float64]()})
}

func FuzzManifest(f *testing.F) {
	const prefix = "// cugo:manifest 1 "
	manifest, code, _ := strings.Cut(string(ptxOf(guarded())), "\n")
	f.Add(strings.TrimPrefix(manifest, prefix))
	f.Fuzz(func(t *testing.T, manifest string) {
		if strings.ContainsFunc(manifest, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Skip("the driver would not take it for one comment")
		}
		dev, s := gt.Open(t)
		intercept(t)
		err := launchGuarded(dev, s, []byte(prefix+manifest+"\n"+code), gt.Own(cuda.Alloc[float32](s, 1))(t))
		if err != nil && !errors.Is(err, cuda.ErrInvalid) && !errors.Is(err, libcuda.CUDA_ERROR_NOT_FOUND) { // It may name another kernel.
			t.Error(err)
		}
	})
}

func TestATargetAboveTheDeviceIsExplained(t *testing.T) {
	dev, _ := gt.Open(t)
	var lines bool
	gt.Replace(t, &ffi.Driver, "cuModuleLoadDataEx", func(_ *libcuda.CUmodule, _ unsafe.Pointer, n uint32, options *libcuda.CUjit_option, _ *unsafe.Pointer) error {
		lines = slices.Contains(unsafe.Slice(options, n), libcuda.CU_JIT_GENERATE_LINE_INFO)
		return libcuda.CUDA_ERROR_INVALID_PTX
	})
	ptx := ptxOf(kernelOf[func()]())
	gt.Refused(t, gt.Err(dev.LoadModule(bytes.Replace(ptx, []byte("sm_60"), []byte("sm_990a"), 1))), libcuda.CUDA_ERROR_INVALID_PTX,
		"is for sm_990, and so needs a GPU of compute capability 99.0 or later")
	if !lines {
		t.Error("the driver was not asked to keep the lines of Go kernels")
	}
	if _, err := dev.LoadModule(ptx); strings.Contains(err.Error(), "compute capability") {
		t.Errorf("the target is blamed for another fault: %v", err)
	}
}
