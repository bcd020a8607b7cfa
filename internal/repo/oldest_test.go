package repo

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// sources returns the text of the files that match pattern, tests aside.
func sources(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("../..", pattern))
	if err != nil || paths == nil {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	var all strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, "_test.go") {
			all.Write(text)
		}
	}
	return all.String()
}

func TestSafePackagesNeedOnlyTheOldestDriver(t *testing.T) {
	sdk := os.Getenv("CUGO_SDK")
	if sdk == "" {
		t.Skip("needs the oldest driver's stub: set CUGO_SDK (see scripts/sdk.sh)")
	}
	stub, err := elf.Open(filepath.Join(sdk, "oldest/lib/stubs/libcuda.so"))
	if err != nil {
		t.Fatal(err)
	}
	defer stub.Close()
	exports, err := stub.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	var safe strings.Builder
	for _, dir := range []string{"internal/core", "cuda", "nvrtc", "graph", "cublas"} {
		safe.WriteString(sources(t, dir+"/*.go"))
	}

	used := 0
	procs := regexp.MustCompile(`var proc(\w+) = .* Symbol: "(\w+)",(?: Older: "(\w+)")?`)
	for _, m := range procs.FindAllStringSubmatch(sources(t, "sys/libcuda/*.go"), -1) {
		if !strings.Contains(safe.String(), "libcuda."+m[1]+"(") {
			continue
		}
		used++
		if !slices.ContainsFunc(exports, func(s elf.Symbol) bool { return s.Name == m[2] || s.Name == m[3] && m[3] != "" }) {
			t.Errorf("the oldest supported driver lacks %s", m[2])
		}
	}
	if used < 50 {
		t.Errorf("found only %d driver calls", used)
	}
}
