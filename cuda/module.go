package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Module is compiled code that is loaded on one device.
type Module struct {
	h       *core.Handle
	raw     libcuda.CUmodule
	symbols map[string]string

	mu      sync.Mutex
	kernels map[libcuda.CUfunction]*Kernel
}

// A ModuleOption changes how [Device.LoadModule] loads a module.
type ModuleOption func(*moduleOptions)

type moduleOptions struct {
	symbols map[string]string
}

// WithSymbols gives [Module.Kernel] and [Global] more names. It maps each to a
// symbol of the image, as the Symbols of an nvrtc.Program do.
func WithSymbols(symbols map[string]string) ModuleOption {
	return func(o *moduleOptions) { o.symbols = maps.Clone(symbols) }
}

// LoadModule loads PTX, a cubin or a fatbin, by cuModuleLoadDataEx. The caller
// closes the result. If the driver refuses the image, the error is a
// [*ModuleError] with its log.
//
// The driver waits for running kernels before it loads code, and holds up other
// goroutines' launches meanwhile, so load modules early.
func (d *Device) LoadModule(image []byte, opts ...ModuleOption) (m *Module, err error) {
	err = d.do("cuda.Device.LoadModule", func(dev *core.Device) error {
		raw, err := loadImage(dev, image)
		if err != nil {
			return err
		}
		if mayPrint(image) {
			dev.ExpectOutput()
		}
		r := &core.Resource{What: "module", Dev: dev, Stalls: true, Bytes: len(image), Free: func() error { return libcuda.ModuleUnload(raw) }}
		m = &Module{h: core.NewHandle(r), raw: raw, symbols: core.Apply(new(moduleOptions), opts).symbols, kernels: map[libcuda.CUfunction]*Kernel{}}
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

// symbol returns the C string of the symbol that name stands for.
func (m *Module) symbol(name string) (*byte, error) {
	if name == "" || strings.Contains(name, "\x00") {
		return nil, core.Invalidf("%q is not a name", name)
	}
	if symbol, ok := m.symbols[name]; ok {
		name = symbol
	}
	return ffi.CString(name), nil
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
		var fn libcuda.CUfunction
		if err = libcuda.ModuleGetFunction(&fn, m.raw, symbol); errors.Is(err, libcuda.CUDA_ERROR_NOT_FOUND) {
			if symbol, err = m.mangle(name, err); err == nil {
				err = libcuda.ModuleGetFunction(&fn, m.raw, symbol)
			}
		}
		if err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if k = m.kernels[fn]; k == nil {
			if k, err = newKernel(m, fn, name); err == nil {
				m.kernels[fn] = k
			}
		}
		return err
	})
	return k, err
}

// mangle finds the symbol of the one kernel with a C++ name.
func (m *Module) mangle(name string, notFound error) (*byte, error) {
	symbols, err := m.kernelSymbols()
	if err != nil {
		return nil, err
	}
	squeeze := func(s string) string { return strings.ReplaceAll(strings.TrimPrefix(s, "void "), " ", "") }
	var all, matches []string
	var match string
	for _, symbol := range symbols {
		full := demangle.Filter(symbol)
		all = append(all, full)
		if want := squeeze(name); want == squeeze(full) || want == squeeze(demangle.Filter(symbol, demangle.NoParams)) {
			match, matches = symbol, append(matches, full)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("no kernel %q among %s: %w", name, nameList(all), notFound)
	case 1:
		return ffi.CString(match), nil
	}
	return nil, core.Invalidf("the name %q fits several kernels; use one of %s", name, nameList(matches))
}

func nameList(names []string) string {
	const most = 20
	slices.Sort(names)
	if len(names) > most {
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}

func (m *Module) kernelSymbols() ([]string, error) {
	var n uint32
	if err := libcuda.ModuleGetFunctionCount(&n, m.raw); err != nil || n == 0 {
		return nil, err
	}
	fns := make([]libcuda.CUfunction, n)
	if err := libcuda.ModuleEnumerateFunctions(&fns[0], n, m.raw); err != nil {
		return nil, err
	}
	symbols := make([]string, n)
	for i, fn := range fns {
		var name *byte
		if err := libcuda.FuncGetName(&name, fn); err != nil {
			return nil, err
		}
		symbols[i] = ffi.GoString(name)
	}
	return symbols, nil
}

// Global returns a view of a module's __device__ or __constant__ variable, by
// cuModuleGetGlobal. It is valid until the module is closed.
func Global[T any](m *Module, name string) (b *Buffer[T], err error) {
	err = m.do("cuda.Global", func() error {
		symbol, err := m.symbol(name)
		if err = cmp.Or(err, core.CheckElem[T]()); err != nil {
			return err
		}
		var addr libcuda.CUdeviceptr
		var size uintptr
		if err := libcuda.ModuleGetGlobal(&addr, &size, m.raw, symbol); err != nil {
			return fmt.Errorf("variable %q: %w", name, err)
		}
		if int(size)%core.SizeOf[T]() != 0 {
			return core.Invalidf("variable %q has %d bytes, which is no whole number of %d-byte elements", name, size, core.SizeOf[T]())
		}
		b = core.As[Buffer[T]](core.ViewOf(m.h, addr, int(size)))
		return nil
	})
	return b, err
}
