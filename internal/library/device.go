package library

import (
	"sync"

	"github.com/cugo/cugo/internal/core"
)

// PerDevice holds one T for each device, for the life of the process. The zero value is empty,
// and goroutines may share it.
type PerDevice[T any] struct {
	mu     sync.Mutex
	values map[*core.Device]*T
}

// Get returns a device's value. The first call makes it with setUp, which gets a zero T. If
// that fails, the next call tries again.
func (p *PerDevice[T]) Get(dev *core.Device, setUp func(*T) error) (*T, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if value := p.values[dev]; value != nil {
		return value, nil
	}
	value := new(T)
	if err := setUp(value); err != nil {
		return nil, err
	}
	if p.values == nil {
		p.values = map[*core.Device]*T{}
	}
	p.values[dev] = value
	return value, nil
}

// Of is [PerDevice.Get] for a T that is ready to use as zero.
func (p *PerDevice[T]) Of(dev *core.Device) *T {
	value, _ := p.Get(dev, func(*T) error { return nil })
	return value
}
