package gokernel_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/oracle/randprog"
)

var (
	programs = flag.Int("programs", 50, "how many random programs to test")
	seed     = flag.Int("seed", 0, "the seed of the first random program")
	batch    = flag.Int("batch", 250, "how many random programs to put in one package")
	keep     = flag.String("keep", "", "a `folder` in which to leave each package's source and test binary, instead of running it")
)

func TestRandomPrograms(t *testing.T) {
	for first, end := *seed, *seed+*programs; first < end; first += *batch {
		t.Run(fmt.Sprint("from", first), func(t *testing.T) {
			runOwnTests(t, gputest.Get(randprog.Files(first, min(*batch, end-first)))(t))
		})
	}
}

func TestSpecialFunctions(t *testing.T) {
	needGo(t)
	files := map[string][]byte{}
	for _, name := range []string{"special.go", "special_test.go"} {
		files[name] = gputest.Get(os.ReadFile(filepath.Join("testdata/special", name)))(t)
	}
	runOwnTests(t, files)
}

// runOwnTests compiles a package's kernels to kernels.ptx, and then builds and runs its tests.
func runOwnTests(t *testing.T, files map[string][]byte) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	dir := scratch(t, files)
	if *keep != "" {
		defer func() { gputest.Do(t, os.CopyFS(filepath.Join(*keep, path.Base(t.Name())), os.DirFS(dir))) }()
	}
	ptx := compile(t, dir).PTX
	gputest.Do(t, os.WriteFile(filepath.Join(dir, "kernels.ptx"), ptx, 0o666))
	assemble(t, ptx)

	// Without optimization, Go builds the package sooner and is less likely to be wrong itself.
	run(t, dir, "go", "test", "-c", "-vet=off", "-gcflags=-N -l", "-ldflags=-s -w", "-o", "oracle.test")
	if *keep == "" {
		run(t, dir, filepath.Join(dir, "oracle.test"), "-test.timeout=10m")
	}
}

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", args, err, out)
	}
	if len(out) > 0 {
		t.Logf("%s", out)
	}
}
