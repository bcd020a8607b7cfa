package nvrtc_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
)

const everyHeader = `#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
`

func compilesQuietly(t *testing.T, source string, opts ...nvrtc.Option) {
	t.Helper()
	if p, err := nvrtc.Compile(source, "compute_75", opts...); err != nil {
		t.Error(err)
	} else if p.Log != "" {
		t.Errorf("%s\ngives\n%s", source, p.Log)
	}
}

// Every constant that the system's headers define for standard C must be here, with its value.
func TestStandardConstantsAreThoseOfTheSystem(t *testing.T) {
	gt.NeedNVRTC(t)
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("needs gcc")
	}
	dir := t.TempDir()
	gcc := func(source string, args ...string) string {
		gt.Do(t, os.WriteFile(filepath.Join(dir, "p.c"), []byte(source), 0o644))
		return string(gt.Get(exec.Command("gcc", append(args, "-std=gnu17", filepath.Join(dir, "p.c"))...).Output())(t))
	}
	const headers = "#include <float.h>\n#include <limits.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n"
	// The fast types and long double are CUDA's own choice.
	standard := regexp.MustCompile(`(?m)^#define ((?:U?INT(?:_LEAST)?\d+|U?INT(?:PTR|MAX)?|[SUW]?CHAR|U?SHRT|U?L?LONG|PTRDIFF|SIZE|WINT|SIG_ATOMIC)_M(?:IN|AX)|CHAR_BIT|(?:FLT|DBL)_\w+|M_[A-Z0-9_]+|FP_[A-Z]+) `)
	program := []byte(headers + "int main() {\n")
	for _, m := range standard.FindAllStringSubmatch(gcc(headers, "-dM", "-E"), -1) {
		format, integer := `static_assert(double(%[1]s) == %%.17g && sizeof(%[1]s) == %%zu, \"%[1]s\");`, "double"
		if !regexp.MustCompile(`^(FLT|DBL|M)_`).MatchString(m[1]) {
			// The preprocessor must know an integer too, or a test of it would silently take it for 0.
			format, integer = `#if !defined(%[1]s) || (%[1]s) + 0ULL != %%lluULL\n#error %[1]s\n#endif // %%zu`, "unsigned long long"
		}
		program = fmt.Appendf(program, `printf("`+format+`\n", (%s)%[1]s, sizeof(%[1]s));`+"\n", m[1], integer)
	}
	gcc(string(program)+"}", "-o", filepath.Join(dir, "p"))
	checks := string(gt.Get(exec.Command(filepath.Join(dir, "p")).Output())(t))
	if n := strings.Count(string(program), "printf"); n < 100 {
		t.Fatalf("found only %d constants", n)
	}
	compilesQuietly(t, everyHeader+checks, nvrtc.WithFlags("-diag-suppress=68")) // about the sign of a minimum
}

func TestStandardHeadersServeKernels(t *testing.T) {
	dev, s := gt.Open(t)
	gt.NeedNVRTC(t)
	m := gt.Own(nvrtc.Load(dev, `#include <cinttypes>
		#include <cmath>
		#include <cstddef>
		#include <cstdlib>
		#include <cstring>
		#if UINTPTR_MAX <= 0xffffffffu || UINT64_C(1) << 40 == 0
		#error
		#endif
		struct Pair { char c; std::int_fast64_t n; };
		static_assert(offsetof(Pair, n) == 8 && sizeof(std::sqrt(1.f)) == 4 && sizeof(std::sqrt(1)) == 8 && sizeof(std::pow(1.f, 1.)) == 8, "");
		__global__ void values(double *out, float x) {
			constexpr float hidden = -INFINITY;
			constexpr double huge = HUGE_VAL;
			const double all[] = {
				hidden, huge, double(std::isnan(NAN)), std::sqrt(std::abs(x)), sqrt(9), std::pow(x, 2.0), std::fmax(x, 1), double(std::abs(-3)),
				double(std::isinf(1)), double(std::fpclassify(FLT_TRUE_MIN * x) == FP_SUBNORMAL), double(isnormal(x)), std::ldexp(1, 4),
				double(std::isunordered(x, NAN)), double(std::lround(2.5)), std::fma(x, 2, 1.0),
			};
			std::memcpy(out, all, sizeof all);
		}`))(t)
	want := []float64{math.Inf(-1), math.Inf(1), 1, 2, 3, 16, 1, 3, 0, 1, 1, 16, 1, 3, -7}
	out := gt.Own(cuda.Alloc[float64](s, len(want)))(t)
	gt.Do(t, gt.Get(m.Kernel("values"))(t).Launch(s, cuda.LaunchConfig{}, out, float32(-4)))
	gt.Holds(t, s, out, want...)
}

func TestStandardHeadersGoWithTheToolkits(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the toolkit's large headers three times")
	}
	gt.NeedNVRTC(t)
	const toolkit = "#include <cuda_fp16.h>\n#include <cooperative_groups.h>\n#include <cuda/std/cstdint>\n#include <cuda/std/cmath>\n"
	const use = `__global__ void k(double *x, half h) {
		*x = sqrt(2) + cuda::std::sqrt(*x) + cuda::std::pow(*x, 2) + INFINITY + INT64_MAX + UINT8_C(1) + isnan(*x) + sqrt(float(h)); }`
	compilesQuietly(t, everyHeader+toolkit+use)
	compilesQuietly(t, toolkit+everyHeader+use)
	compilesQuietly(t, everyHeader, nvrtc.WithFlags("-std=c++11"))
	if log := gt.Get(nvrtc.Compile(everyHeader+"#define M_PI 3\n"+toolkit, "compute_75"))(t).Log; strings.Count(log, "warning #") != 1 || !strings.Contains(log, "M_PI") {
		t.Errorf("the user's own redefinition gives\n%s", log)
	}
}

func TestTheUsersHeadersComeBeforeTheStandardOnes(t *testing.T) {
	gt.NeedNVRTC(t)
	dir, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	gt.Do(t, os.WriteFile(filepath.Join(dir, "limits.h"), []byte("#define MINE 1"), 0o644))
	compilesQuietly(t, "#include <limits.h>\n#include <math.h>\n#include <stdint.h>\nstatic_assert(MINE + OURS + INT32_MAX / 2, \"\");",
		nvrtc.WithFlags("-I"+dir), nvrtc.WithHeader("math.h", "#define OURS 1"))
	if left := gt.Get(os.ReadDir(temporary))(t); len(left) > 0 {
		t.Errorf("a compile left %v", left)
	}

	t.Setenv("TMPDIR", filepath.Join(dir, "missing"))
	compilesQuietly(t, "__global__ void k() {}")
	gt.Refused(t, gt.Err(nvrtc.Compile("#include <math.h>", "compute_75")), os.ErrNotExist, "standard headers could not be written")
}
