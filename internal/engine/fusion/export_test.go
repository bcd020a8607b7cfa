package fusion

import (
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/library"
)

// Prepare does the host's work for an evaluation, up to the lookup of its kernels, and returns the size of their keys and arguments.
func Prepare(a Assignment) (size int) {
	p := planFor([]Assignment{a}, false)
	defer p.release()
	at := make(addresses, len(p.buffers))
	var key [512]byte
	var words [128]uint64
	for _, s := range p.steps {
		v := s.kernel.settle(at)
		size += len(s.kernel.appendKey(key[:0], v)) + len(s.kernel.appendWords(words[:0], v, at))
	}
	return size
}

// LimitCache empties a device's cache of kernels, and has it hold only so many until restore is called.
func LimitCache(dev *core.Device, size int) (held func() int, restore func()) {
	cache := cacheOf(dev)
	reset := func(size int) {
		for _, l := range cache.All() {
			l.Release()
		}
		*cache = library.Cache[loaded]{Size: size}
	}
	reset(size)
	return func() int { return len(cache.All()) }, func() { reset(mostKernels) }
}
