package transfer

import (
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// The driver writes a short upload from ordinary memory into the stream's commands, which
// is faster than having the GPU fetch it from pinned memory. Only cuMemcpyBatchAsync,
// from CUDA 13, promises to be finished with the source when it returns.
const maxInline = 8 << 10

// A batchOfOne is that function's arguments.
type batchOfOne struct {
	dst         libcuda.CUdeviceptr
	src         unsafe.Pointer // As a pointer, it keeps the slice off the stack.
	size, first uintptr
	attributes  libcuda.CUmemcpyAttributes
}

func (b *batchOfOne) source() *libcuda.CUdeviceptr {
	return (*libcuda.CUdeviceptr)(unsafe.Pointer(&b.src))
}

// uploadInline makes an upload in that way, and reports whether it is one that can be.
func uploadInline(s *core.Stream, name string, dst, src *core.Span) (done bool, err error) {
	size := src.Size()
	if size == 0 || size > maxInline || dst.Host() != nil || !takesBatches(s) {
		return false, nil
	}
	return true, s.Submit(name, func(op *core.Op) error {
		if op.Capturing() {
			return fault.Capturing(sliceCopy)
		}
		if err := op.CopyEnd(dst, core.Write, 0, size); err != nil {
			return err
		}
		b := core.Local[batchOfOne](op)
		b.dst, b.src, b.size = dst.Address(), src.Host(), uintptr(size)
		b.attributes.SrcAccessOrder = libcuda.CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL
		err := libcuda.MemcpyBatchAsync(&b.dst, b.source(), &b.size, 1, &b.attributes, &b.first, 1, op.Raw())
		b.src = nil
		return err
	})
}

// takesBatches reports whether the driver has that function for s. A borrowed stream may be
// the default one, which takes no batch.
func takesBatches(s *core.Stream) bool {
	return s.Handle() != nil && s.Handle().Device().Driver.Major >= 13 && !s.Borrowed()
}
