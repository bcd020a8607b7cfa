package driver

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/ptx"
	"github.com/cugo/cugo/internal/sim/vm"
	cu "github.com/cugo/cugo/sys/libcuda"
)

type module struct {
	*vm.Module
	handles []cu.CUfunction // of its kernels, in order
	byName  map[string]cu.CUfunction
}

// newestPTX is the last major version to load. It is ahead of CUDA 13's, so that
// the next compiler works too: an instruction that is new is refused by name.
const newestPTX = 10

func (d *Driver) compile(image string) (*vm.Module, error) {
	if strings.HasPrefix(image, "\x7fELF") || strings.HasPrefix(image, "\x50\xed\x55\xba") {
		return nil, explain(cu.CUDA_ERROR_NO_BINARY_FOR_GPU, "the simulator cannot run a cubin or a fatbin; give it PTX, from nvcc -ptx or nvrtc.Load")
	}
	tree, err := ptx.Parse(image)
	switch {
	case err != nil:
		return nil, err
	case tree.Major > newestPTX:
		return nil, cu.CUDA_ERROR_UNSUPPORTED_PTX_VERSION
	}
	return d.machine.Load(tree, image)
}

func (d *Driver) moduleLoadDataEx(handle *cu.CUmodule, image unsafe.Pointer, count uint32, options *cu.CUjit_option, values *unsafe.Pointer) error {
	if err := d.inContext(func() error { return nil }); err != nil {
		return err
	}
	if handle == nil || image == nil {
		return cu.CUDA_ERROR_INVALID_VALUE
	}
	loaded, err := d.compile(ffi.GoString((*byte)(image)))
	if fault, ok := errors.AsType[*ptx.Error](err); ok {
		if !writeLog(unsafe.Slice(options, count), unsafe.Slice((*uintptr)(unsafe.Pointer(values)), count), fault.Error()) {
			return explain(cu.CUDA_ERROR_INVALID_PTX, "%w", fault)
		}
		return cu.CUDA_ERROR_INVALID_PTX
	} else if err != nil {
		return err
	}
	return d.locked(func() error {
		m := &module{Module: loaded, byName: map[string]cu.CUfunction{}}
		for _, k := range loaded.Kernels {
			fn := add(d, d.kernels, &kernel{Kernel: k, name: ffi.CString(k.Name), maxShared: vm.DefaultShared - k.StaticShared})
			m.handles, m.byName[k.Name] = append(m.handles, fn), fn
		}
		return put(handle, add(d, d.modules, m))
	})
}

// writeLog puts text in the error log, if the options give one.
func writeLog(options []cu.CUjit_option, values []uintptr, text string) bool {
	buf, size := slices.Index(options, cu.CU_JIT_ERROR_LOG_BUFFER), slices.Index(options, cu.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
	if buf < 0 || size < 0 {
		return false
	}
	putText(unsafe.Slice((*byte)(ffi.Pointer(values[buf])), uint32(values[size])), text)
	return true
}

func (d *Driver) moduleUnload(handle cu.CUmodule) error {
	return remove(d, d.modules, handle, func(m *module) {
		d.drain()
		for _, k := range m.handles {
			delete(d.kernels, k)
		}
		m.Unload()
	})
}

func (d *Driver) moduleGetFunction(fn *cu.CUfunction, handle cu.CUmodule, name *byte) error {
	return with(d, d.modules, handle, func(m *module) error {
		if found, ok := m.byName[ffi.GoString(name)]; ok {
			return put(fn, found)
		}
		return cu.CUDA_ERROR_NOT_FOUND
	})
}

func (d *Driver) moduleGetFunctionCount(count *uint32, handle cu.CUmodule) error {
	return with(d, d.modules, handle, func(m *module) error { return put(count, uint32(len(m.handles))) })
}

func (d *Driver) moduleEnumerateFunctions(fns *cu.CUfunction, count uint32, handle cu.CUmodule) error {
	return with(d, d.modules, handle, func(m *module) error {
		if fns == nil {
			return cu.CUDA_ERROR_INVALID_VALUE
		}
		copy(unsafe.Slice(fns, count), m.handles)
		return nil
	})
}

func (d *Driver) moduleGetGlobal(addr *cu.CUdeviceptr, size *uintptr, handle cu.CUmodule, name *byte) error {
	return with(d, d.modules, handle, func(m *module) error {
		r := m.Globals[ffi.GoString(name)]
		if r == nil {
			return cu.CUDA_ERROR_NOT_FOUND
		}
		_, _ = put(addr, cu.CUdeviceptr(r.Addr)), put(size, uintptr(r.Size)) // Either may be nil.
		return nil
	})
}
