package compile

import (
	"debug/dwarf"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cugo/cugo/internal/cxx/debuginfo"
)

// The compiler describes a struct only if some code needs its layout. For one that
// kernels merely point to, a probe is added: a kernel that steps such a pointer.

const probePrelude = `
namespace cugo_probe {
template <int I, class A, class... Rest> struct at : at<I - 1, Rest...> {};
template <class A, class... Rest> struct at<0, A, Rest...> { typedef A type; };
template <int I, class... A> __device__ typename at<I, A...>::type &param(void (*)(A...));
template <class T, int = sizeof(T)> __device__ size_t step(T *p, int) { return size_t(p + 1); }
__device__ inline size_t step(const volatile void *, long) { return 0; }
}
`

// probeNumber stands, in a probe, for the number that makes its name unique.
const probeNumber = "@"

var (
	probeError = regexp.MustCompile(`cugo-probe\((\d+)\): error|at line (\d+) of cugo-probe`)
	namespace  = regexp.MustCompile(`\bnamespace +\w+(::\w+)*`)
)

// probe describes the kernels again with more probes, if forParam gives any for the
// kernels' parameters. expr is an lvalue of type t.
func (d *description) probe(forParam func(t dwarf.Type, expr string) []string) error {
	var more []string
	for _, k := range d.kernels {
		for i, p := range k.Params {
			more = append(more, forParam(p.Type, fmt.Sprintf("cugo_probe::param<%d>(%s)", i, k.address()))...)
		}
	}
	if more == nil {
		return nil
	}
	more = slices.Compact(slices.Sorted(slices.Values(more)))
	d.probes = append(d.probes, more...)
	// The symbol of an extern "C" kernel does not tell its namespace, so the probes are
	// tried again with every namespace open.
	if namespaces := namespace.FindAllString(d.unit.source.text, -1); namespaces != nil {
		if d.opened == nil {
			for _, declaration := range namespaces {
				d.opened = append(d.opened, "using "+declaration+";")
			}
		}
		d.opened = append(d.opened, more...)
	}
	for {
		lines := slices.Concat(d.probes, d.opened)
		for i := range lines {
			lines[i] = strings.Replace(lines[i], probeNumber, strconv.Itoa(i), 1)
		}
		err := d.build("\n" + probePrelude + enumPrelude + "#line 1 \"cugo-probe\"\n" + strings.Join(lines, "\n") + "\n")
		if !d.dropFailed(err) {
			return err
		}
	}
}

// dropFailed drops the probes that cannot name their types, which may be private, and
// reports whether there were any.
func (d *description) dropFailed(err error) (dropped bool) {
	for _, m := range probeError.FindAllStringSubmatch(fmt.Sprint(err), -1) {
		line, _ := strconv.Atoi(m[1] + m[2])
		list := d.probes
		if line > len(list) {
			list, line = d.opened, line-len(list)
		}
		if line <= len(list) && list[line-1] != "" {
			list[line-1], dropped = "", true
		}
	}
	return dropped
}

// address returns a C++ expression of the kernel's type, whatever its overloads.
func (k *Kernel) address() string {
	if params, ok := strings.CutPrefix(Demangle(k.Symbol), k.Name+"("); ok {
		return "(void (*)(" + params + ")0"
	}
	return "&" + k.Name
}

// structProbes returns the probes for the structs without a layout that a launcher would
// name for a value of type t.
func structProbes(t dwarf.Type, expr string) (probes []string) {
	eachNamed(t, expr, false, func(t dwarf.Type, expr string) {
		if s, ok := t.(*dwarf.StructType); ok && s.ByteSize <= 0 {
			for _, pointer := range []string{"decltype(&" + expr + ")", Demangle(s.StructName) + " *"} {
				probes = append(probes, fmt.Sprintf("__global__ void cugo_probe%s(size_t *p) { *p = cugo_probe::step((%s)p, 0); }", probeNumber, pointer))
			}
		}
	})
	return probes
}

// eachNamed calls f with each type that a launcher would name for the lvalue expr of type t,
// and with an lvalue of that type. A launcher does not follow a pointer in memory.
func eachNamed(t dwarf.Type, expr string, inMemory bool, f func(t dwarf.Type, expr string)) {
	t = debuginfo.Underlying(t)
	f(t, expr)
	switch t := t.(type) {
	case *dwarf.PtrType:
		if !inMemory {
			eachNamed(t.Type, "(*"+expr+")", true, f)
		}
	case *dwarf.ArrayType:
		eachNamed(t.Type, expr+"[0]", inMemory, f)
	case *dwarf.StructType:
		for _, field := range t.Field {
			if debuginfo.Inherited(field) {
				eachNamed(field.Type, expr, inMemory, f)
			} else {
				eachNamed(field.Type, expr+"."+field.Name, inMemory, f)
			}
		}
	}
}
