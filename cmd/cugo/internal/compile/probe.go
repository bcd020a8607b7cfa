package compile

import (
	"debug/dwarf"
	"fmt"
	"regexp"
	"strconv"
	"strings"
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
#line 1 "cugo-probe"
`

var (
	probeError = regexp.MustCompile(`cugo-probe\((\d+)\): error`)
	namespace  = regexp.MustCompile(`\bnamespace +\w+(::\w+)*`)
)

// complete describes the kernels again with probes, if any are needed.
func (u *Unit) complete(kernels []Kernel) ([]Kernel, error) {
	var probes []string
	add := func() {
		for _, k := range kernels {
			for i, p := range k.Params {
				for _, pointer := range undescribed(p.Type, fmt.Sprintf("cugo_probe::param<%d>(%s)", i, k.address()), false) {
					probes = append(probes, fmt.Sprintf("__global__ void cugo_probe%d(size_t *p) { *p = cugo_probe::step((%s)p, 0); }", len(probes), pointer))
				}
			}
		}
	}
	if add(); probes == nil {
		return kernels, nil
	}
	// The symbol of an extern "C" kernel does not tell its namespace.
	if namespaces := namespace.FindAllString(u.source.text, -1); namespaces != nil {
		for _, declaration := range namespaces {
			probes = append(probes, "using "+declaration+";")
		}
		add()
	}
	for {
		// A probe that cannot name its type, which may be private, is dropped.
		kernels, err := u.describe("\n" + probePrelude + strings.Join(probes, "\n") + "\n")
		dropped := false
		for _, m := range probeError.FindAllStringSubmatch(fmt.Sprint(err), -1) {
			if line, _ := strconv.Atoi(m[1]); line <= len(probes) && probes[line-1] != "" {
				probes[line-1], dropped = "", true
			}
		}
		if !dropped {
			return kernels, err
		}
	}
}

// address returns a C++ expression of the kernel's type, whatever its overloads.
func (k *Kernel) address() string {
	if params, ok := strings.CutPrefix(Demangle(k.Symbol), k.Name+"("); ok {
		return "(void (*)(" + params + ")0"
	}
	return "&" + k.Name
}

// undescribed returns C++ types that point to the structs without a layout that a
// launcher would name. expr is an lvalue of type t.
func undescribed(t dwarf.Type, expr string, pointee bool) (pointers []string) {
	switch t := Underlying(t).(type) {
	case *dwarf.PtrType:
		if !pointee {
			return undescribed(t.Type, "(*"+expr+")", true)
		}
	case *dwarf.ArrayType:
		return undescribed(t.Type, expr+"[0]", pointee)
	case *dwarf.StructType:
		if t.ByteSize <= 0 {
			return []string{"decltype(&" + expr + ")", Demangle(t.StructName) + " *"}
		}
		for _, f := range t.Field {
			if Inherited(f) {
				pointers = append(pointers, undescribed(f.Type, expr, pointee)...)
			} else {
				pointers = append(pointers, undescribed(f.Type, expr+"."+f.Name, pointee)...)
			}
		}
	}
	return pointers
}

// Underlying returns a type without its typedefs and qualifiers.
func Underlying(t dwarf.Type) dwarf.Type {
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return Underlying(t.Type)
	case *dwarf.QualType:
		return Underlying(t.Type)
	}
	return t
}

// Inherited reports whether a field is a base class or an anonymous member, whose
// own fields count as the struct's.
func Inherited(f *dwarf.StructField) bool {
	_, isStruct := Underlying(f.Type).(*dwarf.StructType)
	return isStruct && (f.Name == "" || strings.HasPrefix(f.Name, "__b_"))
}
