package cublas

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A call is a stream's cuBLAS handle, and the state of the routine that is using it.
// It is on the heap, where C may point to it, so a routine allocates nothing.
//
// After the first error, its methods do nothing.
type call struct {
	host *hostScalars

	raw           libcublas.Handle
	mode          libcublas.PointerMode
	workspace     libcuda.CUdeviceptr
	workspaceSize int

	op       *core.Op
	err      error
	operands []operand
	claims   []claim
	temps    []*core.Resource

	scalars  [2]scalar
	pointers [2]unsafe.Pointer   // by which cuBLAS reads them
	slots    libcuda.CUdeviceptr // device memory for them

	kernels kernelArgs
	lt      descriptors
	info    int32
}

// hostScalars is allocated by itself. Its size class is a multiple of 16, which gives
// it the alignment that C assumes of a complex128.
type hostScalars [4]complex128

var calls = core.Local[*call]{
	New: func() (*call, error) {
		c := &call{host: new(hostScalars)}
		if err := libcublas.Create(&c.raw); err != nil {
			return nil, err
		}
		// Otherwise a product into 16 bits may be summed in 16 bits.
		return c, libcublas.SetMathMode(c.raw, libcublas.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
	},
	Attach: func(c *call, s libcuda.CUstream) error {
		c.workspace = 0 // Setting the stream resets it.
		return libcublas.SetStream(c.raw, s)
	},
}

// submit runs f with the stream's call.
func submit(s *cuda.Stream, name string, f func(*call)) error {
	var temps []*core.Resource
	err := (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		c, err := calls.Get(op)
		if err != nil {
			return err
		}
		c.op = op
		f(c)
		clear(c.operands) // They would keep forgotten buffers from the collector.
		err, temps = c.err, c.temps
		c.err, c.temps, c.operands, c.scalars = nil, nil, c.operands[:0], [2]scalar{}
		return err
	})
	for _, r := range temps {
		err = cmp.Or(err, core.Wrap(name, r.Release()))
	}
	return err
}

func (c *call) ok() bool { return c.err == nil }

// note keeps the first error.
func (c *call) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

// level says how much workspace a routine can make use of.
type level int

const (
	vectorLevel level = iota
	matrixLevel
)

func (l level) workspaceSize(dev *core.Device) int {
	switch {
	case l == vectorLevel:
		return 1 << 20
	case dev.Major >= 9:
		return 32 << 20
	}
	return 4 << 20
}

// ready ends the checks, and reports whether there is work to do. fits says whether
// the operands' shapes suit each other.
func (c *call) ready(l level, fits bool) bool {
	if !c.valid(fits) {
		return false
	}
	// Left without a workspace, cuBLAS would put allocation nodes into a graph.
	size := l.workspaceSize(c.op.Device())
	if addr := c.reserve(size); c.ok() && (c.workspace != addr || c.workspaceSize != size) {
		if c.err = libcublas.SetWorkspace(c.raw, unsafe.Pointer(libcuda.Pointer[byte](addr)), uintptr(size)); c.ok() {
			c.workspace, c.workspaceSize = addr, size
		}
	}
	return c.ok()
}

// reserve returns a workspace, and binds the scalars.
func (c *call) reserve(size int) libcuda.CUdeviceptr {
	const slotsSize = 256 // keeps the workspace aligned
	if c.ok() {
		c.slots, c.err = c.op.Workspace(slotsSize + size)
	}
	c.bind(c.scalars)
	return c.slots + slotsSize
}

// scratch returns device memory that lasts for this call's work.
func (c *call) scratch(size int) int {
	if !c.ok() {
		return 0
	}
	addr, r, err := c.op.Scratch(size)
	if c.err = err; r != nil {
		c.temps = append(c.temps, r)
	}
	return int(addr)
}

func (c *call) zero(addr, size int) {
	if c.ok() {
		c.err = c.op.Fill(libcuda.CUdeviceptr(addr), size, []byte{0})
	}
}

func (c *call) setMode(mode libcublas.PointerMode) {
	if c.ok() && c.mode != mode {
		if c.err = libcublas.SetPointerMode(c.raw, mode); c.ok() {
			c.mode = mode
		}
	}
}
