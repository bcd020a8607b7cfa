package cublas

import (
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/blas"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/internal/transfer"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// mostOperands is what Matmul has with every option: three matrices, two scalars and five more.
const mostOperands = 10

// A call is the state of the routine that a stream is running. Each stream has one on the heap,
// where C may point to it, so a routine allocates nothing.
//
// A routine first takes its operands, which declares them. [call.ready] then ends the checks and
// borrows the handle. After the first error, the methods do nothing.
type call struct {
	*blas.Handle // nil until the routine needs it

	op       *core.Op
	err      error
	operands []operand // the start of room

	scalars  factors
	host     *dtype.Scalars      // host memory for them
	slots    libcuda.CUdeviceptr // device memory for them
	pointers [2]unsafe.Pointer   // by which cuBLAS reads them

	room    [mostOperands]operand
	claims  []strided.Claim
	key     []byte // of a plan's cache
	kernels kernelArgs
	lt      descriptors
	info    int32
}

// submit runs f with the stream's call.
func submit(s *cuda.Stream, name string, f func(*call)) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		c := core.Local[call](op)
		if c.op == nil {
			c.op, c.host = op, core.Local[dtype.Scalars](op)
		}
		defer c.end()
		f(c)
		return c.err
	})
}

// end makes c ready for the next routine.
func (c *call) end() {
	if c.Handle != nil {
		c.Return()
	}
	clear(c.operands) // They would keep forgotten buffers from the collector.
	c.Handle, c.err, c.operands, c.scalars = nil, nil, nil, factors{}
}

// borrow gives the routine a handle, and reports whether all is well. Its operands are declared.
func (c *call) borrow() bool {
	if c.ok() {
		c.Handle, c.err = blas.Borrow(c.op)
	}
	return c.ok()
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
	return c.valid(fits) && c.borrow() && c.provide(l)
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
