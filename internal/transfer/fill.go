package transfer

import (
	"bytes"
	"encoding/binary"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Fill repeats pattern over the size bytes at addr, a multiple of its length. The
// caller has declared the write.
func Fill(op *core.Op, addr libcuda.CUdeviceptr, size int, pattern []byte) error {
	if size == 0 {
		return nil
	}
	unit, repeats := FillUnit(addr, pattern)
	if repeats {
		return memset(op, addr, size/unit, pattern[:unit])
	}
	// Write one element and double it. A strided memset for each of its words
	// would take a few hundred times longer.
	for offset := 0; offset < len(pattern); offset += unit {
		if err := memset(op, addr+libcuda.CUdeviceptr(offset), 1, pattern[offset:offset+unit]); err != nil {
			return err
		}
	}
	for done := len(pattern); done < size; done *= 2 {
		if err := libcuda.MemcpyAsync(addr+libcuda.CUdeviceptr(done), addr, uintptr(min(done, size-done)), op.Raw()); err != nil {
			return err
		}
	}
	return nil
}

// FillUnit returns the widest word in which a memset can write pattern at addr,
// and whether the pattern is one such word repeated.
func FillUnit(addr libcuda.CUdeviceptr, pattern []byte) (unit int, repeats bool) {
	unit = 4
	for int(addr)%unit != 0 || len(pattern)%unit != 0 {
		unit /= 2
	}
	return unit, bytes.Equal(pattern[unit:], pattern[:len(pattern)-unit])
}

func memset(op *core.Op, addr libcuda.CUdeviceptr, count int, word []byte) error {
	switch len(word) {
	case 1:
		return libcuda.MemsetD8Async(addr, word[0], uintptr(count), op.Raw())
	case 2:
		return libcuda.MemsetD16Async(addr, binary.NativeEndian.Uint16(word), uintptr(count), op.Raw())
	}
	return libcuda.MemsetD32Async(addr, binary.NativeEndian.Uint32(word), uintptr(count), op.Raw())
}
