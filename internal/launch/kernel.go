package launch

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Kernel is a function of a [Module] that can be launched.
type Kernel struct {
	mod    *Module
	raw    libcuda.CUfunction
	name   string
	params signature

	maxThreads   int
	staticShared int

	mu            sync.Mutex
	dynamicShared atomic.Int64 // what a launch may ask for without opting in to more
	largeClusters atomic.Bool
}

// newKernel reads a function's parameters and limits. The caller has the
// context current.
func newKernel(m *Module, raw libcuda.CUfunction, name, symbol string) (*Kernel, error) {
	_, sizes, err := ParamLayout(raw)
	if err != nil {
		return nil, err
	}
	k := &Kernel{mod: m, raw: raw, name: name, params: newSignature(sizes, m.declared.Params(symbol, len(sizes)))}
	var threads, static, dynamic int32
	err = errors.Join(
		libcuda.FuncGetAttribute(&threads, libcuda.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, raw),
		libcuda.FuncGetAttribute(&static, libcuda.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, raw),
		libcuda.FuncGetAttribute(&dynamic, libcuda.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, raw))
	if err != nil {
		return nil, err
	}
	k.maxThreads, k.staticShared = int(threads), int(static)
	k.dynamicShared.Store(int64(dynamic))
	return k, nil
}

// Module returns the kernel's module, or nil.
func (k *Kernel) Module() *Module {
	if k == nil {
		return nil
	}
	return k.mod
}

// Use declares that an operation runs the kernel.
func (k *Kernel) Use(op *core.Op) (*core.Handle, error) {
	if k.Module() == nil {
		return nil, fault.Unset("kernel")
	}
	return k.mod.Use(op)
}

// Name returns the name by which the kernel was first looked up. k may be nil.
func (k *Kernel) Name() string {
	if k == nil {
		return ""
	}
	return k.name
}

// Raw returns the driver's handle, even if the module has been closed since it was checked.
func (k *Kernel) Raw() libcuda.CUfunction { return k.raw }

// AllowShared opts in to more dynamic shared memory than the default 48 KiB, if
// need be. The limit only grows, so that earlier launches and graphs stay valid.
func (k *Kernel) AllowShared(bytes int) error {
	if bytes >= 0 && int64(bytes) <= k.dynamicShared.Load() {
		return nil
	}
	dev := k.mod.h.Device()
	if most := dev.MaxShared - k.staticShared; bytes < 0 || bytes > most {
		return fault.Invalidf("%d bytes of dynamic shared memory is outside this kernel's range of 0 to %d", bytes, most)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if int64(bytes) <= k.dynamicShared.Load() {
		return nil
	}
	err := k.set(libcuda.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes)
	if err == nil {
		k.dynamicShared.Store(int64(bytes))
	}
	return err
}

// allowCluster opts in to clusters of more blocks than every GPU supports.
func (k *Kernel) allowCluster(blocks int) error {
	const portable = 8
	if blocks <= portable || k.largeClusters.Load() {
		return nil
	}
	err := k.set(libcuda.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)
	k.largeClusters.Store(err == nil)
	return err
}

func (k *Kernel) set(attr libcuda.CUfunction_attribute, value int) error {
	return k.mod.Do("opting in", func() error { return libcuda.FuncSetAttribute(k.raw, attr, int32(value)) })
}
