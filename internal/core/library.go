package core

import (
	"sync"

	"github.com/cugo/cugo/sys/libcuda"
)

// A local is a value that a library keeps with a stream.
type local struct {
	value any
	drop  func()
}

// A Local is a kind of value, such as a library's handle, of which each stream
// has one. Values pass from closed streams to new ones and are never destroyed,
// because cublasDestroy and its like wait for the device and break captures.
type Local[T any] struct {
	// New makes a value, with the context current.
	New func() (T, error)
	// Attach ties a value to its next stream.
	Attach func(T, libcuda.CUstream) error

	mu   sync.Mutex
	idle map[*Device][]T
}

// Get returns the stream's value.
func (l *Local[T]) Get(op *Op) (T, error) {
	q := op.q
	if value, ok := q.locals[l].value.(T); ok {
		return value, nil
	}
	value, err := l.take(q.dev)
	if err != nil {
		return value, err
	}
	if err := l.Attach(value, q.raw); err != nil {
		l.put(q.dev, value)
		return value, err
	}
	if q.locals == nil {
		q.locals = map[any]local{}
	}
	q.locals[l] = local{value, func() { l.put(q.dev, value) }}
	return value, nil
}

func (l *Local[T]) take(d *Device) (T, error) {
	l.mu.Lock()
	if idle := l.idle[d]; len(idle) > 0 {
		defer l.mu.Unlock()
		l.idle[d] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	l.mu.Unlock()
	return l.New()
}

func (l *Local[T]) put(d *Device, value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.idle == nil {
		l.idle = map[*Device][]T{}
	}
	l.idle[d] = append(l.idle[d], value)
}

// Workspace returns at least size bytes of device memory for this operation's
// use. A stream has one workspace, and every capture gets its own, so that two
// graphs can run at once.
func (op *Op) Workspace(size int) (libcuda.CUdeviceptr, error) {
	current := op.q.workspace
	if op.capture != nil {
		current = op.capture.workspace(op.q)
	}
	if current == nil || current.Bytes < size {
		fresh, err := op.allocate(size)
		if err != nil {
			return 0, err
		}
		if op.capture != nil {
			defer fresh.releaseAnywhere() // The capture takes its own reference below.
			op.capture.setWorkspace(op.q, fresh)
		} else {
			if current != nil {
				current.releaseAnywhere()
			}
			op.q.workspace = fresh
		}
		current = fresh
	}
	return current.address, op.useResource(current)
}
