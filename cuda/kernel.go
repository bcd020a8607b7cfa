package cuda

import (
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

// Name returns the name of a Go kernel's function, or the name by which any other kernel was
// first looked up.
func (k *Kernel) Name() string { return k.inner().Name() }

// Raw returns the driver's handle, or 0 once the module is closed.
//
// A Go kernel may have a second, faster entry, which [Kernel.Launch] takes when the arguments
// allow it. Raw and [Kernel.Attribute] are about the general one.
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
	var blocks int
	err := k.do("cuda.Kernel.Occupancy", func(libcuda.CUfunction) (err error) {
		blocks, err = k.inner().Occupancy(threads, sharedBytes)
		return err
	})
	return blocks, err
}

// SuggestBlock returns the number of threads a block that gives the highest
// occupancy, and the fewest such blocks that fill the device. It is
// cuOccupancyMaxPotentialBlockSize. For a Go kernel with a //cugo:block directive, the threads
// are that block's.
func (k *Kernel) SuggestBlock(sharedBytes int) (threads, blocks int, err error) {
	err = k.do("cuda.Kernel.SuggestBlock", func(libcuda.CUfunction) (err error) {
		threads, blocks, err = k.inner().SuggestBlock(sharedBytes)
		return err
	})
	return threads, blocks, err
}
