package vm

import (
	"errors"
	"fmt"

	"github.com/cugo/cugo/internal/sim/mem"
)

// A space is where a symbol lives, or what an address refers to. Constant memory
// is global memory here.
type space int

const (
	spaceGeneric space = iota
	spaceGlobal
	spaceShared
	spaceLocal
	spaceParam
	spaceReg
	spaceFunc
	spaceLabel
)

// A generic address in one of these windows has a 32-bit address of that space in
// its low half. A kernel's parameters have only generic addresses, and those of a
// function are local memory.
const (
	sharedWindow = 0x21 << 56
	localWindow  = 0x22 << 56
	paramWindow  = 0x23 << 56
	funcWindow   = 0x24 << 56

	paramBase = paramWindow | 1<<31
)

func windowOf(addr uint64) uint64 { return addr &^ (1<<32 - 1) }

// Each shared variable, and each area of each frame, has a slot of addresses with
// a gap on both sides, so that an access out of bounds cannot reach the next.
const (
	slotBits = 20
	slotGap  = 1 << 18
	maxSlots = 1<<(32-slotBits) - 1
)

func slotAddress(slot int) uint64 { return uint64(slot+1)<<slotBits | slotGap }

func splitSlot(addr uint64) (slot int, offset int64) {
	return int(uint32(addr)>>slotBits) - 1, int64(low(addr, slotBits)) - slotGap
}

// An extent is the memory around an address.
type extent struct {
	base   uint64
	data   []byte
	size   int
	stride int // from one lane's copy to the next, if each has its own
}

// extent returns the memory that holds size bytes at an address in a space. The
// error is as that of [mem.Space.Find].
func (w *warp) extent(in space, addr uint64, size int) (e extent, err error) {
	slot, offset := splitSlot(addr)
	what := "its local memory"
	switch window := windowOf(addr); {
	case in == spaceShared, in == spaceGeneric && window == sharedWindow:
		if slot < 0 || slot >= len(w.shared) || w.shared[slot] == nil {
			return e, errors.New("is outside every shared variable")
		}
		e.data, what = w.shared[slot], w.Kernel.module.shared[slot].name
		e.size = len(e.data)
	case in == spaceLocal, in == spaceGeneric && window == localWindow, in == spaceParam && window == 0:
		f := w.frame
		for f != nil && f.depth > slot/len(f.areas) {
			f = f.parent
		}
		if slot < 0 || f.depth != slot/len(f.areas) {
			return e, errors.New("is outside its local memory, or in that of a function that has returned")
		}
		e.data = f.areas[slot%len(f.areas)]
		e.size = len(e.data) / WarpSize
		e.stride = e.size
	case in != spaceGlobal && window == paramWindow:
		e.data, e.size, offset, what = w.params, len(w.params), int64(addr-paramBase), "the kernel's parameters"
	case window == sharedWindow || window == localWindow || window == paramWindow || window == funcWindow:
		return e, errors.New("is not in the memory space that the instruction names")
	default:
		r, err := w.Memory.Find(addr, size)
		if err != nil {
			return e, err
		}
		if e = (extent{base: r.Addr, data: r.Bytes(), size: r.Size}); len(e.data) < r.Size {
			return e, fmt.Errorf("is in %s that has just been freed", r.Kind)
		}
		return e, nil
	}
	if e.base = addr - uint64(offset); !mem.Within(uint64(offset), size, e.size) {
		err = mem.OutOfBounds(offset, what, e.size)
	}
	return e, err
}
