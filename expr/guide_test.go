package expr_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

var quotedName = regexp.MustCompile("`(\\w+)`")

func namesIn(text string) (names []string) {
	for _, match := range quotedName.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// testdata/standard.txt lists the functions of the Python package array-api-strict 2.6.1.
func TestTheGuideHasTheStandardAndThePackage(t *testing.T) {
	if _, err := os.Stat("expr.go"); err != nil {
		t.Skip("it reads the source, which a bundle of tests lacks")
	}
	read := func(path string) string { return string(gt.Get(os.ReadFile(path))(t)) }
	guide := read("../docs/arrays.md")
	var functions []string
	for _, path := range gt.Get(filepath.Glob("*.go"))(t) {
		if strings.HasSuffix(path, "_test.go") || path == "custom.go" { // That one is for generated code.
			continue
		}
		for _, match := range regexp.MustCompile(`(?m)^func ([A-Z]\w*)`).FindAllStringSubmatch(read(path), -1) {
			functions = append(functions, match[1])
		}
	}
	mentioned := namesIn(guide)
	for _, name := range functions {
		if !slices.Contains(mentioned, name) {
			t.Errorf("the guide lacks %s", name)
		}
	}

	_, table, _ := strings.Cut(guide, "## From NumPy")
	table, _, _ = strings.Cut(table, "\n## ")
	var listed []string
	for row := range strings.Lines(table) {
		if !strings.HasPrefix(row, "| `") {
			continue
		}
		cells := strings.Split(row, "|")
		listed = append(listed, namesIn(cells[1])...)
		if strings.TrimSpace(cells[2]+cells[3]) == "" {
			t.Errorf("%s has neither a function nor a reason", cells[1])
		}
		for _, name := range namesIn(cells[2]) {
			if !slices.Contains(functions, name) {
				t.Errorf("the package lacks %s", name)
			}
		}
	}
	slices.Sort(listed)
	if want := strings.Fields(read("testdata/standard.txt")); len(want) != 135 || !slices.Equal(listed, want) {
		t.Errorf("the table has\n%v, and the standard\n%v", listed, want)
	}
}
