// Package blas simulates cuBLAS, with gonum, on the simulated driver.
package blas

import (
	"fmt"
	"maps"
	"sync"
	"unsafe"

	gonum "gonum.org/v1/gonum/blas/gonum"

	"github.com/cugo/cugo/internal/sim/driver"
	cb "github.com/cugo/cugo/sys/libcublas"
	cu "github.com/cugo/cugo/sys/libcuda"
)

type library struct {
	driver *driver.Driver

	mu      sync.Mutex
	last    cb.Handle
	handles map[cb.Handle]*settings
}

type settings struct {
	stream cu.CUstream
	mode   cb.PointerMode
}

// Funcs returns the entry points, for an ffi.Table.
func Funcs(d *driver.Driver) map[string]any {
	l := &library{driver: d, handles: map[cb.Handle]*settings{}}
	funcs := map[string]any{
		"cublasCreate": l.create,
		"cublasDestroy": func(h cb.Handle) error {
			return l.with(h, func(*settings) { delete(l.handles, h) })
		},
		"cublasSetStream": func(h cb.Handle, stream cu.CUstream) error {
			return l.with(h, func(s *settings) { s.stream = stream })
		},
		"cublasSetPointerMode": func(h cb.Handle, mode cb.PointerMode) error {
			return l.with(h, func(s *settings) { s.mode = mode })
		},
		"cublasSetWorkspace": func(h cb.Handle, _ unsafe.Pointer, _ uintptr) error {
			return l.with(h, func(*settings) {})
		},
	}
	var g gonum.Implementation
	maps.Copy(funcs, routines[float32, float32]{l, g.Saxpy, g.Sscal, g.Scopy, g.Sdot, g.Snrm2, g.Sgemm}.funcs("S", "Sdot", "Snrm2"))
	maps.Copy(funcs, routines[float64, float64]{l, g.Daxpy, g.Dscal, g.Dcopy, g.Ddot, g.Dnrm2, g.Dgemm}.funcs("D", "Ddot", "Dnrm2"))
	maps.Copy(funcs, routines[complex64, float32]{l, g.Caxpy, g.Cscal, g.Ccopy, g.Cdotu, g.Scnrm2, g.Cgemm}.funcs("C", "Cdotu", "Scnrm2"))
	maps.Copy(funcs, routines[complex128, float64]{l, g.Zaxpy, g.Zscal, g.Zcopy, g.Zdotu, g.Dznrm2, g.Zgemm}.funcs("Z", "Zdotu", "Dznrm2"))
	return funcs
}

func (l *library) create(h *cb.Handle) error {
	if h == nil {
		return cb.CUBLAS_STATUS_INVALID_VALUE
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	*h, l.handles[l.last] = l.last, new(settings)
	return nil
}

func (l *library) with(h cb.Handle, f func(*settings)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.handles[h] == nil {
		return cb.CUBLAS_STATUS_NOT_INITIALIZED
	}
	f(l.handles[h])
	return nil
}

// A call is one routine's way to its stream and its operands.
type call struct {
	settings
	driver *driver.Driver
	name   string
	err    error // of the arguments
	// opens find the operands' memory, once the routine's turn has come.
	opens []func() error
	waits bool // for a result on the host
}

func (l *library) begin(h cb.Handle, name string) *call {
	c := &call{driver: l.driver, name: name}
	c.err = l.with(h, func(s *settings) { c.settings = *s })
	return c
}

func (c *call) require(ok bool) {
	if !ok && c.err == nil {
		c.err = cb.CUBLAS_STATUS_INVALID_VALUE
	}
}

// run queues the computation.
func (c *call) run(compute func()) error {
	if c.err != nil {
		return c.err
	}
	var running sync.Mutex // Clones of a graph share the call and its operands.
	err := c.driver.Launch(c.stream, c.name, func() error {
		running.Lock()
		defer running.Unlock()
		for _, open := range c.opens {
			if err := open(); err != nil {
				return err
			}
		}
		compute()
		return nil
	})
	if err == nil && c.waits {
		err = c.driver.StreamSynchronize(c.stream)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", cb.CUBLAS_STATUS_EXECUTION_FAILED, err)
	}
	return nil
}

// array returns where n elements of device memory will be while the call runs.
func array[T any](c *call, name string, p *T, n int64) *[]T {
	data, addr := new([]T), cu.CUdeviceptr(uintptr(unsafe.Pointer(p)))
	c.require(n < 1<<40)
	if n > 0 {
		c.opens = append(c.opens, func() error {
			bytes, err := c.driver.Bytes(addr, int(n)*int(unsafe.Sizeof(*p)), c.name+"'s "+name)
			if err == nil {
				*data = unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), n)
			}
			return err
		})
	}
	return data
}

func vector[T any](c *call, name string, p *T, n, inc int64) *[]T {
	c.require(inc != 0 && max(n, inc, -inc) < 1<<31 || inc == 1)
	return array(c, name, p, min(n, 1)+(max(n, 1)-1)*max(inc, -inc))
}

// scalar returns an input that the pointer mode puts on the host or the device.
func scalar[T any](c *call, name string, p *T) *[]T {
	if c.require(p != nil); c.mode == cb.CUBLAS_POINTER_MODE_DEVICE || p == nil {
		return array(c, name, p, 1)
	}
	return &[]T{*p}
}

// result is scalar for an output.
func result[T any](c *call, p *T) *[]T {
	if c.require(p != nil); c.mode == cb.CUBLAS_POINTER_MODE_DEVICE || p == nil {
		return array(c, "result", p, 1)
	}
	c.waits = true
	return new(unsafe.Slice(p, 1))
}
