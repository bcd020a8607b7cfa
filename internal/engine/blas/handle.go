// Package blas lends cuBLAS handles and queues matrix products, for packages cublas and einsum.
package blas

import (
	"unsafe"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Handle is a cuBLAS handle and the settings that it was last given.
type Handle struct {
	Raw libcublas.Handle

	loan          *library.Loan[Handle]
	attached      bool // to the stream of its latest borrower
	mode          libcublas.PointerMode
	workspace     libcuda.CUdeviceptr
	workspaceSize int
}

var pool = library.Pool[Handle]{Create: create}

func create(op *core.Op, h *Handle) error {
	if err := op.Reclaiming(func() error { return libcublas.Create(&h.Raw) }); err != nil {
		return err
	}
	// Otherwise a product into 16 bits may be summed in 16 bits.
	return libcublas.SetMathMode(h.Raw, libcublas.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
}

// Borrow returns a handle that queues work on the operation's stream. The operation has declared
// all its memory, and returns the handle before it ends.
func Borrow(op *core.Op) (*Handle, error) {
	loan, moved, err := pool.Borrow(op)
	if err != nil {
		return nil, err
	}
	h := &loan.Handle
	if !moved && h.attached {
		return h, nil
	}
	err = libcublas.SetStream(h.Raw, op.Raw())
	h.loan, h.attached = loan, err == nil
	h.workspace, h.workspaceSize = 0, 0 // Setting the stream resets the workspace.
	if err != nil {
		h.Return()
		return nil, err
	}
	return h, nil
}

// Return gives the handle back. The work that it has queued need not have finished.
func (h *Handle) Return() { h.loan.Return() }

// WorkspaceSize returns how much workspace a product of matrices can make use of.
func WorkspaceSize(dev *core.Device) int {
	if dev.Major >= 9 {
		return 32 << 20
	}
	return 4 << 20
}

// SetWorkspace must precede each routine. Left without a workspace, cuBLAS would put
// allocation nodes into a graph.
func (h *Handle) SetWorkspace(addr libcuda.CUdeviceptr, size int) error {
	if h.workspace == addr && h.workspaceSize == size {
		return nil
	}
	err := libcublas.SetWorkspace(h.Raw, unsafe.Pointer(libcuda.Pointer[byte](addr)), uintptr(size))
	if err == nil {
		h.workspace, h.workspaceSize = addr, size
	}
	return err
}

// SetMode says where the next routine's scalars are.
func (h *Handle) SetMode(mode libcublas.PointerMode) error {
	if h.mode == mode {
		return nil
	}
	err := libcublas.SetPointerMode(h.Raw, mode)
	if err == nil {
		h.mode = mode
	}
	return err
}
