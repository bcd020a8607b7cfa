package driver

import (
	"cmp"

	"github.com/cugo/cugo/internal/sim/vm"
	cu "github.com/cugo/cugo/sys/libcuda"
)

type kernel struct {
	*vm.Kernel
	name          *byte
	maxShared     int // dynamic
	largeClusters bool
}

// registersPerThread is what every kernel is said to use. It never limits a launch.
const registersPerThread = 32

func (d *Driver) funcGetName(name **byte, handle cu.CUfunction) error {
	return with(d, d.kernels, handle, func(k *kernel) error { return put(name, k.name) })
}

func (d *Driver) funcGetParamInfo(handle cu.CUfunction, index uintptr, offset, size *uintptr) error {
	return with(d, d.kernels, handle, func(k *kernel) error {
		if index >= uintptr(len(k.Params)) {
			return cu.CUDA_ERROR_INVALID_VALUE
		}
		_ = put(size, uintptr(k.Params[index].Size)) // It may be nil.
		return put(offset, uintptr(k.Params[index].Offset))
	})
}

func (d *Driver) funcGetAttribute(value *int32, attr cu.CUfunction_attribute, handle cu.CUfunction) error {
	return with(d, d.kernels, handle, func(k *kernel) error {
		n, ok := map[cu.CUfunction_attribute]int{
			cu.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:         k.MaxThreads,
			cu.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:             k.StaticShared,
			cu.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:              k.LocalBytes,
			cu.CU_FUNC_ATTRIBUTE_NUM_REGS:                      registersPerThread,
			cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: k.maxShared,
			cu.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:        k.Cluster[0],
			cu.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:       k.Cluster[1],
			cu.CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:        k.Cluster[2],
		}[attr]
		switch {
		case !attr.Known():
			return cu.CUDA_ERROR_INVALID_VALUE
		case !ok:
			return lacking(attr.String())
		}
		return put(value, int32(n))
	})
}

func (d *Driver) funcSetAttribute(handle cu.CUfunction, attr cu.CUfunction_attribute, value int32) error {
	return with(d, d.kernels, handle, func(k *kernel) error {
		switch attr {
		case cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
			if value < 0 || int(value) > vm.MaxShared-k.StaticShared {
				return cu.CUDA_ERROR_INVALID_VALUE
			}
			k.maxShared = int(value)
		case cu.CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
			k.largeClusters = value != 0
		case cu.CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: // a hint
		default:
			return lacking(attr.String())
		}
		return nil
	})
}

func (k *kernel) occupancy(threads int, shared uintptr) int {
	if shared > uintptr(k.maxShared) {
		return 0
	}
	return k.Occupancy(threads, int(shared))
}

func (d *Driver) occupancyMaxActiveBlocksPerMultiprocessor(blocks *int32, handle cu.CUfunction, threads int32, shared uintptr) error {
	return with(d, d.kernels, handle, func(k *kernel) error {
		if threads < 1 {
			return cu.CUDA_ERROR_INVALID_VALUE
		}
		return put(blocks, int32(k.occupancy(int(threads), shared)))
	})
}

func (d *Driver) occupancyMaxPotentialBlockSize(blocks, threads *int32, handle cu.CUfunction, sharedFor cu.CUoccupancyB2DSize, shared uintptr, limit int32) error {
	if sharedFor != 0 {
		return lacking("a function for the size of shared memory")
	}
	return with(d, d.kernels, handle, func(k *kernel) error {
		best, resident := 0, 0
		for n := min(k.MaxThreads, cmp.Or(int(limit), vm.MaxThreads)); n > 0; n = (n - 1) / vm.WarpSize * vm.WarpSize {
			if fit := k.occupancy(n, shared); fit*n > resident*best {
				best, resident = n, fit
			}
		}
		return cmp.Or(put(blocks, int32(resident*vm.Multiprocessors)), put(threads, int32(best)))
	})
}
