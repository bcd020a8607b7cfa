package cuda

import (
	"errors"
	"fmt"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Limit is a size that the driver sets aside for all kernels of this process on one device.
type Limit libcuda.CUlimit

// The limits. All but PendingLaunches are in bytes.
const (
	StackSize       = Limit(libcuda.CU_LIMIT_STACK_SIZE)                       // of each thread, which a recursive kernel needs raised
	PrintfBuffer    = Limit(libcuda.CU_LIMIT_PRINTF_FIFO_SIZE)                 // set it before the first kernel that prints
	MallocHeap      = Limit(libcuda.CU_LIMIT_MALLOC_HEAP_SIZE)                 // set it before the first kernel that calls malloc
	PendingLaunches = Limit(libcuda.CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT) // that kernels have made
	FetchSize       = Limit(libcuda.CU_LIMIT_MAX_L2_FETCH_GRANULARITY)         // the most that a miss in the L2 cache reads, up to 128
	PersistingCache = Limit(libcuda.CU_LIMIT_PERSISTING_L2_CACHE_SIZE)         // the part of the L2 cache for [Persist]
)

// String returns the limit's name in C.
func (l Limit) String() string { return libcuda.CUlimit(l).String() }

// Limit returns a limit's value, by cuCtxGetLimit.
func (d *Device) Limit(l Limit) (int, error) {
	var value uintptr
	err := d.do("cuda.Device.Limit", func(*core.Device) error { return libcuda.CtxGetLimit(&value, libcuda.CUlimit(l)) })
	return int(value), err
}

// SetLimit changes a limit, by cuCtxSetLimit. The driver may round the value, which [Device.Limit] shows.
// It may wait for the whole device, so it waits for other goroutines' captures, and is refused in one.
func (d *Device) SetLimit(l Limit, value int) error {
	return d.do("cuda.Device.SetLimit", func(dev *core.Device) error {
		if value < 0 {
			return fault.Invalidf("the value %d for %s is negative", value, l)
		}
		return dev.BetweenCaptures("changing a limit", func() error {
			err := libcuda.CtxSetLimit(libcuda.CUlimit(l), uintptr(value))
			switch {
			case err == nil:
				return nil
			case (l == PrintfBuffer || l == MallocHeap) && errors.Is(err, libcuda.CUDA_ERROR_INVALID_VALUE):
				return fmt.Errorf("%s is fixed once a kernel that uses it has been launched: %w", l, err)
			}
			return fmt.Errorf("%d for %s: %w", value, l, err)
		})
	})
}

// SetPoolKeep sets how many bytes the pool behind [Alloc] may hold on to. Beyond that, a wait for
// a stream gives unused memory back to the driver, for other processes. Buffers in use are never
// limited. The default is to keep everything, and to let each stream keep a few small blocks for
// itself, which makes allocation fastest. Any limit ends the latter; see also [Device.Trim].
func (d *Device) SetPoolKeep(bytes int) error {
	return d.do("cuda.Device.SetPoolKeep", func(dev *core.Device) error {
		if bytes < 0 {
			return fault.Invalidf("the size %d is negative", bytes)
		}
		return dev.LimitPool(bytes)
	})
}

// ResetPeak makes the Peak of [Device.MemoryInfo] start again from what is in use now.
func (d *Device) ResetPeak() error {
	return d.do("cuda.Device.ResetPeak", func(dev *core.Device) error {
		dev.ResetPeak()
		return nil
	})
}

// StartProfiler begins the range that Nsight records when it is told to wait for one, by
// cuProfilerStart. Without such a tool it does nothing.
func (d *Device) StartProfiler() error {
	return d.do("cuda.Device.StartProfiler", func(*core.Device) error { return libcuda.ProfilerStart() })
}

// StopProfiler ends the range of [Device.StartProfiler], by cuProfilerStop.
func (d *Device) StopProfiler() error {
	return d.do("cuda.Device.StopProfiler", func(*core.Device) error { return libcuda.ProfilerStop() })
}
