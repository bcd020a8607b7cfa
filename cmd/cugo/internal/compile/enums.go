package compile

import (
	"debug/dwarf"
	"fmt"
	"strings"

	"github.com/cugo/cugo/internal/cxx/debuginfo"
)

// The debugging information does not say whether an enum is signed. So each gets a probe:
// a kernel that takes the enum and then an int, or an unsigned.
//
// An enum that declares no type counts as the integer that C++ promotes it to, which is int
// if its values fit. The compiler's own choice of an underlying type would make most unsigned.
const enumPrelude = `
namespace cugo_probe {
template <class T> __device__ T value(T);
template <bool> struct integer { typedef unsigned type; };
template <> struct integer<true> { typedef int type; };
struct is_unsigned { char size[1]; }; struct is_signed { char size[2]; }; struct is_scoped { char size[3]; };
__device__ is_signed promoted(int), promoted(long), promoted(long long);
__device__ is_unsigned promoted(unsigned), promoted(unsigned long), promoted(unsigned long long);
__device__ is_scoped promoted(...);
template <class E, int as = sizeof(promoted(E()))> struct sign : integer<(sizeof(E) < sizeof(int) || as == sizeof(is_scoped)
  ? (__underlying_type(E))-1 < (__underlying_type(E))1 : as == sizeof(is_signed))> {};
}
`

// enumProbes returns the probes for the enums that a launcher would name for a value of type t.
func enumProbes(t dwarf.Type, expr string) (probes []string) {
	eachNamed(t, expr, false, func(t dwarf.Type, expr string) {
		if enum, ok := t.(*dwarf.EnumType); ok {
			for _, name := range []string{"decltype(cugo_probe::value(" + expr + "))", Demangle(enum.EnumName)} {
				probes = append(probes, fmt.Sprintf(`extern "C" __global__ void cugo_enum%s(%s e, cugo_probe::sign<%[2]s>::type sign) {}`, probeNumber, name))
			}
		}
	})
	return probes
}

// enumSigns reads the answers of the probes.
func enumSigns(info *debuginfo.Info) map[*dwarf.EnumType]bool {
	signed := map[*dwarf.EnumType]bool{}
	for symbol, k := range info.Kernels {
		if !strings.HasPrefix(symbol, "cugo_enum") || len(k.Params) != 2 {
			continue
		}
		if enum, ok := debuginfo.Underlying(k.Params[0].Type).(*dwarf.EnumType); ok {
			_, signed[enum] = debuginfo.Underlying(k.Params[1].Type).(*dwarf.IntType)
		}
	}
	return signed
}
