package driver

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"unsafe"

	cu "github.com/cugo/cugo/sys/libcuda"
)

// A semaphore is a file whose first eight bytes are a timeline's value, in little-endian order.
type semaphore struct {
	file *os.File
}

func (s *semaphore) reached(value uint64) (bool, error) {
	var word [8]byte
	if _, err := s.file.ReadAt(word[:], 0); err != nil {
		return false, explain(cu.CUDA_ERROR_UNKNOWN, "%w", err)
	}
	return binary.LittleEndian.Uint64(word[:]) >= value, nil
}

// holdsWord looks at a descriptor's file without taking the descriptor over.
func holdsWord(fd int) bool {
	info, err := os.Stat(fmt.Sprint("/dev/fd/", fd))
	return err == nil && info.Mode().IsRegular() && info.Size() >= 8
}

func (d *Driver) importExternalSemaphore(handle *cu.CUexternalSemaphore, desc *cu.CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC) error {
	return d.inContext(func() error {
		switch {
		case handle == nil || desc == nil || !desc.Type.Known():
			return cu.CUDA_ERROR_INVALID_VALUE
		case desc.Type != cu.CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD:
			return lacking(desc.Type.String())
		}
		fd := int(*desc.Handle.Fd())
		if !holdsWord(fd) { // A descriptor that is refused stays the caller's.
			return explain(cu.CUDA_ERROR_UNKNOWN, "the simulator's semaphore is a file whose first 8 bytes are its value")
		}
		return put(handle, add(d, d.semaphores, &semaphore{os.NewFile(uintptr(fd), "semaphore")}))
	})
}

func (d *Driver) destroyExternalSemaphore(handle cu.CUexternalSemaphore) error {
	return remove(d, d.semaphores, handle, func(s *semaphore) { _ = s.file.Close() })
}

// A semaphoreOp signals or waits.
type semaphoreOp struct {
	kind       cu.CUgraphNodeType
	handles    []cu.CUexternalSemaphore
	semaphores []*semaphore
	values     []uint64
}

func (d *Driver) semaphoreOp(p *cu.CUgraphNodeParams) (operation, error) {
	signal, wait := p.ExtSemSignal(), p.ExtSemWait() // They differ only in the type of ParamsArray.
	if signal.ExtSemArray == nil || signal.ParamsArray == nil || signal.NumExtSems == 0 {
		return nil, cu.CUDA_ERROR_INVALID_VALUE
	}
	op := &semaphoreOp{kind: p.Type, handles: slices.Clone(unsafe.Slice(signal.ExtSemArray, signal.NumExtSems))}
	for i, handle := range op.handles {
		if op.semaphores = append(op.semaphores, d.semaphores[handle]); op.semaphores[i] == nil {
			return nil, cu.CUDA_ERROR_INVALID_HANDLE
		}
		if p.Type == cu.CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL {
			op.values = append(op.values, unsafe.Slice(signal.ParamsArray, i+1)[i].Params.Fence.Value)
		} else {
			op.values = append(op.values, unsafe.Slice(wait.ParamsArray, i+1)[i].Params.Fence.Value)
		}
	}
	return op, nil
}

func (op *semaphoreOp) run(d *Driver, t *task) (err error) {
	for i, s := range op.semaphores {
		if op.kind == cu.CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL {
			if _, err = s.file.WriteAt(binary.LittleEndian.AppendUint64(nil, op.values[i]), 0); err != nil {
				return explain(cu.CUDA_ERROR_UNKNOWN, "%w", err)
			}
		} else if err = d.poll(t, "a wait for a semaphore", func() (bool, error) { return s.reached(op.values[i]) }); err != nil {
			return err
		}
	}
	return nil
}

func (op *semaphoreOp) nodeType() cu.CUgraphNodeType { return op.kind }

func (d *Driver) graphExternalSemaphoresSignalNodeGetParams(handle cu.CUgraphNode, p *cu.CUDA_EXT_SEM_SIGNAL_NODE_PARAMS) error {
	return onOp(d, handle, cu.CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL, func(_ *node, op *semaphoreOp) error {
		params := make([]cu.CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, len(op.values))
		for i, value := range op.values {
			params[i].Params.Fence.Value = value
		}
		return put(p, cu.CUDA_EXT_SEM_SIGNAL_NODE_PARAMS{ExtSemArray: &op.handles[0], ParamsArray: &params[0], NumExtSems: uint32(len(params))})
	})
}

func (d *Driver) graphExternalSemaphoresWaitNodeGetParams(handle cu.CUgraphNode, p *cu.CUDA_EXT_SEM_WAIT_NODE_PARAMS) error {
	return onOp(d, handle, cu.CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, func(_ *node, op *semaphoreOp) error {
		params := make([]cu.CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS, len(op.values))
		for i, value := range op.values {
			params[i].Params.Fence.Value = value
		}
		return put(p, cu.CUDA_EXT_SEM_WAIT_NODE_PARAMS{ExtSemArray: &op.handles[0], ParamsArray: &params[0], NumExtSems: uint32(len(params))})
	})
}
