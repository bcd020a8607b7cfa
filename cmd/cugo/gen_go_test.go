package main

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

// goProject moves the test to a new module with some files.
func goProject(t *testing.T, content files) { t.Chdir(testenv.UserModule(t, content)) }

// longGoProject is goProject for a test that -short skips.
func longGoProject(t *testing.T, content files) {
	if testing.Short() {
		t.Skip("runs the go command many times")
	}
	goProject(t, content)
}

// compiles checks that all of the module's packages do.
func compiles(t *testing.T) {
	t.Helper()
	if out, err := testenv.Go(".", "build", "./..."); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

const twice = `package app

// twice doubles x[0].
//
//cugo:kernel
func twice(x []float32) { x[0] *= 2 }
`

func TestGenForAPackageThatDoesNotCompileYet(t *testing.T) {
	goProject(t, files{"app/k.go": twice, "app/use.go": "package app\n\nvar load = LoadKernels\n"})
	written, methods := generate(t, "app")
	if got := fmt.Sprint(slices.Sorted(maps.Keys(written)), methods); got != "[app/kernels.ptx app/kernels_gen.go] [Twice(x *cuda.Buffer[float32])]" {
		t.Errorf("got %s", got)
	}
	contains(t, written["app/kernels_gen.go"], "func LoadKernels(", "// Twice queues the kernel twice.\n// It may write to x.\n//\n// twice doubles x[0].\nfunc")
}

func TestGenRefusesWhatIsNotOneGoPackage(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", files{"app/k.go": twice, "mine/kernels_gen.go": twice, "ptx/k.go": twice, "ptx/kernels.ptx": ".version 8.0", "cxx/k.cu": ""})
	for args, want := range map[string]string{
		"./...": "run go generate ./...", "app/k.go": "as in cugo gen app", "app k.cu": "a run of its own", "app --name 1a": "not a name",
		"app -I x": "--include is only for CUDA C++", "app -D N": "--define is only", "app -t f<1>": "//cugo:instance", "app --arch sm_90": "--arch is only", "app -- -G": "a flag after --",
		"cxx": "name a .cu file", "mine": "kernels_gen.go is not from cugo gen", "ptx": "kernels.ptx is not from cugo gen",
	} {
		cugo(t, "", append([]string{"gen"}, strings.Fields(args)...)...).fails(failed, want)
	}
}

func TestGenRefusalsForGo(t *testing.T) {
	const generic = "package app\n\n//cugo:kernel\n//cugo:instance %s\nfunc f[T any](x T) {}\n"
	longGoProject(t, files{
		"none/k.go": "package none", "app/k.go": twice, "type/k.go": twice + "type Kernels int", "import/k.go": twice + "var errors int", "new/k.go": twice + "func new() {}",
		"mirror/k.go": twice + "type pair struct{ x []int }\ntype pairArg int\n//cugo:kernel\nfunc f(pair) {}",
		"close/k.go":  fmt.Sprintf(generic, "Close=f[int]"),
		"heap/k.go":   "package app\n\n//cugo:kernel\nfunc f(x []int) {\n\tx[0] = map[int]int{1: 2}[x[0]]\n}\n",
	})
	for args, want := range map[string]string{
		"none": "package none has no kernel", "app --skip other": "other", "app --package lib": "differs from package app",
		"type": "Kernels is already declared in k.go", "import": "errors is declared in k.go", "new": "new is declared in k.go", "mirror": "--prefix", "close": "cannot be called Close", "heap": "k.go:5:",
	} {
		cugo(t, "", append([]string{"gen"}, strings.Fields(args)...)...).fails(failed, want)
		if left := gt.Get(os.ReadDir(strings.Fields(args)[0]))(t); len(left) != 1 {
			t.Errorf("%s left %v", args, left)
		}
	}
}

func TestGenFlagsForGo(t *testing.T) {
	longGoProject(t, files{"k.go": `package app

import picture "image"

//cugo:kernel
func twice(x []float32) { x[0] *= 2 }

type Row struct{ Cells []cell }
type cell struct{ Value int }

const image = 0

//cugo:kernel
func Clear(r Row, at picture.Point) { r.Cells[at.X] = cell{} }

//cugo:kernel
func refused(m map[int]int) {}
`})
	for args, want := range map[string][]string{
		"-o own_gen.go --name own --prefix gpu": {"own.ptx own_gen.go", "func loadOwn(", "r gpuRowArg, at image2.Point", "Cells *cuda.Buffer[cell]", "_ func([]float32)"},
		"-o sub/lib --package other":            {"sub/lib/kernels.ptx sub/lib/kernels_gen.go", "package other", "at image.Point", "Cells *cuda.Buffer[cellArg]", "_ func(app.Row, image.Point) = app.Clear"},
		"--skip twice --skip Clear":             {"kernels.ptx kernels_gen.go", "type Kernels struct"},
		"--images-only -o testdata":             {"testdata/kernels.ptx", ".entry twice("},
	} {
		written, _ := generate(t, append([]string{".", "--skip", "refused"}, strings.Fields(args)...)...)
		paths := slices.Sorted(maps.Keys(written))
		if strings.Join(paths, " ") != want[0] {
			t.Errorf("%s wrote %q", args, paths)
		}
		contains(t, written[paths[len(paths)-1]], want[1:]...)
	}
	compiles(t)
}

func TestGenKeepsGoAndCxxApart(t *testing.T) {
	gt.NeedNVRTC(t)
	longGoProject(t, files{"k.go": twice, "kernels.cu": "__global__ void f() {}"})
	for _, order := range [][2]string{{".", "kernels.cu"}, {"kernels.cu", "."}} {
		first, _ := generate(t, order[0])
		cugo(t, "", "gen", order[1]).fails(failed, "kernels_gen.go is for kernels in", "-o more_gen.go --name MoreKernels")
		cugo(t, "", "gen", order[1], "--images-only").fails(failed, "kernels.ptx")
		cugo(t, "", "gen", order[1], "-o", "more_gen.go").fails(failed, "Kernels is already declared in kernels_gen.go", "--name")
		second, _ := generate(t, order[1], "-o", "more_gen.go", "--name", "MoreKernels")
		cugo(t, "", "gen", order[0], "--check").prints(0)
		compiles(t)
		maps.Copy(first, second)
		for path := range first {
			gt.Do(t, os.Remove(path))
		}
	}
}

var twoPackages = files{
	"app/k.go": `package app

import (
	"example.com/user/app/sub"
	"example.com/user/lib"
	"github.com/cugo/cugo/gpu"
)

// Größe → 中文
//
//cugo:kernel
func f(x []int) {
	if x[gpu.GlobalIdx().X] = lib.One() + sub.Two(); x[0] < 0 {
		panic(` + "`two\nlines`" + `)
	}
}
`,
	"app/host.go": "package app\n", "app/sub/s.go": "package sub\n\nfunc Two() int { return 2 }\n", "lib/l.go": "package lib\n\nfunc One() int { return 1 }\n",
}

func asOnWindows(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

// However the sources were saved, wherever they are and whichever system they are built for, the output is the same.
func TestGenForGoIsDeterministic(t *testing.T) {
	longGoProject(t, twoPackages)
	first, _ := generate(t, "app")
	saved := files{}
	for name, text := range twoPackages {
		saved[name] = asOnWindows(text)
	}
	goProject(t, saved)
	t.Chdir("app")
	for _, system := range [][2]string{{"windows", "amd64"}, {"darwin", "arm64"}} {
		t.Setenv("GOOS", system[0])
		t.Setenv("GOARCH", system[1])
		written, _ := generate(t, ".")
		for name, text := range written {
			if text != first["app/"+name] {
				t.Errorf("%s differs for %s", name, system)
			}
		}
	}
}

func TestGenNoticesAnEditedGoSource(t *testing.T) {
	longGoProject(t, twoPackages)
	t.Chdir("app")
	cugo(t, "", "gen", "--check", ".").fails(failed, "out of date: kernels.ptx, kernels_gen.go")
	written, _ := generate(t, ".")
	code := written["kernels_gen.go"]

	for _, name := range []string{"k.go", "sub/s.go"} {
		save(t, name, asOnWindows(read(t, name)))
	}
	for name, text := range written {
		save(t, name, strings.ReplaceAll(text, "\n", "\r\n"))
	}
	save(t, "host.go", "package app\n\nvar edited bool\n")
	if names, err := loaderAccepts(t, code); err != nil || fmt.Sprint(names) != "[k.go sub/s.go]" {
		t.Errorf("it checks %q: %v", names, err)
	}
	cugo(t, "", "gen", "--check", ".").prints(0)

	save(t, "../lib/l.go", "package lib\n\nfunc One() int { return 11 }\n")
	cugo(t, "", "gen", "--check", ".").fails(failed, "out of date: kernels.ptx: run go generate")
	save(t, "sub/s.go", "package sub\n\nfunc Two() int { return 22 }\n")
	testenv.WantError(t, gt.Err(loaderAccepts(t, code)), "sub/s.go has changed", "go generate")
}

// The old output then does not compile, and must not stand in the way of the new.
func TestGenAfterAKernelHasChangedOrMoved(t *testing.T) {
	longGoProject(t, files{"k.go": twice, "doc.go": "package app\n\n//go:generate go tool cugo gen .\n"})
	generate(t, ".")
	save(t, "k.go", strings.Replace(twice, "float32", "float64", 1))
	if out, err := testenv.Go(".", "build"); err == nil || !strings.Contains(out, "cannot use twice") {
		t.Errorf("a changed signature gives %v: %s", err, out)
	}
	gt.Do(t, os.Rename("k.go", "moved.go"), os.Remove("kernels.ptx"))
	if out, err := testenv.Go(".", "generate"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	compiles(t)
}

func TestGenKeepsAGoKernelsTextOutOfTheCode(t *testing.T) {
	longGoProject(t, files{"k.go": "package app\n\n/*\n+build ignore\ngo:build ignore\n//go:embed k.go\nline x.go:1\n\u2028var Injected = 1 */\n" +
		"//cugo:kernel\nfunc größe(p struct{ x int \"`\\nvar Injected = 2\" }, 名 []int) { 名[0] = p.x }\n"})
	written, _ := generate(t, ".")
	if found := regexp.MustCompile(`(?m)^(var Injected|// *\+build|//go:build|//line|//go:embed k.go).*`).FindString(written["kernels_gen.go"]); found != "" {
		t.Errorf("the code has the line %q", found)
	}
	compiles(t)
	dev, _ := gt.Open(t)
	gt.Own(dev.LoadModule([]byte(written["kernels.ptx"])))(t)
}
