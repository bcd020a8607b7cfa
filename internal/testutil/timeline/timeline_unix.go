//go:build linux || darwin

package timeline

import (
	"encoding/binary"
	"errors"
	"os"
	"syscall"
)

// New returns a timeline and a file descriptor to import: Vulkan's, or the simulator's.
func New(simulated bool) (Timeline, uintptr, error) {
	if !simulated {
		return newVulkan()
	}
	f, err := os.CreateTemp("", "timeline")
	if err != nil {
		return nil, 0, err
	}
	fd, err := syscall.Dup(int(f.Fd()))
	return file{f}, uintptr(fd), errors.Join(err, os.Remove(f.Name()), f.Truncate(8))
}

type file struct {
	*os.File
}

func (f file) Signal(value uint64) error {
	_, err := f.WriteAt(binary.LittleEndian.AppendUint64(nil, value), 0)
	return err
}

func (f file) Value() (uint64, error) {
	var word [8]byte
	_, err := f.ReadAt(word[:], 0)
	return binary.LittleEndian.Uint64(word[:]), err
}
