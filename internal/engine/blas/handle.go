// Package blas keeps each stream's cuBLAS handle, for packages cublas and einsum.
package blas

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Handle is a cuBLAS handle and the settings that it was last given.
type Handle struct {
	Raw  libcublas.Handle
	Host *dtype.Scalars

	mode          libcublas.PointerMode
	workspace     libcuda.CUdeviceptr
	workspaceSize int
}

// Of returns the handle of an operation's stream.
func Of(op *core.Op) (*Handle, error) {
	h, stream := core.Local[Handle](op), op.Raw()
	if h.Host != nil {
		return h, nil
	}
	if err := op.Reclaiming(func() error { return libcublas.Create(&h.Raw) }); err != nil {
		return nil, err
	}
	h.Host = new(dtype.Scalars)
	// Otherwise a product into 16 bits may be summed in 16 bits.
	return h, cmp.Or(libcublas.SetMathMode(h.Raw, libcublas.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), libcublas.SetStream(h.Raw, stream))
}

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

// ComputeType returns how to compute a product that is summed in the given type.
func ComputeType(inputs, sums *dtype.Type, tf32 bool) libcublas.ComputeType {
	switch {
	case sums == dtype.I32:
		return libcublas.CUBLAS_COMPUTE_32I
	case sums.Real() == dtype.F64:
		return libcublas.CUBLAS_COMPUTE_64F
	case tf32 && inputs.Real() == dtype.F32:
		return libcublas.CUBLAS_COMPUTE_32F_FAST_TF32
	}
	return libcublas.CUBLAS_COMPUTE_32F
}
