// Package tensorop plans and runs cuTENSOR's operations, for packages cutensor and einsum.
package tensorop

import (
	"sync"

	"github.com/cugo/cugo/internal/core"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A library is a device's handle, which serves every stream.
type library struct {
	raw ct.Handle
	// mostElements is the size from which an operation is split. Past it, the planner
	// of cuTENSOR 2.3 to 2.5 writes outside its own host memory.
	mostElements int
}

var libraries struct {
	sync.Mutex
	of map[*core.Device]*library
}

// open returns a device's handle. The caller has the context current.
func open(dev *core.Device) (*library, error) {
	libraries.Lock()
	defer libraries.Unlock()
	if l := libraries.of[dev]; l != nil {
		return l, nil
	}
	l := &library{mostElements: 1 << 62}
	if err := ct.Create(&l.raw); err != nil {
		return nil, err
	}
	if version, _ := ct.GetVersion(); version >= 20300 && version < 20600 {
		l.mostElements = 1<<30 - 1
	}
	if libraries.of == nil {
		libraries.of = map[*core.Device]*library{}
	}
	libraries.of[dev] = l
	return l, nil
}

// Handle returns a device's handle. The caller has the context current.
func Handle(dev *core.Device) (ct.Handle, error) {
	l, err := open(dev)
	if err != nil {
		return 0, err
	}
	return l.raw, nil
}
