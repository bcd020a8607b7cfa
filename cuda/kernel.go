package cuda

import (
	"math"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Kernel is a function of a [Module] that can be launched.
type Kernel launch.Kernel

func (k *Kernel) inner() *launch.Kernel { return (*launch.Kernel)(k) }

func (k *Kernel) use(op *core.Op) (*core.Handle, error) { return k.inner().Use(op) }

// do runs f with the context current and the module alive.
func (k *Kernel) do(name string, f func(libcuda.CUfunction) error) error {
	return k.inner().Module().Do(name, func() error { return f(k.inner().Raw()) })
}

// Name returns the name by which the kernel was first looked up.
func (k *Kernel) Name() string { return k.inner().Name() }

// Raw returns the driver's handle, or 0 once the module is closed.
func (k *Kernel) Raw() libcuda.CUfunction {
	if k.inner().Module().Raw() == 0 {
		return 0
	}
	return k.inner().Raw()
}

// Attribute returns one of the kernel's properties, such as its register count,
// by cuFuncGetAttribute.
func (k *Kernel) Attribute(attr libcuda.CUfunction_attribute) (int, error) {
	var value int32
	err := k.do("cuda.Kernel.Attribute", func(raw libcuda.CUfunction) error { return libcuda.FuncGetAttribute(&value, attr, raw) })
	return int(value), err
}

// Occupancy returns how many blocks of that many threads, each with that much
// dynamic shared memory, fit on one multiprocessor at a time. It is
// cuOccupancyMaxActiveBlocksPerMultiprocessor.
func (k *Kernel) Occupancy(threads, sharedBytes int) (int, error) {
	var blocks int32
	err := k.do("cuda.Kernel.Occupancy", func(raw libcuda.CUfunction) error {
		if threads < 1 || threads > math.MaxInt32 {
			return fault.Invalidf("a block cannot have %d threads", threads)
		}
		if err := k.inner().AllowShared(sharedBytes); err != nil {
			return err
		}
		return libcuda.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, raw, int32(threads), uintptr(sharedBytes))
	})
	return int(blocks), err
}

// SuggestBlock returns the number of threads a block that gives the highest
// occupancy, and the fewest such blocks that fill the device. It is
// cuOccupancyMaxPotentialBlockSize.
func (k *Kernel) SuggestBlock(sharedBytes int) (threads, blocks int, err error) {
	var grid, block int32
	err = k.do("cuda.Kernel.SuggestBlock", func(raw libcuda.CUfunction) error {
		if err := k.inner().AllowShared(sharedBytes); err != nil {
			return err
		}
		return libcuda.OccupancyMaxPotentialBlockSize(&grid, &block, raw, 0, uintptr(sharedBytes), 0)
	})
	return int(block), int(grid), err
}
