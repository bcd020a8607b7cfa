package cuda

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Kernel is a function of a [Module] that can be launched.
type Kernel struct {
	mod    *Module
	raw    libcuda.CUfunction
	name   string
	params core.Signature

	maxThreads   int
	staticShared int

	mu            sync.Mutex
	dynamicShared atomic.Int64 // what a launch may ask for without opting in to more
	largeClusters atomic.Bool
}

// newKernel reads a function's parameters and limits. The caller has the
// context current.
func newKernel(m *Module, raw libcuda.CUfunction, name, symbol string) (*Kernel, error) {
	_, sizes, err := core.ParamLayout(raw)
	if err != nil {
		return nil, err
	}
	k := &Kernel{mod: m, raw: raw, name: name, params: core.NewSignature(sizes, m.declared.Params(symbol, len(sizes)))}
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

func (k *Kernel) module() *Module {
	if k == nil {
		return nil
	}
	return k.mod
}

func (k *Kernel) use(op *core.Op) (*core.Handle, error) {
	if k.module() == nil {
		return nil, core.Unset("kernel")
	}
	return k.mod.use(op)
}

// Name returns the name by which the kernel was first looked up.
func (k *Kernel) Name() string {
	if k == nil {
		return ""
	}
	return k.name
}

// Raw returns the driver's handle, or 0 once the module is closed.
func (k *Kernel) Raw() libcuda.CUfunction {
	if _, err := k.module().handle(); err != nil {
		return 0
	}
	return k.raw
}

// Attribute returns one of the kernel's properties, such as its register count,
// by cuFuncGetAttribute.
func (k *Kernel) Attribute(attr libcuda.CUfunction_attribute) (int, error) {
	var value int32
	err := k.module().do("cuda.Kernel.Attribute", func() error { return libcuda.FuncGetAttribute(&value, attr, k.raw) })
	return int(value), err
}

// Occupancy returns how many blocks of that many threads, each with that much
// dynamic shared memory, fit on one multiprocessor at a time. It is
// cuOccupancyMaxActiveBlocksPerMultiprocessor.
func (k *Kernel) Occupancy(threads, sharedBytes int) (int, error) {
	var blocks int32
	err := k.module().do("cuda.Kernel.Occupancy", func() error {
		if threads < 1 || threads > math.MaxInt32 {
			return core.Invalidf("a block cannot have %d threads", threads)
		}
		if err := k.allowShared(sharedBytes); err != nil {
			return err
		}
		return libcuda.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, k.raw, int32(threads), uintptr(sharedBytes))
	})
	return int(blocks), err
}

// SuggestBlock returns the number of threads a block that gives the highest
// occupancy, and the fewest such blocks that fill the device. It is
// cuOccupancyMaxPotentialBlockSize.
func (k *Kernel) SuggestBlock(sharedBytes int) (threads, blocks int, err error) {
	var grid, block int32
	err = k.module().do("cuda.Kernel.SuggestBlock", func() error {
		if err := k.allowShared(sharedBytes); err != nil {
			return err
		}
		return libcuda.OccupancyMaxPotentialBlockSize(&grid, &block, k.raw, 0, uintptr(sharedBytes), 0)
	})
	return int(block), int(grid), err
}

// allowShared opts in to more dynamic shared memory than the default 48 KiB, if
// need be. The limit only grows, so that earlier launches and graphs stay valid.
func (k *Kernel) allowShared(bytes int) error {
	if bytes >= 0 && int64(bytes) <= k.dynamicShared.Load() {
		return nil
	}
	dev := k.mod.h.Device()
	if most := dev.MaxShared - k.staticShared; bytes < 0 || bytes > most {
		return core.Invalidf("%d bytes of dynamic shared memory is outside this kernel's range of 0 to %d", bytes, most)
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
	return k.mod.do("opting in", func() error { return libcuda.FuncSetAttribute(k.raw, attr, int32(value)) })
}
