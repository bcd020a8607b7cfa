package gokernel_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel"
	"github.com/cugo/cugo/internal/testutil/gputest"
)

const module = "github.com/cugo/cugo"

func needGo(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs the go command")
	}
}

// scratch writes files to a new module that can import this one's internal packages, and
// returns its folder.
func scratch[Text string | []byte](t *testing.T, files map[string]Text) string {
	t.Helper()
	needGo(t)
	dir, root := t.TempDir(), gputest.Get(filepath.Abs("../../../.."))(t)
	write := func(name string, text []byte) {
		path := filepath.Join(dir, name)
		gputest.Do(t, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, text, 0o666))
	}
	mod := string(gputest.Get(os.ReadFile(filepath.Join(root, "go.mod")))(t))
	mod = strings.Replace(mod, module, module+"/scratch", 1)
	write("go.mod", []byte(mod+"\nrequire "+module+" v0.0.0\n\nreplace "+module+" => "+strconv.Quote(root)+"\n"))
	write("go.sum", gputest.Get(os.ReadFile(filepath.Join(root, "go.sum")))(t))
	for name, text := range files {
		write(name, []byte(text))
	}
	return dir
}

func compile(t *testing.T, dir string) *gokernel.Package {
	t.Helper()
	return gputest.Get(gokernel.Compile(gokernel.Options{Dir: dir}))(t)
}

// ptxas returns the path of NVIDIA's assembler, or "" if there is no SDK.
func ptxas() string {
	if sdk := os.Getenv("CUGO_SDK"); sdk != "" {
		return filepath.Join(sdk, "bin", "ptxas")
	}
	return ""
}

// assemble fails the test if there is an assembler, and it refuses the PTX or warns of it.
func assemble(t *testing.T, ptx []byte) {
	t.Helper()
	if ptxas() == "" {
		return
	}
	dir := t.TempDir()
	gputest.Do(t, os.WriteFile(filepath.Join(dir, "kernels.ptx"), ptx, 0o666))
	cmd := exec.Command(ptxas(), "-arch=sm_90", "-O0", "kernels.ptx")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("ptxas: %v\n%s", err, out)
	}
}
