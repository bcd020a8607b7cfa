package ffi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/testutil/testenv"
)

// A fixture is a made-up toolkit: blas links to lt, and rtc stands alone.
// The loader remembers sonames, so each test has names of its own.
type fixture struct {
	t             *testing.T
	root          string
	blas, lt, rtc *Library
}

var fixtures int

func newFixture(t *testing.T) *fixture {
	fixtures++
	f, number := &fixture{t: t, root: t.TempDir()}, fixtures
	if root := os.Getenv("FIXTURE_ROOT"); root != "" {
		f.root, number = root, 0
	}
	kit := new(Toolkit)
	lib := func(stem string) *Library {
		return &Library{
			Name: stem, Remedy: "Install " + stem, Stem: fmt.Sprint(stem, number), Majors: []int{13, 12},
			Wheels: []string{"nvidia/cu13", "nvidia/" + stem}, Toolkit: kit,
		}
	}
	f.blas, f.lt, f.rtc = lib("blas"), lib("lt"), lib("rtc")
	f.blas.Companion = f.lt
	for _, name := range []string{PathVariable, "CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH"} {
		t.Setenv(name, "")
	}
	return f
}

// install builds libraries in a folder, marked with id, and returns the folder.
func (f *fixture) install(dir string, major, id int, libs ...*Library) string {
	dir = filepath.Join(f.root, dir)
	for _, l := range libs {
		flags := []string{fmt.Sprint("-DINSTALL=", id)}
		if l == f.blas {
			flags = append(flags, "-DMATE", f.lt.candidate(dir, major).path())
		}
		testenv.BuildLibrary(f.t, l.candidate(dir, major).path(), "testdata/install.c", flags...)
	}
	return dir
}

func (f *fixture) want(l *Library, symbol string, id int) {
	f.t.Helper()
	r, err := (&Proc{Lib: l, Name: symbol, Symbol: symbol}).Call4(0, 0, 0, 0)
	if err != nil || int(r) != id {
		f.t.Errorf("%s %s: install %d, %v; want install %d", l.Name, symbol, r, err, id)
	}
}

func list(dirs ...string) string { return strings.Join(dirs, string(os.PathListSeparator)) }

func TestFindsEachUsualPlace(t *testing.T) {
	for _, c := range []struct{ variable, dir string }{
		{PathVariable, "."},
		{"CUDA_PATH", "lib64"},
		{"CUDA_HOME", "lib64"},
		{"CONDA_PREFIX", "lib"},
		{"CONDA_PREFIX", "lib/python3.12/site-packages/nvidia/cu13/lib"},
		{"VIRTUAL_ENV", "lib/python3.9/site-packages/nvidia/rtc/lib"},
		{"PYTHONPATH", "nvidia/cu13/lib"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			f := newFixture(t)
			f.install(c.dir, 12, 1, f.rtc)
			t.Setenv(c.variable, f.root)
			f.want(f.rtc, "install", 1)
		})
	}
}

func TestExplicitPathComesFirst(t *testing.T) {
	f := newFixture(t)
	f.install("toolkit/lib64", 13, 1, f.rtc)
	t.Setenv("CUDA_PATH", filepath.Join(f.root, "toolkit"))
	t.Setenv(PathVariable, f.rtc.candidate(f.install("mine", 12, 2, f.rtc), 12).path())
	f.want(f.rtc, "install", 2)
}

func TestCompanionsComeFromOneInstall(t *testing.T) {
	f := newFixture(t)
	t.Setenv(PathVariable, list(
		f.install("a/stubs", 13, 1, f.lt, f.blas, f.rtc),
		f.install("only-lt", 13, 2, f.lt),
		f.install("full", 12, 3, f.lt, f.blas),
		f.install("newer", 13, 4, f.rtc),
		f.install("older", 12, 5, f.rtc),
	))
	f.want(f.blas, "install", 3)
	f.want(f.blas, "mate_install", 3)
	f.want(f.lt, "install", 3)
	f.want(f.rtc, "install", 5)
}

func TestRefusesToMixInstalls(t *testing.T) {
	f := newFixture(t)
	t.Setenv(PathVariable, list(f.install("a", 13, 1, f.lt), f.install("b", 13, 2, f.lt, f.blas), f.install("c", 12, 3, f.rtc)))
	f.want(f.lt, "install", 1)
	_, err := f.blas.Load()
	testenv.WantError(t, err, "not from the same install as "+filepath.Join(f.root, "a"))
	_, err = f.rtc.Load()
	testenv.WantError(t, err, "not the same major version")
}

func TestPrefersTheInstallInUse(t *testing.T) {
	f := newFixture(t)
	f.install("toolkit/lib64", 12, 1, f.rtc)
	f.install("site/nvidia/blas/lib", 12, 2, f.lt, f.blas)
	f.install("site/nvidia/rtc/lib", 12, 3, f.rtc)
	t.Setenv("CUDA_PATH", filepath.Join(f.root, "toolkit"))
	t.Setenv("PYTHONPATH", filepath.Join(f.root, "site"))
	f.want(f.blas, "install", 2)
	f.want(f.rtc, "install", 3)
}

func TestPrefersAMajorThatTheDriverRuns(t *testing.T) {
	f := newFixture(t)
	driver := new(Library)
	driver.file.Store(&File{Version: Version{12, 4}})
	f.rtc.Toolkit.Driver = driver
	f.install("new/lib64", 13, 1, f.rtc)
	f.install("old/lib", 12, 2, f.rtc)
	t.Setenv("CUDA_PATH", filepath.Join(f.root, "new"))
	t.Setenv("CONDA_PREFIX", filepath.Join(f.root, "old"))
	f.want(f.rtc, "install", 2)
}

func TestAFileHasTheLibrarysOwnNumber(t *testing.T) {
	f := newFixture(t)
	f.rtc.Numbers = map[int]int{13: 12, 12: 11}
	t.Setenv(PathVariable, list(f.install("new", 13, 1, f.rtc), f.install("old", 12, 2, f.lt, f.rtc)))
	f.want(f.lt, "install", 2)
	f.want(f.rtc, "install", 2)
	if file, _ := f.rtc.Load(); !strings.HasSuffix(file.Path, ".so.11") || file.Major != 12 {
		t.Errorf("loaded %s for version %d of the toolkit", file.Path, file.Major)
	}
}

func TestOneNameForTwoToolkitsIsToldApartByItsVersion(t *testing.T) {
	for name, prepare := range map[string]func(f *fixture){
		"another library is loaded": func(f *fixture) { f.want(f.lt, "install", 2) },
		"the driver is old": func(f *fixture) {
			f.rtc.Toolkit.Driver = new(Library)
			f.rtc.Toolkit.Driver.file.Store(&File{Version: Version{12, 4}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.rtc.Numbers, f.rtc.BuiltFor = map[int]int{13: 10, 12: 10}, cuda13Since(Version{10, 4})
			f.rtc.Inspect = func(file *File) (Version, error) {
				id, err := file.probe("install", 0, 0)
				return Version{10, int(int32(id))}, err
			}
			t.Setenv(PathVariable, list(f.install("new", 13, 4, f.rtc), f.install("old", 12, 2, f.lt, f.rtc)))
			prepare(f)
			f.want(f.rtc, "install", 2)
			if file, _ := f.rtc.Load(); file.Major != 12 {
				t.Errorf("%s is taken to be of version %d of the toolkit", file.Path, file.Major)
			}
		})
	}
}

// The system's loader reads LD_LIBRARY_PATH once, when the process starts.
func TestStubOnTheSystemPathIsPassedOver(t *testing.T) {
	if testenv.InChild(t) {
		f := newFixture(t)
		f.want(f.blas, "install", 2)
		f.want(f.blas, "mate_install", 2)
		f.want(f.rtc, "install", 3)
		return
	}
	t.Setenv("FIXTURE_ROOT", t.TempDir())
	f := newFixture(t)
	testenv.RunChild(t, "LD_LIBRARY_PATH="+list(
		f.install("stubs", 13, 1, f.lt, f.blas), f.install("real", 13, 2, f.lt, f.blas), f.install("rtc", 13, 3, f.rtc)))
}

func TestErrorListsEveryPathTried(t *testing.T) {
	f := newFixture(t)
	stubs := f.install("stubs", 13, 1, f.rtc)
	linked := filepath.Join(f.root, "linked")
	if err := errors.Join(os.Mkdir(linked, 0o755), os.Symlink(f.rtc.candidate(stubs, 13).path(), f.rtc.candidate(linked, 13).path())); err != nil {
		t.Fatal(err)
	}
	t.Setenv(PathVariable, list("/no/such/folder", stubs, linked))
	t.Setenv("CUDA_HOME", "/no/such/toolkit")
	_, err := f.rtc.Load()
	name := f.rtc.fileName("linux", 13)
	testenv.WantError(t, err, "Install rtc", PathVariable,
		"/no/such/folder/"+name+": no such file", "/no/such/toolkit/lib64/"+name, "/usr/local/cuda/lib64/"+name,
		"stubs/"+name+": a stub", "linked/"+name+": a stub", name+" on the system's library path")
	if !errors.Is(err, ErrNoLibrary) {
		t.Error("the error does not match ErrNoLibrary")
	}
}

func TestBrokenExplicitFileIsNotReplaced(t *testing.T) {
	f := newFixture(t)
	f.install("toolkit/lib64", 13, 1, f.rtc)
	broken := f.rtc.candidate(f.root, 13).path()
	if err := os.WriteFile(broken, []byte("not a library"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CUDA_PATH", filepath.Join(f.root, "toolkit"))
	t.Setenv(PathVariable, f.root)
	_, err := f.rtc.Load()
	testenv.WantError(t, err, broken)
}

func TestFileNames(t *testing.T) {
	for want, got := range map[string]string{
		"libcuda.so.1":      Driver.fileName("linux", 1),
		"nvcuda.dll":        Driver.fileName("windows", 1),
		"libcuda.dylib":     Driver.fileName("darwin", 1),
		"nvrtc64_130_0.dll": NVRTC.fileName("windows", 13),
		"cublasLt64_12.dll": CUBLASLt.fileName("windows", 12),
		"libcublasLt.so.13": CUBLASLt.fileName("linux", 13),
		"libcutensor.so.2":  CUTENSOR.fileName("linux", 2),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLoadsTheRealLibraries(t *testing.T) {
	sdk := os.Getenv("CUGO_SDK")
	if sdk == "" {
		t.Skip("needs the CUDA libraries: set CUGO_SDK (see scripts/sdk.sh)")
	}
	if !testenv.InChild(t) {
		testenv.RunChild(t, PathVariable+"="+filepath.Join(sdk, "lib"))
		return
	}
	for l, want := range map[*Library]Version{&NVRTC: {13, 0}, &CUBLAS: {13, 1}, &CUBLASLt: {13, 1}, &CUTENSOR: {2, 5}, &NCCL: {2, 29}, &CUDNN: {9, 20}} {
		if f, err := l.Load(); err != nil || f.Version != want || !strings.HasPrefix(f.Path, sdk) {
			t.Errorf("%s: %+v, %v; want version %s", l.Name, f, err, want)
		}
	}
}

// cudnnWheel returns a folder with the SDK's files of cuDNN that match a pattern. As in a wheel,
// their names have only the major version.
func cudnnWheel(t *testing.T, pattern string) string {
	sdk, dir := os.Getenv("CUGO_SDK"), t.TempDir()
	files, _ := filepath.Glob(filepath.Join(sdk, "lib", pattern))
	if sdk == "" || files == nil {
		t.Skip("needs cuDNN: set CUGO_SDK (see scripts/sdk.sh)")
	}
	for _, file := range files {
		if err := os.Symlink(file, filepath.Join(dir, filepath.Base(file))); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCuDNNsPartsComeFromOneInstall(t *testing.T) {
	parts := []string{"Graph", "Ops", "Cnn", "Adv"}
	if !testenv.InChild(t) {
		chosen, other := cudnnWheel(t, "libcudnn*.so.9"), t.TempDir()
		for _, part := range parts { // These lack cuDNN's functions, so a call fails if it opens one.
			testenv.BuildLibrary(t, cudnnPart(strings.ToLower(part)).candidate(other, 9).path(), "testdata/install.c", "-DINSTALL=2")
		}
		testenv.RunChild(t, PathVariable+"="+chosen, "LD_LIBRARY_PATH="+other)
		return
	}
	for _, part := range parts {
		if status, err := (&Proc{Lib: &CUDNN, Symbol: "cudnn" + part + "VersionCheck"}).Call4(0, 0, 0, 0); status != 0 || err != nil {
			t.Errorf("%s: status %d, %v", part, status, err)
		}
	}
}

func TestCuDNNWithoutItsPartsIsAnError(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t, PathVariable+"="+cudnnWheel(t, "libcudnn.so.9"))
		return
	}
	_, err := CUDNN.try(CUDNN.candidate(os.Getenv(PathVariable), 9))
	testenv.WantError(t, err, "needs", "libcudnn_graph.so.9")
}

// NVIDIA's stub is known by its answers too, wherever it was copied to.
func TestRealStubIsRefused(t *testing.T) {
	stub, err := os.ReadFile(filepath.Join(os.Getenv("CUGO_SDK"), "targets/x86_64-linux/lib/stubs/libcuda.so"))
	if err != nil {
		t.Skip("needs the driver's stub: set CUGO_SDK (see scripts/sdk.sh)")
	}
	c := Driver.candidate(t.TempDir(), 1)
	if err := os.WriteFile(c.path(), stub, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Driver.try(c); !errors.Is(err, ErrStub) {
		t.Errorf("got %v, want the stub refused", err)
	}
}
