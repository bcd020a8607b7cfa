package gen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/cugo/cugo/cmd/cugo/internal/compile"
	"github.com/cugo/cugo/internal/cxx/debuginfo"
)

// A Launcher is the method for one kernel.
type Launcher struct {
	Type   string `json:"type"`
	Method string `json:"method"`
	Params string `json:"parameters"` // in Go
	Kernel string `json:"kernel"`     // in C++
	Symbol string `json:"symbol"`

	Comment        []string `json:"-"`
	Receiver, Args string   `json:"-"`
}

// A module is the type for one source, with its images.
type module struct {
	Source, Type, Load string
	Images             []embedded // in the order in which to try them
	Watched            []watched
	ReadOnly           []readOnly
	Launchers          []Launcher
}

// A readOnly is the arguments of one cuda.WithReadOnly.
type readOnly struct {
	Symbol string
	Params []int
}

// findReadOnly lists the pointers to const among the parameters of extern "C" kernels.
// Their images do not show const, while any other kernel has it in its mangled name.
func findReadOnly(kernels []compile.Kernel) (list []readOnly) {
	for _, k := range kernels {
		if strings.HasPrefix(k.Symbol, "_Z") {
			continue
		}
		var params []int
		for i, p := range k.Params {
			if debuginfo.PointsToConst(p.Type) {
				params = append(params, i)
			}
		}
		if params != nil {
			list = append(list, readOnly{k.Symbol, params})
		}
	}
	return list
}

type embedded struct {
	Variable, File string
}

// addLaunchers adds a method for each kernel, and reports all that can have none.
func (f *goFile) addLaunchers(m *module, kernels []compile.Kernel, renamed map[string]string) error {
	types := make([][]goType, len(kernels))
	var failures []error
	for i, k := range kernels {
		f.signed = k.SignedEnums
		for j, p := range k.Params {
			t, err := f.translate(p.Type, inArgument)
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: kernel %s, parameter %s: %w", m.Source, k.Name, cmp.Or(p.Name, fmt.Sprint(j+1)), err))
			}
			types[i] = append(types[i], t)
		}
	}
	if failures != nil {
		return fmt.Errorf("%w\n--skip KERNEL leaves a kernel without a method, for cuda.Module.Kernel", errors.Join(failures...))
	}
	reserved := scope{"Close": true, "Module": true, "Untyped": true}
	methods := maps.Clone(reserved)
	for i, k := range kernels {
		name := cmp.Or(renamed[k.Name], exported(k.Name)+overloadSuffix(kernels, types, i))
		if reserved[name] {
			name += "Kernel"
		}
		l := newLauncher(k, types[i])
		l.Type, l.Method = m.Type, methods.claim(name)
		m.Launchers = append(m.Launchers, l)
	}
	return nil
}

// overloadSuffix names the types in which kernel i differs from others of its name.
func overloadSuffix(kernels []compile.Kernel, types [][]goType, i int) (suffix string) {
	for j, t := range types[i] {
		for other, k := range kernels {
			if k.Name == kernels[i].Name && (j >= len(types[other]) || types[other][j] != t) {
				text := strings.NewReplacer("*cuda.Buffer", "", "half.", "", "libcuda.", "", "graph.", "").Replace(t.text)
				text = exported("x " + text)[1:]
				suffix = strings.TrimSuffix(suffix, text) + text
				break
			}
		}
	}
	return suffix
}

// newLauncher writes a method's parameters and arguments. The kernel's names come
// first, and the method's own give way.
func newLauncher(k compile.Kernel, types []goType) Launcher {
	taken := scope{}
	names := make([]string, len(types))
	for i, p := range k.Params {
		names[i] = taken.claim(paramName(p.Name, i))
	}
	l := Launcher{Kernel: k.Name, Symbol: k.Symbol, Comment: k.Comment, Receiver: taken.claim("k", "kernels")}
	stream, config := taken.claim("s", "stream"), taken.claim("cfg", "config")
	params := []string{stream + " *cuda.Stream", config + " cuda.LaunchConfig"}
	for i, t := range types {
		if i+1 < len(types) && types[i+1].text == t.text {
			params = append(params, names[i])
		} else {
			params = append(params, names[i]+" "+t.text)
		}
	}
	l.Params, l.Args = strings.Join(params, ", "), strings.Join(append([]string{stream, config}, names...), ", ")
	return l
}
