// Package testenv helps tests that need a C compiler, or a process or a module of their own.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// BuildLibrary compiles a C file into the shared library at path, whose last
// element is also its soname. It skips the test where there is no gcc.
func BuildLibrary(t testing.TB, path, source string, flags ...string) {
	t.Helper()
	if _, err := exec.LookPath("gcc"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs gcc on Linux to build a test library")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	args := append([]string{"-shared", "-fPIC", "-O1", "-o", path, "-Wl,-soname," + filepath.Base(path), source}, flags...)
	if out, err := exec.Command("gcc", args...).CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%s", err, out)
	}
}

const childVariable = "CUGO_TEST_CHILD"

// IsChild reports whether this process was started by [RunChild].
func IsChild() bool { return os.Getenv(childVariable) != "" }

// InChild reports whether this process was started by [RunChild] for t.
func InChild(t *testing.T) bool { return os.Getenv(childVariable) == t.Name() }

// Child returns a process that runs the test again, alone, with more environment.
func Child(t *testing.T, env ...string) *exec.Cmd {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	cmd := exec.Command(executable, "-test.v", "-test.timeout=2m", "-test.run="+strings.Join(parts, "/"))
	cmd.Env = append(append(os.Environ(), childVariable+"="+t.Name()), env...)
	return cmd
}

var executable, _ = os.Executable()

// RunChild runs [Child], and returns its output. The test fails or skips if the child does.
func RunChild(t *testing.T, env ...string) string {
	t.Helper()
	raw, err := Child(t, env...).CombinedOutput()
	out := string(raw)
	// The child's result lines must not be counted as the parent's.
	quoted := strings.ReplaceAll(out, "--- ", "child: ")
	if err == nil && strings.Contains(out, "--- SKIP: "+t.Name()) {
		t.Skip(quoted)
	}
	if err != nil || !strings.Contains(out, "--- PASS: "+t.Name()) {
		t.Fatalf("child process: %v\n%s", err, quoted)
	}
	return out
}

// WantError fails the test unless err's text contains every part.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want one with %q", parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q: %v", part, err)
		}
	}
}

// WantNoAllocs fails the test if f allocates. The race detector makes pools
// drop items, so under it the test is skipped.
func WantNoAllocs(t testing.TB, f func()) {
	t.Helper()
	if Race {
		t.Skip("allocations cannot be counted under the race detector")
	}
	if n := testing.AllocsPerRun(200, f); n != 0 {
		t.Errorf("%v allocations a run, want 0", n)
	}
}

// Size returns how much of something a test is to try: full, or short under go test -short.
func Size[T any](full, short T) T {
	if testing.Short() {
		return short
	}
	return full
}
