// Package tensorop plans and runs cuTENSOR's operations, for packages cutensor and einsum.
package tensorop

import (
	"sync"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/lru"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A library is a device's handle. It serves every stream, so that they share its plan cache.
type library struct {
	// Reading a cache from a file locks out every other call.
	sync.RWMutex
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
	// Plans point into the cache, so it cannot grow later.
	if err := ct.HandleResizePlanCache(l.raw, lru.Size); err != nil {
		_ = ct.Destroy(l.raw) // The first error is the cause.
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

// Exclusive runs f with a device's handle, while no other call uses it. The caller has
// the context current.
func Exclusive(dev *core.Device, f func(ct.Handle) error) error {
	l, err := open(dev)
	if err != nil {
		return err
	}
	l.Lock()
	defer l.Unlock()
	return f(l.raw)
}
