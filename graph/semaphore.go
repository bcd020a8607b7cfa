package graph

import (
	"math"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Semaphore is one that Vulkan or Direct3D has exported.
type Semaphore struct {
	h   *core.Handle
	raw libcuda.CUexternalSemaphore
}

// ImportSemaphore imports a semaphore, by cuImportExternalSemaphore. The caller
// closes the result. handle is a file descriptor, which then belongs to CUDA, or a
// Windows handle, which stays yours, as kind says.
func ImportSemaphore(dev *cuda.Device, kind libcuda.CUexternalSemaphoreHandleType, handle uintptr) (s *Semaphore, err error) {
	err = onDevice(dev, "graph.ImportSemaphore", func(own *core.Device) error {
		desc := libcuda.CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC{Type: kind}
		switch kind {
		case libcuda.CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, libcuda.CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD:
			if handle > math.MaxInt32 {
				return fault.Invalidf("%d is not a file descriptor", int(handle))
			}
			*desc.Handle.Fd() = int32(handle)
		default:
			desc.Handle.Win32().Handle = ffi.Pointer(handle)
		}
		var raw libcuda.CUexternalSemaphore
		if err := libcuda.ImportExternalSemaphore(&raw, &desc); err != nil {
			return err
		}
		s = &Semaphore{core.NewHandle(&core.Resource{What: "semaphore", Dev: own, Free: func() error { return libcuda.DestroyExternalSemaphore(raw) }}), raw}
		return nil
	})
	return s, err
}

// Close drops your reference. Graphs that use the semaphore keep working.
func (s *Semaphore) Close() error {
	if s == nil {
		return nil
	}
	return fault.Wrap("graph.Semaphore.Close", s.h.Close())
}

// Raw returns the driver's handle, or 0 after Close.
func (s *Semaphore) Raw() libcuda.CUexternalSemaphore {
	if s == nil || s.h == nil || s.h.Err() != nil {
		return 0
	}
	return s.raw
}

// A SemaphoreValue is a point on a semaphore's timeline. A binary one ignores Value.
type SemaphoreValue struct {
	Semaphore *Semaphore
	Value     uint64
}

// SignalSemaphores sets each semaphore to its value.
type SignalSemaphores []SemaphoreValue

// WaitSemaphores waits until each semaphore has reached its value.
type WaitSemaphores []SemaphoreValue

func (p SignalSemaphores) clone() Params { return slices.Clone(p) }

func (p WaitSemaphores) clone() Params { return slices.Clone(p) }

func (b *binding) semaphores(list []SemaphoreValue) (*libcuda.CUexternalSemaphore, error) {
	if len(list) == 0 {
		return nil, fault.Invalidf("the list of semaphores is empty")
	}
	raws := make([]libcuda.CUexternalSemaphore, len(list))
	for i, v := range list {
		if v.Semaphore == nil || v.Semaphore.h == nil {
			return nil, fault.Unset("semaphore")
		}
		if err := b.op.Use(v.Semaphore.h); err != nil {
			return nil, err
		}
		raws[i] = v.Semaphore.raw
	}
	b.keep, b.hint = append(b.keep, raws), "an executable's node must keep its number of semaphores"
	return &raws[0], nil
}

func (p SignalSemaphores) bind(b *binding) (err error) {
	raw, values := b.is(NodeExternalSemaphoresSignal).ExtSemSignal(), make([]libcuda.CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, len(p))
	for i, v := range p {
		values[i].Params.Fence.Value = v.Value
	}
	raw.ParamsArray, raw.NumExtSems, b.keep = unsafe.SliceData(values), uint32(len(p)), append(b.keep, values)
	raw.ExtSemArray, err = b.semaphores(p)
	return err
}

func (p WaitSemaphores) bind(b *binding) (err error) {
	raw, values := b.is(NodeExternalSemaphoresWait).ExtSemWait(), make([]libcuda.CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, len(p))
	for i, v := range p {
		values[i].Params.Fence.Value = v.Value
	}
	raw.ParamsArray, raw.NumExtSems, b.keep = unsafe.SliceData(values), uint32(len(p)), append(b.keep, values)
	raw.ExtSemArray, err = b.semaphores(p)
	return err
}
