package launch

import (
	"math"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libcuda"
)

// Occupancy returns how many blocks fit on a multiprocessor, whichever entry a launch takes.
// The caller has the context current and the module alive.
func (k *Kernel) Occupancy(threads, sharedBytes int) (int, error) {
	if threads < 1 || threads > math.MaxInt32 {
		return 0, fault.Invalidf("a block cannot have %d threads", threads)
	}
	if fixed := k.golang.fixedThreads(); fixed != 0 && threads != fixed {
		return 0, fault.Invalidf("kernel %s runs only in blocks of %d threads, not %d", k.name, fixed, threads)
	}
	if err := k.AllowShared(sharedBytes); err != nil {
		return 0, err
	}
	least := math.MaxInt
	for _, raw := range k.entries {
		var blocks int32
		if err := libcuda.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, raw, int32(threads), uintptr(sharedBytes)); err != nil {
			return 0, err
		}
		least = min(least, int(blocks))
	}
	return least, nil
}

// SuggestBlock returns the block size with the highest occupancy, and the blocks that then fill
// the device, whichever entry a launch takes. The caller has the context current and the module alive.
func (k *Kernel) SuggestBlock(sharedBytes int) (threads, blocks int, err error) {
	if err := k.AllowShared(sharedBytes); err != nil {
		return 0, 0, err
	}
	if threads = k.golang.fixedThreads(); threads == 0 {
		var grid, block int32
		usual := k.entries[len(k.entries)-1]
		err := libcuda.OccupancyMaxPotentialBlockSize(&grid, &block, usual, 0, uintptr(sharedBytes), int32(k.maxThreads))
		if err != nil || len(k.entries) == 1 || block == 0 {
			return int(block), int(grid), err
		}
		threads = int(block)
	}
	each, err := k.Occupancy(threads, sharedBytes)
	if err != nil {
		return 0, 0, err
	}
	processors, err := k.mod.h.Device().Attribute(libcuda.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
	return threads, each * processors, err
}
