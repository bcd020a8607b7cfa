package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const cugo = "github.com/cugo/cugo"

// UserModule returns the folder of a new module, example.com/user, with some files by their
// paths. It uses this checkout of cugo, and has its command as a tool. The test is skipped
// where there is no go command or no checkout.
func UserModule(t testing.TB, files map[string]string) string {
	t.Helper()
	_, self, _, _ := runtime.Caller(0)
	checkout := filepath.Join(self, "../../../..")
	mod, errMod := os.ReadFile(filepath.Join(checkout, "go.mod"))
	sum, errSum := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if _, err := exec.LookPath("go"); err != nil || errMod != nil || errSum != nil || !filepath.IsAbs(self) {
		t.Skip("needs the go command and cugo's source")
	}
	dir := t.TempDir()
	WriteFiles(t, dir, map[string]string{
		"go.mod": strings.Replace(string(mod), cugo, "example.com/user", 1) + "\nrequire " + cugo + " v0.0.0\nreplace " + cugo + " => " + strconv.Quote(checkout) + "\n",
		"go.sum": string(sum),
	})
	WriteFiles(t, dir, files)
	return dir
}

// WriteFiles writes texts by their paths under dir, and makes the folders that they need.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Go runs the go command in dir, and returns all that it printed.
func Go(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	out, err := cmd.CombinedOutput()
	return string(out), err
}
