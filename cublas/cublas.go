// Package cublas does dense linear algebra on device memory, with cuBLAS.
//
// Operands are [Matrix] and [Vector] views of a [cuda.Buffer]. A routine queues
// its work on the stream that it is given and returns, and can be captured in a
// graph, unless it returns a number. Shapes, devices and overlaps are checked
// first; such errors match [cuda.ErrInvalid], and the library's own wrap a
// [libcublas.Status].
//
// The first call on a stream may create a cuBLAS handle, and a routine's first
// call loads its code. Both wait for running kernels.
package cublas

import (
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// Number is the element types of BLAS.
type Number interface {
	float32 | float64 | complex64 | complex128
}

// A handle is a stream's cuBLAS handle and what was last set on it.
type handle struct {
	// Host scalars. It comes first and the struct's size class is a multiple
	// of 16, which gives it the alignment that C assumes of a complex128.
	scalars [2]complex128

	raw           libcublas.Handle
	mode          libcublas.PointerMode
	workspace     libcuda.CUdeviceptr
	workspaceSize int
}

var handles = core.Local[*handle]{
	New: func() (*handle, error) {
		h := new(handle)
		return h, libcublas.Create(&h.raw)
	},
	Attach: func(h *handle, s libcuda.CUstream) error {
		h.workspace = 0 // Setting the stream resets it.
		return libcublas.SetStream(h.raw, s)
	},
}

// A call is one routine's use of a stream.
type call struct {
	op *core.Op
	*handle
	slots libcuda.CUdeviceptr // device memory for two scalars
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

// submit runs f with the stream's handle. Left without a workspace, cuBLAS would
// put allocation nodes into a graph.
func submit(s *cuda.Stream, name string, l level, f func(call) error) error {
	return (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		h, err := handles.Get(op)
		if err != nil {
			return err
		}
		const slotsSize = 256 // keeps the workspace aligned
		size := l.workspaceSize(op.Device())
		slots, err := op.Workspace(slotsSize + size)
		if err != nil {
			return err
		}
		if addr := slots + slotsSize; h.workspace != addr || h.workspaceSize != size {
			if err := libcublas.SetWorkspace(h.raw, unsafe.Pointer(libcuda.Pointer[byte](addr)), uintptr(size)); err != nil {
				return err
			}
			h.workspace, h.workspaceSize = addr, size
		}
		return f(call{op, h, slots})
	})
}

func (h *handle) setMode(mode libcublas.PointerMode) error {
	if h.mode == mode {
		return nil
	}
	err := libcublas.SetPointerMode(h.raw, mode)
	if err == nil {
		h.mode = mode
	}
	return err
}

// hostScalar returns a place for the i-th scalar that cuBLAS may point to.
func hostScalar[T Number](h *handle, i int) *T { return (*T)(unsafe.Pointer(&h.scalars[i])) }
