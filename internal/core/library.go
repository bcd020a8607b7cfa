package core

import (
	"sync"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A local is a value that a library keeps with a stream.
type local struct {
	kind, value any
	drop        func()
}

// A Local is a kind of value, such as a library's handle, of which each stream
// has one. Values pass from closed streams to new ones and are never destroyed,
// because cublasDestroy and its like wait for the device and break captures.
type Local[T any] struct {
	// New makes a value, with the context current.
	New func() (T, error)
	// Attach, if not nil, ties a value to its next stream.
	Attach func(T, libcuda.CUstream) error

	mu   sync.Mutex
	idle map[*Device][]T
}

// Get returns the stream's value.
func (l *Local[T]) Get(op *Op) (T, error) {
	q := op.q
	for i := range q.locals {
		if q.locals[i].kind == l {
			value, _ := q.locals[i].value.(T)
			return value, nil
		}
	}
	value, err := l.take(op)
	if err != nil {
		return value, err
	}
	if l.Attach != nil {
		if err := l.Attach(value, q.raw); err != nil {
			l.put(q.dev, value)
			return value, err
		}
	}
	q.locals = append(q.locals, local{l, value, func() { l.put(q.dev, value) }})
	return value, nil
}

func (l *Local[T]) take(op *Op) (value T, err error) {
	d := op.q.dev
	l.mu.Lock()
	if idle := l.idle[d]; len(idle) > 0 {
		defer l.mu.Unlock()
		l.idle[d] = idle[:len(idle)-1]
		return idle[len(idle)-1], nil
	}
	l.mu.Unlock()
	err = op.Reclaiming(func() (err error) {
		value, err = l.New()
		return err
	})
	return value, err
}

func (l *Local[T]) put(d *Device, value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.idle == nil {
		l.idle = map[*Device][]T{}
	}
	l.idle[d] = append(l.idle[d], value)
}

// A Program is PTX of a package's own. It is loaded once for each device, and stays.
type Program struct {
	PTX string

	mu      sync.Mutex
	modules map[*Device]libcuda.CUmodule
	kernels map[programKernel]libcuda.CUfunction
}

type programKernel struct {
	dev  *Device
	name string
}

// Kernel returns one of the program's kernels. The caller has the context current.
func (p *Program) Kernel(d *Device, name string) (libcuda.CUfunction, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fn := p.kernels[programKernel{d, name}]; fn != 0 {
		return fn, nil
	}
	if p.modules == nil {
		p.modules, p.kernels = map[*Device]libcuda.CUmodule{}, map[programKernel]libcuda.CUfunction{}
	}
	if p.modules[d] == 0 {
		var module libcuda.CUmodule
		if err := libcuda.ModuleLoadDataEx(&module, unsafe.Pointer(ffi.CString(p.PTX)), 0, nil, nil); err != nil {
			return 0, err
		}
		p.modules[d] = module
	}
	var fn libcuda.CUfunction
	err := libcuda.ModuleGetFunction(&fn, p.modules[d], ffi.CString(name))
	p.kernels[programKernel{d, name}] = fn
	return fn, err
}

// Launch queues a kernel that has one parameter, which arg points to on the heap.
func (p *Program) Launch(op *Op, name string, gridX, gridY, block int, arg unsafe.Pointer) error {
	fn, err := p.Kernel(op.Device(), name)
	if err != nil {
		return err
	}
	op.argument = arg
	return libcuda.LaunchKernel(fn, uint32(gridX), uint32(gridY), 1, uint32(block), 1, 1, 0, op.Raw(), &op.argument, nil)
}
