package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func save(t *testing.T, path, text string) { gt.Do(t, os.WriteFile(path, []byte(text), 0o644)) }

func TestGenKeepsTwoBuildsOfASourceApart(t *testing.T) {
	project(t, files{"k.cu": "__global__ void f(int *x) { *x = N; }"})
	for range 2 {
		for _, n := range []string{"1001", "1002"} {
			generate(t, "k.cu", "-D", "N="+n, "--name", "K"+n, "-o", "k"+n+"_gen.go", "--arch", "sm_80")
		}
		for n, images := range map[string]string{"1001": "k", "1002": "k1002_k"} {
			contains(t, read(t, "k"+n+"_gen.go"), "//go:embed "+images+".ptx\n", "//go:embed "+images+".sm_80.cubin\n")
			contains(t, read(t, images+".ptx"), n+";")
		}
	}
	cugo(t, "", "gen", "k.cu", "-DN=3", "--images-only").fails(failed, "k.ptx belongs to k1001_gen.go")
}

func TestGenLeavesTheUsersFilesAlone(t *testing.T) {
	mine := files{"k.cu": "__global__ void f() {}", "k.sm_80.cubin": "\x7fELF mine", "k.ptx.tmp": "notes", "k_gen.go.tmp": "more notes"}
	project(t, mine)
	cugo(t, "", "gen", "k.cu", "--arch", "sm_80").fails(failed, "k.sm_80.cubin is not from cugo gen")
	for range 2 {
		generate(t, "k.cu", "--arch", "sm_90")
	}
	for name, text := range mine {
		if read(t, name) != text {
			t.Errorf("%s has changed", name)
		}
	}
}

func TestGenKeepsTheUsersTextOutOfTheCode(t *testing.T) {
	const name = "a\nvar Injected = 1 \xff.cu"
	project(t, files{name: "// +build ignore\n//+build ignore\n//go:build ignore\n//line x.go:1\ntemplate <int N> __global__ void f() { assert(N); }"})
	written, _ := generate(t, name, "-t", "F=f</*\nvar Injected = 2 //*/ 1>", "-o", "k_gen.go", "--", "-lineinfo")
	if found := regexp.MustCompile(`(?m)^(var Injected|// *\+build|//go:build|//line).*`).FindString(written["k_gen.go"]); found != "" {
		t.Errorf("the code has the line %q", found)
	}
	dev, _ := gt.Open(t)
	gt.Own(dev.LoadModule([]byte(written["a_var_Injected_1_.ptx"])))(t)
}

func TestGenReadsTheHeadersThatTheCompilerWould(t *testing.T) {
	project(t, files{
		"k.cu": "#include <filter.h>\n__global__ void f(T x, U y) {}", "settings.h": "typedef short T;", "other.h": "typedef short U;",
		"lib/include/filter.h": "\ufeff#include \"../settings.h\"\n# /* c */ include \"other.h\"", "lib/settings.h": "typedef int T;", "lib/include/other.h": "typedef float U;",
	})
	gt.Do(t, os.Symlink("lib/include", "headers"))
	if _, methods := generate(t, "k.cu", "-I", "headers"); fmt.Sprint(methods) != "[F(x int32, y float32)]" {
		t.Errorf("got %s", methods)
	}
	save(t, "lib/settings.h", "#define NAME \"other.h\"\n#include NAME")
	cugo(t, "", "gen", "k.cu", "-I", "headers").fails(failed, "filter.h has a byte-order mark", "settings.h names a header")
}

// loaderAccepts makes the checks of the generated loader.
func loaderAccepts(t *testing.T, code string) (names []string, err error) {
	for _, m := range regexp.MustCompile(`cuda.CheckSource\("(.*)", (\w+), "(\w+)"\)`).FindAllStringSubmatch(code, -1) {
		contains(t, code, fmt.Sprintf("//go:embed %q\nvar %s []byte", m[1], m[2]))
		if names = append(names, m[1]); err == nil {
			err = cuda.CheckSource(m[1], []byte(read(t, m[1])), m[3])
		}
	}
	return names, err
}

func TestGenNoticesAnEditedSource(t *testing.T) {
	const source = "#include \"inc/a b.h\"\n#include \"../outside.h\"\n#include \"aux.h\"\n#include \"module/m.h\"\n__global__ void f(int *x) { *x = A + B; }\n"
	project(t, files{"k.cu": source, "inc/a b.h": "#define A 1\n", "../outside.h": "#define B 1\n", "aux.h": "", "module/m.h": "", "module/go.mod": ""})
	cugo(t, "", "gen", "--check", "k.cu").fails(failed, "out of date: k.ptx, k_gen.go")
	written, _ := generate(t, "k.cu")
	code := written["k_gen.go"]

	save(t, "k.cu", "\ufeff"+strings.ReplaceAll(source, "\n", "\r\n"))
	save(t, "k_gen.go", strings.ReplaceAll(code, "\n", "\r\n"))
	if names, err := loaderAccepts(t, code); err != nil || fmt.Sprint(names) != "[k.cu inc/a b.h]" {
		t.Errorf("it checks %q: %v", names, err)
	}
	cugo(t, "", "gen", "--check", "k.cu").prints(0)

	save(t, "../outside.h", "#define B 2\n")
	t.Setenv("CUGO_GEN_CHECK", "1")
	cugo(t, "", "gen", "k.cu").fails(failed, "out of date: k.ptx: run go generate")
	save(t, "inc/a b.h", "#define A 2\n")
	testenv.WantError(t, gt.Err(loaderAccepts(t, code)), "inc/a b.h has changed", "go generate")
	if read(t, "k.ptx") != written["k.ptx"] {
		t.Error("the check wrote a file")
	}
}
