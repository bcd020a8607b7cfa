package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ctype"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Module is compiled code that is loaded on one device.
type Module struct {
	h        *core.Handle
	raw      libcuda.CUmodule
	symbols  map[string]string
	declared ctype.Declarations

	mu       sync.Mutex
	kernels  map[libcuda.CUfunction]*Kernel
	cxxNames *cxxNames // made when a name is first found not to be a symbol
}

// A ModuleOption changes how [Device.LoadModule] loads a module.
type ModuleOption func(*moduleOptions)

type moduleOptions = core.ModuleOptions

// WithSymbols gives [Module.Kernel] and [Global] more names. It maps each to a
// symbol of the image, as the Symbols of an nvrtc.Program do.
func WithSymbols(symbols map[string]string) ModuleOption {
	return func(o *moduleOptions) { o.Symbols = maps.Clone(symbols) }
}

// LoadModule loads PTX, a cubin or a fatbin, by cuModuleLoadDataEx. The caller
// closes the result. If the driver refuses the image, the error is a
// [*ModuleError] with its log.
//
// The driver waits for running kernels before it loads code, and holds up other
// goroutines' launches meanwhile, so load modules early.
func (d *Device) LoadModule(image []byte, opts ...ModuleOption) (m *Module, err error) {
	err = d.do("cuda.Device.LoadModule", func(dev *core.Device) error {
		var raw libcuda.CUmodule
		err := dev.Reclaiming(func() (err error) {
			raw, err = loadImage(dev, image)
			return err
		})
		if err != nil {
			return err
		}
		if mayPrint(image) {
			dev.ExpectOutput()
		}
		r := &core.Resource{What: "module", Dev: dev, Stalls: true, Bytes: len(image), Free: func() error { return libcuda.ModuleUnload(raw) }}
		o := core.Apply(new(moduleOptions), opts)
		m = &Module{h: core.NewHandle(r), raw: raw, symbols: o.Symbols, kernels: map[libcuda.CUfunction]*Kernel{}}
		if o.Declarations != nil {
			m.declared = *o.Declarations
		} else if isPTX(image) {
			m.declared = ctype.FromPTX(strings.TrimPrefix(string(image), "\ufeff"))
		}
		return nil
	})
	return m, err
}

func (m *Module) handle() (*core.Handle, error) {
	if m == nil || m.h == nil {
		return nil, core.Unset("module")
	}
	return m.h, m.h.Err()
}

func (m *Module) use(op *core.Op) (*core.Handle, error) {
	if m == nil || m.h == nil {
		return nil, core.Unset("module")
	}
	if own, dev := m.h.Device(), op.Device(); own != dev {
		return nil, core.Invalidf("the module is on device %d and the stream on device %d", own.Ordinal, dev.Ordinal)
	}
	return m.h, op.Use(m.h)
}

// do runs f with the context current and the module alive.
func (m *Module) do(name string, f func() error) error {
	h, err := m.handle()
	if err != nil {
		return core.Wrap(name, err)
	}
	return h.Do(name, f)
}

// Close drops your reference, which ends the module's kernels and globals too.
// It is unloaded once queued work and graphs are finished with it.
func (m *Module) Close() error {
	h, _ := m.handle()
	return core.Wrap("cuda.Module.Close", h.Close())
}

// Device returns the module's device.
func (m *Module) Device() *Device {
	h, _ := m.handle()
	return deviceOf(h)
}

// Raw returns the driver's handle, or 0 after Close.
func (m *Module) Raw() libcuda.CUmodule {
	if _, err := m.handle(); err != nil {
		return 0
	}
	return m.raw
}

// symbol returns the symbol that name stands for.
func (m *Module) symbol(name string) (string, error) {
	if name == "" || strings.Contains(name, "\x00") {
		return "", core.Invalidf("%q is not a name", name)
	}
	return cmp.Or(m.symbols[name], name), nil
}

// Kernel returns a __global__ function, which is valid until the module is
// closed. The name is its symbol or its C++ name, as in "saxpy" or
// "ns::scale<float>"; add the parameter types to choose among overloads. If
// there is no such kernel, the error lists the ones there are.
func (m *Module) Kernel(name string) (k *Kernel, err error) {
	err = m.do("cuda.Module.Kernel", func() error {
		symbol, err := m.symbol(name)
		if err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		var fn libcuda.CUfunction
		if err = libcuda.ModuleGetFunction(&fn, m.raw, ffi.CString(symbol)); errors.Is(err, libcuda.CUDA_ERROR_NOT_FOUND) {
			if symbol, err = m.mangle(name, err); err == nil {
				err = libcuda.ModuleGetFunction(&fn, m.raw, ffi.CString(symbol))
			}
		}
		if err != nil {
			return err
		}
		if k = m.kernels[fn]; k == nil {
			if k, err = newKernel(m, fn, name, symbol); err == nil {
				m.kernels[fn] = k
			}
		}
		return err
	})
	return k, err
}

// Global returns a view of a module's __device__ or __constant__ variable, by
// cuModuleGetGlobal. It is valid until the module is closed. Where the module reveals
// the variable's type, T must be that of its elements, or byte.
func Global[T any](m *Module, name string) (b *Buffer[T], err error) {
	err = m.do("cuda.Global", func() error {
		symbol, err := m.symbol(name)
		if err = cmp.Or(err, core.CheckElem[T]()); err != nil {
			return err
		}
		var addr libcuda.CUdeviceptr
		var size uintptr
		if err := libcuda.ModuleGetGlobal(&addr, &size, m.raw, ffi.CString(symbol)); err != nil {
			return fmt.Errorf("variable %q: %w", name, err)
		}
		if int(size)%core.SizeOf[T]() != 0 {
			return core.Invalidf("variable %q has %d bytes, which is no whole number of %d-byte elements", name, size, core.SizeOf[T]())
		}
		if declared, elem := m.declared.Variables[symbol], reflect.TypeFor[T](); declared != nil && elem.Kind() != reflect.Uint8 {
			if err := declared.CheckVariable(elem); err != nil {
				return core.Invalidf("variable %q: %w", name, err)
			}
		}
		b = core.As[Buffer[T]](core.ViewOf(m.h, addr, int(size)))
		return nil
	})
	return b, err
}
