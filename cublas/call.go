package cublas

import (
	"unsafe"

	"github.com/cugo/cugo/internal/engine/blas"
	"github.com/cugo/cugo/internal/transfer"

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
	*blas.Handle

	op       *core.Op
	err      error
	operands []operand
	claims   []claim

	scalars  [2]scalar
	pointers [2]unsafe.Pointer   // by which cuBLAS reads them
	slots    libcuda.CUdeviceptr // device memory for them

	kernels kernelArgs
	lt      descriptors
	info    int32
}

// submit runs f with the stream's call.
func submit(s *cuda.Stream, name string, f func(*call)) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		c, err := callOf(op)
		if err != nil {
			return err
		}
		f(c)
		return c.end()
	})
}

func callOf(op *core.Op) (*call, error) {
	c := core.Local[call](op)
	if c.op = op; c.Handle == nil {
		h, err := blas.Of(op)
		if err != nil {
			return nil, err
		}
		c.Handle = h
	}
	return c, nil
}

// end returns the routine's error, and makes c ready for the next.
func (c *call) end() (err error) {
	clear(c.operands) // They would keep forgotten buffers from the collector.
	err, c.err, c.operands, c.scalars = c.err, nil, c.operands[:0], [2]scalar{}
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
	if l == vectorLevel {
		return 1 << 20
	}
	return blas.WorkspaceSize(dev)
}

// ready ends the checks, and reports whether there is work to do. fits says whether
// the operands' shapes suit each other.
func (c *call) ready(l level, fits bool) bool {
	return c.valid(fits) && c.provide(l)
}

// provide gives the handle its workspace, and reports whether all is well.
func (c *call) provide(l level) bool {
	size := l.workspaceSize(c.op.Device())
	if addr := c.reserve(size); c.ok() {
		c.err = c.SetWorkspace(addr, size)
	}
	return c.ok()
}

// reserve returns a workspace, and binds the scalars.
func (c *call) reserve(size int) libcuda.CUdeviceptr {
	const slotsSize = 256 // keeps the workspace aligned
	if c.ok() {
		c.slots, c.err = c.op.Workspace(slotsSize + size)
	}
	c.bind(&c.scalars)
	return c.slots + slotsSize
}

// scratch returns device memory that lasts for this call's work.
func (c *call) scratch(size int) int {
	if !c.ok() {
		return 0
	}
	addr, err := c.op.Scratch(size)
	c.err = err
	return int(addr)
}

func (c *call) zero(addr, size int) {
	if c.ok() {
		c.err = transfer.Fill(c.op, libcuda.CUdeviceptr(addr), size, []byte{0})
	}
}

func (c *call) setMode(mode libcublas.PointerMode) {
	if c.ok() {
		c.err = c.SetMode(mode)
	}
}
