package profile

import (
	"runtime"
	"slices"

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
	_ = libcupti.ActivityPushExternalCorrelationId(externalKind, hidden) // The profile can do without it.
	defer s.End()
	s.helpers.Add(1)
	return libcuda.MemcpyAsync(bytes+1, bytes, 1, op.Raw())
}

// dropHelpers removes the copies of BeforeUpload from the records. CUPTI now and then loses the IDs
// of a thread's calls, so a copy of their kind that has no ID is taken for one too.
func (r *Recorder) dropHelpers() {
	left := r.sites.helpers.Load()
	r.records = slices.DeleteFunc(r.records, func(rec record) bool {
		id := r.external[rec.correlation]
		if left == 0 || id != hidden && id != 0 || rec.Name != deviceCopy || rec.Bytes != 1 || rec.node != 0 {
			return false
		}
		left--
		return true
	})
}
