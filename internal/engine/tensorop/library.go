// Package tensorop plans and runs cuTENSOR's operations, for packages cutensor and einsum.
package tensorop

import (
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/library"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A handle is cuTENSOR's for one device, and serves every stream.
type handle struct {
	raw ct.Handle
	// mostElements is the size from which an operation is split. Past it, the planner
	// of cuTENSOR 2.3 to 2.5 writes outside its own host memory.
	mostElements int
}

var handles library.PerDevice[handle]

// open returns a device's handle. The caller has the context current.
func open(dev *core.Device) (*handle, error) { return handles.Get(dev, (*handle).create) }

func (h *handle) create() error {
	if err := ct.Create(&h.raw); err != nil {
		return err
	}
	h.mostElements = 1 << 62
	if version, _ := ct.GetVersion(); version >= 20300 && version < 20600 {
		h.mostElements = 1<<30 - 1
	}
	return nil
}

// Handle returns a device's handle. The caller has the context current.
func Handle(dev *core.Device) (ct.Handle, error) {
	l, err := open(dev)
	if err != nil {
		return 0, err
	}
	return l.raw, nil
}
