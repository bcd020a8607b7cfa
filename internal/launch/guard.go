package launch

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"

	"github.com/cugo/cugo/internal/compiler/abi"
)

// A verdict is the last run of a guard. A kernel is mostly launched with the same sizes again,
// and comparing the inputs is much quicker than running a long guard.
type verdict struct {
	guard  *abi.Guard
	values []int64
	holds  bool
}

// goKernels counts the kernels that have been loaded.
var goKernels atomic.Uint32

// meets reports whether a kernel's guard holds for the launch.
func (l *Prepared) meets(k *goKernel) bool {
	g, last := k.Guard, &l.verdicts[k.serial%uint32(len(l.verdicts))]
	if len(last.values) < g.Size() {
		last.values = make([]int64, 2*g.Size())
	}
	same := last.guard == g
	for i := range g.Inputs {
		n := l.input(&g.Inputs[i])
		same, last.values[i] = same && last.values[i] == n, n
	}
	if !same {
		last.guard, last.holds = g, g.Holds(last.values)
	}
	return last.holds
}

func (l *Prepared) input(in *abi.Input) int64 {
	switch c := &l.Config; in.Source {
	case abi.Argument:
		return integer(unsafe.Slice((*byte)(unsafe.Add(l.arguments.pointers[in.Index], in.Offset)), in.Size), in.Unsigned)
	case abi.BlockDim:
		return int64([...]uint32{c.BlockDimX, c.BlockDimY, c.BlockDimZ}[in.Index])
	case abi.GridDim:
		return int64([...]uint32{c.GridDimX, c.GridDimY, c.GridDimZ}[in.Index])
	default:
		return int64(c.SharedMemBytes)
	}
}

// integer returns the little-endian number in up to 8 bytes.
func integer(bytes []byte, unsigned bool) int64 {
	if len(bytes) == 8 {
		return int64(binary.LittleEndian.Uint64(bytes))
	}
	var n int64
	for i, b := range bytes {
		n |= int64(b) << (8 * i)
	}
	if spare := 64 - 8*len(bytes); !unsigned {
		return n << spare >> spare
	}
	return n
}
