package launch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcuda"
)

// cxxNames is a module's kernels by their C++ names.
type cxxNames struct {
	all     []string            // with their parameters
	symbols map[string][]string // by a squeezed name, with or without its parameters
}

// squeeze removes what may differ between two spellings of one name.
func squeeze(name string) string {
	return strings.ReplaceAll(strings.TrimPrefix(name, "void "), " ", "")
}

func newCxxNames(symbols []string) *cxxNames {
	names := &cxxNames{symbols: map[string][]string{}}
	for _, symbol := range symbols {
		full := demangle.Filter(symbol)
		names.all = append(names.all, full)
		for _, name := range slices.Compact([]string{squeeze(full), squeeze(demangle.Filter(symbol, demangle.NoParams))}) {
			names.symbols[name] = append(names.symbols[name], symbol)
		}
	}
	return names
}

// mangle finds the symbol of the one kernel with a C++ name. The caller holds m.mu.
func (m *Module) mangle(name string, notFound error) (string, error) {
	if m.cxxNames == nil {
		symbols, err := m.kernelSymbols()
		if err != nil {
			return "", err
		}
		m.cxxNames = newCxxNames(symbols)
	}
	symbols := m.cxxNames.symbols[squeeze(name)]
	switch len(symbols) {
	case 0:
		return "", fmt.Errorf("no kernel %q among %s: %w", name, nameList(m.cxxNames.all), notFound)
	case 1:
		return symbols[0], nil
	}
	return "", fault.Invalidf("the name %q fits several kernels; use one of %s", name, nameList(newCxxNames(symbols).all))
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
