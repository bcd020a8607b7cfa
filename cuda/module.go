package cuda

import (
	"errors"
	"maps"
	"reflect"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Module is compiled code that is loaded on one device.
type Module launch.Module

func (m *Module) inner() *launch.Module { return (*launch.Module)(m) }

func (m *Module) use(op *core.Op) (*core.Handle, error) { return m.inner().Use(op) }

// A ModuleError is the driver's refusal to load a module.
type ModuleError struct {
	Log string // all that the driver's compiler or linker wrote
	Err error  // the driver's status

	advice string
}

func (e *ModuleError) Error() string {
	return (&launch.LoadError{Err: e.Err, Advice: e.advice, Log: e.Log}).Error()
}

func (e *ModuleError) Unwrap() error { return e.Err }

// A ModuleOption changes how [Device.LoadModule] loads a module.
type ModuleOption func(*moduleOptions)

type moduleOptions launch.Options

// WithSymbols gives [Module.Kernel] and [Global] more names. It maps each to a
// symbol of the image, as the Symbols of an nvrtc.Program do.
func WithSymbols(symbols map[string]string) ModuleOption {
	return func(o *moduleOptions) { o.Symbols = maps.Clone(symbols) }
}

// WithReadOnly says that a kernel only reads through some of its pointer parameters, which
// count from 0. Launches on different streams can then share those buffers without waiting for
// each other.
//
// A pointer to const needs this only where the module does not show it: for an extern "C"
// kernel that comes from neither nvrtc.Load nor a loader that cugo gen has written.
func WithReadOnly(kernel string, params ...int) ModuleOption {
	return func(o *moduleOptions) {
		if o.ReadOnly == nil {
			o.ReadOnly = map[string][]int{}
		}
		o.ReadOnly[kernel] = append(o.ReadOnly[kernel], params...)
	}
}

// LoadModule loads PTX, a cubin or a fatbin, by cuModuleLoadDataEx. The caller
// closes the result. If the driver refuses the image, the error is a
// [*ModuleError] with its log.
//
// The PTX of Go kernels describes them in its comments, so load it as it is, and not as a cubin.
//
// The driver waits for running kernels before it loads code, and holds up other
// goroutines' launches meanwhile, so load modules early.
func (d *Device) LoadModule(image []byte, opts ...ModuleOption) (*Module, error) {
	options := launch.Options(*option.Apply(new(moduleOptions), opts))
	var m *launch.Module
	err := d.do("cuda.Device.LoadModule", func(dev *core.Device) error {
		err := dev.Reclaiming(func() (err error) {
			m, err = launch.Load(dev, image, options)
			return err
		})
		if refusal, ok := errors.AsType[*launch.LoadError](err); ok {
			return &ModuleError{refusal.Log, refusal.Err, refusal.Advice}
		}
		return err
	})
	return (*Module)(m), err
}

// Close drops your reference, which ends the module's kernels and globals too.
// It is unloaded once queued work and graphs are finished with it.
func (m *Module) Close() error {
	h, _ := m.inner().Handle()
	return fault.Wrap("cuda.Module.Close", h.Close())
}

// Device returns the module's device.
func (m *Module) Device() *Device {
	h, _ := m.inner().Handle()
	return deviceOf(h)
}

// Raw returns the driver's handle, or 0 after Close.
func (m *Module) Raw() libcuda.CUmodule { return m.inner().Raw() }

// Kernel returns a kernel, which is valid until the module is closed. The name is its symbol,
// its Go name as in "scale[float32]", or its C++ name as in "ns::scale<float>"; add the parameter
// types to choose among overloads. If there is no such kernel, the error lists the ones there are.
func (m *Module) Kernel(name string) (*Kernel, error) {
	var k *launch.Kernel
	err := m.inner().Do("cuda.Module.Kernel", func() (err error) {
		k, err = m.inner().Kernel(name)
		return err
	})
	return (*Kernel)(k), err
}

// Global returns a view of a module's __device__ or __constant__ variable, by
// cuModuleGetGlobal. It is valid until the module is closed. Where the module reveals
// the variable's type, T must be that of its elements, or byte.
//
// Any of the module's kernels may use the variable, so work on the view is ordered with their
// launches on other streams. The launches are not ordered with each other on its account.
func Global[T any](m *Module, name string) (*Buffer[T], error) {
	var span *core.Span
	err := m.inner().Do("cuda.Global", func() (err error) {
		if err := dtype.CheckElem[T](); err != nil {
			return err
		}
		span, err = m.inner().Variable(name, reflect.TypeFor[T]())
		return err
	})
	return typed.As[Buffer[T]](span), err
}
