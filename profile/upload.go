package profile

import (
	"runtime"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libcupti"
)

// hidden is the ID of work that a profile leaves out.
const hidden = 1<<64 - 1

// BeforeUpload queues a copy of one byte, to work around a fault of CUPTI before 13.2. That keeps something of the
// last copy within the device after it has handed the record over, and the upload of a graph then makes the GPU write
// through it, which loses the device. After a fresh copy, it is valid.
func (s *sites) BeforeUpload(op *core.Op) error {
	bytes, err := op.Scratch(2)
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = libcupti.ActivityPushExternalCorrelationId(externalKind, hidden) // Without it, the copy is only seen.
	defer s.End()
	return libcuda.MemcpyAsync(bytes+1, bytes, 1, op.Raw())
}
